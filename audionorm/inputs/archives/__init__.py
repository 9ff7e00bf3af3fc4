"""Read tars, zips and parquet files as streams of members."""

"""The names under which the parts of a parquet file appear."""

PARQUET_LIST = "metadata.jsonl"
ROW_KEY = "parquet_row"
"""In that list, the key for the number of a row, which is also the name of its audio."""

OTHER_COLUMN = ".column"
"""The end of the name of an empty member, which stands for a column of audio that is not read."""

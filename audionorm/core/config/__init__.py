"""Settings: their schema, and reading them from YAML, flags and Python."""

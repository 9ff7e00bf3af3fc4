"""The output folder: its files, journals and locks. Data first, then the record that points to it."""

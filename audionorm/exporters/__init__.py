"""Exports for other toolkits. A format is a function from a dataset to the files of a folder."""

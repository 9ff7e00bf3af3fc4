"""Read the lists that describe many recordings.

A format is a module with a `ListFormat`, and a line in `LIST_FORMATS` in formats.py. festival.py is
a short example.
"""

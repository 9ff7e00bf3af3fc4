"""Read the files that are about one recording: subtitles, TextGrids, labels and transcripts.

A format is a module with a `TimedFormat`, and a line in `TIMED_FORMATS` in formats.py.
whisper_table.py is a short example.
"""

"""Readers for transcripts, subtitles and plain lists."""

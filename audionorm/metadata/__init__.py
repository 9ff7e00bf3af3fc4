"""Read transcripts and subtitles as segments, and attach them to sources and clips."""

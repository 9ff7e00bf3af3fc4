"""Read the files that give times within one recording: subtitles, TextGrids and labels."""

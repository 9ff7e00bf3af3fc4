"""Read the lists that describe many recordings. `formats.py` decides which reader a file gets."""

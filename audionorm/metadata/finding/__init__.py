"""Find the files that describe the audio, whatever they are called.

`search.py` goes through the files in and around the input. `judge.py` decides what each one is, by
the `Evidence` of its first lines: a list, a sidecar, a file without labels, or an unmatched file.
"""

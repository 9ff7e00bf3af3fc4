"""A file that may describe the audio, and where it lies."""

from typing import NamedTuple


class Candidate(NamedTuple):
    """`root` is its input's folder, or the folder around the input."""

    path: str
    root: str
    is_outside: bool = False
    """Whether it lies beside the input, so that it may have rows for other audio too."""

    needs_folders: bool = False
    """Whether its rows must name the audio's folder, since other audio nearby has the same names."""

    may_be_unrelated: bool = False
    """Whether it lies beside the input, and may name its audio by chance. Its faults do not count."""

    is_in_dataset: bool = True
    """False beside the input, unless that is called `wavs` or the like, or the file is named for labels."""

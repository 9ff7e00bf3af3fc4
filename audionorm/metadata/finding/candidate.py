"""A file that may describe the audio, and where it lies."""

from typing import NamedTuple


class Candidate(NamedTuple):
    """`root` is its input's folder, or the folder around the input."""

    path: str
    root: str
    is_outside: bool = False
    """Whether it lies beside the input, or further out."""

    has_other_audio: bool = False
    """Whether its rows may be about other audio too, so that those without any are not missing."""

    needs_folders: bool = False
    """Whether its rows must name the audio's folder, since other audio nearby has the same names."""

    may_be_unrelated: bool = False
    """Whether it lies beside the input, and may name its audio by chance. Its faults do not count."""

    is_in_dataset: bool = True
    """False beside the input, unless that is called `wavs` or the like, or the file is named for labels."""

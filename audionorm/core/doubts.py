"""The flags that keep a clip out of a speech trainer's lists, until the user has seen to it."""

from collections.abc import Collection
from typing import NamedTuple


class Doubt(NamedTuple):
    problem: str
    """What is wrong, after the words "The clip"."""

    can_be_confirmed: bool = True
    """Whether it ends when the user types the clip's text, or chooses to keep the clip."""


DOUBTS = {
    "cut_in_speech": Doubt("is cut in speech, so a word at its edge may be its neighbour's"),
    "no_speech": Doubt("has a text, and seems to hold no speech"),
    "repeated_text": Doubt("has a text that repeats itself, as a recognizer's does in a loop"),
    "no_letters": Doubt("has a text with no letters", can_be_confirmed=False),
}
"""By flag. Each is also the code of a finding, which `ignore` can name."""


def doubts_among(
    flags: Collection[str], ignore: Collection[str], *, confirmed: bool
) -> tuple[str, ...]:
    """The flags of a clip for which it must wait."""
    return tuple(
        flag
        for flag, doubt in DOUBTS.items()
        if flag in flags and flag not in ignore and not (confirmed and doubt.can_be_confirmed)
    )

"""The flags that keep a clip out of a speech trainer's lists, until the user has seen to it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.findings import Finding, grouped, warning
from audionorm.core.formatting import count
from audionorm.core.markup import find_markup, markup_finding
from audionorm.core.texts import check_text_rate, repeated_phrase, spoken_letters

_LANGUAGE_TAGS = re.compile(r"\[([A-Z]{2})\]([^\[\]]*)\[\1\]")
"""Multilingual forks of VITS read `[JA]...[JA]` as the language of the words between."""

_SHORT_WORD = 7
"""In a list, a word of up to so many letters may be repeated at will, as in a drill or a number."""


class Doubt(NamedTuple):
    problem: str
    """What is wrong, after the words "The clip"."""

    fix: str = "Correct its text, or drop it."

    can_be_confirmed: bool = True
    """Whether it ends when the user types the clip's text, or chooses to keep the clip."""

    flag: str = ""
    """The flag that raises it, if that has another name."""


DOUBTS = {
    "cut_in_speech": Doubt("is cut in speech, so a word at its edge may be its neighbour's"),
    "no_speech": Doubt("has a text, and seems to hold only noise or music", "Listen to it."),
    "repeated_text": Doubt("has a text that repeats itself, as a recognizer's does in a loop"),
    "text_mismatch": Doubt("has a text that differs from what a model heard in it"),
    "recut": Doubt("is cut in other places than when its text or speaker was typed"),
    "no_text": Doubt("has a text with no letters", can_be_confirmed=False),
    "text_rate": Doubt("has a text that is too long or too short for its audio"),
    "markup": Doubt("has a tag or a placeholder in its text"),
    "damaged": Doubt(
        "comes from a damaged file, so its text or labels may be of other audio", "Listen to it."
    ),
    "background": Doubt("lies over music or noise", "Listen to it.", flag="loud_background"),
}
"""By the code of its finding, which `ignore` can name."""


def doubts_among(
    flags: Collection[str], ignore: Collection[str], *, confirmed: bool
) -> tuple[str, ...]:
    """The doubts for which a clip with some flags must wait."""
    return tuple(
        code
        for code, doubt in DOUBTS.items()
        if (doubt.flag or code) in flags
        and code not in ignore
        and not (confirmed and doubt.can_be_confirmed)
    )


def doubt_finding(flag: str, path: str, text: str | None) -> Finding:
    """The warning for one doubt of a clip."""
    doubt = DOUBTS[flag]
    quoted_text = f": {text[:60]!r}" if text else ""
    return warning(flag, path, f"The clip {doubt.problem}{quoted_text}.", doubt.fix)


@lru_cache(maxsize=256)  # A clip's doubts give its flags, and soon after its findings.
def text_doubts(path: str, text: str, seconds: float, text_source: str | None) -> Sequence[Finding]:
    """The doubts that a text shows by itself. With 0 seconds, its rate is not judged."""
    doubts = []
    if find_markup(text) and find_markup(words := _LANGUAGE_TAGS.sub(r"\2", text)):
        doubts.append(markup_finding(path, [words]))
    if not any(map(str.isalnum, text)):
        doubts.append(doubt_finding("no_text", path, text))
    elif odd_rate := check_text_rate(path, text, seconds):
        doubts.append(odd_rate)
    phrase = repeated_phrase(text)
    if phrase and (text_source != "list" or spoken_letters(phrase) > _SHORT_WORD):
        doubts.append(doubt_finding("repeated_text", path, text))
    return tuple(doubts)


def is_plausible(text: str, seconds: float, ignore: Collection[str]) -> bool:
    """Whether a typed text raises no doubt by itself, and so ends the other doubts of its clip."""
    return all(doubt.code in ignore for doubt in text_doubts("", text, seconds, "corrected"))


def one_of_each_kind(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Of the findings for the clips of one file, the first of each code. It counts the others."""
    for total, (first,) in grouped(findings, 1):
        message = first.message
        if total > 1:
            message += f" The same holds for {count(total - 1, 'more clip')} of this file."
        yield replace(first, message=message)

"""The words that speech corpora write for what is no speech, such as `<sil>` and `<COMMA>`."""

import re

from msgspec.structs import replace

from audionorm.core.markup import SOUNDS, has_placeholder, with_punctuation
from audionorm.core.records import Segment
from audionorm.core.texts import letters
from audionorm.metadata.lists.listing import Rows

_NOISES = (
    rf"{SOUNDS}|sil|/?s|eps|sp|nsn|other|(?:lip[_-]?)?smack|mn|click|cough|inhale|exhale|"
    r"(?:vocalized|background|non[_-]?spoken)[_-]?noise|garbage|disfluency"
)
_NOISE_WORD = rf"(?i)(?:[<\[{{]|\+\+)(?:{_NOISES})(?:[>\]}}]|\+\+)|(?<!\S)!sil(?!\S)"
_FILLER = r"(?i)(?:[<\[{]|\+\+)(uh|um|ah|er)(?:[>\]}]|\+\+)"
_PRONUNCIATION = r"(?<=\S)\(\d\)(?!\S)"
"""`the(2)` is the second entry for `the` in a recognizer's dictionary."""

_MARKS = re.compile(r"[<\[{(+!]")


def spoken_words(text: str) -> str:
    """A text without noise words. What stands for spoken words, as `<unk>` does, stays."""
    if not _MARKS.search(text):
        return text
    plain = re.sub(_NOISE_WORD, "\0", re.sub(_PRONUNCIATION, "", text))
    is_upper_case = re.sub(r"<[^<>]*>|\{[^{}]*\}|\+\+\w+\+\+", "", plain).isupper()
    plain = re.sub(_FILLER, lambda match: _in_case(match[1], upper=is_upper_case), plain)
    if plain == text and "<" not in text:
        return text
    plain = re.sub(r"\0[\0 ]*+(?=[,.!?;:])", "\1", plain).replace(" \1", "").replace("\1", "")
    plain = with_punctuation(" ".join(plain.replace("\0", " ").split()))
    return plain if letters(plain) or has_placeholder(plain) else ""


def _in_case(word: str, *, upper: bool) -> str:
    return word.upper() if upper else word.lower()


def with_text(row: Segment, text: str) -> Segment | None:
    """A row with other words. A stretch of a recording in which nothing is said is no row."""
    if text == row.text:
        return row
    if not text and row.start is not None:
        return None
    return replace(row, text=text or None)


def without_noise_words(rows: Rows) -> Rows:
    for row in rows:
        if not (isinstance(row, Segment) and row.text):
            yield row
        elif spoken := with_text(row, spoken_words(row.text)):
            yield spoken

"""ASS and SSA subtitles, without their signs, songs and drawings."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, warning
from audionorm.metadata.timed.caption import Caption

_SIGN_STYLE = re.compile(
    r"(?<![a-z])(signs?|(?-i:OP|ED|TS|op|ed)|opening|ending|songs?|lyrics?|kara(oke)?|romaji|titles?|eptitle|"
    r"credits?|staff|typeset\w*|screen|notes?)(?![a-z])",
    re.IGNORECASE,
)
_SIGN_EFFECT = re.compile(r"fx|karaoke|template|code|banner|scroll", re.IGNORECASE)
_TYPESET = re.compile(r"\\(pos|move)\(|\\[kK][fo]?\d")
_DRAWING = re.compile(r"\\p[1-9]")


class Event(NamedTuple):
    """A line of dialogue, with its times in milliseconds."""

    start: int
    end: int
    style: str
    name: str
    effect: str
    text: str


def read_ass(path: str, text: str, styles: Sequence[str]) -> Iterator[Caption | Finding]:
    import pysubs2

    try:
        with warnings.catch_warnings(action="ignore"):  # About layers and margins.
            parsed = pysubs2.SSAFile.from_string(text, format_=path[-3:].lower()).events
    except Exception as cause:  # pysubs2 lets many kinds of exception out.
        raise ConfigError(
            f"{path} cannot be read as ASS ({cause}). Save it again in a subtitle editor."
        ) from None
    events = [
        Event(each.start, each.end, each.style, each.name, each.effect, each.text)
        for each in parsed
        if not each.is_comment
    ]
    return spoken_captions(path, events, styles)


def spoken_captions(
    path: str, events: Sequence[Event], styles: Sequence[str]
) -> Iterator[Caption | Finding]:
    """The events of the chosen styles or, if none are chosen, those that look like speech."""
    events = [event for event in events if not _DRAWING.search(event.text)]
    spoken = [event for event in events if event.style in styles] if styles else _dialogue(events)
    if rivals := _styles_with_the_same_times(spoken):
        message = (
            f"The styles {rivals[0]} and {rivals[1]} have lines at the same times, as two languages "
            "do, so no line was used."
        )
        fix = f"Choose the one that is spoken, as in cues.styles: [{rivals[0]}]."
        yield warning("unused_metadata", path, message, fix)
        return
    for event in spoken:
        lines = re.split(r"\\[Nn]", event.text.replace("\\h", " ").replace("&", "&amp;"))
        start, end = Decimal(event.start) / 1000, Decimal(event.end) / 1000
        yield Caption(start, end, tuple(lines), event.name.strip() or None)


def _dialogue(events: Sequence[Event]) -> Sequence[Event]:
    events = [
        e for e in events if not (_SIGN_STYLE.search(e.style) or _SIGN_EFFECT.match(e.effect))
    ]
    plain = [event for event in events if _has_actor(event) or not _TYPESET.search(event.text)]
    # Broadcast captions place every line, and some recognizers time every word as karaoke does.
    return plain if 5 * _milliseconds(plain) >= _milliseconds(events) else events


def _has_actor(event: Event) -> bool:
    """Whether a line is a character's. Typesetters also write `Sign` or `Text` there."""
    return bool(event.name) and not _SIGN_STYLE.search(event.name) and event.name.lower() != "text"


def _milliseconds(events: Sequence[Event]) -> int:
    return sum(event.end - event.start for event in events)


def _styles_with_the_same_times(events: Sequence[Event]) -> tuple[str, str] | None:
    first: dict[tuple[int, int], Event] = {}
    pairs = Counter[tuple[str, str]]()
    for event in events:
        other = first.setdefault((event.start, event.end), event)
        if other.style != event.style and other.text != event.text:
            pairs[other.style, event.style] += 1
    return next((pair for pair, count in pairs.most_common(1) if 2 * count > len(first)), None)

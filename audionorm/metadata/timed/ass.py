"""ASS and SSA subtitles, without their signs, songs and drawings."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat

_SIGN_STYLE = (
    r"(?i)(?<![a-z])(signs?|(?-i:OP|ED|TS|op|ed)|opening|ending|songs?|lyrics?|kara(oke)?|romaji|"
    r"titles?|eptitle|credits?|staff|typeset\w*|screen|notes?)(?![a-z])"
)
_SIGN_EFFECT = r"(?i)fx|karaoke|template|code|banner|scroll"
_TYPESET = r"\\(pos|move)\(|\\[kK][fo]?\d"
_DRAWING = r"\\p[1-9]"


class Event(NamedTuple):
    """A line of dialogue."""

    start_ms: int
    end_ms: int
    style: str
    name: str
    effect: str
    text: str


def _read(file: TimedFile) -> list[Caption]:
    import pysubs2

    text = "\n".join(line for _, line in file.lines())
    is_ssa = re.search(r"(?im)^\[V4 Styles\]|^Dialogue: *Marked=", text)
    try:
        with warnings.catch_warnings(action="ignore"):  # About layers and margins.
            parsed = pysubs2.SSAFile.from_string(text, format_="ssa" if is_ssa else "ass").events
    except Exception as cause:  # pysubs2 lets many kinds of exception out.
        raise ConfigError(
            f"{file.path} cannot be read as ASS ({cause}). Save it again in a subtitle editor."
        ) from None
    events = [
        Event(event.start, event.end, event.style, event.name, event.effect, event.text)
        for event in parsed
        if not event.is_comment
    ]
    return spoken_captions(file.path, events, file.styles)


def spoken_captions(path: str, events: Sequence[Event], styles: Sequence[str]) -> list[Caption]:
    """The events of the chosen styles or, if none are chosen, those that look like speech."""
    events = [event for event in events if not re.search(_DRAWING, event.text)]
    spoken = [event for event in events if event.style in styles] if styles else _dialogue(events)
    if rivals := _styles_with_the_same_times(spoken):
        raise ConfigError(
            f"In {path}, the styles {rivals[0]} and {rivals[1]} have lines at the same times, as two "
            f"languages do. Choose the one that is spoken, as in cues.styles: [{rivals[0]}]."
        )
    return [_caption(event) for event in spoken]


def _caption(event: Event) -> Caption:
    lines = re.split(r"\\[Nn]", event.text.replace("\\h", " ").replace("&", "&amp;"))
    start, end = Decimal(event.start_ms) / 1000, Decimal(event.end_ms) / 1000
    return Caption(start, end, tuple(lines), event.name.strip() or None)


def _dialogue(events: Sequence[Event]) -> Sequence[Event]:
    events = [event for event in events if not _is_sign(event)]
    plain = [event for event in events if _has_actor(event) or not re.search(_TYPESET, event.text)]
    # Broadcast captions place every line, and some recognizers time every word as karaoke does.
    return plain if 5 * _milliseconds(plain) >= _milliseconds(events) else events


def _is_sign(event: Event) -> bool:
    return bool(re.search(_SIGN_STYLE, event.style) or re.match(_SIGN_EFFECT, event.effect))


def _has_actor(event: Event) -> bool:
    """Whether a line is a character's. Typesetters also write `Sign` or `Text` there."""
    return event.name.lower() not in ("", "text") and not re.search(_SIGN_STYLE, event.name)


def _milliseconds(events: Sequence[Event]) -> int:
    return sum(event.end_ms - event.start_ms for event in events)


def _styles_with_the_same_times(events: Sequence[Event]) -> tuple[str, str] | None:
    first_by_times: dict[tuple[int, int], Event] = {}
    pairs = Counter[tuple[str, str]]()
    for event in events:
        first = first_by_times.setdefault((event.start_ms, event.end_ms), event)
        if first.style != event.style and first.text != event.text:
            pairs[first.style, event.style] += 1
    if not pairs:
        return None
    pair, count = pairs.most_common(1)[0]
    return pair if count > len(first_by_times) / 2 else None


def _is_ass(text: str) -> bool:
    return re.search(r"(?im)^\[(Script Info|Events)\]", text[:2000]) is not None


ASS = TimedFormat(read=_read, recognizes=_is_ass)

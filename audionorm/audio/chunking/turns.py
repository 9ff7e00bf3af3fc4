"""Divide the sounds of a recording among its turns, so that no clip holds two voices."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter

from audionorm.audio.chunking.spans import Span
from audionorm.core.segmentation import Turn

Sounds = list[tuple[int, int]]


def sounds_by_turn(
    sounds: Sounds, turns: Sequence[Turn] | None, total: int, rate: int
) -> Iterator[tuple[Span, Sounds]]:
    """Each part of a recording that has sound, with that sound. One with a reason gives no clip."""
    for part in _parts(turns, total, rate):
        first = bisect_right(sounds, part.start, key=itemgetter(1))
        stop = bisect_left(sounds, part.end, key=itemgetter(0))
        inside = [(max(start, part.start), min(end, part.end)) for start, end in sounds[first:stop]]
        if inside and part.start < part.end:
            yield part, inside


def _parts(turns: Sequence[Turn] | None, total: int, rate: int) -> Iterator[Span]:
    if turns is None:
        yield Span(0, total)
        return
    reached = 0
    for turn in turns:
        start, end = turn.in_samples(rate, total)
        yield Span(reached, start, reason="not_speech")
        yield Span(start, end, reason=turn.reason)
        reached = end
    yield Span(reached, total, reason="not_speech")

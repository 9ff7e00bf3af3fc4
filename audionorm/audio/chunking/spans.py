"""Spans, the rules that cutters share, and the accounting of a source's samples."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.records import Record

_BY_THE_WAY = {"tail": 1, "trimmed": 2, "pause": 3, "no_cue": 4, "unlisted": 5}
"""Reasons for what lies around clips. A sample that has several reasons takes the lowest."""


class Span(NamedTuple):
    """Samples `start` to `end`, then `pad` zeros. With a `reason` the span is left out."""

    start: int
    end: int
    pad: int = 0
    reason: str | None = None
    segment: int | None = None
    joined: int = 0
    forced: bool = False
    in_speech: bool = False


class ChunkOptions(Record, frozen=True, kw_only=True):
    """The `chunk` and `trim` settings, in samples."""

    mode: str = "none"
    length: int = 0
    overlap: int = 0
    tail: str = "drop"
    shortest: int = 2
    longest: int = limits.MAX_CLIP_SAMPLES
    multiple_of: int = 1
    margin: int = 0
    pause: int = 0
    trim: bool = False
    silence_db: float | None = None

    def for_mode(self, mode: str) -> "ChunkOptions":
        """The options for one way of cutting. Those that it does not use go back to their defaults."""
        fixed, silence = mode == "fixed", mode == "silence"
        used = {
            "length": fixed,
            "overlap": fixed,
            "tail": fixed or (not silence and self.tail == "pad" and self.multiple_of > 1),
            "shortest": not fixed or self.tail != "drop",
            "longest": not fixed,
            "multiple_of": not fixed or self.tail == "keep",
            "margin": silence or mode == "cues" or self.trim,
            "pause": silence,
            "trim": not silence,
            "silence_db": silence or self.trim,
        }
        defaults = {name: getattr(ChunkOptions(), name) for name in used if not used[name]}
        return replace(self, mode=mode, **defaults)


def within_limits(span: Span, options: ChunkOptions) -> Span:
    """`span`, with a reason if its real audio breaks the hard limits."""
    if span.reason is None and span.end - span.start < options.shortest:
        return span._replace(reason="too_short")
    if span.reason is None and span.end - span.start > options.longest:
        return span._replace(reason="too_long")
    return span


def to_multiple(span: Span, options: ChunkOptions, room_end: int) -> list[Span]:
    """Make a span's length a multiple: grow it up to `room_end`, else pad it or cut its end."""
    span = within_limits(span, options)
    over = (span.end - span.start) % options.multiple_of
    if not over or span.reason:
        return [span]
    missing = options.multiple_of - over
    if span.end + missing <= min(room_end, span.start + options.longest):
        return [span._replace(end=span.end + missing)]
    if options.tail == "pad":
        return [span._replace(pad=missing)]
    shortened = within_limits(span._replace(end=span.end - over), options)
    return [shortened, Span(shortened.end, span.end, reason="tail")]


def covered(ranges: Iterable[tuple[int, int]]) -> int:
    """How many samples lie in at least one range."""
    total = reached = 0
    for start, end in sorted(ranges):
        if end > reached:
            total += end - max(start, reached)
            reached = end
    return total


def account(spans: Iterable[Span]) -> tuple[int, dict[str, int]]:
    """The samples kept, and the others by reason. Where spans overlap, each sample counts once."""
    by_reason: dict[str | None, list[tuple[int, int]]] = defaultdict(list)
    for span in spans:
        by_reason[span.reason].append((span.start, span.end))
    ranges = by_reason.pop(None, [])
    kept = counted = covered(ranges)
    unused = {}
    for reason in sorted(
        map(str, by_reason), key=lambda reason: (_BY_THE_WAY.get(reason, 0), reason)
    ):
        ranges += by_reason[reason]
        if more := covered(ranges) - counted:
            unused[reason] = more
            counted += more
    return kept, unused


def main_reason(unused: dict[str, int]) -> str:
    """Why a source gave no clip: what took its candidates, rather than what lay between them."""
    return max(unused, key=lambda r: (r not in _BY_THE_WAY, unused[r]), default="too_short")

"""Spans, the rules that cutters share, and the accounting of a source's samples."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.record import Record
from audionorm.core.records import Cut, LabelledClip

_BACKGROUND_REASONS = {"tail": 1, "trimmed": 2, "pause": 3, "no_cue": 4, "unlisted": 5}
"""The reasons for what lies around clips, and their ranks. All other reasons have the rank 0.

A sample that has several reasons is counted under the one of the lowest rank.
"""

Trim = Callable[[int, int], tuple[int, int]]
"""Moves a start and an end inwards, past the silence at each."""


class Span(NamedTuple):
    """Samples `start` to `end`, then `pad` zeros. With a `reason` the span is left out."""

    start: int
    end: int
    pad: int = 0
    reason: str | None = None
    segment: int | None = None
    """The index of the first segment that it holds."""

    joined: int = 0
    """How many more segments it holds."""

    forced: bool = False
    """Whether the limit on its length made it start or end where there is no pause."""

    in_speech: bool = False
    """Whether the time of a cue made it start or end in speech."""

    is_mended: bool = False
    """Whether the user's `cuts` ask for it."""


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
    at_sentences: bool = False

    def for_mode(self, mode: str) -> "ChunkOptions":
        """The options for one way of cutting. Those that it does not use go back to their defaults."""
        fixed = mode == "fixed"
        silence = mode == "silence"
        pads_to_multiple = self.tail == "pad" and self.multiple_of > 1
        is_used = {
            "length": fixed,
            "overlap": fixed,
            "tail": fixed or (not silence and pads_to_multiple),
            "shortest": not fixed or self.tail != "drop",
            "longest": not fixed,
            "multiple_of": not fixed or self.tail == "keep",
            "margin": silence or mode == "cues" or self.trim,
            "pause": silence,
            "trim": not silence,
            "at_sentences": mode == "cues",
            "silence_db": silence or self.trim,
        }
        defaults = ChunkOptions()
        unused = {name: getattr(defaults, name) for name in is_used if not is_used[name]}
        return replace(self, mode=mode, **unused)


def within_limits(span: Span, options: ChunkOptions) -> Span:
    """`span`, with a reason if its audio is too short or too long. Padding does not count."""
    if span.reason is None and span.end - span.start < options.shortest:
        return span._replace(reason="too_short")
    if span.reason is None and span.end - span.start > options.longest:
        return span._replace(reason="too_long")
    return span


def to_multiple(span: Span, options: ChunkOptions, max_end: int) -> list[Span]:
    """Make a span's length a multiple: grow it up to `max_end`, else pad it or cut its end."""
    span = within_limits(span, options)
    excess = (span.end - span.start) % options.multiple_of
    if not excess or span.reason:
        return [span]
    missing = options.multiple_of - excess
    if span.end + missing <= min(max_end, span.start + options.longest):
        return [span._replace(end=span.end + missing)]
    if options.tail == "pad":
        return [span._replace(pad=missing)]
    shortened = within_limits(span._replace(end=span.end - excess), options)
    return [shortened, Span(shortened.end, span.end, reason="tail")]


def filtered_span(start: int, end: int, total: int, segment: int) -> Span:
    """The span of a segment that gives no clip: as much of it as lies in the recording."""
    start = min(max(start, 0), total)
    return Span(start, min(max(start, end), total), reason="filtered", segment=segment)


def mended_spans(cuts: Iterable[Cut], channel: int | None, spans: Sequence[Span]) -> list[Span]:
    """The spans that the user asks of a channel, other than those that it has anyway."""
    kept = {(span.start, span.end) for span in spans if not span.reason}
    return [
        Span(cut.start, cut.end, is_mended=True)
        for cut in cuts
        if cut.channel == channel and (cut.start, cut.end) not in kept
    ]


class Account(NamedTuple):
    """How many of a source's samples are kept, and how many are not, by reason."""

    kept: int
    unused: dict[str, int]


def account(spans: Iterable[Span]) -> Account:
    """Count the samples of some spans. Where spans overlap, each sample counts once."""
    ranges = []
    ranges_by_reason: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for span in spans:
        if span.reason is None:
            ranges.append((span.start, span.end))
        else:
            ranges_by_reason[span.reason].append((span.start, span.end))
    kept = counted = _covered(ranges)
    unused = {}
    for reason in sorted(ranges_by_reason, key=_rank):
        ranges += ranges_by_reason[reason]
        if added := _covered(ranges) - counted:
            unused[reason] = added
            counted += added
    return Account(kept, unused)


def dropped_samples(clips: Iterable[LabelledClip]) -> dict[str, int]:
    """The samples that only dropped clips of a source hold, by `drop_reason`."""
    return account(Span(clip.start, clip.end, reason=clip.drop_reason) for clip in clips).unused


def main_reason(unused: dict[str, int]) -> str:
    """Why a source gave no clip: what took its candidates, rather than what lay between them."""
    foreground = [reason for reason in unused if reason not in _BACKGROUND_REASONS]
    return max(foreground or unused, key=lambda reason: unused[reason], default="too_short")


def _rank(reason: str) -> tuple[int, str]:
    return _BACKGROUND_REASONS.get(reason, 0), reason


def _covered(ranges: Iterable[tuple[int, int]]) -> int:
    """How many samples lie in at least one range."""
    total = reached = 0
    for start, end in sorted(ranges):
        if end > reached:
            total += end - max(start, reached)
            reached = end
    return total

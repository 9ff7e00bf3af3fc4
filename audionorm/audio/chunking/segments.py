"""Clips by the exact times that a list gives. They have no margin, and may overlap."""

from collections.abc import Sequence
from decimal import Decimal

from audionorm.audio.chunking.spans import ChunkOptions, Span, Trim, filtered_span, to_multiple
from audionorm.core import limits
from audionorm.core.lengths import resampled_length
from audionorm.core.records import Segment

OVERSHOOT_SECONDS = 0.5
"""How far a segment may pass the end of its recording. Kaldi allows the same."""

_ROUNDING_SECONDS = 0.1
_PAST_ANY_END_SECONDS = 2 * limits.MAX_HOURS * 3600


def sample_times(segments: Sequence[Segment], rate: int) -> tuple[tuple[int, int], ...]:
    """The start and the end of each segment, in samples. One with no end passes any recording's."""
    times = []
    for segment in segments:
        end = _PAST_ANY_END_SECONDS if segment.end is None else segment.end
        times.append((_in_samples(segment.start or 0, rate), _in_samples(end, rate)))
    return tuple(times)


def _in_samples(seconds: Decimal | int, rate: int) -> int:
    numerator, denominator = seconds.as_integer_ratio()
    return resampled_length(numerator, denominator, rate)


def cut_segments(
    segments: Sequence[Segment],
    total: int,
    options: ChunkOptions,
    rate: int,
    trim: Trim | None = None,
) -> list[Span]:
    """A span for each segment. One that leaves the recording is `filtered`: it lacks some words."""
    times = sample_times(segments, rate)
    if _is_cut_already(times, total, rate):
        times = ((0, total),)
    spans = [Span(0, total, reason="unlisted")]
    for index, (start, end) in enumerate(times):
        fits = segments[index].end is None or end <= total + OVERSHOOT_SECONDS * rate
        if not (fits and 0 <= start < min(end, total)):
            spans.append(filtered_span(start, end, total, index))
            continue
        end = min(end, total)
        if trim:
            spans.append(Span(start, end, reason="trimmed"))
            start, end = trim(start, end)
        spans += to_multiple(Span(start, end, segment=index), options, total)
    return spans


def _is_cut_already(times: Sequence[tuple[int, int]], total: int, rate: int) -> bool:
    """Whether a file is its one segment, and the times are those in a longer recording."""
    if len(times) != 1:
        return False
    start, end = times[0]
    slack = _ROUNDING_SECONDS * rate
    return abs(end - start - total) <= slack and end > total + slack

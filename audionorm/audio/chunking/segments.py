"""Clips by the exact times that a list gives. They have no margin, and may overlap."""

from collections.abc import Callable, Sequence

from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple
from audionorm.core import limits
from audionorm.core.lengths import resampled_length
from audionorm.core.records import Segment

OVERSHOOT_SECONDS = 0.5
"""How far a segment may pass the end of its recording. Kaldi allows the same."""

_ROUNDING_SECONDS = 0.1


def sample_times(segments: Sequence[Segment], rate: int) -> tuple[tuple[int, int], ...]:
    """The start and the end of each segment, in samples. One with no end passes any recording's."""
    endless = 2 * limits.MAX_HOURS * 3600
    times = (
        time
        for segment in segments
        for time in (segment.start or 0, endless if segment.end is None else segment.end)
    )
    samples = [resampled_length(*time.as_integer_ratio(), rate) for time in times]
    return tuple(zip(samples[::2], samples[1::2], strict=True))


def cut_segments(
    segments: Sequence[Segment],
    total: int,
    options: ChunkOptions,
    rate: int,
    trim: Callable[[int, int], tuple[int, int]] | None = None,
) -> list[Span]:
    """A span for each segment. One that leaves the recording is `filtered`: it lacks some words."""
    spans, times = [Span(0, total, reason="unlisted")], sample_times(segments, rate)
    if len(times) == 1 and abs(times[0][1] - times[0][0] - total) <= _ROUNDING_SECONDS * rate:
        start, end = times[0]
        if (
            end > total + _ROUNDING_SECONDS * rate
        ):  # It was cut already, and these are its old times.
            times = ((0, total),)
    for index, (start, end) in enumerate(times):
        fits = segments[index].end is None or end <= total + OVERSHOOT_SECONDS * rate
        if not (fits and 0 <= start < min(end, total)):
            first, last = (min(max(at, 0), total) for at in (start, max(start, end)))
            spans.append(Span(first, last, reason="filtered", segment=index))
            continue
        end = min(end, total)
        if trim:
            spans.append(Span(start, end, reason="trimmed"))
            start, end = trim(start, end)
        spans += to_multiple(Span(start, end, segment=index), options, total)
    return spans

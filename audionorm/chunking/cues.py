"""Clips by the times of subtitles."""

from collections.abc import Callable, Sequence

from audionorm.chunking.spans import ChunkOptions, Span, to_multiple
from audionorm.lengths import resampled_length
from audionorm.types import Segment


def sample_times(segments: Sequence[Segment], rate: int) -> tuple[tuple[int, int], ...]:
    """The start and the end of each segment, in samples."""
    times = (time or 0 for segment in segments for time in (segment.start, segment.end))
    samples = [resampled_length(*time.as_integer_ratio(), rate) for time in times]
    return tuple(zip(samples[::2], samples[1::2], strict=True))


def cut_cues(
    cues: Sequence[tuple[int, int]],
    total: int,
    options: ChunkOptions,
    trim: Callable[[int, int], tuple[int, int]] | None = None,
) -> list[Span]:
    """A span for each cue, given in order of their starts.

    A margin reaches at most halfway to the next cue. Cues that overlap hold two voices, and those
    that leave the recording lack part of their text, so both are left out as `filtered`.
    """
    spans = [Span(0, total, reason="no_cue")]
    previous_end: int | None = None
    for index, (start, end) in enumerate(cues):
        following = cues[index + 1][0] if index + 1 < len(cues) else None
        low = 0 if previous_end is None else max(0, (previous_end + start) // 2)
        high = total if following is None else min(total, (end + following) // 2)
        previous_end = end if previous_end is None else max(previous_end, end)
        if not low <= start < end <= high or (following is not None and following < end):
            first, last = (min(max(at, 0), total) for at in (start, max(start, end)))
            spans.append(Span(first, last, reason="filtered", segment=index))
            continue
        first, last = max(low, start - options.margin), min(high, end + options.margin)
        if trim:
            spans.append(Span(first, last, reason="trimmed"))
            first, last = trim(first, last)
        elif end - start <= options.longest < last - first:  # The margins give way to the limit.
            first = max(first, start - (options.longest - (end - start)) // 2)
            last = min(last, first + options.longest)
        spans += to_multiple(Span(first, last, segment=index), options, high)
    return spans

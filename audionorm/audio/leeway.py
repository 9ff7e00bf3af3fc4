"""How much silence was left out around each clip. Another trim or margin may add that, and no words."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from msgspec.structs import replace

from audionorm.audio.chunking.spans import Span
from audionorm.core.records import Clip

_SILENCE = ("trimmed", "pause")
_BACKGROUND = (*_SILENCE, "no_cue", "unlisted")
_AROUND_A_CUE_SECONDS = 0.5
"""What lies between cues was not measured. This much of it counts as a cue's margin."""


def with_leeway(clips: Sequence[Clip], spans: Sequence[Span], rate: int) -> list[Clip]:
    """The clips, each with its `leeway_ms`. `spans` are all those of their source or channel."""
    spans = [span for span in spans if not span.is_mended]
    if len(spans) == 1:
        return [replace(clip, leeway_ms=(0, 0)) for clip in clips]
    silences = _Ranges([span for span in spans if span.reason in _SILENCE])
    sounds = _Ranges([span for span in spans if span.reason not in _BACKGROUND])
    has_cues = any(span.reason == "no_cue" for span in spans)
    margin = round(_AROUND_A_CUE_SECONDS * rate) if has_cues else 0
    total = max([span.end for span in spans], default=0)

    measured = []
    for clip in clips:
        start = max(silences.start_around(clip.start) - margin, sounds.end_before(clip.start))
        end = min(silences.end_around(clip.end) + margin, sounds.start_after(clip.end, total))
        before, after = max(0, clip.start - start), max(0, end - clip.end)
        measured.append(replace(clip, leeway_ms=(before * 1000 // rate, after * 1000 // rate)))
    return measured


class _Ranges:
    """Spans that may overlap, sorted for searches."""

    def __init__(self, spans: Sequence[Span]) -> None:
        by_start = sorted((span.start, span.end) for span in spans)
        self._starts = [start for start, _ in by_start]
        self._latest_ends = list(accumulate((end for _, end in by_start), max))
        by_end = sorted((span.end, span.start) for span in spans)
        self._ends = [end for end, _ in by_end]
        self._earliest_starts = list(accumulate((start for _, start in by_end[::-1]), min))[::-1]

    def end_before(self, sample: int) -> int:
        """The latest end of the spans that start before a sample, or 0."""
        count = bisect_left(self._starts, sample)
        return self._latest_ends[count - 1] if count else 0

    def start_after(self, sample: int, default: int) -> int:
        """The earliest start of the spans that end after a sample."""
        first = bisect_right(self._ends, sample)
        return self._earliest_starts[first] if first < len(self._ends) else default

    def start_around(self, sample: int) -> int:
        """The earliest start of the spans that touch a sample, or the sample."""
        return min(sample, self.start_after(sample - 1, sample))

    def end_around(self, sample: int) -> int:
        """The latest end of the spans that touch a sample, or the sample."""
        return max(sample, self.end_before(sample + 1))

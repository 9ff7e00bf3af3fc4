"""Pack the clips of consecutive segments into windows, for a trainer that pads each clip to one."""

from collections.abc import Sequence

from audionorm.audio.chunking.pauses import Pauses
from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple
from audionorm.core.records import Segment

_LONGEST_GAP_SECONDS = 5


def are_packed(segments: Sequence[Segment]) -> bool:
    return any(segment.text_share is not None for segment in segments)


def pack_windows(
    spans: list[Span],
    segments: Sequence[Segment],
    options: ChunkOptions,
    rate: int,
    pauses: Pauses | None,
) -> list[Span]:
    """The spans, with as many clips joined as fit. Without `pauses`, every gap counts as silent."""
    if not are_packed(segments):
        return spans

    def can_join(window: Span, span: Span) -> bool:
        assert window.segment is not None
        if span.segment != window.segment + window.joined + 1 or window.in_speech or span.in_speech:
            return False
        parts = segments[window.segment : span.segment + span.joined + 1]
        if any(part.text_share is None for part in parts) or segments[span.segment].starts_window:
            return False
        return (
            sum(part.text_share or 0 for part in parts) <= 1
            and span.end - window.start <= options.longest
            and 0 <= span.start - window.end <= _LONGEST_GAP_SECONDS * rate
            and not (
                pauses is not None and pauses.has_speech(window.end, span.start)
            )  # It would have no text.
        )

    windows: list[Span] = []
    others = []
    for span in spans:
        if span.reason or span.pad or span.segment is None:
            others.append(span)
        elif windows and can_join(windows[-1], span):
            joined = windows[-1].joined + 1 + span.joined
            windows[-1] = windows[-1]._replace(end=span.end, joined=joined)
        else:
            windows.append(span)
    return others + [
        span for window in windows for span in to_multiple(window, options, window.end)
    ]

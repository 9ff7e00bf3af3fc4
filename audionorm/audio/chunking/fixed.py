"""Clips of one length."""

from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple, within_limits


def cut_fixed(start: int, end: int, options: ChunkOptions) -> list[Span]:
    """Cut samples `start` to `end` into clips of `options.length`, and deal with the tail."""
    length = options.length
    step = length - options.overlap
    spans = [Span(first, first + length) for first in range(start, end - length + 1, step)]
    if spans and spans[-1].end == end:
        return spans
    tail = Span(start + len(spans) * step, end)
    if options.tail == "drop":
        spans.append(tail._replace(reason="tail" if spans else "too_short"))
    elif options.tail == "keep":
        spans += to_multiple(tail, options, end)
    elif options.tail == "shift" and spans:
        spans.append(Span(end - length, end))
    else:  # A source that is too short to shift in is padded as well.
        padded = tail._replace(pad=length - (tail.end - tail.start))
        spans.append(within_limits(padded, options))
    return spans

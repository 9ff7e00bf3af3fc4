"""Clips of one length."""

from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple, within_limits


def cut_fixed(start: int, end: int, options: ChunkOptions) -> list[Span]:
    """Cut samples `start` to `end` into clips of `options.length`, and deal with the tail."""
    length, step = options.length, options.length - options.overlap
    spans = [Span(at, at + length) for at in range(start, end - length + 1, step)]
    if spans and spans[-1].end == end:
        return spans
    rest = start + len(spans) * step
    if options.tail == "drop":
        return [*spans, Span(rest, end, reason="tail" if spans else "too_short")]
    if options.tail == "shift" and spans:
        return [*spans, Span(end - length, end)]
    if options.tail == "keep":
        return spans + to_multiple(Span(rest, end), options, end)
    return [*spans, within_limits(Span(rest, end, pad=length - (end - rest)), options)]

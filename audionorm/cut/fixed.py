"""Clips of one length."""

from audionorm.cut.spans import Rules, Span, to_multiple, within_limits


def cut_fixed(start: int, end: int, rules: Rules) -> list[Span]:
    """Cut samples `start` to `end` into clips of `rules.length`, and deal with the tail."""
    length, step = rules.length, rules.length - rules.overlap
    spans = [Span(at, at + length) for at in range(start, end - length + 1, step)]
    if spans and spans[-1].end == end:
        return spans
    rest = start + len(spans) * step
    if rules.tail == "drop":
        return [*spans, Span(rest, end, reason="tail" if spans else "too_short")]
    if rules.tail == "shift" and spans:
        return [*spans, Span(end - length, end)]
    if rules.tail == "keep":
        return spans + to_multiple(Span(rest, end), rules, end)
    return [*spans, within_limits(Span(rest, end, pad=length - (end - rest)), rules)]

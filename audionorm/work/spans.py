"""Apply the chunk settings to a rendered source."""

from collections.abc import Iterator
from functools import partial

from audionorm.cut.activity import Activity
from audionorm.cut.cues import cut_cues
from audionorm.cut.fixed import cut_fixed
from audionorm.cut.silence import cut_at_silences
from audionorm.cut.spans import Span, to_multiple
from audionorm.dsp.arrays import Samples
from audionorm.dsp.level import frame_power
from audionorm.execute.tasks import Context
from audionorm.work.job import Recipe, Unit
from audionorm.work.signal import BLOCK_SAMPLES, Signal

_LOSSY_SLACK_SECONDS = 0.15


def are_aligned(lengths: list[int], source_rates: list[int], lossless: bool, rate: int) -> bool:
    """Whether roles differ in length by one sample at most, or by a lossy codec's padding."""
    slack = -(-rate // min(source_rates)) if lossless else _LOSSY_SLACK_SECONDS * rate
    return max(lengths) - min(lengths) <= slack


def watched_blocks(
    signal: Signal, start: int, end: int, context: Context, size: int = BLOCK_SAMPLES
) -> Iterator[Samples]:
    """A signal's blocks, with a sign of life for each."""
    for block in signal.blocks(start, end, size):
        context.beat()
        yield block


def measure_activity(signal: Signal, total: int, rate: int, context: Context) -> Activity:
    """Where the first `total` samples hold sound."""
    frame = rate // 100
    blocks = watched_blocks(signal, 0, total, context, BLOCK_SAMPLES // frame * frame)
    return Activity(frame_power(blocks, frame), frame, total)


def plan_spans(unit: Unit, total: int, recipe: Recipe, activity: Activity | None) -> list[Span]:
    """Spans that cover all `total` samples. Silence mode and trimming need `activity`."""
    rules = recipe.rules
    if unit.mode == "silence" and activity:
        return cut_at_silences(activity, rules, recipe.rate)
    if unit.mode == "cues":
        trim = partial(activity.trim, margin=rules.margin) if activity else None
        return cut_cues(unit.cues, total, rules, trim)
    start, end = activity.trim(0, total, rules.margin) if activity else (0, total)
    trimmed = (
        [Span(0, start, reason="trimmed"), Span(end, total, reason="trimmed")] if activity else []
    )
    if unit.mode == "fixed":
        return trimmed + cut_fixed(start, end, rules)
    return trimmed + to_multiple(Span(start, end), rules, total)

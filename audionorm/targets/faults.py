"""The findings that the rules of several trainers share, on batches and on texts."""

import unicodedata
from collections.abc import Collection, Iterator

from audionorm.core.config.schema import Config
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.targets.clips import TrainerClip
from audionorm.targets.stats import DatasetStats

CHECK_THE_PAIR = "Check that text and audio belong together."


def more_clips(stats: DatasetStats, config: Config, wanted: int) -> str:
    """How to get `wanted` clips: the least overlap that gives them, if one does."""
    add_audio = f"add audio for {count(wanted - stats.clips, 'more clip')}"
    length = None if config.keeps_rate else config.clip_samples
    if not (length and stats.source_samples):
        return add_audio
    rate = config.output_rate

    def cuts_with(overlap_seconds: float) -> int:
        step = length - round(overlap_seconds * rate)
        return sum(
            sources * ((samples - length) // step + 1)
            for samples, sources in stats.source_samples.items()
            if samples >= length
        )

    # The share of the cuts that became clips, since silence and filters take some.
    kept = min(1, stats.clips / max(1, cuts_with(config.chunk.overlap_seconds)))
    unit = _overlap_unit(length / rate)
    for steps in range(1, min(100, int(0.9 * length / rate / unit) + 1)):
        if cuts_with(steps * unit) * kept >= wanted:
            return f"set chunk.overlap_seconds: {steps * unit:g}"
    return add_audio


def _overlap_unit(clip_seconds: float) -> float:
    """The seconds in whose multiples an overlap is suggested."""
    if clip_seconds >= 4:
        return 1
    return 0.25 if clip_seconds >= 1 else 0.05


def partial_batch(path: str, items: int, what: str, size: int | None) -> Iterator[Finding]:
    """The warning for a last batch that is smaller than the others."""
    if not size or items <= size or items % size == 0:
        return
    divisors = [n for n in range(2, min(items, 4 * size) + 1) if items % n == 0] or [items]
    closest = sorted(divisors, key=lambda n: abs(n - size))[:5]
    yield warning(
        "partial_batch",
        path,
        f"{count(items, what)} leave a last batch of {items % size}, not {size}. A trainer that "
        "stacks its results dies with 'stack expects each tensor to be equal size'.",
        "Give the DataLoader drop_last=True (and set trainer.drop_last: true), or use a batch "
        f"size that divides {items}: {some(sorted(closest))}.",
    )


def too_few(stats: DatasetStats, needed: int, why: str, remedy: str | None = None) -> Finding:
    """The error for a set with fewer training clips than its trainer needs."""
    train = stats.splits["train"]
    message = f"The set has {count(train, 'training clip')}, and needs {needed}. {why}."
    fix = f"Add {count(needed - train, 'clip')}" + (f", or {remedy}." if remedy else ".")
    return error("too_few_clips", stats.path, message, fix)


def check_estimate(
    clip: TrainerClip,
    estimate: float,
    *,
    unit: str,
    least: int,
    most: int,
    doubt: float,
    trainer: str,
) -> Iterator[Finding]:
    """Judge a count that only the trainer can make. Within the share `doubt` of a limit, it warns."""
    low, high = estimate * (1 - doubt), estimate * (1 + doubt)
    if least <= low and high <= most:
        return
    is_sure = high < least or low > most
    message = (
        f"Its text makes about {count(round(estimate), unit)}. For this clip, {trainer} takes "
        f"{least} to {most}, and {'drops' if is_sure else 'may drop'} it with no warning."
    )
    fix = "Check that text and audio belong together, and cut off long silences."
    report = clip.text_error if is_sure else clip.text_warning
    yield report("text_length", message, fix)


def unknown_symbols(
    clip: TrainerClip,
    symbols: Collection[str],
    fate: str,
    fix: str = "Fix the text.",
    *,
    fatal: bool | None = None,
) -> Finding:
    """The finding for symbols that a trainer lacks.

    Unless `fatal` says otherwise, it is an error when something that is spoken would be lost.
    """
    if fatal is None:
        fatal = any(unicodedata.category(symbol)[0] not in "PZ" for symbol in symbols)
    shown = some([repr(symbol) for symbol in sorted(symbols)])
    message = f"Its text holds {shown}, which the trainer lacks. {fate}."
    report = clip.text_error if fatal else clip.text_warning
    return report("symbols", message, fix)

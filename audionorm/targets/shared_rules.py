"""The rules and findings that several trainers share, each with its own numbers."""

import math
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from operator import attrgetter

from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count, some
from audionorm.core.languages import language_code
from audionorm.core.records import AudioInfo, Segment
from audionorm.targets.clips import TrainerClip
from audionorm.targets.rules import AudioRule, ListRule, SetRule, SettingsRule, TextRule
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target

_TOKENS_BY_BYTES = {1: 0.27, 2: 0.45, 3: 0.9, 4: 2.0}
"""Roughly the tokens that a language model makes of a character, by its bytes in UTF-8."""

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


def setting_in(key: str, allowed: Sequence[object], why: str) -> SettingsRule:
    """A setting has one of these values. `why` follows the trainer's name."""

    def check(target: Target) -> None:
        value = attrgetter(key)(target.config)
        if value not in allowed:
            *others, last = map(str, allowed)
            choices = f"{', '.join(others)} or {last}" if others else last
            raise ConfigError(f"{key} is {value}, but {target.title} {why}. Use {choices}.")

    return SettingsRule(check)


def most_tokens(room: int | Callable[[Target], int], audio_tokens: float = 0) -> TextRule:
    """A row fits the `room` of a language model, whose audio takes so many tokens a second."""

    def check(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
        estimate = sum(_TOKENS_BY_BYTES[len(letter.encode(errors="replace"))] for letter in text)
        total = room(target) if callable(room) else room
        most = max(0, total - math.ceil(audio_tokens * (clip.seconds or 0)))
        return check_estimate(
            clip, estimate, unit="token", least=0, most=most, doubt=0.2, trainer=target.title
        )

    return TextRule(check)


def language_codes(codes: Collection[str], fate: str) -> ListRule:
    """A list spells its languages as one of these. Others than the trainer's have their own rule."""
    spellings = {language_code(code): code for code in reversed([*codes])}

    def check(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
        for row in rows:
            language = language_code(row.language)
            if row.language not in codes and (language is None or language in spellings):
                message = f"Its language is {row.language!r}. {target.title} {fate}."
                wanted = (
                    spellings.get(language) or f"one of {', '.join(sorted(spellings.values()))}"
                )
                yield error("bad_row", row.file, message, f"Write {wanted}.", row.line)

    return ListRule(check)


def _fills_a_batch(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    size, train = target.trainer.batch_size or 1, stats.splits["train"]
    if 0 < train < size:
        why = f"{target.title} makes no step without a batch of {size}"
        yield too_few(stats, size, why, f"set trainer.batch_size: {train}" if train > 1 else None)


def _holds_nothing_out(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    held_out = stats.clips - stats.splits["train"]
    if held_out:
        message = (
            f"It holds {count(held_out, 'file')} of val or test, and {target.title} trains on its "
            "whole folder."
        )
        fix = "Move them out, or let `audionorm normalize` with this profile leave them out."
        yield error("leakage", stats.path, message, fix)


def _true_duration(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    listed = clip.extra.get("duration")
    if clip.line and isinstance(listed, int | float) and abs(listed - info.seconds) > 0.5:
        message = f"Its duration is {listed:g}, and {clip.path} lasts {info.seconds:.2f} s."
        yield clip.text_error("bad_row", message, "Correct it, in seconds.")


FILLS_A_BATCH = SetRule(_fills_a_batch)
HOLDS_NOTHING_OUT = SetRule(_holds_nothing_out)
TRUE_DURATION = AudioRule(_true_duration)

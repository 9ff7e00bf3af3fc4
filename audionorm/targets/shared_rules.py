"""Rules that several trainers have, each with its own numbers."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count
from audionorm.core.languages import language_code
from audionorm.core.records import AudioInfo, Segment
from audionorm.targets.clips import TrainerClip
from audionorm.targets.faults import check_estimate, too_few
from audionorm.targets.rules import AudioRule, ListRule, SetRule, SettingsRule, TextRule
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target

_TOKENS_BY_BYTES = {1: 0.27, 2: 0.45, 3: 0.9, 4: 2.0}
"""Roughly the tokens that a language model makes of a character, by its bytes in UTF-8."""


def setting_in(key: str, allowed: Sequence[object], why: str) -> SettingsRule:
    """A setting outside any section has one of these values. `why` follows the trainer's name."""

    def check(target: Target) -> None:
        value = getattr(target.config, key)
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

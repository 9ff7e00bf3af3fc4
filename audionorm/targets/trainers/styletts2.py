"""StyleTTS2: yl4579/StyleTTS2.

Its lists hold phonemes and a number for each speaker. The manifest keeps the words.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from audionorm.core.config.schema import Path
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, count, one_field
from audionorm.core.languages import foreign_letters, language_code
from audionorm.core.records import Segment
from audionorm.core.speaker_ids import is_id
from audionorm.core.spool import Spool
from audionorm.core.text_files import read_text
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import list_path, set_folder, set_in
from audionorm.targets.limits import Limits
from audionorm.targets.lists import ListOptions, Lists, ListSample, Match, RowFormat
from audionorm.targets.phonemes import (
    UNREADABLE_LANGUAGES,
    espeak,
    espeak_voice,
    is_ipa,
    phonemize,
    require_espeak,
)
from audionorm.targets.rules import LanguageRule, ListRule, SetRule, SettingsRule, TextRule
from audionorm.targets.shared_rules import FILLS_A_BATCH, unknown_symbols
from audionorm.targets.speech import SPEECH_RULES, STARTER_LANGUAGE, language_setting
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.vits.text_rules import ORIGINAL_SYMBOLS
from audionorm.targets.traits import Checked, Loader, Recognition, Transcripts

_RATE = 24000
_MOST_SYMBOLS = 510
_LEAST_OOD_CHARACTERS = 50
_LONGEST_TO_PHONEMIZE = 1000
_SYMBOLS = ORIGINAL_SYMBOLS - {"_"} | {"$"}


class StyleTts2Options(ListOptions, frozen=True):
    espeak_voice: str | None = None
    ood_list: Path | None = None
    symbols: tuple[str, ...] = ()


def _limits(target: Target) -> Limits:
    return Limits(
        rate=_RATE,
        min_samples=14300,  # 82 frames.
        fate="crashes on, or skips the batch of,",
        min_train=target.trainer.batch_size or 1,
        min_val=2,  # It squeezes a batch of one away (yl4579/StyleTTS2#109).
    )


def _symbols(target: Target) -> frozenset[str]:
    return frozenset("".join(target.trainer.symbols)) or _SYMBOLS


def _are_phonemes(target: Target, texts: Sequence[str]) -> bool:
    return target.config.text.cleaned or 2 * sum(map(is_ipa, texts)) > len(texts)


def _needs_language(target: Target, texts: Sequence[str]) -> bool:
    return not (_are_phonemes(target, texts) or target.trainer.espeak_voice)


def _voice(target: Target, language: str | None) -> str | None:
    """The voice of espeak-ng that reads a language, if there is one."""
    options: StyleTts2Options = target.trainer
    if options.espeak_voice:
        return options.espeak_voice
    language = language_code(language or target.config.language)
    return espeak_voice(language) if language and language not in UNREADABLE_LANGUAGES else None


def _phonemes(target: Target, text: str, language: str | None) -> str | None:
    """The IPA of a text, unless it is IPA already or cannot be read."""
    voice = _voice(target, language)
    if _are_phonemes(target, [text]) or len(text) > _LONGEST_TO_PHONEMIZE or not voice:
        return None
    if 2 * len(foreign_letters(text, language)) > sum(map(str.isalpha, text)):
        return None
    return phonemize(text, voice)


def _to_list(target: Target, text: str, language: str | None) -> str:
    text, symbols = one_field(text), target.cached(_symbols)
    if phonemes := _phonemes(target, text, language):
        return "".join(symbol for symbol in phonemes if symbol in symbols)
    return text


def _left_out(target: Target, text: str, language: str | None) -> set[str]:
    return set(_phonemes(target, one_field(text), language) or "") - target.cached(_symbols)


def _can_phonemize(target: Target, languages: Counter[str | None], texts: Sequence[str]) -> None:
    if _are_phonemes(target, texts):
        return
    require_espeak()
    named = [language for language in languages if language]
    if named and not any(_voice(target, language) for language in named):
        raise ConfigError(
            f"espeak-ng cannot read {named[0]}, and StyleTTS2 needs phonemes. Give IPA texts, and "
            "set text.cleaned: true."
        )
    for language in languages:
        if voice := _voice(target, language):
            espeak(voice)


def _few_enough_symbols(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    symbols = target.cached(_symbols)
    length = sum(symbol in symbols for symbol in text)
    if length > _MOST_SYMBOLS:
        message = f"Its text has {length} symbols, and StyleTTS2 crashes on over {_MOST_SYMBOLS}."
        yield clip.text_error("text_length", message, "Cut it, or leave it out.")


def _known_phonemes(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    # A word such as "la" is the same in IPA, and so is a text that the user vouches for.
    is_plain = len(text) > (12 if target.config.text.cleaned else 3) or not text.islower()
    if is_plain and not (re.search("[\u0250-\u02ffæðθŋ]", text) or target.trainer.symbols):
        message = f"Its text, {text[:30]!r}, is not IPA. StyleTTS2 takes its letters for phonemes."
        fix = "Give IPA. `audionorm normalize` makes it, given a `language` that espeak-ng reads."
        yield clip.text_error("symbols", message, fix)
    elif unknown := set(text) - target.cached(_symbols):
        yield unknown_symbols(clip, unknown, "StyleTTS2 deletes them")


def _speakers_are_ids(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
    for row in rows:
        if not is_id(row.speaker or ""):
            message = f"The speaker is {row.speaker!r}, and StyleTTS2 takes only plain integers."
            yield error("speaker_id", row.file, message, "Give it a number.", row.line)


def _batches_of_several(target: Target) -> None:
    if target.trainer.batch_size == 1:
        raise ConfigError("trainer.batch_size is 1, which StyleTTS2 crashes on. Use 2 or more.")


def _its_own_rate(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    rate = target.config.output_rate
    if rate != _RATE and not stats.audited:
        message = f"The rate is {rate} Hz. StyleTTS2 resamples at every read."
        yield warning("sample_rate", stats.path, message, f"Use sample_rate: {_RATE}.")


def _long_ood_text(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    path = target.trainer.ood_list
    if not path:
        return
    rows = [line.split("|") for line in read_text(path).splitlines(keepends=True)]
    column = 1 if rows and ".wav" in rows[0][0] else 0
    texts = [row[column] for row in rows[:-1] if len(row) > column]
    if not any(len(text) >= _LEAST_OOD_CHARACTERS for text in texts):
        least = count(_LEAST_OOD_CHARACTERS, "character")
        message = f"No text before its last line has {least}. StyleTTS2 seeks one for ever."
        yield error("trainer_config", path, message, "Add longer texts.")


def _match_list(sample: ListSample) -> Match:
    has_its_name = sample.name in ("train_list.txt", "val_list.txt")
    if has_its_name and sample.width == 2 and sample.mostly(1, is_ipa):
        return Match.SURE
    if sample.width != 3 or not sample.mostly(2, str.isdecimal):
        return Match.NONE
    if sample.mostly(1, is_ipa) or (has_its_name and sample.mostly(1, lambda text: " " in text)):
        return Match.SURE
    return Match.POSSIBLE


def _fix_settings(target: Target, rows: Sequence[Segment], names: Sequence[str]) -> dict[str, Any]:
    if _are_phonemes(target, Spool(row.text or "" for row in rows)):
        return {"text.cleaned": True}
    return language_setting(target, rows)


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    values = {
        "train_data": list_path(target, stats, "train"),
        "val_data": list_path(target, stats, "val"),
        "root_path": set_folder(target, stats),
        "OOD_data": target.trainer.ood_list,
        "batch_size": target.trainer.batch_size,
    }
    return [
        set_in("Configs/config_ft.yml", values),
        command("python", "train_finetune.py", "--config_path", "Configs/config_ft.yml"),
    ]


TARGET = Target(
    title="StyleTTS2",
    task="text to speech",
    checked=Checked("yl4579/StyleTTS2", "5cedc71"),
    options=StyleTts2Options,
    defaults={
        "sample_rate": _RATE,
        "chunk.max_seconds": 30.0,
        "split.val": 0.02,
        "trainer.batch_size": 8,
    },
    starter=STARTER_LANGUAGE,
    loader=Loader(other_rates="warning", stereo_error="StyleTTS2 uses only the left one."),
    limits=_limits,
    transcripts=Transcripts(
        lists_phonemes=True, needs_language=_needs_language, to_list=_to_list, left_out=_left_out
    ),
    lists=Lists(
        name="{split}.txt",
        formats=[RowFormat(columns=("path", "text", "speaker"))],
        reads_val=True,
    ),
    numbers_speakers=True,
    rules=(
        *SPEECH_RULES,
        LanguageRule(_can_phonemize),
        TextRule(_few_enough_symbols),
        TextRule(_known_phonemes),
        ListRule(_speakers_are_ids),
        SettingsRule(_batches_of_several),
        FILLS_A_BATCH,
        SetRule(_its_own_rate),
        SetRule(_long_ood_text),
    ),
    commands=_commands,
    recognition=Recognition(match_list=_match_list, fix_settings=_fix_settings),
)

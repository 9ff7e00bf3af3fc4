"""StyleTTS2: yl4579/StyleTTS2."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from msgspec.structs import replace

from audionorm.core.config.schema import Path
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, count, one_field
from audionorm.core.languages import foreign_letters, language_code
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.core.text_files import read_text
from audionorm.metadata import is_id
from audionorm.targets.profiles.base import Limits, TrainerList
from audionorm.targets.profiles.list_format import ListFormat
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.listed import ListOptions, ListProfile
from audionorm.targets.profiles.phonemes import (
    UNREADABLE_LANGUAGES,
    espeak,
    espeak_voice,
    is_ipa,
    phonemize,
    require_espeak,
)
from audionorm.targets.profiles.rules import Lengths, too_few, unknown_symbols
from audionorm.targets.profiles.stats import DatasetStats
from audionorm.targets.profiles.vits.symbols import ORIGINAL_SYMBOLS

_RATE, _MOST_SYMBOLS, _LEAST_OOD_CHARACTERS = 24000, 510, 50
_LONGEST_TO_PHONEMIZE = 1000


class StyleTts2(ListProfile):
    """Its lists hold phonemes and a number for each speaker. The manifest keeps the words."""

    class Options(ListOptions, frozen=True):
        espeak_voice: str | None = None
        ood_list: Path | None = None
        symbols: tuple[str, ...] = ()

    trainer: Options
    title = "StyleTTS2"
    defaults: ClassVar[Mapping[str, Any]] = {
        "sample_rate": _RATE,
        "chunk.max_seconds": 30.0,
        "split.val": 0.02,
        "split.by": "auto",
        "trainer.batch_size": 8,
    }
    formats = (ListFormat(columns=("path", "text", "speaker")),)
    list_name = "{split}.txt"
    lengths = Lengths(
        rate=_RATE, least=14300, fate="crashes on, or skips the batch of,"
    )  # 82 frames.
    numbers_speakers = reads_val = lists_phonemes = True
    other_rates = "warning"
    stereo_error = "StyleTTS2 uses only the left one."

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        is_its_own = sample.name in ("train_list.txt", "val_list.txt")
        if is_its_own and sample.width == 2 and sample.mostly(1, is_ipa):
            return Likeness.SURE
        if sample.width != 3 or not sample.mostly(2, str.isdecimal):
            return Likeness.NONE
        if sample.mostly(1, is_ipa):
            return Likeness.SURE
        return (
            Likeness.SURE
            if is_its_own and sample.mostly(1, lambda text: " " in text)
            else Likeness.POSSIBLE
        )

    def limits(self) -> Limits:
        return replace(super().limits(), min_val=1, min_train=self.trainer.batch_size or 1)

    @cached_property
    def _symbols(self) -> frozenset[str]:
        return frozenset("".join(self.trainer.symbols)) or ORIGINAL_SYMBOLS - {"_"} | {"$"}

    def _are_phonemes(self, texts: Sequence[str]) -> bool:
        return self.config.text.cleaned or 2 * sum(map(is_ipa, texts)) > len(texts)

    def needs_language(self, texts: Sequence[str]) -> bool:
        return not (self._are_phonemes(texts) or self.trainer.espeak_voice)

    def check_languages(self, languages: Counter[str | None], texts: Sequence[str]) -> None:
        super().check_languages(languages, texts)
        if self._are_phonemes(texts):
            return
        require_espeak()
        named = [name for name in languages if name]
        if named and not any(map(self._voice, named)):
            raise ConfigError(
                f"espeak-ng cannot read {named[0]}, and StyleTTS2 needs phonemes. Give IPA texts, and "
                "set text.cleaned: true."
            )
        for voice in filter(None, map(self._voice, languages)):
            espeak(voice)

    def _voice(self, language: str | None) -> str | None:
        language = language_code(language or self.config.language)
        can_read = language and language not in UNREADABLE_LANGUAGES
        return self.trainer.espeak_voice or (espeak_voice(language or "") if can_read else None)

    def _phonemes(self, text: str, language: str | None) -> str | None:
        voice, letters = self._voice(language), sum(map(str.isalpha, text))
        if self._are_phonemes([text]) or len(text) > _LONGEST_TO_PHONEMIZE or not voice:
            return None
        return (
            None if 2 * len(foreign_letters(text, language)) > letters else phonemize(text, voice)
        )

    def list_text(self, text: str, language: str | None = None) -> str:
        if phonemes := self._phonemes(text := one_field(text), language):
            return "".join(filter(self._symbols.__contains__, phonemes))
        return text

    def left_out_symbols(self, text: str, language: str | None) -> set[str]:
        return set(self._phonemes(one_field(text), language) or "") - self._symbols

    def check_text(self, row: Segment, num_samples: int | None) -> Iterator[Finding]:
        text = row.text or ""
        if (length := sum(map(self._symbols.__contains__, text))) > _MOST_SYMBOLS:
            message = (
                f"Its text has {length} symbols, and StyleTTS2 crashes on over {_MOST_SYMBOLS}."
            )
            yield error("text_length", row.file, message, "Cut it, or leave it out.", row.line)
        # A word such as "la" is the same in IPA, and so is a text that the user vouches for.
        is_plain = len(text) > (12 if self.config.text.cleaned else 3) or not text.islower()
        if is_plain and not (re.search("[\u0250-\u02ffæðθŋ]", text) or self.trainer.symbols):
            message = (
                f"Its text, {text[:30]!r}, is not IPA. StyleTTS2 takes its letters for phonemes."
            )
            fix = (
                "Give IPA. `audionorm normalize` makes it, given a `language` that espeak-ng reads."
            )
            yield error("symbols", row.file, message, fix, row.line)
        elif unknown := set(text) - self._symbols:
            yield unknown_symbols(row, unknown, "StyleTTS2 deletes them")

    def read_list(
        self, path: str, locate: Callable[[str], str] = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        found = super().read_list(path, locate, stats)
        for row in (row for row in found.rows if not is_id(row.speaker or "")):
            message = (
                f"The speaker is {row.speaker!r}, and StyleTTS2 crashes on all but plain integers."
            )
            found.findings.append(error("speaker_id", path, message, "Give it a number.", row.line))
        return found

    def settings_to_fix(self, rows: Sequence[Segment], names: Sequence[str]) -> dict[str, Any]:
        if self._are_phonemes(Spool(row.text or "" for row in rows)):
            return {"text.cleaned": True}
        return super().settings_to_fix(rows, names)

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        yield from super().check_voice(stats)
        size, train = self.trainer.batch_size or 1, stats.splits["train"]
        if 0 < train < size:
            why = f"StyleTTS2 makes no step without a batch of {size}"
            yield too_few(stats, size, why, f"set trainer.batch_size: {train}")
        if self.config.sample_rate != _RATE and not stats.audited:
            message = (
                f"The rate is {self.config.sample_rate} Hz. StyleTTS2 resamples at every read."
            )
            yield warning("sample_rate", stats.path, message, f"Use sample_rate: {_RATE}.")
        if path := self.trainer.ood_list:
            rows = [line.split("|") for line in read_text(path).splitlines(keepends=True)]
            at = int(bool(rows) and ".wav" in rows[0][0])
            if not any(
                len("".join(row[at : at + 1])) >= _LEAST_OOD_CHARACTERS for row in rows[:-1]
            ):
                least = count(_LEAST_OOD_CHARACTERS, "character")
                message = f"No text before its last line has {least}. StyleTTS2 seeks one for ever."
                yield error("trainer_config", path, message, "Add longer texts.")

    def commands(self, stats: DatasetStats) -> list[str]:
        values = {
            "train_data": self.list_path(stats, "train"),
            "val_data": self.list_path(stats, "val"),
            "root_path": self.home(stats),
            "OOD_data": self.trainer.ood_list,
            "batch_size": self.trainer.batch_size,
        }
        changes = ", ".join(f"{key} to {value}" for key, value in values.items() if value)
        return [
            f"In StyleTTS2's Configs/config_ft.yml, set {changes}. Then run:",
            command("python", "train_finetune.py", "--config_path", "Configs/config_ft.yml"),
        ]

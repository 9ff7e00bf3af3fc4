"""Coqui's VITS and XTTS: idiap/coqui-ai-TTS, which is coqui-tts on PyPI."""

import json
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from msgspec.structs import replace

from audionorm.core.config.schema import Path
from audionorm.core.errors import ConfigError
from audionorm.core.files import read_if_there
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command
from audionorm.core.languages import foreign_letters, language_code
from audionorm.core.records import AudioInfo, AudioRef, Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.profiles.base import Limits
from audionorm.targets.profiles.list_format import ListFormat
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.listed import ListOptions, ListProfile
from audionorm.targets.profiles.phonemes import espeak_voice
from audionorm.targets.profiles.rules import Lengths, check_estimate, too_few, unknown_symbols
from audionorm.targets.profiles.stats import DatasetStats

_COQUI = ListFormat(
    columns=("path", "text", "speaker"), header=("audio_file", "text", "speaker_name"), quoted=True,
    takes_blank_lines=True,
)  # fmt: skip
_LJSPEECH = ListFormat(columns=("path", "skip", "text"), paths=("wavs/{}.wav",))
_FEWEST_WITHOUT_VAL = 100
_PHONEMIZERS = {"fr": "fr-fr", "ja": "ja-jp", "ko": "ko-kr", "zh": "zh-cn"}
_XTTS_CHARACTERS = {
    "ar": 166, "cs": 186, "de": 253, "en": 250, "es": 239, "fr": 273, "hi": 150, "hu": 224, "it": 213,
    "ja": 71, "ko": 95, "nl": 251, "pl": 224, "pt": 203, "ru": 182, "tr": 226, "zh": 82,
}  # fmt: skip
"""The characters that its tokenizer allows in each language. They make about 145 tokens."""

_XTTS_LACKS = "*+<>[\\]^`{}~"
_TRAIN_XTTS = (
    "import sys; from TTS.demos.xtts_ft_demo.utils.gpt_train import train_gpt; "
    "train_gpt({language!r}, 10, {batch_size}, 1, *sys.argv[1:])"
)


class _CoquiLists(ListProfile):
    """Both models load their rows through the same formatters."""

    formats = _COQUI, _LJSPEECH
    list_name = "{split}.csv"
    one_language = reads_val = True

    def limits(self) -> Limits:
        return replace(super().limits(), min_val=1)

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        yield from super().check_voice(stats)
        if stats.audited and not stats.splits["val"] and stats.clips < _FEWEST_WITHOUT_VAL:
            why = "Without a validation list, Coqui takes 1% of the rows, and stops if that is none"
            yield too_few(stats, _FEWEST_WITHOUT_VAL, why, "give it a meta_file_val")


class Coqui(_CoquiLists):
    """VITS takes audio as it is, and never checks its rate."""

    class Options(ListOptions, frozen=True):
        cache: Path | None = None
        espeak_voice: str | None = None

    trainer: Options
    title = "Coqui"
    defaults: ClassVar[Mapping[str, Any]] = {
        "chunk.min_seconds": 8192 / 22050,  # A segment. It pads shorter clips.
        "chunk.max_seconds": 30.0,
        "split.val": 0.02,
        "split.by": "auto",
        "trainer.batch_size": 32,
    }
    lengths = Lengths(rate=22050, least=385, fate="cannot make a spectrogram of")
    assumes_english = True
    stereo_error = "Coqui dies with 'The expanded size of the tensor (1) must match'."
    cache_files = "*_phoneme.npy"

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        if _COQUI.is_header(sample.first) and len(sample.first) > 2:
            return Likeness.SURE
        if sample.has_text_twice and not sample.has_extensions and sample.names_files_in("wavs"):
            return Likeness.LIKELY
        return super().likeness(sample)

    def check_settings(self) -> None:
        super().check_settings()
        if self.config.sample_format == "float32":
            raise ConfigError(
                "sample_format is float32, which can pass the ±1 that Coqui asserts. Use int24."
            )

    def check_audio(self, file: AudioRef, info: AudioInfo) -> Iterator[Finding]:
        yield from super().check_audio(file, info)
        fix = "Convert it with `audionorm normalize`."
        if not file.path.lower().endswith((".wav", ".flac", ".mp3")):
            yield error("sample_format", file.path, "Coqui takes only WAV, FLAC and MP3.", fix)
        elif (info.peak_db or 0) > 0:
            message = (
                f"Its peak is {info.peak_db:+.2f} dB. Coqui asserts that samples lie within ±1."
            )
            yield error("sample_format", file.path, message, fix)

    def write_lists(
        self, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
    ) -> dict[str, Iterable[str]]:
        language, home = self.language_of(stats), self.home(stats)
        voice = self.trainer.espeak_voice or _PHONEMIZERS.get(language) or espeak_voice(language)
        dataset = {
            "formatter": "coqui", "dataset_name": "voice", "path": home, "language": language,
            "meta_file_train": self.list_path(stats, "train").removeprefix(f"{home}/"),
            "meta_file_val": self.list_path(stats, "val").removeprefix(f"{home}/"),
        }  # fmt: skip
        config = {
            "model": "vits", "run_name": stats.name, "output_path": f"{home}-runs",
            "datasets": [dataset], "audio": {"sample_rate": self.config.sample_rate},
            "batch_size": self.trainer.batch_size or 32, "test_sentences": [],
            "use_phonemes": True, "phoneme_language": voice,
            "text_cleaner": "phoneme_cleaners" if language == "en" else "multilingual_phoneme_cleaners",
            "model_args": {"use_speaker_embedding": len(stats.clips_by_speaker) > 1},
        }  # fmt: skip
        lists = super().write_lists(rows, prefix, stats)
        return lists | {"config.json": [json.dumps(config, indent=2)]}

    def commands(self, stats: DatasetStats) -> list[str]:
        # Its cache goes by the audio's path, so a changed text needs a new one.
        cache = self.new_folder(stats, "phonemes")
        return [
            "With coqui-tts and espeak-ng installed, run:",
            command(
                "python", "-m", "TTS.bin.train_tts", "--config_path",
                self.list_path(stats, "config.json"), "--coqpit.phoneme_cache_path", cache,
            ),
        ]  # fmt: skip


class Xtts(_CoquiLists):
    """It converts any audio. In place of a row that it cannot take, it silently loads another."""

    Options = ListOptions
    title = "XTTS"
    formats = replace(_COQUI, beside=True), _LJSPEECH
    defaults: ClassVar[Mapping[str, Any]] = {
        "split.val": 0.02,
        "split.by": "auto",
        "trainer.batch_size": 4,
    }
    lengths = Lengths(rate=22050, least=11025, most=255995)
    languages = _XTTS_CHARACTERS.keys()
    converts_audio = True

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        is_from_its_demo = sample.name in ("metadata_train.csv", "metadata_eval.csv")
        if is_from_its_demo and _COQUI.is_header(sample.first):
            return Likeness.SURE
        return super().likeness(sample)

    @classmethod
    def settings_of(cls, sample: ListSample) -> dict[str, Any]:
        """Its demo keeps the language beside the lists."""
        written = read_if_there(os.path.join(os.path.dirname(sample.path), "lang.txt")) or b""
        language = language_code(written[:20].decode("utf-8-sig", "ignore"))
        return {"language": language} if language else {}

    def check_words(
        self, row: Segment, language: str | None, seconds: float | None
    ) -> Iterator[Finding]:
        text = row.text or ""
        tokens = 145 * len(text) / _XTTS_CHARACTERS[language or "en"]
        yield from check_estimate(row, tokens, "token", (0, 200), self.title, doubt=0.1)
        odd = {mark for mark in text if mark in _XTTS_LACKS or unicodedata.category(mark) == "So"}
        if unknown := odd - {"°"} | set(foreign_letters(text, language)):
            yield unknown_symbols(row, unknown, "XTTS loads another row in its place", fatal=True)

    def commands(self, stats: DatasetStats) -> list[str]:
        code = _TRAIN_XTTS.format(
            language=self.language_of(stats), batch_size=self.trainer.batch_size or 4
        )
        lists = (self.list_path(stats, split) for split in ("train", "val"))
        return [
            "With coqui-tts installed, this downloads XTTS v2 and tunes it for 10 epochs:",
            command("python", "-c", code, *lists, f"{self.home(stats)}-runs"),
        ]

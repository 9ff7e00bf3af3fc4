"""F5-TTS: SWivid/F5-TTS."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from audionorm.core.config.schema import Count, Path, TrainerOptions
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.core.records import Segment
from audionorm.core.text_files import read_text
from audionorm.targets.profiles.list_format import ListFormat
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.listed import ListProfile
from audionorm.targets.profiles.rules import Lengths, unknown_symbols
from audionorm.targets.profiles.speech import STARTER_VOICES
from audionorm.targets.profiles.stats import DatasetStats

_RATE, _HOP = 24000, 256
_SCRIPT = ListFormat(
    columns=("path", "text"), header=("audio_file", "text"), quoted=True, absolute=True,
    takes_bom=True, takes_blank_lines=True,
)  # fmt: skip
_WEB_PAGE = ListFormat(
    columns=("path", "text"), paths=("{}", "{}.mp3", "{}.flac", "{}.wav"), takes_bom=True,
    takes_blank_lines=True,
)  # fmt: skip
_PINYIN = "[\u3100-\u9fff]"
"""Each of these becomes a space and a syllable."""

_REPLACED = "[;“”\u2018\u2019]"
_KNOWN = "(?![<^`}])[ -~à-ý¡¿«»…\u2013—、。《》「」【】\uff01\uff0c\uff1f\u0430-\u044f]"
_PARTLY_KNOWN = "[\u00c0-\u06ff\u0e00-\u0e7f\u1e00-\u1fff\u3040-\u30ff\uac00-\ud7a3]"
"""The published checkpoints have all of the first characters, and some of the second."""


class F5(ListProfile):
    """It converts any audio, and has no speakers."""

    class Options(TrainerOptions, frozen=True):
        batch_frames: Count = 3200
        cache: Path | None = None
        vocab: Path | None = None
        web_page: bool = False

    trainer: Options
    title = "F5-TTS"
    defaults: ClassVar[Mapping[str, Any]] = {"sample_rate": _RATE, "split.by": "auto"}
    starter = f"{STARTER_VOICES}# trainer: {{vocab: vocab.txt}}  # the checkpoint's characters\n"
    formats = _SCRIPT, _WEB_PAGE
    list_name = "{split}.csv"
    converts_audio = True
    cache_files = "raw.arrow"

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        is_its_project = os.path.dirname(sample.path).endswith(("_char", "_pinyin"))
        if sample.first == [*_SCRIPT.header] or (is_its_project and cls.settings_of(sample)):
            return Likeness.SURE
        return super().likeness(sample)

    @classmethod
    def settings_of(cls, sample: ListSample) -> dict[str, Any]:
        has_names = sample.width == 2 and not sample.mostly(0, os.path.dirname)
        return {"trainer.web_page": True} if has_names and sample.names_files_in("wavs") else {}

    def list_formats(self) -> Sequence[ListFormat]:
        return (_WEB_PAGE if self.trainer.web_page else _SCRIPT,)

    def clip_lengths(self) -> Lengths:
        most = min(30 * _RATE, self.trainer.batch_frames * _HOP)
        return Lengths(rate=_RATE, least=_RATE if self.trainer.web_page else 7200, most=most)

    def check_settings(self) -> None:
        super().check_settings()
        self._vocab  # noqa: B018 - So that a wrong path is refused before any work.

    @cached_property
    def _vocab(self) -> set[str] | None:
        return set(read_text(self.trainer.vocab).split("\n")) if self.trainer.vocab else None

    def check_words(
        self, row: Segment, language: str | None, seconds: float | None
    ) -> Iterator[Finding]:
        text, fix = row.text or "", "Check that text and audio belong together."
        tokens = len(text) + len(re.findall(_PINYIN, text))
        if seconds and tokens > (frames := round(seconds * _RATE) // _HOP + 1):
            message = (
                f"Its text makes {tokens} tokens, and its audio {frames} frames. The rest is cut."
            )
            yield error("text_length", row.file, message, fix, row.line)
        elif self.trainer.web_page and len(text) < 3:
            message = (
                f"Its text has {count(len(text), 'character')}. The web page skips any under 3."
            )
            yield error("text_length", row.file, message, "Leave it out.", row.line)
        marks, fate = set(re.sub(f"{_PINYIN}|{_REPLACED}", "", text)), "F5-TTS reads them as spaces"
        if self._vocab is not None:
            if unknown := marks - self._vocab:
                yield unknown_symbols(row, unknown, fate)
        elif unknown := {mark for mark in marks if not re.match(_KNOWN, mark)}:
            absent = {mark for mark in unknown if not re.match(_PARTLY_KNOWN, mark)}
            fix = "Fix the text, or give your checkpoint's vocab.txt as trainer.vocab."
            yield unknown_symbols(row, absent or unknown, fate, fix, is_sure=bool(absent))

    def commands(self, stats: DatasetStats) -> list[str]:
        # The prepared folder keeps texts and lengths, so a changed set needs a new one.
        listed, vocab = self.list_path(stats, "train"), self.trainer.vocab
        folder = os.path.join("data", f"{stats.experiment}_pinyin")
        if self.trainer.web_page:
            return [
                "Run:",
                command("f5-tts_finetune-gradio"),
                f"Create the project {stats.experiment}, copy {listed} to "
                f"{os.path.join(folder, 'metadata.csv')}, and press Prepare.",
            ]
        scripts = os.path.join("src", "f5_tts", "train")
        own_vocab = ("--tokenizer", "custom", "--tokenizer_path", vocab) if vocab else ()
        # Its loader looks for a folder that is named after the tokenizer.
        folder = folder.removesuffix("pinyin") + "custom" if vocab else folder
        return [
            "In the F5-TTS folder, run:",
            command("python", os.path.join(scripts, "datasets", "prepare_csv_wavs.py"), listed, folder),
            command(
                "accelerate", "launch", os.path.join(scripts, "finetune_cli.py"), "--finetune",
                "--dataset_name", stats.experiment, "--batch_size_per_gpu", self.trainer.batch_frames,
                *own_vocab,
            ),
        ]  # fmt: skip

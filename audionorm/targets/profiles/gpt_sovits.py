"""GPT-SoVITS: RVC-Boss/GPT-SoVITS."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

from msgspec.structs import replace

from audionorm.audio import OutputFormat
from audionorm.core.config.schema import Path
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import command
from audionorm.core.languages import is_known_language, language_code
from audionorm.core.records import Segment
from audionorm.metadata import HAN, HANGUL, KANA
from audionorm.targets.profiles.base import Limits, TrainerList
from audionorm.targets.profiles.list_format import ListFormat
from audionorm.targets.profiles.list_sample import Likeness, ListSample
from audionorm.targets.profiles.listed import ListOptions, ListProfile
from audionorm.targets.profiles.rules import Lengths, check_estimate, unknown_symbols
from audionorm.targets.profiles.stats import DatasetStats

_CODES = (
    "zh",
    "ZH",
    "ja",
    "JA",
    "jp",
    "JP",
    "en",
    "EN",
    "En",
    "ko",
    "KO",
    "Ko",
    "yue",
    "YUE",
    "Yue",
)
_LATIN, _DIGIT, _MARK = "[A-Za-z]", r"\d", "[,.!?;:…，。！？；：、]"  # noqa: RUF001
_CHINESE = {HAN: 2.0, _DIGIT: 3.0, _MARK: 1.0}
_PHONEMES = {
    "zh": _CHINESE,
    "ja": {KANA: 1.9, HAN: 3.6, _LATIN: 1.5, _DIGIT: 5.0, _MARK: 1.0},
    "en": {_LATIN: 0.83, _DIGIT: 4.0, _MARK: 1.0},
    "ko": {HANGUL: 2.6, _LATIN: 1.5, _DIGIT: 3.0, _MARK: 1.0},
    "yue": _CHINESE,
}
"""About how many phonemes a character makes, in each language."""

_REFERENCE_SECONDS = 3, 10


class GptSovits(ListProfile):
    """It converts any audio, and knows a file by its name alone. It repeats a small set."""

    class Options(ListOptions, frozen=True):
        cache: Path | None = None

    title = "GPT-SoVITS"
    defaults: ClassVar[Mapping[str, Any]] = {"sample_rate": 32000, "split.by": "auto"}
    formats = (
        ListFormat(
            columns=("path", "speaker", "language", "text"),
            by_file_name=True,
            takes_blank_lines=True,
        ),
    )
    list_name = "{split}.list"
    lengths = Lengths(
        rate=32000, least=21098, most=1216617
    )  # Buckets of 33 to 1900 frames, by size.
    languages = _PHONEMES.keys()
    converts_audio = True
    names_clash = "name"
    silence_error = "GPT-SoVITS scales it to NaN, and drops it."
    cache_files = "2-name2text.txt"

    @classmethod
    def likeness(cls, sample: ListSample) -> Likeness:
        has_languages = sample.width == 4 and sample.mostly(2, is_known_language)
        if has_languages or (sample.width == 4 and sample.name.endswith(".list")):
            return Likeness.SURE
        return super().likeness(sample)

    def limits(self) -> Limits:
        least, most = (
            OutputFormat.file_size(seconds * self.config.sample_rate)
            for seconds in _REFERENCE_SECONDS
        )
        return replace(super().limits(), needed_sizes=range(least, most + 1))

    def read_list(
        self, path: str, locate: Callable[[str], str] = str, stats: DatasetStats | None = None
    ) -> TrainerList:
        found = super().read_list(path, locate, stats)
        for row in found.rows:
            code = language_code(row.language)
            if row.language not in _CODES and code in (None, *self.languages):
                message = f"Its language is {row.language!r}. GPT-SoVITS skips the row."
                fix = f"Write {code or 'one of ' + ', '.join(self.languages)}."
                found.add_bad_row(path, row.line, message, fix)
        return found

    def check_words(
        self, row: Segment, language: str | None, seconds: float | None
    ) -> Iterator[Finding]:
        if language is None:
            return
        text, weights = row.text or "", _PHONEMES[language]
        phonemes = sum(each * len(re.findall(kind, text)) for kind, each in weights.items())
        least, most = (3 * seconds, min(540, 25 * seconds)) if seconds else (0, 540)
        yield from check_estimate(
            row, phonemes, "phoneme", (math.ceil(least), int(most)), "the GPT stage", doubt=0.15
        )
        if weights is _CHINESE and (lost := set(re.findall(f"{_LATIN}|{KANA}|{HANGUL}", text))):
            yield unknown_symbols(row, lost, f"In {language}, GPT-SoVITS deletes them", fatal=False)

    def check_voice(self, stats: DatasetStats) -> Iterator[Finding]:
        yield from super().check_voice(stats)
        if not stats.of_needed_size:
            message = "No training clip lasts 3 to 10 s, and GPT-SoVITS needs one to speak from."
            yield warning("empty_bucket", stats.path, message, "Add one, or cut one later.")

    def commands(self, stats: DatasetStats) -> list[str]:
        steps = [
            "In the GPT-SoVITS folder, run:",
            command("python", "webui.py"),
            f"Name the experiment {stats.experiment}, give {self.list_path(stats, 'train')} as the text "
            "labelling file, and leave the audio folder empty. Run the formatting, then both trainings.",
        ]
        if stats.needed_clip:
            steps.append(f"To speak, give {self.home(stats)}/{stats.needed_clip} as the reference.")
        return steps

"""GPT-SoVITS: RVC-Boss/GPT-SoVITS.

It converts any audio, and knows a file by its name alone. It repeats a small set.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from audionorm.audio import OutputFormat
from audionorm.core.config.schema import Path
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import command
from audionorm.core.languages import is_known_language
from audionorm.core.texts import HAN, HANGUL, KANA
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import list_path, set_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import ListOptions, Lists, ListSample, Match, RowFormat
from audionorm.targets.rules import SetRule, TextRule
from audionorm.targets.shared_rules import check_estimate, language_codes, unknown_symbols
from audionorm.targets.speech import STARTER_LANGUAGE, VOICE, clip_language
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Caches, Checked, Loader, Recognition, Transcripts

_FORMAT = RowFormat(
    columns=("path", "speaker", "language", "text"), by_file_name=True, takes_blank_lines=True
)
_LANGUAGE_CODES = "zh ZH ja JA jp JP en EN En ko KO Ko yue YUE Yue"
_LATIN = "[A-Za-z]"
_DIGIT = r"\d"
_MARK = "[,.!?;:…，。！？；：、]"  # noqa: RUF001
_CHINESE = {HAN: 2.0, _DIGIT: 3.0, _MARK: 1.0}
_PHONEMES = {
    "zh": _CHINESE,
    "ja": {KANA: 1.9, HAN: 3.6, _LATIN: 1.5, _DIGIT: 5.0, _MARK: 1.0},
    "en": {_LATIN: 0.83, _DIGIT: 4.0, _MARK: 1.0},
    "ko": {HANGUL: 2.6, _LATIN: 1.5, _DIGIT: 3.0, _MARK: 1.0},
    "yue": _CHINESE,
}
"""About how many phonemes a character makes, in each language."""

_MOST_PHONEMES = 540


class GptSovitsOptions(ListOptions, frozen=True):
    cache: Path | None = None


def _limits(target: Target) -> Limits:
    """Its buckets hold 33 to 1900 frames, by size. To speak, it needs a clip of 3 to 10 s."""
    rate = target.config.output_rate
    reference_sizes = range(OutputFormat.file_size(3 * rate), OutputFormat.file_size(10 * rate) + 1)
    return Limits(
        rate=32000,
        min_samples=21098,
        max_samples=1216617,
        fate="silently drops",
        needed_sizes=reference_sizes,
    )


def _phonemes_a_second(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    language = clip_language(target, clip)
    if language is None:
        return
    weights = _PHONEMES[language]
    phonemes = sum(weight * len(re.findall(script, text)) for script, weight in weights.items())
    least, most = 0, _MOST_PHONEMES
    if clip.seconds:
        least, most = math.ceil(3 * clip.seconds), min(_MOST_PHONEMES, int(25 * clip.seconds))
    yield from check_estimate(
        clip, phonemes, unit="phoneme", least=least, most=most, doubt=0.15, trainer="the GPT stage"
    )


def _only_han_in_chinese(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    language = clip_language(target, clip)
    if language in ("zh", "yue") and (lost := set(re.findall(f"{_LATIN}|{KANA}|{HANGUL}", text))):
        yield unknown_symbols(clip, lost, f"In {language}, GPT-SoVITS deletes them")


def _has_a_reference_clip(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if not stats.of_needed_size:
        message = "No training clip lasts 3 to 10 s, and GPT-SoVITS needs one to speak from."
        yield warning("empty_bucket", stats.path, message, "Add one, or cut one later.")


def _match_list(sample: ListSample) -> Match:
    if sample.width == 4 and (sample.mostly(2, is_known_language) or sample.name.endswith(".list")):
        return Match.SURE
    return sample.match_formats([_FORMAT])


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    train_list = list_path(target, stats, "train")
    steps = [
        "In the GPT-SoVITS folder, run:",
        command("python", "webui.py"),
        f"Name the experiment {stats.experiment}, give {train_list} as the text labelling file, "
        "and leave the audio folder empty. Run the formatting, then both trainings.",
    ]
    if stats.of_needed_size and stats.reference:
        reference = f"{set_folder(target, stats)}/{stats.reference.path}"
        steps.append(f"To speak, give {reference} as the reference.")
    return steps


TARGET = replace(
    VOICE,
    title="GPT-SoVITS",
    checked=Checked("RVC-Boss/GPT-SoVITS", "48b1a01"),
    options=GptSovitsOptions,
    defaults={"sample_rate": 32000},
    starter=STARTER_LANGUAGE,
    loader=Loader(
        converts_audio=True,
        names_clash="name",
        silence_error="GPT-SoVITS scales it to NaN, and drops it.",
    ),
    limits=_limits,
    transcripts=Transcripts(languages=tuple(_PHONEMES)),
    lists=Lists(name="{split}.list", formats=[_FORMAT]),
    rules=(
        *VOICE.rules,
        language_codes(_LANGUAGE_CODES.split(), "skips the row"),
        TextRule(_phonemes_a_second),
        TextRule(_only_han_in_chinese),
        SetRule(_has_a_reference_clip),
    ),
    commands=_commands,
    caches=Caches(in_folder="2-name2text.txt"),
    recognition=Recognition(match_list=_match_list),
)

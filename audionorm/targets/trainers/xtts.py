"""XTTS v2, in idiap/coqui-ai-TTS.

It converts any audio. In place of a row that it cannot take, it silently loads another.
"""

import dataclasses
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from audionorm.core.files import read_if_there
from audionorm.core.findings import Finding
from audionorm.core.formatting import command
from audionorm.core.languages import foreign_letters, language_code
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import list_path, main_language, set_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import ListOptions, Lists, ListSample, Match
from audionorm.targets.rules import SetRule, TextRule
from audionorm.targets.shared_rules import check_estimate, unknown_symbols
from audionorm.targets.speech import STARTER_LANGUAGE, VOICE, clip_language
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.coqui import COQUI_FORMAT, LJSPEECH_FORMAT, can_draw_validation_rows
from audionorm.targets.traits import Checked, Recognition, Transcripts

_FORMATS = (replace(COQUI_FORMAT, relative_to_list=True), LJSPEECH_FORMAT)
_CHARACTERS = {
    "ar": 166,
    "cs": 186,
    "de": 253,
    "en": 250,
    "es": 239,
    "fr": 273,
    "hi": 150,
    "hu": 224,
    "it": 213,
    "ja": 71,
    "ko": 95,
    "nl": 251,
    "pl": 224,
    "pt": 203,
    "ru": 182,
    "tr": 226,
    "zh": 82,
}
"""The characters that its tokenizer allows in each language. They make about 145 tokens."""

_LACKS = "*+<>[\\]^`{}~"
_TRAIN = (
    "import sys; from TTS.demos.xtts_ft_demo.utils.gpt_train import train_gpt; "
    "train_gpt({language!r}, 10, {batch_size}, 1, *sys.argv[1:])"
)


def _few_enough_tokens(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    tokens = 145 * len(text) / _CHARACTERS[clip_language(target, clip) or "en"]
    return check_estimate(clip, tokens, unit="token", least=0, most=200, doubt=0.1, trainer="XTTS")


def _known_symbols(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    unknown = {mark for mark in text if mark in _LACKS or unicodedata.category(mark) == "So"}
    unknown.discard("°")
    unknown.update(foreign_letters(text, clip_language(target, clip)))
    if unknown:
        yield unknown_symbols(clip, unknown, "XTTS loads another row in its place", fatal=True)


def _numbers_can_be_spelled(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    """Its tokenizer spells numbers with num2words, which has no Hindi (idiap/coqui-ai-TTS#370)."""
    if clip_language(target, clip) == "hi" and (number := re.search("[0-9]+", text)):
        message = f"Its text holds the number {number[0]}, which XTTS cannot spell in Hindi."
        yield clip.text_error("symbols", message, "Write it in words.")


def _match_list(sample: ListSample) -> Match:
    is_from_its_demo = sample.name in ("metadata_train.csv", "metadata_eval.csv")
    if is_from_its_demo and COQUI_FORMAT.is_header(sample.first):
        return Match.SURE
    return sample.match_formats(_FORMATS)


def _list_settings(sample: ListSample) -> dict[str, Any]:
    """Its demo keeps the language beside the lists."""
    written = read_if_there(os.path.join(os.path.dirname(sample.path), "lang.txt")) or b""
    language = language_code(written[:20].decode("utf-8-sig", "ignore"))
    return {"language": language} if language else {}


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    batch_size = target.trainer.batch_size or 4
    code = _TRAIN.format(language=main_language(target, stats), batch_size=batch_size)
    lists = [list_path(target, stats, split) for split in ("train", "val")]
    return [
        "With coqui-tts installed, this downloads XTTS v2 and tunes it for 10 epochs:",
        command("python", "-c", code, *lists, f"{set_folder(target, stats)}-runs"),
    ]


TARGET = dataclasses.replace(
    VOICE,
    title="XTTS",
    checked=Checked("idiap/coqui-ai-TTS", "0.27", ran="Its loader"),
    other_names=("xtts-v2", "xtts2"),
    options=ListOptions,
    defaults={"split.val": 0.02, "trainer.batch_size": 4},
    starter=STARTER_LANGUAGE,
    limits=Limits(
        rate=22050, min_samples=11025, max_samples=255995, fate="silently drops", min_val=1
    ),
    transcripts=Transcripts(languages=tuple(_CHARACTERS), one_language=True),
    lists=Lists(name="{split}.csv", formats=_FORMATS, reads_val=True),
    rules=(
        *VOICE.rules,
        TextRule(_few_enough_tokens),
        TextRule(_known_symbols),
        TextRule(_numbers_can_be_spelled),
        SetRule(can_draw_validation_rows),
    ),
    commands=_commands,
    recognition=Recognition(match_list=_match_list, list_settings=_list_settings),
)

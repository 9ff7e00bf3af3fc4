"""F5-TTS: SWivid/F5-TTS. It converts any audio, and has no speakers."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from audionorm.core.config.schema import Count, Path, TrainerOptions
from audionorm.core.findings import Finding
from audionorm.core.formatting import command, count
from audionorm.core.text_files import read_text
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, list_path
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists, ListSample, Match, RowFormat
from audionorm.targets.rules import SettingsRule, TextRule
from audionorm.targets.shared_rules import CHECK_THE_PAIR, unknown_symbols
from audionorm.targets.speech import STARTER_VOICES, VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Caches, Checked, Recognition

_RATE = 24000
_HOP = 256
_SCRIPT = RowFormat(
    columns=("path", "text"),
    header=("audio_file", "text"),
    quoted=True,
    absolute=True,
    takes_bom=True,
    takes_blank_lines=True,
)
_WEB_PAGE = RowFormat(
    columns=("path", "text"),
    paths=("{}", "{}.mp3", "{}.flac", "{}.wav"),
    takes_bom=True,
    takes_blank_lines=True,
)
_PINYIN = "[\u3100-\u9fff]"
"""Each of these becomes a space and a syllable."""

_REPLACED = "[;“”\u2018\u2019]"
_KNOWN = (
    "(?![<^`}])[ -~À-ÊÍÎÑÓÖØÚÜ-öø-ýāăąćČčĐđēėęěğīįİıŁłńņňŌōőœřŚśŞşŠšŤťūźŻżŽžșț"
    "\u0401\u0410-\u0429\u042b-\u044f\u0451\u0456¡¿«»°£€…\u2013—、。《》「」【】\uff01\uff0c\uff1f]"
)
"""The published checkpoints have these. Of other scripts they lack even common letters, such as い."""


class F5Options(TrainerOptions, frozen=True):
    batch_frames: Count = 3200
    cache: Path | None = None
    vocab: Path | None = None
    web_page: bool = False


def _formats(target: Target) -> Sequence[RowFormat]:
    return [_WEB_PAGE if target.trainer.web_page else _SCRIPT]


def _limits(target: Target) -> Limits:
    options: F5Options = target.trainer
    return Limits(
        fate="silently drops",
        rate=_RATE,
        min_samples=_RATE if options.web_page else 7200,
        max_samples=min(30 * _RATE, options.batch_frames * _HOP),
    )


def _read_vocab(target: Target) -> set[str] | None:
    path = target.trainer.vocab
    return set(read_text(path).split("\n")) if path else None


def _vocab_is_readable(target: Target) -> None:
    target.cached(_read_vocab)


def _text_length(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    tokens = len(text) + len(re.findall(_PINYIN, text))
    frames = round(clip.seconds * _RATE) // _HOP + 1 if clip.seconds else None
    if frames and tokens > frames:
        message = f"Its text makes {tokens} tokens, and its audio {frames} frames. The rest is cut."
        yield clip.text_error("text_length", message, CHECK_THE_PAIR)
    elif target.trainer.web_page and len(text) < 3:
        message = f"Its text has {count(len(text), 'character')}. The web page skips any under 3."
        yield clip.text_error("text_length", message, "Leave it out.")


def _known_symbols(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    symbols = set(re.sub(f"{_PINYIN}|{_REPLACED}", "", text))
    fate = "F5-TTS reads them as spaces"
    vocab = target.cached(_read_vocab)
    if vocab is not None:
        if unknown := symbols - vocab:
            yield unknown_symbols(clip, unknown, fate)
    elif unknown := {symbol for symbol in symbols if not re.match(_KNOWN, symbol)}:
        fix = "Fix the text, or give your checkpoint's vocab.txt as trainer.vocab."
        yield unknown_symbols(clip, unknown, fate, fix)


def _is_from_web_page(sample: ListSample) -> bool:
    has_bare_names = sample.width == 2 and not sample.mostly(0, os.path.dirname)
    return has_bare_names and sample.names_files_in("wavs")


def _match_list(sample: ListSample) -> Match:
    is_its_project = os.path.dirname(sample.path).endswith(("_char", "_pinyin"))
    if sample.first == [*_SCRIPT.header] or (is_its_project and _is_from_web_page(sample)):
        return Match.SURE
    return sample.match_formats([_SCRIPT, _WEB_PAGE])


def _list_settings(sample: ListSample) -> dict[str, Any]:
    return {"trainer.web_page": True} if _is_from_web_page(sample) else {}


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    # The prepared folder keeps texts and lengths, so a changed set needs a new one.
    options: F5Options = target.trainer
    train_list = list_path(target, stats, "train")
    if options.web_page:
        copy = os.path.join("data", f"{stats.experiment}_pinyin", "metadata.csv")
        return [
            "Run:",
            command("f5-tts_finetune-gradio"),
            f"Create the project {stats.experiment}, copy {train_list} to {copy}, and press Prepare.",
        ]
    values: dict[str, object] = {
        "dataset_name": stats.experiment,
        "batch_size_per_gpu": options.batch_frames,
    }
    # Its 20,000 updates of warm-up would outlast the 100 epochs of a small set.
    updates = 100 * math.ceil(stats.seconds * _RATE / _HOP / options.batch_frames)
    values["num_warmup_updates"] = min(20_000, updates // 10)
    if options.vocab:
        values |= {"tokenizer": "custom", "tokenizer_path": options.vocab}
    # Its loader looks for a folder that is named after the tokenizer.
    folder = os.path.join("data", f"{stats.experiment}_{values.get('tokenizer', 'pinyin')}")
    scripts = os.path.join("src", "f5_tts", "train")
    prepare = os.path.join(scripts, "datasets", "prepare_csv_wavs.py")
    finetune = os.path.join(scripts, "finetune_cli.py")
    return [
        "In the F5-TTS folder, run:",
        command("python", prepare, train_list, folder),
        command("accelerate", "launch", finetune, "--finetune", *flags(values)),
    ]


TARGET = replace(
    VOICE,
    title="F5-TTS",
    checked=Checked("SWivid/F5-TTS", "2ae2c9b"),
    options=F5Options,
    defaults={"sample_rate": _RATE},
    starter=f"{STARTER_VOICES}# trainer: {{vocab: vocab.txt}}  # the checkpoint's characters\n",
    limits=_limits,
    lists=Lists(name="{split}.csv", formats=_formats),
    rules=(
        *VOICE.rules,
        SettingsRule(_vocab_is_readable),
        TextRule(_text_length),
        TextRule(_known_symbols),
    ),
    commands=_commands,
    caches=Caches(in_folder="raw.arrow"),
    recognition=Recognition(match_list=_match_list, list_settings=_list_settings),
)

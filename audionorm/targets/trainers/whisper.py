"""Whisper, as run_speech_recognition_seq2seq.py of huggingface/transformers tunes it.

It pads each clip to 30 s, so timed texts are packed into windows of that length.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from audionorm.core.errors import RunError, importing
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, one_field
from audionorm.core.languages import whisper_code
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.core.texts import TIMED_TEXTS, in_case, join_texts
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import main_language, new_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists
from audionorm.targets.rules import ListRule, SetRule, TextRule
from audionorm.targets.speech import STARTER_LANGUAGE, TAKES_WORDS
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.hugging_face import (
    FORMATS,
    RECOGNIZER,
    CheckpointOptions,
    dataset_card,
    script_command,
)
from audionorm.targets.traits import Transcripts

LANGUAGES = (
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi "
    "hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn "
    "no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi "
    "yi yo yue zh"
)
_SAVE_FOR_TIMESTAMPS = (
    "import sys, transformers as t; a, b = sys.argv[1:]; "
    "t.WhisperForConditionalGeneration.from_pretrained(a).save_pretrained(b); "
    "t.WhisperProcessor.from_pretrained(a, predict_timestamps=True).save_pretrained(b)"
)
_CHECKPOINT = "openai/whisper-small"
_MOST_LABELS = 448
_SPECIAL_LABELS = 5
"""The start, the language, the task, "no timestamps" and the end. Two timestamps add one."""

_SPARE_LABELS = 8
"""Texts may make a few more labels when they are joined."""

_LONGEST_TO_COUNT = 20_000
_TIMESTAMP = r"<\|([\d.]+)\|>"


class WhisperOptions(CheckpointOptions, frozen=True):
    timestamps: bool = False


def _load_tokenizer(target: Target) -> Any:
    """The checkpoint's tokenizer, or None if its library, which transformers brings, is absent."""
    if not find_spec("tokenizers"):
        return None
    with importing():
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer

    checkpoint, name = target.trainer.checkpoint or _CHECKPOINT, "tokenizer.json"
    try:
        path: object = os.path.join(checkpoint, name)
        if not os.path.isdir(checkpoint):
            path = try_to_load_from_cache(checkpoint, name)
        return Tokenizer.from_file(
            path if isinstance(path, str) else hf_hub_download(checkpoint, name)
        )
    except Exception as cause:  # tokenizers raises a bare Exception.
        raise RunError(
            f"The {name} of {checkpoint} cannot be loaded: {str(cause).splitlines()[0]} Check the "
            "connection, or give a folder that holds it as trainer.checkpoint."
        ) from None


def _tokens(target: Target, text: str) -> int:
    """Without the tokenizer, each byte counts as one, which no text can exceed."""
    text = text[:_LONGEST_TO_COUNT]
    if tokenizer := target.cached(_load_tokenizer):
        return len(tokenizer.encode(text, add_special_tokens=False))
    return len(text.encode(errors="replace"))


def _excess_labels(target: Target, text: str) -> int:
    """How many labels a listed text makes over the limit. A short one needs no tokenizer."""
    pieces = re.split(_TIMESTAMP, text)
    texts, timestamps = pieces[::2], len(pieces) // 2
    if target.trainer.timestamps and not timestamps:
        texts, timestamps = [f" {text}"], 2
    room = _MOST_LABELS - (_SPECIAL_LABELS + timestamps - min(1, timestamps))
    if len("".join(texts).encode(errors="replace")) <= room:
        return 0
    return max(0, sum(_tokens(target, text) for text in texts) - room)


def _text_share(target: Target, text: str) -> float:
    """There is always room for timestamps, so that asking for them moves no cut."""
    tokens = max(_tokens(target, text), _tokens(target, f" {text}")) + 2
    return tokens / (_MOST_LABELS - _SPECIAL_LABELS - _SPARE_LABELS)


def _few_enough_labels(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    if not (excess := _excess_labels(target, text)):
        return
    if target.cached(_load_tokenizer):
        message = f"Its text makes {_MOST_LABELS + excess} labels, and Whisper dies on over {_MOST_LABELS}."
        yield clip.text_error("text_length", message, "Cut it and its text, or leave it out.")
    else:
        message = f"Its text may make over {_MOST_LABELS} labels, on which Whisper dies."
        yield clip.text_error(
            "text_length", message, "To have them counted, pip install tokenizers."
        )


def _timestamp(seconds: float) -> str:
    return f"<|{round(50 * min(30, max(0, seconds))) / 50:.2f}|>"


def _timed_text(target: Target, row: ClipRow) -> str:
    """A clip's text, with timestamps if they are asked for. A corrected text is one piece."""
    text = target.list_text(row.text or "")
    if not target.trainer.timestamps:
        return text
    case = target.config.text.case
    timed = "".join(
        f"{_timestamp(start)} {in_case(one_field(words), case, row.language)}{_timestamp(end)}"
        for start, end, words in row.extra.get(TIMED_TEXTS, ())
    )
    if _without_timestamps(timed) == text and not _excess_labels(target, timed):
        return timed
    return f"{_timestamp(0)} {text}{_timestamp(row.duration)}"


def _without_timestamps(text: str) -> str:
    return join_texts(filter(None, map(str.strip, re.split(_TIMESTAMP, text)[::2])))


def _true_timestamps(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
    for row in rows:
        text = row.text or ""
        written = re.findall(_TIMESTAMP, text)
        odd = [
            time
            for time in written
            if not (re.fullmatch(r"\d+\.\d\d", time) and _timestamp(float(time)) == f"<|{time}|>")
        ]
        if odd:
            message = f"Whisper takes <|{odd[0]}|> for words."
            fix = "Write times from 0.00 to 30.00, in steps of 0.02."
            yield error("symbols", row.file, message, fix, row.line)
        elif (
            written
            and _excess_labels(target, text)
            and not _excess_labels(target, _without_timestamps(text))
        ):
            message = (
                f"With its timestamps, its text makes over {_MOST_LABELS} labels. Whisper dies."
            )
            yield error("text_length", row.file, message, "Cut it and its text.", row.line)


def _knows_the_language(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    language = main_language(target, stats)
    if whisper_code(language) not in LANGUAGES.split():
        message = f"Whisper has no token for the language {language}."
        fix = "Give its script the nearest one that it has, with --language."
        yield warning("trainer_config", stats.path, message, fix)
    elif language != "en" and (target.trainer.checkpoint or "").endswith(".en"):
        message = f"The language is {language}, and {target.trainer.checkpoint} has only English."
        yield error("trainer_config", stats.path, message, "Set another trainer.checkpoint.")


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    language = whisper_code(main_language(target, stats))
    default = "openai/whisper-large-v3" if language == "yue" else _CHECKPOINT
    checkpoint = target.trainer.checkpoint or default
    if language == "yue" and "v3" not in checkpoint:  # Earlier ones take its token for "translate".
        language = "zh"
    takes_language = language in LANGUAGES.split() and not checkpoint.endswith(".en")
    steps = ["In examples/pytorch/speech-recognition, run:"]
    if target.trainer.timestamps:  # The script has no flag for them.
        copy = new_folder(target, stats, "checkpoint")
        steps.append(command("python", "-c", _SAVE_FOR_TIMESTAMPS, checkpoint, copy))
        checkpoint = copy
    values = {
        "model_name_or_path": checkpoint,
        "language": language if takes_language else None,
        "do_lower_case": False,
        "freeze_feature_encoder": False,
        "learning_rate": "1e-5",
    }
    return [*steps, script_command("run_speech_recognition_seq2seq.py", target, stats, values)]


TARGET = replace(
    RECOGNIZER,
    title="Whisper",
    other_names=(
        "openai-whisper",
        *(f"whisper-{size}" for size in ("tiny", "base", "small", "medium", "large", "large-v3")),
    ),
    options=WhisperOptions,
    starter=f"{STARTER_LANGUAGE}# trainer: {{timestamps: true}}  # so that it still times its texts\n",
    limits=Limits(rate=16000, max_samples=30 * 16000, fate="hears only a part of"),
    transcripts=Transcripts(
        one_language=True,
        assumes_english=True,
        takes_digits=True,
        from_list=_without_timestamps,
        text_share=_text_share,
    ),
    lists=Lists(
        name="{split}.jsonl",
        formats=FORMATS,
        cells={"text": _timed_text},
        reads_val=True,
        other_files=dataset_card,
    ),
    rules=(
        *RECOGNIZER.rules,
        TAKES_WORDS,
        TextRule(_few_enough_labels),
        ListRule(_true_timestamps),
        SetRule(_knows_the_language),
    ),
    commands=_commands,
)

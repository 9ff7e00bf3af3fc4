"""Whisper's labels: how many a text makes, and the timestamps among them."""

import os
import re
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from audionorm.core.errors import RunError, importing
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import one_field
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.core.texts import TIMED_TEXTS, in_case, join_texts
from audionorm.targets.clips import TrainerClip
from audionorm.targets.target import Target
from audionorm.targets.trainers.hugging_face import CheckpointOptions

CHECKPOINT = "openai/whisper-small"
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

    checkpoint, name = target.trainer.checkpoint or CHECKPOINT, "tokenizer.json"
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


def text_share(target: Target, text: str) -> float:
    """There is always room for timestamps, so that asking for them moves no cut."""
    tokens = max(_tokens(target, text), _tokens(target, f" {text}")) + 2
    return tokens / (_MOST_LABELS - _SPECIAL_LABELS - _SPARE_LABELS)


def few_enough_labels(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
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


def timed_text(target: Target, row: ClipRow) -> str:
    """A clip's text, with timestamps if they are asked for. A corrected text is one piece."""
    text = target.list_text(row.text or "")
    if not target.trainer.timestamps:
        return text
    case = target.config.text.case
    timed = "".join(
        f"{_timestamp(start)} {in_case(one_field(words), case, row.language)}{_timestamp(end)}"
        for start, end, words in row.extra.get(TIMED_TEXTS, ())
    )
    if without_timestamps(timed) == text and not _excess_labels(target, timed):
        return timed
    return f"{_timestamp(0)} {text}{_timestamp(row.duration)}"


def without_timestamps(text: str) -> str:
    return join_texts(filter(None, map(str.strip, re.split(_TIMESTAMP, text)[::2])))


def true_timestamps(target: Target, rows: Sequence[Segment]) -> Iterator[Finding]:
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
            and not _excess_labels(target, without_timestamps(text))
        ):
            message = (
                f"With its timestamps, its text makes over {_MOST_LABELS} labels. Whisper dies."
            )
            yield error("text_length", row.file, message, "Cut it and its text.", row.line)

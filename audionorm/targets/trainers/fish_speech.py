"""Fish Speech: fishaudio/fish-speech.

It joins the clips of a folder in order, and cuts them at 4,096 tokens. So we fill many small folders.
"""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command
from audionorm.core.ids import named_clip_key, safe_name, split_extension
from audionorm.core.records import AudioInfo
from audionorm.core.rows import ClipRow
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, lists_folder
from audionorm.targets.lists import UNNAMED_SPEAKER, Lists
from audionorm.targets.rules import AudioRule, SetRule, TextRule
from audionorm.targets.shared_rules import most_tokens
from audionorm.targets.speech import VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import (
    Caches,
    Checked,
    Links,
    Loader,
    NamedClips,
    Recognition,
    Sidecar,
)

_ROOM = 4096
_CODES_A_SECOND = 44100 / 2048
_PROMPT_TOKENS = 32
_MODEL = "checkpoints/openaudio-s1-mini"
_DELETED = r"\{.*?\}|<.*?>"


def _most_tokens(text: str | None, seconds: float) -> int:
    """No text makes more tokens than it has bytes."""
    return (
        _PROMPT_TOKENS
        + len((text or "").encode(errors="replace"))
        + math.ceil(_CODES_A_SECOND * seconds)
    )


def _small_folders(target: Target, rows: Iterable[ClipRow], stats: DatasetStats) -> NamedClips:
    numbers, tokens = Counter[str](), Counter[str]()
    for row in rows:
        speaker = f"{row.split}/{safe_name(row.speaker or UNNAMED_SPEAKER)}"
        needed = _most_tokens(row.text, row.duration)
        if tokens[speaker] + needed > _ROOM:
            numbers[speaker] += 1
            tokens[speaker] = 0
        tokens[speaker] += needed
        yield f"{speaker}-{numbers[speaker]:04d}/{os.path.basename(row.path)}", row


def _codes_by_folder(target: Target, clip: TrainerClip) -> dict[str, int]:
    """The fewest tokens that a file of an audited set adds to its folder."""
    codes = int(_CODES_A_SECOND * (clip.seconds or 0)) + len((clip.text or "").split()) + 10
    return {os.path.dirname(clip.path): codes} if clip.info else {}


def _every_clip_is_sampled(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    for folder, tokens in stats.tally.items():
        if tokens > _ROOM:
            message = (
                f"Its clips make over {tokens:,} tokens. Fish Speech joins them in order, and cuts at "
                f"{_ROOM:,}, so it never trains on the last ones."
            )
            fix = "Divide it into folders of two minutes, as `audionorm normalize` does."
            yield error("low_yield", folder, message, fix)


def _has_a_lab_file(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    is_ours = named_clip_key(clip.path) is not None
    if not (is_ours or os.path.isfile(split_extension(clip.path)[0] + ".lab")):
        message = "It has no .lab file beside it, so Fish Speech skips it."
        yield error("no_text", clip.path, message, "Put its text in one, in UTF-8.")


def _no_words_in_brackets(target: Target, clip: TrainerClip, text: str) -> Iterator[Finding]:
    if deleted := re.search(_DELETED, text):
        message = f"Fish Speech silently deletes {deleted[0][:40]!r} from its text."
        fix = "If that is spoken, take out the brackets."
        yield clip.text_warning("symbols", message, fix)


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    steps = [f"In its folder, with {_MODEL} downloaded, run:"]
    encoding = {"batch-size": 16, "checkpoint-path": f"{_MODEL}/codec.pth"}
    training = [f"project={stats.experiment}", "+lora@model.model.lora_config=r_8_alpha_16"]
    for split in ("train", "val"):
        present = split if stats.splits[split] else "train"  # It always validates.
        folder, packed = (
            f"{lists_folder(target, stats)}/data/{split}",
            f"data/{stats.experiment}-{present}",
        )
        training.append(f"{split}_dataset.proto_files=[{packed}]")
        if split == present:
            packing = {"input": folder, "output": packed, "text-extension": ".lab"}
            steps.append(command("python", "tools/vqgan/extract_vq.py", folder, *flags(encoding)))
            steps.append(command("python", "tools/llama/build_dataset.py", *flags(packing)))
    return [
        *steps,
        command(
            "python", "fish_speech/train.py", "--config-name", "text2semantic_finetune", *training
        ),
    ]


TARGET = replace(
    VOICE,
    title="Fish Speech",
    checked=Checked("fishaudio/fish-speech", "3dd1f85", ran="Its converter and its sampler"),
    other_names=("fish", "fish-audio", "openaudio", "openaudio-s1"),
    defaults={"sample_rate": 44100, "chunk.max_seconds": 30.0},
    loader=Loader(converts_audio=True, names_clash="folder"),
    lists=Lists(),
    links=Links("data", _small_folders, sidecar=Sidecar(".lab")),
    tally=_codes_by_folder,
    rules=(
        *VOICE.rules,
        most_tokens(_ROOM - _PROMPT_TOKENS, _CODES_A_SECOND),
        TextRule(_no_words_in_brackets),
        AudioRule(_has_a_lab_file),
        SetRule(_every_clip_is_sampled),
    ),
    commands=_commands,
    caches=Caches(clip_suffix=".npy"),
    recognition=Recognition(needs_list=False),
)

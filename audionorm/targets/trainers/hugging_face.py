"""What the trainers share that are given a folder for Hugging Face's `load_dataset`."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from audionorm.core.config.schema import TrainerOptions
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import command, count
from audionorm.core.ids import raw_bytes
from audionorm.targets.commands import flags, lists_folder, new_folder
from audionorm.targets.dataset_card import card_lines
from audionorm.targets.lists import Files, json_format, listed_splits
from audionorm.targets.rules import SetRule
from audionorm.targets.speech import SPEECH_RULES, STARTER_VOICES
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Checked, Loader, Recognition

TRANSFORMERS = "huggingface/transformers", "aec03e5"

_READING: dict[str, Any] = {"takes_bom": True, "takes_blank_lines": True}
AUDIO_AND_TEXT = json_format({"audio": "path", "text": "text"}, **_READING)
AUDIO_FOLDER = json_format({"file_name": "path", "text": "text"}, relative_to_list=True, **_READING)
FORMATS = (AUDIO_AND_TEXT, AUDIO_FOLDER)

DEFAULTS = {"sample_rate": 16000, "split.val": 0.05}

_SCRIPTS_LONGEST_SECONDS = 20


class CheckpointOptions(TrainerOptions, frozen=True):
    checkpoint: str | None = None


def dataset_card(target: Target, stats: DatasetStats) -> Files:
    """The README.md that gives `load_dataset` the splits, and the column of audio."""
    assert target.lists
    audio, *texts = (target.lists.format_to_write(target, stats) or AUDIO_AND_TEXT).header
    features = [{"name": audio, "dtype": "audio"}]
    features += [{"name": key, "dtype": "string"} for key in texts]
    files = {split: target.name_of_list(split) for split in listed_splits(target, stats)}
    shaping = f"{lists_folder(target, stats)}|{target.config.text.case}|{target.trainer}"
    return {"README.md": card_lines(files, features, zlib.crc32(raw_bytes(shaping), stats.digest))}


def script_command(
    script: str, target: Target, stats: DatasetStats, values: Mapping[str, object]
) -> str:
    """The command for one of the examples of speech recognition, with their defaults mended."""
    has_val = bool(stats.splits["val"])
    shared = {
        "dataset_name": lists_folder(target, stats),
        "train_split_name": "train",
        "eval_split_name": "validation" if has_val else None,
        "max_duration_in_seconds": math.floor(stats.longest_seconds) + 1,
        "per_device_train_batch_size": target.trainer.batch_size,
        "output_dir": new_folder(target, stats, "model"),
        "do_train": True,
        "do_eval": has_val or None,
    }
    return command("python", script, *flags({**values, **shared}))


def _held_out_texts_are_new(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    shared, example = Counter[str](), ""
    for _, clips in stats.splits_by_text.groups():
        held_out = [(split, text) for split, text in clips if split != "train"]
        if 0 < len(held_out) < len(clips):
            shared.update(split for split, _ in held_out)
            example = example or held_out[0][1]
    if shared:
        shares = [
            f"{clips:,} of {count(stats.splits[split], f'{split} clip')}"
            for split, clips in sorted(shared.items())
        ]
        message = (
            f"Train has the text of {' and of '.join(shares)}, such as {example[:60]!r}. A model that "
            "has learned those texts scores too well on them."
        )
        fix = "Set split.by: text, and split.official: false if the input has its own splits."
        yield warning("leakage", stats.path, message, fix)


def _fits_the_scripts_default(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    if stats.audited and stats.longest_seconds >= _SCRIPTS_LONGEST_SECONDS:
        message = (
            f"Its longest clip lasts {stats.longest_seconds:.1f} s. By default, the training script "
            f"silently drops all of {_SCRIPTS_LONGEST_SECONDS} s or more."
        )
        fix = f"Give it --max_duration_in_seconds {math.floor(stats.longest_seconds) + 1}."
        yield warning("trainer_config", stats.path, message, fix)


RECOGNIZER = Target(
    task="speech recognition",
    checked=Checked(*TRANSFORMERS, ran="Steps of training"),
    defaults=DEFAULTS,
    starter=STARTER_VOICES,
    loader=Loader(converts_audio=True),
    rules=(*SPEECH_RULES, SetRule(_held_out_texts_are_new), SetRule(_fits_the_scripts_default)),
    recognition=Recognition(needs_list=False),
)
"""A declaration replaces what differs."""

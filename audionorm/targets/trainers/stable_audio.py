"""Stable Audio: Stability-AI/stable-audio-tools.

It takes a folder, crops or pads each file itself, and asks a Python file for the prompts.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command
from audionorm.core.records import AudioInfo
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, lists_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Files, Lists, listed_splits
from audionorm.targets.rules import AudioRule, SettingsRule
from audionorm.targets.shared_rules import FILLS_A_BATCH
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.trainers.captions import CAPTIONED, by_split, description
from audionorm.targets.traits import Checked, Links, Loader, Sidecar

_LOWEST_PEAK_DB = -60
_PROMPTS = """\
import json
from pathlib import Path


def get_custom_metadata(info, audio):
    return json.loads(Path(info["path"]).with_suffix(".json").read_bytes())"""


def _loud_enough(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    if info.peak_db is not None and info.peak_db < _LOWEST_PEAK_DB and not info.constant:
        message = (
            f"Its peak is {info.peak_db:.1f} dB. Stable Audio skips any under {_LOWEST_PEAK_DB}."
        )
        yield error("silent", clip.path, message, "Leave it out.")


def _keeps_no_silence(target: Target) -> None:
    lowest = target.config.filters.min_peak_db
    if lowest is None or lowest < _LOWEST_PEAK_DB:
        raise ConfigError(
            f"Stable Audio skips clips under {_LOWEST_PEAK_DB} dB. Raise filters.min_peak_db."
        )


def _config_files(target: Target, stats: DatasetStats) -> Files:
    folder = lists_folder(target, stats)
    files: Files = {"prompts.py": [_PROMPTS]}
    for split in listed_splits(target, stats):
        dataset = {
            "id": split,
            "path": f"{folder}/audio/{split}",
            "custom_metadata_module": f"{folder}/prompts.py",
        }
        config = {"dataset_type": "audio_dir", "datasets": [dataset], "drop_last": split == "train"}
        files[f"{split}.json"] = [json.dumps(config, indent=2)]
    return files


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    folder = lists_folder(target, stats)
    values = {
        "dataset-config": f"{folder}/train.json",
        "val-dataset-config": f"{folder}/val.json" if stats.splits["val"] else None,
        "model-config": "model_config.json",
        "pretrained-ckpt-path": "model.safetensors",
        "name": stats.name,
        "batch-size": target.trainer.batch_size,
    }
    return [
        "In its folder, with model_config.json and model.safetensors of stabilityai/stable-audio-open-1.0 "
        "there, run this. It logs to wandb:",
        command("python", "train.py", *flags(values)),
    ]


TARGET = replace(
    CAPTIONED,
    title="Stable Audio",
    checked=Checked("Stability-AI/stable-audio-tools", "50049e3", ran="Its loader"),
    other_names=("stable-audio-tools", "stable-audio-open"),
    defaults={"sample_rate": 44100, "channels": "stereo", "trainer.batch_size": 4},
    loader=Loader(
        converts_audio=True,
        takes_stereo=True,
        extensions=(".wav", ".mp3", ".flac", ".ogg", ".aif", ".opus"),
        silence_error="Stable Audio loads another file in its place.",
    ),
    limits=lambda target: Limits(min_train=target.trainer.batch_size or 1),
    lists=Lists(other_files=_config_files),
    links=Links(
        "audio",
        by_split,
        sidecar=Sidecar(".json", lambda target, row: json.dumps({"prompt": description(row)})),
    ),
    rules=(
        *CAPTIONED.rules,
        FILLS_A_BATCH,
        AudioRule(_loud_enough),
        SettingsRule(_keeps_no_silence),
    ),
    commands=_commands,
)

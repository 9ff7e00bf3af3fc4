"""VoxCPM 2: OpenBMB/VoxCPM. It converts any audio, and has no speakers."""

from dataclasses import replace

from audionorm.core.formatting import command
from audionorm.targets.commands import list_path, new_folder, set_in
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Lists, json_format
from audionorm.targets.shared_rules import FILLS_A_BATCH, TRUE_DURATION, most_tokens
from audionorm.targets.speech import VOICE
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target
from audionorm.targets.traits import Checked

_FORMAT = json_format(
    {"audio": "path", "text": "text", "duration": "duration"},
    optional=("duration",),
    takes_bom=True,
    takes_blank_lines=True,
)
_CONFIG = "conf/voxcpm_v2/voxcpm_finetune_lora.yaml"


def _room(target: Target) -> int:
    """Its share of a batch's tokens, less two special ones."""
    return 8192 // int(target.trainer.batch_size or 1) - 2


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    values = {
        "pretrained_path": "your copy of openbmb/VoxCPM2",
        "train_manifest": list_path(target, stats, "train"),
        "val_manifest": list_path(target, stats, "val") if stats.splits["val"] else None,
        "batch_size": target.trainer.batch_size,
        "save_path": new_folder(target, stats, "model"),
        "tensorboard": new_folder(target, stats, "logs"),
    }
    return [
        set_in(_CONFIG, values),
        command("python", "scripts/train_voxcpm_finetune.py", "--config_path", _CONFIG),
    ]


TARGET = replace(
    VOICE,
    title="VoxCPM",
    checked=Checked("OpenBMB/VoxCPM", "616d3d3", ran="Its loader and its validator"),
    other_names=("voxcpm2",),
    defaults={
        "sample_rate": 16000,
        "chunk.min_seconds": 0.3,  # Its validator warns outside these.
        "chunk.max_seconds": 30.0,
        "trainer.batch_size": 2,
    },
    limits=lambda target: Limits(min_train=target.trainer.batch_size or 1),
    lists=Lists(name="{split}.jsonl", formats=[_FORMAT], reads_val=True),
    rules=(*VOICE.rules, most_tokens(_room, 6.25), TRUE_DURATION, FILLS_A_BATCH),
    commands=_commands,
)

"""SampleRNN: deepsound-project/samplernn-pytorch.

It needs equal lengths in whole frames, nothing else in the folder, and a batch in its own split.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from audionorm.core.config.schema import Count, Share, TrainerOptions
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, set_folder
from audionorm.targets.rules import LengthRule, SetRule, SettingsRule
from audionorm.targets.shared_rules import more_clips, setting_in
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import STARTER_FOLDERS, Target, Values
from audionorm.targets.traits import Checked, Loader

_NUMBER = re.compile(r"(\d+)")


class SampleRnnOptions(TrainerOptions, frozen=True):
    frame_sizes: tuple[Count, ...] = (16, 4)
    seq_len: Count = 1024
    val_frac: Share = 0.1
    test_frac: Share = 0.1

    @property
    def frame(self) -> int:
        return math.prod(self.frame_sizes)

    @property
    def train_frac(self) -> float:
        return 1 - self.val_frac - self.test_frac

    def split_starts(self, clips: int) -> tuple[int, int]:
        """Where val and test start among the sorted names, in the trainer's own arithmetic."""
        test_start = 1 - self.test_frac
        return int((test_start - self.val_frac) * clips), int(test_start * clips)

    def is_enough(self, clips: int) -> bool:
        val_start, test_start = self.split_starts(clips)
        return (self.batch_size or 1) <= val_start < test_start < clips


def _whole_frames(asked: Values) -> Values:
    sizes = asked.get("trainer.frame_sizes", SampleRnnOptions().frame_sizes)
    return {"chunk.multiple_of": math.prod(sizes)}


def _natural_order(name: str) -> list[Any]:
    """The trainer's order of names, in which runs of digits count as numbers."""
    return [int(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(name))]


def _split(target: Target, ids: Iterable[str]) -> Mapping[str, str]:
    ordered = sorted(ids, key=_natural_order)
    val_start, test_start = target.trainer.split_starts(len(ordered))
    return (
        dict.fromkeys(ordered[:val_start], "train")
        | dict.fromkeys(ordered[val_start:test_start], "val")
        | dict.fromkeys(ordered[test_start:], "test")
    )


def _no_split_of_ours(target: Target) -> None:
    given = (key for key in target.config.origins if key.startswith("split."))
    if keys := [key for key in given if key != "split.official"]:
        raise ConfigError(
            f"{keys[0]} is set, but SampleRNN splits its folder itself. Remove it, and use "
            "trainer.val_frac and trainer.test_frac."
        )


def _has_a_clip_length(target: Target) -> None:
    if not target.config.clip_samples:
        raise ConfigError("chunk.seconds is null, but SampleRNN needs equal clips. Use 8.")


def _settings_in_whole_frames(target: Target) -> None:
    frame = target.trainer.frame
    for key, samples in (
        ("trainer.seq_len", target.trainer.seq_len),
        ("chunk.multiple_of", target.config.chunk.multiple_of),
    ):
        if samples % frame:
            raise ConfigError(
                f"{key} is {samples}, but must be a multiple of {frame}, the product of "
                f"trainer.frame_sizes. Use {max(1, round(samples / frame)) * frame}."
            )


def _three_splits(target: Target) -> None:
    options: SampleRnnOptions = target.trainer
    if min(options.val_frac, options.test_frac, options.train_frac) < 1e-4:
        raise ConfigError(
            f"trainer.val_frac is {options.val_frac} and trainer.test_frac {options.test_frac}, "
            "but SampleRNN needs clips in all three splits. Use 0.1 for each."
        )


def _clip_in_whole_frames(target: Target, clip: TrainerClip, samples: int) -> Iterator[Finding]:
    frame = target.trainer.frame
    if samples % frame:
        message = (
            f"It has {samples} samples, not a multiple of {frame} (the product of the frame "
            "sizes). SampleRNN crashes inside its model."
        )
        fix = "Cut all clips to one length with `audionorm normalize --profile samplernn`."
        yield error("length_multiple", clip.path, message, fix)


def _fills_a_batch(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    options: SampleRnnOptions = target.trainer
    clips, size = stats.clips, options.batch_size or 1
    if options.is_enough(clips):
        return
    candidates = itertools.count(max(clips, int(size / options.train_frac) - 1))
    wanted = next(filter(options.is_enough, candidates))
    val_start, test_start = options.split_starts(clips)
    advice = more_clips(stats, target.config, wanted)
    if 0 < val_start < test_start < clips:
        advice = f"use a batch size up to {val_start} (trainer.batch_size), or {advice}"
    message = (
        f"{count(clips, 'clip')} give no batch of {size}: SampleRNN splits them into {val_start} "
        f"for training, {test_start - val_start} for validation and {clips - test_start} for "
        f"testing, and dies with a ZeroDivisionError. It needs {wanted}."
    )
    yield error("too_few_clips", stats.path, message, f"{advice[0].upper()}{advice[1:]}.")


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    options: SampleRnnOptions = target.trainer
    values = {
        "exp": "NAME",
        "datasets_path": set_folder(target, stats),
        "dataset": "clips",
        "sample_rate": target.config.output_rate,
        "batch_size": options.batch_size or 1,
        "frame_sizes": options.frame_sizes,
        "seq_len": options.seq_len,
        "val_frac": options.val_frac,
        "test_frac": options.test_frac,
    }
    return [
        "It needs torch 0.2, for torch.utils.trainer. In its folder, run:",
        command("python", "train.py", *flags(values)),
    ]


_STARTER = f"""{STARTER_FOLDERS}\
sample_rate: 16000
chunk:
  seconds: 8
  overlap_seconds: 0     # raise this to get more clips from little audio
trainer:
  batch_size: 128        # needs 160 clips; 32 needs 40
"""

TARGET = Target(
    title="SampleRNN",
    task="music and sound",
    checked=Checked("deepsound-project/samplernn-pytorch", "4167442"),
    options=SampleRnnOptions,
    defaults={
        "sample_rate": 16000,
        "chunk.seconds": 8.0,
        "filters.min_peak_db": -45.0,
        "trainer.batch_size": 128,
    },
    implied=_whole_frames,
    starter=_STARTER,
    loader=Loader(
        equal_lengths=True,
        loads_every_entry=True,
        names_clash="stem",
        silence_error="SampleRNN scales it to NaN, and dies with an IndexError.",
    ),
    splits_itself=_split,
    rules=(
        SettingsRule(_no_split_of_ours),
        setting_in("layout", ("flat",), "needs one folder"),
        setting_in("chunk.mode", ("fixed", "auto"), "needs equal clips"),
        setting_in("chunk.tail", ("drop", "pad", "shift"), "needs equal clips"),
        SettingsRule(_has_a_clip_length),
        SettingsRule(_settings_in_whole_frames),
        SettingsRule(_three_splits),
        LengthRule(_clip_in_whole_frames),
        SetRule(_fills_a_batch),
    ),
    commands=_commands,
)

"""SampleRNN: deepsound-project/samplernn-pytorch."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count as upwards
from typing import Any, ClassVar

from audionorm.core.config.schema import Count, Share, TrainerOptions
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, count
from audionorm.core.records import AudioInfo, AudioRef
from audionorm.targets.profiles.base import STARTER_FOLDERS, Profile
from audionorm.targets.profiles.rules import more_clips
from audionorm.targets.profiles.stats import DatasetStats

_NUMBER = re.compile(r"(\d+)")


class SampleRnn(Profile):
    """Equal lengths in whole frames, nothing else in the folder, and a batch in its own split."""

    class Options(TrainerOptions, frozen=True):
        frame_sizes: tuple[Count, ...] = (16, 4)
        seq_len: Count = 1024
        val_frac: Share = 0.1
        test_frac: Share = 0.1

    trainer: Options
    defaults: ClassVar[Mapping[str, Any]] = {
        "sample_rate": 16000,
        "chunk.seconds": 8.0,
        "filters.min_peak_db": -45.0,
        "trainer.batch_size": 128,
    }
    starter = f"""{STARTER_FOLDERS}\
sample_rate: 16000
chunk:
  seconds: 8
  overlap_seconds: 0     # raise this to get more clips from little audio
trainer:
  batch_size: 128        # needs 160 clips; 32 needs 40
"""
    title = "SampleRNN"
    equal_lengths = True
    loads_every_entry = True
    silence_error = "SampleRNN scales it to NaN, and dies with an IndexError."

    @classmethod
    def implied(cls, asked: Mapping[str, Any]) -> dict[str, Any]:
        """The setting that makes clips whole frames."""
        sizes = asked.get("trainer.frame_sizes", cls.Options().frame_sizes)
        return {"chunk.multiple_of": math.prod(sizes)}

    @property
    def _frame(self) -> int:
        return math.prod(self.trainer.frame_sizes)

    def check_settings(self) -> None:
        super().check_settings()
        config, trainer = self.config, self.trainer
        if split := [key for key in config.origins if key.startswith("split.")]:
            raise ConfigError(
                f"{split[0]} is set, but SampleRNN splits its folder itself. Remove it, and use "
                "trainer.val_frac and trainer.test_frac."
            )
        for key, value, wanted in (
            ("layout", config.layout, ("flat",)),
            ("chunk.mode", config.chunk.mode, ("fixed", "auto")),
            ("chunk.tail", config.chunk.tail, ("drop", "pad", "shift")),
        ):
            if value not in wanted:
                raise ConfigError(
                    f"{key} is {value}, but SampleRNN needs one folder of equal clips. Use {wanted[0]}."
                )
        if not config.clip_samples:
            raise ConfigError("chunk.seconds is null, but SampleRNN needs equal clips. Use 8.")
        for key, number in (
            ("trainer.seq_len", trainer.seq_len),
            ("chunk.multiple_of", config.chunk.multiple_of),
        ):
            if number % self._frame:
                raise ConfigError(
                    f"{key} is {number}, but must be a multiple of {self._frame}, the product of "
                    f"trainer.frame_sizes. Use {max(1, round(number / self._frame)) * self._frame}."
                )
        if min(trainer.val_frac, trainer.test_frac, self._train_share()) < 1e-4:
            raise ConfigError(
                f"trainer.val_frac is {trainer.val_frac} and trainer.test_frac {trainer.test_frac}, "
                "but SampleRNN needs clips in all three splits. Use 0.1 for each."
            )

    def _cuts(self, clips: int) -> tuple[int, int]:
        """Where the trainer cuts its sorted names, in its own floating-point arithmetic."""
        test_start = 1 - self.trainer.test_frac
        return int((test_start - self.trainer.val_frac) * clips), int(test_start * clips)

    def own_split(self, ids: Iterable[str]) -> Mapping[str, str]:
        """The trainer sorts names naturally: runs of digits count as numbers."""

        def natural(name: str) -> list[Any]:
            return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]

        ordered = sorted(ids, key=natural)
        val, test = self._cuts(len(ordered))
        return {
            name: "train" if at < val else "val" if at < test else "test"
            for at, name in enumerate(ordered)
        }

    def check_audio(self, file: AudioRef, info: AudioInfo) -> Iterator[Finding]:
        yield from super().check_audio(file, info)
        if info.num_frames % self._frame:
            message = (
                f"It has {info.num_frames} samples, not a multiple of {self._frame} (the product of "
                "the frame sizes). SampleRNN crashes inside its model."
            )
            fix = "Cut all clips to one length with `audionorm normalize --profile samplernn`."
            yield error("length_multiple", file.path, message, fix)

    def _enough(self, clips: int) -> bool:
        val, test = self._cuts(clips)
        return val >= (self.trainer.batch_size or 1) and val < test < clips

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        clips, size = stats.clips, self.trainer.batch_size or 1
        if self._enough(clips):
            return
        val, test = self._cuts(clips)
        wanted = next(
            filter(self._enough, upwards(max(clips, int(size / self._train_share()) - 1)))
        )
        advice = more_clips(stats, self.config, wanted)
        if 0 < val < test < clips:
            advice = f"use a batch size up to {val} (trainer.batch_size), or {advice}"
        yield error(
            "too_few_clips",
            stats.path,
            f"{count(clips, 'clip')} give no batch of {size}: SampleRNN splits them into {val} for "
            f"training, {test - val} for validation and {clips - test} for testing, and dies with "
            f"a ZeroDivisionError. It needs {wanted}.",
            f"{advice[0].upper()}{advice[1:]}.",
        )

    def _train_share(self) -> float:
        return 1 - self.trainer.val_frac - self.trainer.test_frac

    def next_steps(self, stats: DatasetStats) -> list[str]:
        trainer = self.trainer
        return [
            "In the SampleRNN folder, run:",
            command(
                "python", "train.py", "--exp", "NAME", "--datasets_path",
                self.config.path_prefix or stats.path, "--dataset", "clips",
                "--sample_rate", self.config.sample_rate, "--batch_size", trainer.batch_size or 1,
                "--frame_sizes", *trainer.frame_sizes, "--seq_len", trainer.seq_len,
                "--val_frac", trainer.val_frac, "--test_frac", trainer.test_frac,
            ),
        ]  # fmt: skip

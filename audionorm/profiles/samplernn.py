"""SampleRNN: deepsound-project/samplernn-pytorch."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count as upwards
from typing import Any, ClassVar

from audionorm.errors import ConfigError
from audionorm.phrases import command, count
from audionorm.profiles.batches import more_clips
from audionorm.profiles.facts import Audio, Census
from audionorm.profiles.generic import Profile
from audionorm.records import Finding, error

_NUMBER = re.compile(r"(\d+)")


class SampleRnn(Profile):
    """Equal lengths in whole frames, nothing else in the folder, and a batch in its own split."""

    defaults: ClassVar[Mapping[str, Any]] = {
        "sample_rate": 16000,
        "chunk.seconds": 8.0,
        "filters.min_peak_db": -45.0,
        "trainer.batch_size": 128,
    }
    trainer_keys = ("batch_size", "frame_sizes", "seq_len", "val_frac", "test_frac")
    equal_lengths = True
    loads_every_entry = True

    @classmethod
    def implied(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Clips are whole frames."""
        return {"chunk.multiple_of": math.prod(given.get("trainer.frame_sizes", (16, 4)))}

    @property
    def _frame(self) -> int:
        return math.prod(self.config.trainer.frame_sizes)

    def check_settings(self, given: Mapping[str, Any]) -> None:
        """See `Profile`."""
        config, trainer = self.config, self.config.trainer
        if split := [key for key in given if key.startswith("split.")]:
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
        if (
            min(trainer.val_frac, trainer.test_frac, 1 - trainer.val_frac - trainer.test_frac)
            < 1e-4
        ):
            raise ConfigError(
                f"trainer.val_frac is {trainer.val_frac} and trainer.test_frac {trainer.test_frac}, "
                "but SampleRNN needs clips in all three splits. Use 0.1 for each."
            )

    def _cuts(self, clips: int) -> tuple[int, int]:
        """Where the trainer cuts its sorted names, in its own floating-point arithmetic."""
        test_start = 1 - self.config.trainer.test_frac
        return int((test_start - self.config.trainer.val_frac) * clips), int(test_start * clips)

    def own_split(self, names: Iterable[str]) -> Mapping[str, str]:
        """See `Profile`. It sorts naturally: runs of digits count as numbers."""

        def natural(name: str) -> list[Any]:
            return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(name))]

        ordered = sorted(names, key=natural)
        val, test = self._cuts(len(ordered))
        return {
            name: "train" if at < val else "val" if at < test else "test"
            for at, name in enumerate(ordered)
        }

    def check_audio(self, audio: Audio) -> Iterator[Finding]:
        """See `Profile`."""
        yield from super().check_audio(audio)
        if audio.samples % self._frame:
            yield error(
                "length_multiple",
                audio.path,
                f"It has {audio.samples} samples, not a multiple of {self._frame} (the product of "
                "the frame sizes). SampleRNN crashes inside its model.",
                "Cut all clips to one length with `audionorm normalize --profile samplernn`.",
            )

    def constant(self, audio: Audio) -> Finding:
        """See `Profile`."""
        message = (
            "All its samples are the same. SampleRNN scales it to NaN, and dies with an IndexError."
        )
        return error("silent", audio.path, message, "Leave it out.")

    def _enough(self, clips: int) -> bool:
        val, test = self._cuts(clips)
        return val >= (self.config.trainer.batch_size or 1) and val < test < clips

    def check_set(self, census: Census) -> Iterator[Finding]:
        """See `Profile`."""
        clips, size = census.clips, self.config.trainer.batch_size or 1
        if self._enough(clips):
            return
        val, test = self._cuts(clips)
        wanted = next(
            filter(self._enough, upwards(max(clips, int(size / self._train_share()) - 1)))
        )
        advice = more_clips(census, self.config, wanted)
        if 0 < val < test < clips:
            advice = f"use a batch size up to {val} (trainer.batch_size), or {advice}"
        yield error(
            "too_few_clips",
            census.path,
            f"{count(clips, 'clip')} give no batch of {size}: SampleRNN splits them into {val} for "
            f"training, {test - val} for validation and {clips - test} for testing, and dies with "
            f"a ZeroDivisionError. It needs {wanted}.",
            f"{advice[0].upper()}{advice[1:]}.",
        )

    def _train_share(self) -> float:
        return 1 - self.config.trainer.val_frac - self.config.trainer.test_frac

    def next_steps(self, census: Census) -> list[str]:
        """See `Profile`."""
        trainer = self.config.trainer
        return [
            "In the SampleRNN folder, run:",
            command(
                "python", "train.py", "--exp", "NAME", "--datasets_path",
                self.config.path_prefix or census.path, "--dataset", "clips",
                "--sample_rate", self.config.sample_rate, "--batch_size", trainer.batch_size or 1,
                "--frame_sizes", *trainer.frame_sizes, "--seq_len", trainer.seq_len,
                "--val_frac", trainer.val_frac, "--test_frac", trainer.test_frac,
            ),
        ]  # fmt: skip

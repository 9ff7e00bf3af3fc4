"""RAVE: acids-ircam/RAVE."""

from collections.abc import Iterator, Mapping
from typing import Any

from audionorm.core.config.schema import Count, Path, TrainerOptions
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, count
from audionorm.core.records import AudioInfo, AudioRef
from audionorm.targets.profiles.base import STARTER_FOLDERS
from audionorm.targets.profiles.folder import FolderProfile
from audionorm.targets.profiles.rules import Lengths, more_clips
from audionorm.targets.profiles.stats import DatasetStats

_READS = ("aif", "aiff", "wav", "opus", "mp3", "aac", "flac", "ogg")
_TRAIN_PERCENT = 98


class Rave(FolderProfile):
    """It cuts each file into pieces of twice `num_signal`, and loses what is left over."""

    class Options(TrainerOptions, frozen=True):
        num_signal: Count = 131072
        cache: Path | None = None

    trainer: Options
    title = "RAVE"
    starter = f"""{STARTER_FOLDERS}\
chunk:
  overlap_seconds: 0     # raise this to get more pieces from little audio
"""
    takes_stereo = True
    other_rates = None
    stereo_error = "RAVE drops the channels beyond its --channels, and repeats a lone one."
    cache_files = "data.mdb"

    @classmethod
    def defaults_for(cls, asked: Mapping[str, Any]) -> dict[str, Any]:
        piece = 2 * asked.get("trainer.num_signal", cls.Options().num_signal)
        lengths = {"chunk.samples": piece, "chunk.multiple_of": piece}
        return {"sample_rate": 44100, "trainer.batch_size": 8, **lengths}

    def clip_lengths(self) -> Lengths:
        return Lengths(rate=self.config.sample_rate, least=2 * self.trainer.num_signal)

    def pieces(self, num_samples: int) -> int:
        return num_samples // (2 * self.trainer.num_signal)

    def check_audio(self, file: AudioRef, info: AudioInfo) -> Iterator[Finding]:
        yield from super().check_audio(file, info)
        extension = file.path.rpartition(".")[2]
        if extension.lower() not in _READS or extension not in (
            extension.lower(),
            extension.upper(),
        ):
            message = (
                f"RAVE looks only for {', '.join(_READS)}, and passes over it with no warning."
            )
            yield error(
                "sample_format", file.path, message, "Convert it with `audionorm normalize`."
            )

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        size = self.trainer.batch_size or 1
        needed, train = -(-100 * size // _TRAIN_PERCENT), _TRAIN_PERCENT * stats.pieces // 100
        if train < size:
            message = (
                f"The audio makes {count(stats.pieces, 'piece')}, and RAVE needs {needed} for a batch "
                f"of {size}. It dies with a ZeroDivisionError."
            )
            more = more_clips(stats, self.config, stats.clips + needed - stats.pieces)
            fix = (
                f"Use a batch size up to {train}, or {more}." if train else f"{more.capitalize()}."
            )
            yield error("too_few_clips", stats.path, message, fix)
        kept = stats.pieces * 2 * self.trainer.num_signal / max(1, stats.samples.total())
        if 0 < kept < 0.7:
            message = (
                f"RAVE will use {kept:.0%} of the audio, since it drops the tail of each file."
            )
            yield warning("low_yield", stats.path, message, "Join the files, or use longer ones.")

    def next_steps(self, stats: DatasetStats) -> list[str]:
        # A database that is written again keeps its old pieces, so a changed set needs a new one.
        database, signal = self.new_folder(stats, "db"), self.trainer.num_signal
        rate = self.config.sample_rate
        return [
            "With acids-rave installed, run:",
            command(
                "rave", "preprocess", "--input_path", f"{self.home(stats)}/clips", "--output_path",
                database, "--channels", self.channels, "--sampling_rate", rate, "--num_signal", signal,
            ),
            command(
                "rave", "train", "--config", "v2", "--db_path", database, "--name", stats.name,
                "--channels", self.channels, "--batch", self.trainer.batch_size or 1, "--n_signal", signal,
                *(("--override", f"SAMPLING_RATE={rate}") if rate != 44100 else ()),
            ),
        ]  # fmt: skip

"""RAVE: acids-ircam/RAVE.

It cuts each file into pieces of twice `num_signal` samples, and loses what is left over.
"""

import math
from collections.abc import Iterator

from audionorm.core.config.schema import Count, Path, TrainerOptions
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, count
from audionorm.core.records import AudioInfo
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, new_folder, set_folder
from audionorm.targets.limits import Limits
from audionorm.targets.rules import AudioRule, SetRule
from audionorm.targets.shared_rules import HOLDS_NOTHING_OUT, more_clips
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import STARTER_FOLDERS, Target, Values
from audionorm.targets.traits import Caches, Checked, Loader

_EXTENSIONS = ("aif", "aiff", "wav", "opus", "mp3", "aac", "flac", "ogg")
_RATE = 44100
_TRAIN_PERCENT = 98


class RaveOptions(TrainerOptions, frozen=True):
    num_signal: Count = 131072
    cache: Path | None = None


def _defaults(asked: Values) -> Values:
    piece = 2 * asked.get("trainer.num_signal", RaveOptions().num_signal)
    return {
        "sample_rate": _RATE,
        "trainer.batch_size": 8,
        "chunk.samples": piece,
        "chunk.multiple_of": piece,
    }


def _piece_samples(target: Target) -> int:
    options: RaveOptions = target.trainer
    return 2 * options.num_signal


def _limits(target: Target) -> Limits:
    return Limits(
        rate=target.config.output_rate, min_samples=_piece_samples(target), fate="silently drops"
    )


def _pieces(target: Target, clip: TrainerClip) -> dict[str, int]:
    return {"pieces": (clip.num_samples or 0) // _piece_samples(target)}


def _known_extension(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    extension = clip.path.rpartition(".")[2]
    is_one_case = extension in (extension.lower(), extension.upper())
    if not (is_one_case and extension.lower() in _EXTENSIONS):
        message = (
            f"RAVE looks only for {', '.join(_EXTENSIONS)}, and passes over it with no warning."
        )
        yield error("sample_format", clip.path, message, "Convert it with `audionorm normalize`.")


def _fills_a_batch(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    size, pieces = target.trainer.batch_size or 1, stats.tally["pieces"]
    train = _TRAIN_PERCENT * pieces // 100
    if train >= size:
        return
    needed = math.ceil(100 * size / _TRAIN_PERCENT)
    message = (
        f"The audio makes {count(pieces, 'piece')}, and RAVE needs {needed} for a batch "
        f"of {size}. It dies with a ZeroDivisionError."
    )
    more = more_clips(stats, target.config, stats.clips + needed - pieces)
    fix = f"Use a batch size up to {train}, or {more}." if train else f"{more.capitalize()}."
    yield error("too_few_clips", stats.path, message, fix)


def _uses_most_audio(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    used = stats.tally["pieces"] * _piece_samples(target) / max(1, stats.samples_by_rate().total())
    if 0 < used < 0.7:
        message = f"RAVE will use {used:.0%} of the audio, since it drops the tail of each file."
        yield warning("low_yield", stats.path, message, "Join the files, or use longer ones.")


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    options: RaveOptions = target.trainer
    rate = target.config.output_rate
    # A database that is written again keeps its old pieces, so a changed set needs a new one.
    database = new_folder(target, stats, "db")
    preprocessing = {
        "input_path": f"{set_folder(target, stats)}/clips",
        "output_path": database,
        "channels": target.channels,
        "sampling_rate": rate,
        "num_signal": options.num_signal,
    }
    training = {
        "config": "v2",
        "db_path": database,
        "name": stats.name,
        "channels": target.channels,
        "batch": options.batch_size or 1,
        "n_signal": options.num_signal,
        "override": None if rate == _RATE else f"SAMPLING_RATE={rate}",
    }
    return [
        "With acids-rave installed, and setuptools below 81 for its pkg_resources, run:",
        command("rave", "preprocess", *flags(preprocessing)),
        command("rave", "train", *flags(training)),
    ]


_STARTER = f"""{STARTER_FOLDERS}\
chunk:
  overlap_seconds: 0     # raise this to get more pieces from little audio
"""

TARGET = Target(
    title="RAVE",
    task="music and sound",
    checked=Checked("acids-ircam/RAVE", "f048ec4"),
    options=RaveOptions,
    defaults=_defaults,
    starter=_STARTER,
    loader=Loader(
        takes_whole_folder=True,
        takes_stereo=True,
        other_rates=None,
        stereo_error="RAVE drops the channels beyond its --channels, and repeats a lone one.",
    ),
    limits=_limits,
    tally=_pieces,
    rules=(
        AudioRule(_known_extension),
        SetRule(_fills_a_batch),
        SetRule(_uses_most_audio),
        HOLDS_NOTHING_OUT,
    ),
    commands=_commands,
    caches=Caches(in_folder="data.mdb"),
)

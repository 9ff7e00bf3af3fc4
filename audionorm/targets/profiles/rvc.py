"""RVC-Project/Retrieval-based-Voice-Conversion-WebUI, and its fork IAHispano/Applio."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, ClassVar, Literal

from msgspec.structs import replace

from audionorm.core.config.schema import Path, TrainerOptions
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, count
from audionorm.core.records import AudioInfo, AudioRef, Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.profiles.base import STARTER_FOLDERS, Limits
from audionorm.targets.profiles.folder import FolderProfile
from audionorm.targets.profiles.list_sample import Likeness
from audionorm.targets.profiles.rules import Lengths
from audionorm.targets.profiles.stats import DatasetStats

_RATES = 32000, 40000, 48000
_APPLIO_READS = ".wav", ".mp3", ".flac", ".ogg"
_LEAST, _LEAST_IN_APPLIO, _MOST = 30300, 15300, 270285
"""At 40 kHz. The samplers take 101 (or 51) to 900 frames, and count a frame for 1,200 bytes of floats."""


class Rvc(FolderProfile):
    """Our clips suit both trainers, cut again or not."""

    class Options(TrainerOptions, frozen=True):
        applio: bool = False
        cutting: Literal["automatic", "simple", "skip"] = "automatic"
        cache: Path | None = None

    trainer: Options
    title = "RVC"
    defaults: ClassVar[Mapping[str, Any]] = {"sample_rate": 40000, "trainer.batch_size": 8}
    starter = (
        f"{STARTER_FOLDERS}sample_rate: 40000       # or 32000 or 48000, as the experiment has\n"
    )
    converts_audio = cuts_at_pauses = numbers_speakers = True
    cache_files = "*/*.npy"

    @classmethod
    def folder_likeness(cls, path: str) -> Likeness:
        if os.path.dirname(path).endswith(os.path.join("assets", "datasets")):
            return Likeness.SURE
        with os.scandir(path) as entries:
            visible = (entry.name for entry in entries if not entry.name.startswith("."))
            names = list(islice(visible, 10))
        # Ten such folders are more often the classes of spoken digits.
        is_numbered = 1 < len(names) < 10 and set(names) == set(map(str, range(len(names))))
        return Likeness.LIKELY if is_numbered else Likeness.NONE

    def check_settings(self) -> None:
        super().check_settings()
        if self.config.sample_rate not in _RATES:
            raise ConfigError(
                f"sample_rate is {self.config.sample_rate}, but RVC trains at 32000, 40000 or 48000."
            )
        if self.config.layout != "flat":
            raise ConfigError(
                f"layout is {self.config.layout}, but RVC reads one folder. Use flat."
            )

    def clip_lengths(self) -> Lengths:
        least = _LEAST_IN_APPLIO if self.trainer.applio else _LEAST
        least = 3 * 40000 if self.trainer.cutting == "simple" else least
        return Lengths(
            rate=40000, least=least, most=_MOST if self.trainer.cutting == "skip" else None
        )

    def limits(self) -> Limits:
        return replace(super().limits(), max_samples=_MOST * self.config.sample_rate // 40000)

    def pieces(self, num_samples: int) -> int:
        """Applio cuts pieces of 3 s, which overlap by 0.3 s."""
        if self.trainer.cutting == "skip":
            return 1
        later = (num_samples / self.config.sample_rate - 3) / 2.7
        return 1 + max(
            0, math.floor(later) if self.trainer.cutting == "simple" else math.ceil(later - 1 / 9)
        )

    def check_audio(self, file: AudioRef, info: AudioInfo) -> Iterator[Finding]:
        yield from super().check_audio(file, info)
        if not file.path.lower().endswith(_APPLIO_READS):
            message = (
                "Applio reads only WAV, MP3, FLAC and Ogg, and passes over it with no warning."
            )
            report = error if self.trainer.applio else warning
            yield report(
                "sample_format", file.path, message, "Convert it with `audionorm normalize`."
            )

    def check_folder(
        self, folder: str, audio: Sequence[str], others: Sequence[str]
    ) -> Iterator[Finding]:
        for name in others if not self.trainer.applio else ():
            message = "It is not audio. RVC logs it as a failure, and goes on."
            yield warning(
                "not_audio", os.path.join(folder, name), message, "Move it out of the folder."
            )
        for below in sorted({os.path.dirname(name) for name in audio} - {""}):
            if not os.path.basename(below).isdecimal():
                message = (
                    "RVC enters no subfolder, and Applio only those named by a speaker's number."
                )
                fix = "Move its audio up or, if it is another speaker's, name it by a number."
                yield error("bad_name", os.path.join(folder, below), message, fix)

    def settings_to_fix(self, rows: Sequence[Segment], names: Sequence[str]) -> dict[str, Any]:
        folders = {name.partition("/")[0] if "/" in name else None for name in names}
        return {"speaker.by": "folder"} if len(folders) > 1 and None not in folders else {}

    def _batch_size(self, stats: DatasetStats) -> int:
        """The largest that gives three batches, up to the one that is set."""
        return min(self.trainer.batch_size or 8, (stats.pieces - 1) // 2)

    def check_set(self, stats: DatasetStats) -> Iterator[Finding]:
        size, fitting = self.trainer.batch_size or 8, self._batch_size(stats)
        if fitting < size:
            message = (
                f"The audio makes {count(stats.pieces, 'piece')}, and {2 * size + 1} are sure to fill "
                f"three batches of {size}. With fewer batches, Applio says 'Not enough data'."
            )
            fix = (
                f"Add audio, or use a batch size up to {fitting}." if fitting > 0 else "Add audio."
            )
            is_fatal = (
                fitting < 1 or self.trainer.applio or self.config.is_set("trainer.batch_size")
            )
            yield (error if is_fatal else warning)("too_few_clips", stats.path, message, fix)

    def linked_clips(
        self, rows: Iterable[ClipRow], stats: DatasetStats
    ) -> Iterator[tuple[str, ClipRow]]:
        """Applio takes several speakers as numbered folders."""
        for row in rows if len(stats.clips_by_speaker) > 1 else ():
            number = stats.speaker_ids.get(row.speaker or "", len(stats.speaker_ids))
            yield f"speakers/{number}/{os.path.basename(row.path)}", row

    def next_steps(self, stats: DatasetStats) -> list[str]:
        # Both keep features by a file's position in the folder, so a changed set needs a new name.
        several, rate = len(stats.clips_by_speaker) > 1, self.config.sample_rate
        folder = f"{self.home(stats)}/{'filelists/speakers' if several else 'clips'}"
        model = "--model-name", stats.experiment, "--sample-rate", rate
        cutting = "--dataset-path", folder, "--cut-preprocess", self.trainer.cutting.title()
        training = "--batch-size", self._batch_size(stats), "--save-every-epoch", 10
        steps = [
            "In Applio's folder, run:",
            command("python", "core.py", "preprocess", *model, *cutting),
            command("python", "core.py", "extract", *model, "--gpu", 0),
            command("python", "core.py", "train", *model, *training),
        ]
        if several:
            return [
                *steps,
                "RVC itself learns one voice from a folder: choose it with speaker.names.",
            ]
        return [
            *steps,
            f"Or, in RVC's, run this, and train the experiment {stats.experiment} at "
            f"{rate // 1000}k on {folder}:",
            command("python", "webui.py"),
        ]

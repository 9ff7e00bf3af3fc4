"""RVC-Project/Retrieval-based-Voice-Conversion-WebUI, and its fork IAHispano/Applio.

Our clips suit both trainers, whether or not they cut them again.
"""

import itertools
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from audionorm.core.config.schema import Path, TrainerOptions
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import command, count
from audionorm.core.records import AudioInfo, Segment
from audionorm.core.rows import ClipRow
from audionorm.targets.clips import TrainerClip
from audionorm.targets.commands import flags, set_folder
from audionorm.targets.limits import Limits
from audionorm.targets.lists import Match
from audionorm.targets.rules import AudioRule, FolderRule, SetRule
from audionorm.targets.shared_rules import HOLDS_NOTHING_OUT, setting_in
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import STARTER_FOLDERS, Target
from audionorm.targets.traits import Caches, Checked, Links, Loader, NamedClips, Recognition

_APPLIO_EXTENSIONS = (".wav", ".mp3", ".flac", ".ogg")

# The samplers take 101 (Applio: 51) to 900 frames, and count a frame for 1,200 bytes of floats.
_RATE = 40000
_SHORTEST = 30300
_SHORTEST_IN_APPLIO = 15300
_LONGEST = 270285


class RvcOptions(TrainerOptions, frozen=True):
    applio: bool = False
    cutting: Literal["automatic", "simple", "skip"] = "automatic"
    cache: Path | None = None


def _limits(target: Target) -> Limits:
    options: RvcOptions = target.trainer
    shortest = _SHORTEST_IN_APPLIO if options.applio else _SHORTEST
    return Limits(
        fate="silently drops",
        rate=_RATE,
        min_samples=3 * _RATE if options.cutting == "simple" else shortest,
        max_samples=_LONGEST,
        cuts_long_files=options.cutting != "skip",
    )


def _pieces(target: Target, clip: TrainerClip) -> dict[str, int]:
    """Applio cuts pieces of 3 s, which overlap by 0.3 s."""
    cutting = target.trainer.cutting
    if cutting == "skip":
        return {"pieces": 1}
    steps = ((clip.seconds or 0) - 3) / 2.7
    later_pieces = math.floor(steps) if cutting == "simple" else math.ceil(steps - 1 / 9)
    return {"pieces": 1 + max(0, later_pieces)}


def _fitting_batch_size(target: Target, stats: DatasetStats) -> int:
    """The largest that gives three batches, up to the one that is set."""
    options: RvcOptions = target.trainer
    return min(options.batch_size or 8, (stats.tally["pieces"] - 1) // 2)


def _known_extension(target: Target, clip: TrainerClip, info: AudioInfo) -> Iterator[Finding]:
    if not clip.path.lower().endswith(_APPLIO_EXTENSIONS):
        message = "Applio reads only WAV, MP3, FLAC and Ogg, and passes over it with no warning."
        report = error if target.trainer.applio else warning
        yield report("sample_format", clip.path, message, "Convert it with `audionorm normalize`.")


def _only_audio_and_numbered_folders(
    target: Target, folder: str, audio: Sequence[str], others: Sequence[str]
) -> Iterator[Finding]:
    if not target.trainer.applio:
        message = "It is not audio. RVC logs it as a failure, and goes on."
        fix = "Move it out of the folder."
        for name in others:
            yield warning("not_audio", os.path.join(folder, name), message, fix)
    for subfolder in sorted({os.path.dirname(name) for name in audio} - {""}):
        if not os.path.basename(subfolder).isdecimal():
            message = "RVC enters no subfolder, and Applio only those named by a speaker's number."
            fix = "Move its audio up or, if it is another speaker's, name it by a number."
            yield error("bad_name", os.path.join(folder, subfolder), message, fix)


def _fills_three_batches(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    size, fitting = target.trainer.batch_size or 8, _fitting_batch_size(target, stats)
    if fitting >= size:
        return
    message = (
        f"The audio makes {count(stats.tally['pieces'], 'piece')}, and {2 * size + 1} are sure to fill "
        f"three batches of {size}. With fewer batches, Applio says 'Not enough data'."
    )
    fix = f"Add audio, or use a batch size up to {fitting}." if fitting > 0 else "Add audio."
    is_fatal = fitting < 1 or target.trainer.applio or target.config.is_set("trainer.batch_size")
    report = error if is_fatal else warning
    yield report("too_few_clips", stats.path, message, fix)


def _speaker_folders(target: Target, rows: Iterable[ClipRow], stats: DatasetStats) -> NamedClips:
    """Applio takes several speakers as numbered folders."""
    if len(stats.clips_by_speaker) <= 1:
        return
    for row in rows:
        number = stats.speaker_ids.get(row.speaker or "", len(stats.speaker_ids))
        yield f"{number}/{os.path.basename(row.path)}", row


def _match_folder(path: str) -> Match:
    if os.path.dirname(path).endswith(os.path.join("assets", "datasets")):
        return Match.SURE
    with os.scandir(path) as entries:
        visible = (entry.name for entry in entries if not entry.name.startswith("."))
        names = list(itertools.islice(visible, 10))
    # Ten such folders are more often the classes of spoken digits.
    is_numbered = 1 < len(names) < 10 and set(names) == set(map(str, range(len(names))))
    return Match.LIKELY if is_numbered else Match.NONE


def _fix_settings(target: Target, rows: Sequence[Segment], names: Sequence[str]) -> dict[str, Any]:
    folders = {name.partition("/")[0] if "/" in name else None for name in names}
    return {"speaker.by": "folder"} if len(folders) > 1 and None not in folders else {}


def _commands(target: Target, stats: DatasetStats) -> list[str]:
    has_speakers, rate = len(stats.clips_by_speaker) > 1, target.config.output_rate
    folder = f"{set_folder(target, stats)}/{'filelists/speakers' if has_speakers else 'clips'}"
    # Both keep features by a file's position in the folder, so a changed set needs a new name.
    model = flags({"model-name": stats.experiment, "sample-rate": rate})
    cutting = flags({"dataset-path": folder, "cut-preprocess": target.trainer.cutting.title()})
    training = flags({"batch-size": _fitting_batch_size(target, stats), "save-every-epoch": 10})
    steps = [
        "Start Applio's app once, to get its models and config. Up to release 3.6.4, write _ for "
        "the - inside each flag. In its folder, run:",
        command("python", "core.py", "preprocess", *model, *cutting),
        command("python", "core.py", "extract", *model, "--gpu", 0),
        command("python", "core.py", "train", *model, *training),
    ]
    if has_speakers:
        return [*steps, "RVC itself learns one voice from a folder: choose it with speaker.names."]
    return [
        *steps,
        f"Or, in RVC's, run this, and train the experiment {stats.experiment} at "
        f"{rate // 1000}k on {folder}:",
        command("python", "webui.py"),
    ]


TARGET = Target(
    title="RVC",
    task="voice conversion",
    checked=Checked("IAHispano/Applio", "b9c0ccb"),
    other_names=("applio",),
    options=RvcOptions,
    defaults={"sample_rate": _RATE, "trainer.batch_size": 8},
    starter=f"{STARTER_FOLDERS}sample_rate: 40000       # or 32000 or 48000, as the experiment has\n",
    loader=Loader(takes_whole_folder=True, converts_audio=True),
    limits=_limits,
    tally=_pieces,
    numbers_speakers=True,
    links=Links("speakers", _speaker_folders, has_every_clip=False),
    rules=(
        setting_in("sample_rate", (32000, 40000, 48000), "trains at other rates"),
        setting_in("layout", ("flat",), "reads one folder"),
        AudioRule(_known_extension),
        FolderRule(_only_audio_and_numbered_folders),
        SetRule(_fills_three_batches),
        HOLDS_NOTHING_OUT,
    ),
    commands=_commands,
    caches=Caches(in_folder="*/*.npy"),
    recognition=Recognition(match_folder=_match_folder, fix_settings=_fix_settings),
)

"""Copies of held-out audio in an audit."""

from collections.abc import Sequence

from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.core.config.schema import Config
from audionorm.core.findings import Finding, error
from audionorm.core.index import Table
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import AudioInfo
from audionorm.dataset import Audio, find_copies, holdout_audio, unsearchable_holdout
from audionorm.inputs import InputFileSystem
from audionorm.metadata import list_holdout
from audionorm.models import ModelRunner
from audionorm.targets import TARGETS
from audionorm.workers import make_executor


def check_copies(
    fs: InputFileSystem,
    items: Sequence[Item],
    readable: Readable,
    config: Config,
    progress: ProgressCallback | None,
) -> list[Finding]:
    """The errors for training files that repeat `holdout`, or the set's own val or test files.

    Files with equal samples are left to `check_duplicates`.
    """
    holdout = holdout_audio(list_holdout(fs, config))
    in_train, held_out = Table(Audio), Table(Audio)
    # A trainer that splits its own folder may train on any file, once others come or go.
    is_all_train = TARGETS[config.profile].splits_itself is not None
    if not holdout and (is_all_train or all(item.split == "train" for item in items)):
        return []
    for item in items:
        info = readable.get(item.file.path)
        if info and not info.constant:
            side = in_train if is_all_train or item.split == "train" else held_out
            side.add(info.checksum or item.file.path, _audio(item, info))
    queries = Table(Audio)
    for checksum, equal_files in in_train.groups():
        if checksum not in held_out:
            for audio in equal_files:
                queries.add(audio.name, audio)

    sizes = (audio.file.size for part in (holdout, held_out, queries) for audio in part)
    with make_executor(config.workers, config.timeout_seconds, sizes) as executor:
        runner = ModelRunner(fs, executor, progress=progress)
        findings = list(unsearchable_holdout(holdout, runner))
        for copy in find_copies([*holdout, *held_out], queries, runner, trimmed=bool(holdout)):
            message = f"It is in train, and is {copy.description}."
            findings.append(error("leakage", copy.audio.name, message, "Leave it out of train."))
    return findings


def _audio(item: Item, info: AudioInfo) -> Audio:
    file = item.file
    return Audio(file=file, split=item.split, name=file.path, end_ms=round(1000 * info.seconds))

"""`holdout` in an audit."""

from collections.abc import Iterator, Sequence

from audionorm.checks.collect import Item
from audionorm.checks.set_rules import Readable
from audionorm.core.config.schema import Config
from audionorm.core.findings import Finding, error, warning
from audionorm.core.progress import ProgressCallback
from audionorm.dataset import HOLDOUT, Audio, find_copies
from audionorm.inputs import InputFileSystem
from audionorm.metadata import list_holdout
from audionorm.models import Answers, Workers
from audionorm.workers import make_executor


def check_copies(
    fs: InputFileSystem,
    items: Sequence[Item],
    readable: Readable,
    config: Config,
    progress: ProgressCallback | None,
) -> list[Finding]:
    """The findings for training files that repeat `holdout`, or the set's own val or test files."""
    holdout, findings = list_holdout(fs, config), list[Finding]()

    def all_audio() -> Iterator[Audio]:
        yield from (Audio.of_file(file, HOLDOUT) for file in holdout)
        yield from (Audio.of_file(at.file, at.split) for at in items if at.file.path in readable)

    sizes = (audio.file.size for audio in all_audio())
    with (
        make_executor(config.workers, config.timeout_seconds, sizes) as executor,
        Workers(fs, config, executor) as workers,
    ):
        for copy in find_copies(all_audio, Answers(), workers, findings, progress):
            report = error if copy.original.split == HOLDOUT else warning
            message = f"It is in train, and is {copy.message}."
            findings.append(report("leakage", copy.audio.name, message, "Leave it out of train."))
    return findings

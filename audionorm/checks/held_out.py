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
from audionorm.models import ModelRunner
from audionorm.workers import make_executor


def check_copies(
    fs: InputFileSystem,
    items: Sequence[Item],
    readable: Readable,
    config: Config,
    progress: ProgressCallback | None,
) -> list[Finding]:
    """The findings for training files that repeat `holdout`, or the set's own val or test files."""
    holdout = list_holdout(fs, config)

    def all_audio() -> Iterator[Audio]:
        for file in holdout:
            yield Audio.of_file(file, HOLDOUT)
        for item in items:
            if item.file.path in readable:
                yield Audio.of_file(item.file, item.split)

    findings: list[Finding] = []
    sizes = (audio.file.size for audio in all_audio())
    with make_executor(config.workers, config.timeout_seconds, sizes) as executor:
        for copy in find_copies(all_audio, ModelRunner(fs, executor, progress=progress), findings):
            report = error if copy.original.split == HOLDOUT else warning
            message = f"It is in train, and is {copy.message}."
            findings.append(report("leakage", copy.audio.name, message, "Leave it out of train."))
    return findings

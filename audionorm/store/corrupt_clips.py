"""What `verify` found since the last run: altered clips to make again, and findings for the report."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

import msgspec

from audionorm.core import files
from audionorm.core.findings import Finding
from audionorm.store.output import Output


def identity(status: os.stat_result) -> str:
    """The state of a file, as text. It changes when the file is replaced."""
    return f"{status.st_size}:{status.st_mtime_ns}"


def mark_of(path: str, status: os.stat_result) -> tuple[str, str]:
    """A clip's mark. It holds no folder, since the clip can have a second link among the held ones."""
    return path.rpartition("/")[2], identity(status)


def mark(output: Output, paths: Iterable[str]) -> None:
    """Mark clips. An output that cannot be written to stays unmarked."""
    with suppress(OSError):
        marks = [mark_of(path, os.stat(output.path(path))) for path in paths]
        if marks and os.path.isdir(output.private("")):
            target = output.private(f"marks/{files.unique()}.json")
            files.write_whole(target, msgspec.json.encode(marks), output.private(""))


def read_marks(output: Output) -> set[tuple[str, str]]:
    """Every `mark_of` that `verify` has left."""
    marks: set[tuple[str, str]] = set()
    for name in files.names_in(output.private("marks")):
        with suppress(OSError, ValueError), open(output.private(f"marks/{name}"), "rb") as file:
            marks.update(msgspec.json.decode(file.read(), type=list[tuple[str, str]]))
    return marks


def record_findings(output: Output, shard: str, findings: Sequence[Finding]) -> bool:
    """Keep the findings of a check of one shard, or of all. Returns whether the record has changed."""
    before, name = recorded_findings(output), f"{shard.replace('/', '-of-')}.json"
    with suppress(OSError):  # The output may be read-only.
        for other in files.names_in(output.private("verified")):
            if other == name or not other.endswith(name[name.index("-") :]):
                files.remove(output.private(f"verified/{other}"))
        if findings:
            target = output.private(f"verified/{name}")
            files.write_whole(target, msgspec.json.encode(findings), output.private(""))
    return recorded_findings(output) != before


def recorded_findings(output: Output) -> list[Finding]:
    findings: list[Finding] = []
    for name in files.names_in(output.private("verified")):
        with suppress(OSError, ValueError), open(output.private(f"verified/{name}"), "rb") as file:
            findings += msgspec.json.decode(file.read(), type=list[Finding])
    return findings


def clear_marks(output: Output) -> None:
    """Forget all that `verify` found."""
    for folder in ("marks", "verified"):
        for name in files.names_in(output.private(folder)):
            files.remove(output.private(f"{folder}/{name}"))

"""Clips that `verify` found altered, for the next run to make again."""

import os
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from audionorm import files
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


def clear_marks(output: Output) -> None:
    """Forget all marks."""
    for name in files.names_in(output.private("marks")):
        files.remove(output.private(f"marks/{name}"))

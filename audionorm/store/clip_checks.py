"""Whether recorded clips are still as they were written. Only those that may not be are read."""

import os
import time
from contextlib import suppress

from audionorm.core import files
from audionorm.core.ids import name_of_key, shard_of
from audionorm.core.records import ClipFile, SourceResult
from audionorm.store.output import Output
from audionorm.store.verify_record import VerifyRecord, mark_of

_FOLDER = "checked"
_WHOLE = (0, 1)
_WRITE_BACK_NS = 600 * 10**9
"""A system writes a file to its disk well within this time."""


class ClipChecks:
    """A run that finishes leaves the time at which all its clips were right.

    A clip is hashed if it has changed since, as those of a crashed run have. If the machine has
    started since, so is one that a power cut may have kept from the disk.
    """

    def __init__(self, output: Output) -> None:
        self._output = output
        self._marks = VerifyRecord(output).marks()
        self._times = _read_times(output)
        self._shard_counts = {count for _, count in self._times}

    def are_intact(self, result: SourceResult, *, read_all: bool) -> bool:
        checked_ns = 0 if read_all else self._checked_ns(name_of_key(result.source))
        return all(
            self._is_intact(file, checked_ns) for clip in result.clips for file in clip.files
        )

    def _checked_ns(self, name: str) -> int:
        times = [self._times.get((shard_of(name, count), count), 0) for count in self._shard_counts]
        return max(times, default=0)

    def _is_intact(self, file: ClipFile, checked_ns: int) -> bool:
        path = self._output.path(file.path)
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        if status.st_size != file.size:
            return False
        if self._marks and mark_of(file.path, status) in self._marks:
            return False
        changed_ns = max(status.st_ctime_ns, status.st_mtime_ns)  # On Windows, ctime is its birth.
        return changed_ns < checked_ns or files.sha256_of(path) == file.sha256

    def record(self, shard: tuple[int, int] | None) -> None:
        """Record that the clips of a shard, or all, are right. The disk's own clock gives the time."""
        path = self._path(shard or _WHOLE)
        os.makedirs(path, exist_ok=True)
        os.utime(path)
        if not shard:
            for other in self._times.keys() - {_WHOLE}:
                with suppress(OSError):
                    os.rmdir(self._path(other))

    def _path(self, shard: tuple[int, int]) -> str:
        return self._output.private(f"{_FOLDER}/{shard[0]}-{shard[1]}")


def _read_times(output: Output) -> dict[tuple[int, int], int]:
    """For each shard, the time before which no clip needs to be read."""
    booted_ns = time.time_ns() - time.monotonic_ns()
    times = {}
    for name in files.names_in(output.private(_FOLDER)):
        with suppress(ValueError, OSError):
            index, count = map(int, name.split("-"))
            time_ns = os.stat(output.private(f"{_FOLDER}/{name}")).st_mtime_ns
            if index < count:
                times[index, count] = time_ns if time_ns > booted_ns else time_ns - _WRITE_BACK_NS
    return times

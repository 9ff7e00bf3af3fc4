"""The temporary file to which a large `Table` or `Spool` moves its values."""

import os
import pickle
import threading
import weakref
from array import array
from typing import Generic, TypeVar

from audionorm.core.errors import no_temporary_space

P = TypeVar("P")

_ON_A_DISK = "/var/tmp"
"""Many systems keep /tmp in memory."""


class PageFile(Generic[P]):
    """A list of pickled pages, in a file that has no name, and so goes even if the run is killed."""

    def __init__(self) -> None:
        import tempfile

        has_choice = "TMPDIR" not in os.environ and os.access(_ON_A_DISK, os.W_OK)
        try:
            # A buffer would be copied into each forked worker.
            self._file = tempfile.TemporaryFile(buffering=0, dir=_ON_A_DISK if has_choice else None)  # noqa: SIM115
        except OSError as cause:
            raise no_temporary_space(cause.strerror) from cause
        weakref.finalize(self, self._file.close)
        self._offsets = array("q", [0])
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def append(self, page: P) -> None:
        unwritten = memoryview(pickle.dumps(page, pickle.HIGHEST_PROTOCOL))
        try:
            with self._lock:
                self._file.seek(self._offsets[-1])
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
                self._offsets.append(self._file.tell())
        except OSError as cause:  # A caller would take it for a fault of the file that it reads.
            raise no_temporary_space(cause.strerror) from cause

    def read(self, number: int) -> P:
        start, end = self._offsets[number : number + 2]
        with self._lock:
            self._file.seek(start)
            data = self._file.read(end - start)
        page: P = pickle.loads(data)
        return page

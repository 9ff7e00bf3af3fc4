"""The memory that a worker shares with the server, and the messages that say what is in it.

It has no name in any file system, so nothing is left after a kill, and the size of /dev/shm is no limit.
"""

import mmap
import os
import struct
import sys
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from audionorm.core.files import unique

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

SLOTS = 2
"""One for each channel of a window."""

SLOT_FRAMES = 2**20
_BYTES = SLOTS * 2 * SLOT_FRAMES * 4

REQUEST = struct.Struct("<IIIB?")
"""The two rates, the frames, the slot, and whether it holds int16. The answer is empty, or a fault."""


class Slots:
    """Each slot has room for a window, and for its result."""

    def __init__(self, memory: mmap.mmap) -> None:
        self.floats: NDArray[np.float32] = np.frombuffer(memory, np.float32)
        by_slot = self.floats.reshape(SLOTS, 2, SLOT_FRAMES)
        self.windows = list(by_slot[:, 0])
        self.results = list(by_slot[:, 1])
        self.int16_windows = [window.view(np.int16) for window in self.windows]

    @classmethod
    def offer(cls, connection: "Connection[Any, Any]") -> "Slots":
        """Make the memory, and hand it to the other end."""
        if sys.platform == "win32":
            name = f"audionorm-{unique()}"
            memory = mmap.mmap(-1, _BYTES, name)
            connection.send(name)
            return cls(memory)
        from multiprocessing.reduction import send_handle

        with _nameless_file() as file:
            file.truncate(_BYTES)
            send_handle(connection, file.fileno(), None)
            return cls(mmap.mmap(file.fileno(), _BYTES))

    @classmethod
    def accept(cls, connection: "Connection[Any, Any]") -> "Slots":
        if sys.platform == "win32":
            return cls(mmap.mmap(-1, _BYTES, connection.recv()))
        from multiprocessing.reduction import recv_handle

        with open(recv_handle(connection), "r+b") as file:
            return cls(mmap.mmap(file.fileno(), _BYTES))


def _nameless_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("audionorm"), "r+b")
    import tempfile

    return tempfile.TemporaryFile()

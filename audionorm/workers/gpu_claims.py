"""Spread the processes that run models, such as those of Dask workers, over a machine's GPUs."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from typing import Any

_MOST_CLAIMS = 64
_held_locks: list[Any] = []


@cache
def claim_gpu(count: int) -> int:
    """The index of a GPU that the fewest other processes have claimed. The claim ends with this one."""
    from filelock import FileLock

    for claim in range(_MOST_CLAIMS if count > 1 else 0):
        path = os.path.join(tempfile.gettempdir(), f"audionorm-gpu-{claim}.lock")
        with suppress(OSError):  # Another process has it, or another user's file is in the way.
            _held_locks.append(FileLock(path, thread_local=False).acquire(blocking=False))
            return claim % count
    return 0

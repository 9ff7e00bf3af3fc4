"""Keep runs that would disturb each other out of one output.

Each run makes a lease file of its own, and then looks at the others. On one machine a lease is
live while it is locked. File locks need not reach other machines, and some file systems have none.
So the owner also touches its lease every second, and such a lease is live while it is seen to change.
"""

import os
import random
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from audionorm.core import files
from audionorm.core.errors import RunError
from audionorm.core.ids import hash64

WHOLE = "run"
"""The scope of a run that needs the output to itself."""

READING = "export"
"""The scope of a command that only needs the output to stay as it is."""

_TOUCH_SECONDS = 1.0
_WATCH_SECONDS = 15.0
_ATTEMPTS = 4


class _Holder(NamedTuple):
    """The owner of a lease, as the lease's name gives it."""

    scope: str
    host: str = ""
    process: str = ""


def scope_of(shard: tuple[int, int] | None) -> str:
    """The scope of a run, given its shard's index and the number of shards."""
    return f"shard-{shard[0]}-of-{shard[1]}" if shard else WHOLE


def _compatible(scope: str, other: str) -> bool:
    if READING in (scope, other) or WHOLE in (scope, other):
        return scope == other == READING
    return scope != other and scope.split("-")[-1] == other.split("-")[-1]


def _host() -> str:
    return f"{hash64(socket.gethostname()):016x}"


@contextmanager
def _locked(path: str) -> Iterator[bool | None]:
    """Try to lock a file. Yields whether it was free, or None if the file system has no locks."""
    import filelock

    lock = filelock.FileLock(path, timeout=0, thread_local=False, fallback_to_soft=False)
    free: bool | None = True
    try:
        lock.acquire()
    except filelock.Timeout:
        free = False
    except (NotImplementedError, OSError) as cause:
        if isinstance(cause, OSError) and cause.errno not in files.UNSUPPORTED:
            raise
        free = None
    try:
        yield free
    finally:
        lock.release()


def _touched(path: str) -> int | None:
    try:
        with open(path, "rb") as file:  # Opening makes NFS ask the server.
            return os.fstat(file.fileno()).st_mtime_ns
    except FileNotFoundError:
        return None


def _is_live(path: str, host: str, now_ns: int) -> bool:
    first = _touched(path)
    if first is None:
        return False
    if host == _host():
        with _locked(path) as free:
            if free is not None:
                return not free
    deadline = time.monotonic() + _WATCH_SECONDS - max(0, now_ns - first) / 1e9
    while time.monotonic() < deadline:
        time.sleep(_TOUCH_SECONDS / 4)
        if (latest := _touched(path)) != first:
            return latest is not None
    return False


def _rival(folder: str, lease_name: str, scope: str) -> _Holder | None:
    """The holder of a live lease that does not go with ours. Dead leases are deleted."""
    for name in files.names_in(folder):
        other = _Holder(*name.split("@")[:3])
        if name != lease_name and other.host and not _compatible(scope, other.scope):
            now_ns = _touched(os.path.join(folder, lease_name)) or 0  # The file server's clock.
            if _is_live(os.path.join(folder, name), other.host, now_ns):
                return other
            files.remove(os.path.join(folder, name))
    return None


@contextmanager
def _lease(path: str) -> Iterator[None]:
    done = threading.Event()

    def touch() -> None:
        while not done.wait(_TOUCH_SECONDS):
            with suppress(OSError):
                os.utime(path)

    toucher = threading.Thread(target=touch, daemon=True)
    try:
        with _locked(path):
            # Without locks, no file was made.
            os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o666))
            toucher.start()
            try:
                yield
            finally:
                done.set()
                toucher.join()
    finally:
        files.remove(path)


@contextmanager
def hold(root: str, folder: str, scope: str) -> Iterator[None]:
    """Hold `root`, by a lease in `folder`. Shards of one count go together, and so do readers."""
    rival = None
    for _ in range(_ATTEMPTS):
        os.makedirs(folder, exist_ok=True)
        lease_name = f"{scope}@{_host()}@{os.getpid()}@{files.unique()}"
        with ExitStack() as stack:
            stack.enter_context(_lease(os.path.join(folder, lease_name)))
            rival = _rival(folder, lease_name, scope)
            # A rival that looked between the making and the locking has taken the lease for dead.
            if rival is None and os.path.exists(os.path.join(folder, lease_name)):
                yield
                return
        time.sleep(random.uniform(0.05, 0.3))  # Two that start together both step back.
    scope, host, process = rival or _Holder(WHOLE)
    where = "this machine" if host == _host() else "another machine"
    raise RunError(
        f"{root} is locked by another audionorm ({scope}, process {process} on {where}). "
        "Wait for it to end, or give another folder."
    )

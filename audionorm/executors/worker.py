"""The inside of a worker process."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn

from audionorm import progress
from audionorm.errors import importing
from audionorm.types import Failure

_HEARTBEAT_SECONDS = 0.1


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message, for `pickle.load` at the other end."""
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class _Replies:
    """Messages to the supervisor: (kind, seconds of audio since the last one, content)."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._seconds = self._last_sent = 0.0

    def heartbeat(self, seconds: float, share: float) -> None:
        self._seconds += seconds
        if time.monotonic() - self._last_sent > _HEARTBEAT_SECONDS:
            self.send("heartbeat", share)

    def send(self, kind: str, content: object) -> None:
        seconds, self._seconds, self._last_sent = self._seconds, 0.0, time.monotonic()
        send(self._pipe, (kind, seconds, content))


def _leave() -> NoReturn:
    """End this process, and any ffmpeg that it started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the parent dies, however it dies, and then so does this process."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        _leave()


def keep_freed_memory() -> None:
    """Stop glibc from handing large arrays back: faulting them in again costs 40% of a run."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # musl has no mallopt.
            libc = ctypes.CDLL(None)
            libc.mallopt(-3, 2**25)  # M_MMAP_THRESHOLD
            libc.mallopt(-1, 2**26)  # M_TRIM_THRESHOLD


def serve(requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    """Run batches until the parent goes."""
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):  # Decoders print their complaints.
            os.dup2(nowhere, descriptor)
        keep_freed_memory()
        gc.freeze()  # Going through a forked parent's objects would copy their pages.
        gc.set_threshold(700)  # Python's default: a worker's garbage may hold audio.
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
        supervisor = _Replies(replies)
        progress.listeners.append(supervisor.heartbeat)
        while True:
            function, items = inbox.get()
            supervisor.send("heartbeat", 0.0)
            for item in items:
                try:
                    supervisor.send("result", _call(function, item))
                except Exception as cause:
                    supervisor.send("raise", (_portable(cause), traceback.format_exc()))
    finally:
        _leave()


def _call(function: Callable[[Any], Any], item: Any) -> Any:
    try:
        with importing():
            return function(item)
    except MemoryError:
        return Failure(reason="limit", message="reading it takes more memory than there is")


def _portable(cause: Exception) -> Exception:
    """An exception that survives pickling, which not all do."""
    try:
        pickle.loads(pickle.dumps(cause))
    except Exception:
        return RuntimeError(repr(cause))
    return cause


def main() -> NoReturn:
    """The start of a worker that is not forked."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    serve(open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115

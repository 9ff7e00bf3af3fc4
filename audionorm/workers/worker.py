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

import msgspec
import numpy as np

from audionorm.core import progress
from audionorm.core.errors import importing
from audionorm.core.records import AudioInfo, AudioRef, Failure, Source, SourceResult

HEARTBEAT_SECONDS = 0.25
_PLAIN_RECORDS = {AudioInfo, AudioRef, Source, SourceResult}


def send(pipe: IO[bytes], message: object) -> None:
    """Write one message, for `pickle.load` at the other end."""
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


class Records(list[Any]):
    """A list that is pickled as MessagePack where it can be, which takes a fifth of the time."""

    def __reduce__(self) -> tuple[Any, ...]:
        kinds = set(map(type, self))
        if len(kinds) == 1 and kinds <= _PLAIN_RECORDS:
            with suppress(UnicodeEncodeError, OverflowError):
                return _unpack, (kinds.pop(), msgspec.msgpack.encode(self))
        return list, (self.copy(),)


def _unpack(kind: Any, data: bytes) -> Any:
    return msgspec.msgpack.decode(data, type=list[kind])


class _Replies:
    """Messages to the supervisor: (kind, seconds of audio since the last one, content).

    Results travel together, since each message wakes the parent. But a heartbeat follows all earlier
    results, and the result after it is sent at once. So it tells which item a worker was lost in.
    """

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe
        self._results = Records()
        self._seconds = 0.0
        self._last_sent = 0.0
        self._is_awaited = False

    def heartbeat(self, seconds: float, share: float) -> None:
        self._seconds += seconds
        if time.monotonic() - self._last_sent > HEARTBEAT_SECONDS:
            self.send("heartbeat", share)

    def result(self, result: object, *, at_once: bool) -> None:
        self._results.append(result)
        is_due = time.monotonic() - self._last_sent > 0.9 * HEARTBEAT_SECONDS
        if at_once or self._is_awaited or is_due:
            self._send_results()

    def _send_results(self) -> None:
        if results := self._results:
            self._results = Records()
            self.send("results", results)

    def send(self, kind: str, content: object) -> None:
        self._send_results()
        send(self._pipe, (kind, self._seconds, content))
        self._seconds = 0.0
        self._last_sent = time.monotonic()
        self._is_awaited = kind == "heartbeat"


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


def keep_freed_memory(largest: int = 2**25) -> None:
    """Stop glibc from handing large arrays back: faulting them in again costs 40% of a run."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # musl has no mallopt.
            libc = ctypes.CDLL(None)
            libc.mallopt(-3, largest)  # M_MMAP_THRESHOLD
            libc.mallopt(-1, 2 * largest)  # M_TRIM_THRESHOLD
            # Turn fast bins off. glibc merges them again and again while FFmpeg decodes.
            libc.mallopt(1, 0)  # M_MXFAST


def _use_huge_pages() -> None:
    """Put the next 30 MB of the heap on huge pages, which saves a twentieth of a long file's time.

    On Linux, numpy asks for them under any large array. After `keep_freed_memory`, the array's
    place stays in the heap, and the windows of audio reuse it. It takes no memory until then.
    """
    np.empty(30 * 2**20, np.uint8)


def serve(requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    """Run batches until the parent goes."""
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):  # Decoders print their complaints.
            os.dup2(nowhere, descriptor)
        keep_freed_memory()
        _use_huge_pages()
        gc.freeze()  # Going through a forked parent's objects would copy their pages.
        gc.set_threshold(700)  # Python's default: a worker's garbage may hold audio.
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
        supervisor = _Replies(replies)
        progress.listeners.append(supervisor.heartbeat)
        while True:
            function, items, one_by_one = inbox.get()
            supervisor.send("heartbeat", 0.0)
            for number, item in enumerate(items, 1):
                try:
                    at_once = one_by_one or number == len(items)
                    supervisor.result(_call(function, item), at_once=at_once)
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

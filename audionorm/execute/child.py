"""The inside of a worker process."""

import gc
import os
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, NoReturn

from audionorm.errors import AudionormError
from audionorm.execute.messages import receive, send

if TYPE_CHECKING:
    from audionorm.dsp.grid import Resampler
    from audionorm.execute.gpu_client import Address

_BEAT_SECONDS = 0.1


class _Context:
    def __init__(self, replies: IO[bytes]) -> None:
        self._replies = replies
        self._resampler: Resampler | None = None
        self._address: Address | None = None
        self._seconds = 0.0
        self._last_sent = 0.0

    def use(self, address: "Address | None") -> None:
        if address != self._address:
            self._address, self._resampler = address, None

    @property
    def resampler(self) -> "Resampler":
        if self._resampler is None:
            if self._address:
                from audionorm.execute.gpu_client import RemoteResampler

                self._resampler = RemoteResampler(self._address)
            else:
                from audionorm.dsp.soxr_resampler import SoxrResampler

                self._resampler = SoxrResampler()
        return self._resampler

    def beat(self, seconds: float = 0.0, share: float = 0.0) -> None:
        self._seconds += seconds
        if time.monotonic() - self._last_sent > _BEAT_SECONDS:
            self.reply("beat", share)

    def reply(self, kind: str, content: object) -> None:
        seconds, self._seconds, self._last_sent = self._seconds, 0.0, time.monotonic()
        send(self._replies, (kind, seconds, content))


def _leave() -> NoReturn:
    """End this process, and any ffmpeg that it started."""
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the parent dies, however it dies, and then so does this process."""
    try:
        while True:
            inbox.put(receive(requests))
    finally:
        _leave()


def keep_freed_memory() -> None:
    """glibc hands large arrays back to the kernel, and faulting them in again costs 40% of a run."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # musl has no mallopt.
            libc = ctypes.CDLL(None)
            libc.mallopt(-3, 2**25)  # M_MMAP_THRESHOLD
            libc.mallopt(-1, 2**26)  # M_TRIM_THRESHOLD


def serve(requests: IO[bytes], replies: IO[bytes]) -> NoReturn:
    """Run batches of tasks until the parent goes."""
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):  # Decoders print their complaints.
            os.dup2(nowhere, descriptor)
        keep_freed_memory()
        gc.freeze()  # Going through a forked parent's objects would copy their pages.
        gc.set_threshold(700)  # Python's default: a worker's garbage may hold audio.
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
        context = _Context(replies)
        while True:
            address, tasks = inbox.get()
            context.use(address)
            context.reply("beat", 0.0)
            for task in tasks:
                context.reply(*_outcome(task, context))
    finally:
        _leave()


def _outcome(task: Any, context: _Context) -> tuple[str, object]:
    try:
        return "result", task.run(context)
    except (AudionormError, OSError) as cause:
        return "raise", cause
    except MemoryError:
        return "result", task.failed("limit", "reading it takes more memory than there is")
    except Exception as cause:
        place = traceback.extract_tb(cause.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}:{place.lineno}"
        return "result", task.failed("crashed", f"reading it raised {cause!r} at {where}")


def main() -> NoReturn:
    """The start of a worker that is not forked."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    serve(open(os.dup(0), "rb"), open(os.dup(1), "wb"))  # noqa: SIM115

"""Watch over one worker: give it items, and replace it when it crashes or hangs."""

import logging
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from audionorm.core.errors import RunError
from audionorm.core.records import Failure
from audionorm.workers.base import Item, OnProgress, Task
from audionorm.workers.process import Process
from audionorm.workers.worker import HEARTBEAT_SECONDS, Records, send

log = logging.getLogger(__name__)

_START_SECONDS = 120.0


class Supervisor:
    """The owner of one worker process. One thread at a time uses it, and any may close it."""

    def __init__(self, timeout_seconds: float, process: Process | None = None) -> None:
        self.timeout_seconds = timeout_seconds
        self._process = process
        self._closed = self._timed_out = self._started = False
        self._is_in_next = False
        """Whether the worker is known to be in the item after the last result."""
        self._patience = 0.0
        self._lock = threading.Lock()

    def run(self, task: Task, items: Sequence[Item], on_progress: OnProgress) -> list[Any]:
        """A result for each item. An item that crashes is tried again, then with the fallback."""
        arguments, results = task.host_arguments(), list[Any]()
        crashes, crashed_at, one_by_one = 0, -1, False
        while len(results) < len(items):
            function, batch = task.function, items[len(results) :]
            if task.fallback and crashed_at == len(results) and crashes == 2:
                function, batch = task.fallback, batch[:1]
            process = self._living()
            try:
                with self._watched(process):
                    work = partial(function, **arguments)
                    for some in self._exchange(work, batch, on_progress, one_by_one):
                        results += some
            except _WorkerLostError:
                ending, self._process = _ending(process.close()), None
                log.info("Worker %d ended with %s.", process.pid, ending)
                is_known = one_by_one or self._is_in_next or len(items) - len(results) == 1
                one_by_one = True
                if self._started and not is_known:
                    continue
                crashes = crashes + 1 if crashed_at == len(results) else 1
                crashed_at = len(results)
                if not self._started and crashes > 2:
                    raise RunError(
                        f"A worker process cannot start ({ending}). Run `audionorm doctor`."
                    ) from None
                if self._started and self._timed_out:
                    message = f"reading it made no progress for {self.timeout_seconds:g} s"
                    results.append(Failure(reason="timeout", message=message))
                elif self._started and crashes >= (3 if task.fallback else 2):
                    message = f"its decoder crashed ({ending})"
                    results.append(Failure(reason="crashed", message=message))
        return results

    def _living(self) -> Process:
        with self._lock:
            if self._closed:
                raise RunError("The run was stopped.")
            self._process = self._process or Process()
            return self._process

    def _exchange(
        self,
        function: Callable[..., Any],
        batch: Sequence[Item],
        on_progress: OnProgress,
        one_by_one: bool,
    ) -> Iterator[list[Any]]:
        """Send a batch, and yield its results as they come."""
        process, self._started = self._living(), False
        finished, share_done = 0, 0.0
        while finished < len(batch):
            try:
                if not self._started:
                    send(process.requests, (function, Records(batch), one_by_one))
                kind, seconds, content = pickle.load(process.replies)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                raise _WorkerLostError from None
            self._started, self._patience = True, self.timeout_seconds
            if kind == "raise":
                self._process = None  # It has gone on to the next item.
                process.close()
                error, traceback = content
                raise error from WorkerError(f"\n{traceback}")
            self._is_in_next, size = kind == "heartbeat", batch[finished].size
            if self._is_in_next:
                share = max(share_done, min(content, 1.0))
                on_progress(seconds, (share - share_done) * size)
                share_done = share
                continue
            done = batch[finished : finished + len(content)]
            on_progress(seconds, sum([item.size for item in done]) - share_done * size)
            finished, share_done = finished + len(content), 0.0
            yield content

    @contextmanager
    def _watched(self, process: Process) -> Iterator[None]:
        """Kill a silent worker. Counting ticks, not the clock, forgives a suspended machine."""
        over = threading.Event()
        self._timed_out, self._patience = False, max(self.timeout_seconds, _START_SECONDS)

        def watch() -> None:
            while not over.wait(HEARTBEAT_SECONDS):
                self._patience -= HEARTBEAT_SECONDS
                if self._patience < -2 * HEARTBEAT_SECONDS:
                    self._timed_out = True
                    process.kill()
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            over.set()
            watcher.join()

    def close(self) -> None:
        """End the worker, and start no other."""
        with self._lock:
            self._closed, process = True, self._process
        if process:
            process.close()


class WorkerError(Exception):
    """The traceback of an exception in a worker. It is the cause of the one raised in the parent."""


class _WorkerLostError(Exception):
    pass


def _ending(status: int) -> str:
    if status < 0 and -status in set(signal.Signals):
        return f"signal {signal.Signals(-status).name}"
    return f"exit status {status}"

"""Watch over one worker: give it items, and replace it when it crashes or hangs."""

import logging
import pickle
import signal
import threading
from collections import Counter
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
_ATTEMPTS = 2
"""How often an item may crash its worker, before it goes to the fallback or fails."""


class Supervisor:
    """The owner of one worker process. One thread at a time uses it, and any may close it."""

    def __init__(self, timeout_seconds: float, process: Process | None = None) -> None:
        self.timeout_seconds = timeout_seconds
        self._process = process
        self._lock = threading.Lock()
        self._is_closed = False
        self._has_replied = False
        """Whether the worker has sent anything about the current batch."""

        self._is_in_next_item = False
        """Whether the worker is known to be in the item after the last result."""

        self._has_timed_out = False
        self._seconds_left = 0.0

    def run(self, task: Task, items: Sequence[Item], on_progress: OnProgress) -> list[Any]:
        """A result for each item. An item that crashes is tried again, then with the fallback."""
        arguments = task.host_arguments()
        results: list[Any] = []
        crashes = Counter[int]()  # By the index of the item.
        one_by_one = False
        while len(results) < len(items):
            function = task.function
            batch = items[len(results) :]
            if task.fallback and crashes[len(results)] == _ATTEMPTS:
                function = task.fallback
                batch = batch[:1]
            process = self._living()
            try:
                with self._watched(process):
                    work = partial(function, **arguments)
                    for new_results in self._exchange(work, batch, on_progress, one_by_one):
                        results += new_results
            except _WorkerLostError:
                ending = self._close_lost(process)
                index = len(results)
                is_to_blame = one_by_one or self._is_in_next_item or index == len(items) - 1
                one_by_one = True  # From now on, each result shows which item comes next.
                if is_to_blame or not self._has_replied:
                    crashes[index] += 1
                    if failure := self._failure(task, crashes[index], ending):
                        results.append(failure)
        return results

    def _close_lost(self, process: Process) -> str:
        """Close a lost worker. Returns how it ended."""
        ending = _ending(process.close())
        self._process = None
        log.info("Worker %d ended with %s.", process.pid, ending)
        return ending

    def _failure(self, task: Task, crashes: int, ending: str) -> Failure | None:
        """The result of an item that a worker was lost in, or None if it is to be tried again."""
        if not self._has_replied:
            if crashes > _ATTEMPTS:
                raise RunError(
                    f"A worker process cannot start ({ending}). Run `audionorm doctor`."
                ) from None
            return None
        if self._has_timed_out:
            message = f"reading it made no progress for {self.timeout_seconds:g} s"
            return Failure(reason="timeout", message=message)
        if crashes >= (_ATTEMPTS + 1 if task.fallback else _ATTEMPTS):
            return Failure(reason="crashed", message=f"its decoder crashed ({ending})")
        return None

    def _living(self) -> Process:
        with self._lock:
            if self._is_closed:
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
        process = self._living()
        self._has_replied = False
        finished = 0
        share_done = 0.0  # Of the first item that has not finished.
        while finished < len(batch):
            try:
                if not self._has_replied:
                    send(process.requests, (function, Records(batch), one_by_one))
                kind, seconds, content = pickle.load(process.replies)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                raise _WorkerLostError from None
            self._has_replied = True
            self._seconds_left = self.timeout_seconds
            if kind == "raise":
                self._process = None  # It has gone on to the next item.
                process.close()
                error, traceback = content
                raise error from WorkerError(f"\n{traceback}")
            self._is_in_next_item = kind == "heartbeat"
            size = batch[finished].size
            if kind == "heartbeat":
                share = max(share_done, min(content, 1.0))
                on_progress(seconds, (share - share_done) * size)
                share_done = share
            else:
                done = batch[finished : finished + len(content)]
                on_progress(seconds, sum([item.size for item in done]) - share_done * size)
                finished += len(content)
                share_done = 0.0
                yield content

    @contextmanager
    def _watched(self, process: Process) -> Iterator[None]:
        """Kill a silent worker. Counting ticks, not the clock, forgives a suspended machine."""
        over = threading.Event()
        self._has_timed_out = False
        self._seconds_left = max(self.timeout_seconds, _START_SECONDS)

        def watch() -> None:
            while not over.wait(HEARTBEAT_SECONDS):
                self._seconds_left -= HEARTBEAT_SECONDS
                if self._seconds_left < -2 * HEARTBEAT_SECONDS:
                    self._has_timed_out = True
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
            self._is_closed = True
            process = self._process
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

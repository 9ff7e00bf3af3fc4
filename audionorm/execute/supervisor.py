"""Watch over one worker: give it tasks, and replace it when it crashes or hangs."""

import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from audionorm.errors import RunError
from audionorm.execute.messages import receive, send
from audionorm.execute.process import Process
from audionorm.execute.tasks import OnProgress, R, Task

if TYPE_CHECKING:
    from audionorm.execute.gpu_client import Address

_TICK_SECONDS = 0.1
_START_SECONDS = 120.0


class Supervisor:
    """Used by one thread at a time. `close` may come from any."""

    def __init__(self, timeout_seconds: float, process: Process | None = None) -> None:
        self.timeout_seconds = timeout_seconds
        self._process = process
        self._closed = self._timed_out = self._begun = False
        self._patience = 0.0
        self._lock = threading.Lock()

    def begin(self, tasks: Sequence[Task[R]], address: "Address | None") -> None:
        """Give a running worker a head start. `run` must follow, with the same tasks."""
        if self._process:
            with suppress(OSError):  # `run` will find that it has gone.
                send(self._process.requests, (address, list(tasks)))
                self._begun = True

    def run(
        self, tasks: Sequence[Task[R]], address: "Address | None", on_progress: OnProgress
    ) -> list[R]:
        """A result for each task. A task that crashes is tried again, then by its fallback."""
        waiting, results = deque(tasks), list[R]()
        crashes, crashed_at = 0, -1
        while waiting:
            process = self._living()
            try:
                with self._watched(process):
                    self._exchange(process, waiting, results, address, on_progress)
            except _WorkerLostError as lost:
                status, self._process = process.close(), None
                crashes, crashed_at = crashes + 1 if crashed_at == len(results) else 1, len(results)
                if not lost.started and crashes > 2:
                    raise RunError(
                        f"A worker process cannot start ({_ending(status)}). Run `audionorm doctor`."
                    ) from None
                task = waiting.popleft()
                if self._timed_out and lost.started:
                    message = f"reading it made no progress for {self.timeout_seconds:g} s"
                    results.append(task.failed("timeout", message))
                elif again := task if crashes == 1 or not lost.started else task.fallback():
                    waiting.appendleft(again)
                else:
                    results.append(
                        task.failed("crashed", f"its decoder crashed ({_ending(status)})")
                    )
        return results

    def _living(self) -> Process:
        with self._lock:
            if self._closed:
                raise RunError("The run was stopped.")
            self._process = self._process or Process()
            return self._process

    def _exchange(
        self,
        process: Process,
        waiting: deque[Task[R]],
        results: list[R],
        address: "Address | None",
        on_progress: OnProgress,
    ) -> None:
        started, done = False, 0.0
        unsent, self._begun = not self._begun, False
        while waiting:
            try:
                if unsent and not started:
                    send(process.requests, (address, list(waiting)))
                kind, seconds, content = receive(process.replies)
            except (EOFError, OSError, ValueError):
                raise _WorkerLostError(started) from None
            started, self._patience = True, self.timeout_seconds
            if kind == "raise":
                self._process = None  # It has gone on to the next task.
                process.close()
                raise content
            share = max(done, min(content, 1.0)) if kind == "beat" else 1.0
            on_progress(seconds, (share - done) * waiting[0].weight)
            done = share if kind == "beat" else 0.0
            if kind == "result":
                results.append(content)
                waiting.popleft()

    @contextmanager
    def _watched(self, process: Process) -> Iterator[None]:
        """Kill a silent worker. Counting ticks, not the clock, forgives a suspended machine."""
        over = threading.Event()
        self._timed_out, self._patience = False, max(self.timeout_seconds, _START_SECONDS)

        def watch() -> None:
            while not over.wait(_TICK_SECONDS):
                self._patience -= _TICK_SECONDS
                if self._patience < -2 * _TICK_SECONDS:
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


class _WorkerLostError(Exception):
    def __init__(self, started: bool) -> None:
        self.started = started


def _ending(status: int) -> str:
    if status < 0 and -status in set(signal.Signals):
        return f"signal {signal.Signals(-status).name}"
    return f"exit status {status}"

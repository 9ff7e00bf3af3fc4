"""The one process of a machine that imports torch. It owns the GPUs, for models and resampling."""

import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from audionorm.core.records import Failure
from audionorm.workers.base import Executor, Item, OnProgress, R, T, Task
from audionorm.workers.process import Process
from audionorm.workers.supervisor import Supervisor
from audionorm.workers.worker import send

_TIMEOUT_SECONDS = 3600
"""A model may have to be downloaded, or run on one slow core."""


class DeviceProcess(Executor):
    """An executor of one process, which starts on first use. Threads that share it take turns."""

    workers = 1

    def __init__(self) -> None:
        self._supervisor = Supervisor(_TIMEOUT_SECONDS)
        self._warming_up: Process | None = None
        self._turn = threading.Lock()

    def warm_up(self, function: Callable[[T], object], item: T) -> None:
        """Start the process with a call whose result nobody waits for.

        This starts no thread, so that workers can still be forked afterwards.
        """
        self._warming_up = Process()
        self._supervisor = Supervisor(_TIMEOUT_SECONDS, self._warming_up)
        with suppress(OSError):
            send(self._warming_up.requests, (function, [item], True))

    def call(self, function: Callable[[T], R], item: T) -> R | Failure:
        result: R | Failure = self.run_batch(Task(function), [item], lambda *_: None)[0]
        return result

    def run_batch(self, task: Task, batch: Sequence[Item], on_progress: OnProgress) -> list[Any]:
        with self._turn:
            self._finish_warming_up()
            return self._supervisor.run(task, batch, on_progress)

    def _finish_warming_up(self) -> None:
        if process := self._warming_up:
            self._warming_up = None
            with suppress(EOFError, OSError, pickle.UnpicklingError):  # Its supervisor replaces it.
                while pickle.load(process.replies)[0] == "heartbeat":
                    pass

    def _run(
        self, task: Task, batches: Iterator[list[T]], on_progress: OnProgress
    ) -> Iterator[list[tuple[T, Any]]]:
        for batch in batches:
            yield list(zip(batch, self.run_batch(task, batch, on_progress), strict=True))

    def on_each_host(self, function: Callable[[], R]) -> list[R]:
        return [function()]

    def close(self) -> None:
        self._supervisor.close()


HOST_PROCESS = DeviceProcess()
"""The device process of a Dask worker, which stays up for later runs."""

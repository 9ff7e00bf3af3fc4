"""Run functions on this machine.

joblib's own process back ends end the whole call when one worker dies, and outlive a killed
parent. So joblib schedules threads, and each thread drives a supervised worker process.
"""

import queue
import threading
import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from audionorm.workers.base import Executor, OnProgress, R, T, Task
from audionorm.workers.process import Process, can_fork
from audionorm.workers.supervisor import Supervisor

_BATCHES_AHEAD = 4
"""For each worker, how many batches may be done before the caller has taken their results."""


def usable_cores() -> int:
    """The cores that this process is pinned to, or fewer if a container's quota says so."""
    import joblib  # It takes 11 MB, and some commands start no workers.

    return int(joblib.cpu_count())


class LocalExecutor(Executor):
    """A pool of worker processes. Make it before starting any thread, so that they can be forked."""

    def __init__(self, workers: int, timeout_seconds: float) -> None:
        self.workers = workers
        forked: list[Process] = []
        while can_fork() and len(forked) < workers:
            forked.append(Process(fork=True, siblings=forked))
        self._supervisors = [Supervisor(timeout_seconds, process) for process in forked]
        self._supervisors += [Supervisor(timeout_seconds) for _ in range(workers - len(forked))]

    def _run(
        self, task: Task, batches: Iterator[list[T]], on_progress: OnProgress
    ) -> Iterator[list[tuple[T, Any]]]:
        first = next(batches, None)
        if first is None:  # Starting joblib's threads would take some milliseconds.
            return
        import joblib

        idle = queue.SimpleQueue[Supervisor]()
        for supervisor in self._supervisors:
            idle.put(supervisor)
        most_ahead = _BATCHES_AHEAD * self.workers
        room = threading.Semaphore(most_ahead)

        def run(batch: list[T]) -> list[tuple[T, Any]]:
            room.acquire()
            supervisor = idle.get()
            try:
                return list(zip(batch, supervisor.run(task, batch, on_progress), strict=True))
            finally:
                idle.put(supervisor)

        parallel = joblib.Parallel(
            self.workers, backend="threading", batch_size=1, return_as="generator_unordered"
        )
        outcomes = parallel(joblib.delayed(run)(batch) for batch in chain([first], batches))
        try:
            for outcome in outcomes:
                room.release()
                yield outcome
        finally:
            room.release(most_ahead)
            with warnings.catch_warnings(action="ignore"):  # About batches left undone.
                outcomes.close()

    def on_each_host(self, function: Callable[[], R]) -> list[R]:
        return [function()]

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.close()

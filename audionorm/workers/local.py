"""Run functions on this machine.

joblib's own process back ends end the whole call when one worker dies, and outlive a killed
parent. So joblib schedules threads, and each thread drives a supervised worker process.
"""

import queue
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import joblib

from audionorm.workers.base import Executor, OnProgress, R, T, Task
from audionorm.workers.process import Process, can_fork
from audionorm.workers.supervisor import Supervisor


def usable_cores() -> int:
    """The cores that this process is pinned to, or fewer if a container's quota says so."""
    return int(joblib.cpu_count())


def in_threads(function: Callable[[Any], R], items: Iterable[Any], threads: int) -> Iterator[R]:
    """The results of `function`, in any order. The threads stay only a few results ahead."""
    room = threading.Semaphore(4 * threads)

    def call(item: Any) -> R:
        room.acquire()
        return function(item)

    parallel = joblib.Parallel(
        threads, backend="threading", batch_size=1, return_as="generator_unordered"
    )
    results = parallel(joblib.delayed(call)(item) for item in items)
    try:
        for result in results:
            room.release()
            yield result
    finally:
        room.release(4 * threads)
        with warnings.catch_warnings(action="ignore"):  # About items left undone.
            results.close()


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
        idle = queue.SimpleQueue[Supervisor]()
        for supervisor in self._supervisors:
            idle.put(supervisor)

        def run(batch: list[T]) -> list[tuple[T, Any]]:
            supervisor = idle.get()
            try:
                return list(zip(batch, supervisor.run(task, batch, on_progress), strict=True))
            finally:
                idle.put(supervisor)

        if first := next(batches, None):  # Starting joblib's threads takes some milliseconds.
            yield from in_threads(run, chain([first], batches), self.workers)

    def on_each_host(self, function: Callable[[], R]) -> list[R]:
        return [function()]

    def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.close()

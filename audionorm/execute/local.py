"""Run tasks on this machine.

joblib's own process back ends end the whole call when one worker dies, and outlive a killed
parent. So joblib schedules threads, and each thread drives a supervised worker process.
"""

import queue
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from audionorm.execute.process import Process, can_fork
from audionorm.execute.supervisor import Supervisor
from audionorm.execute.tasks import OnProgress, R, Task, batches

if TYPE_CHECKING:
    from audionorm.execute.gpu_client import Address

T = TypeVar("T")


def usable_cores() -> int:
    """The cores that this process may use, container limits included."""
    import joblib

    return int(joblib.cpu_count())


def in_threads(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """The results of `function`, in any order. `items` is drawn from as threads become free."""
    import joblib

    parallel = joblib.Parallel(
        threads, backend="threading", batch_size=1, return_as="generator_unordered"
    )
    results = parallel(joblib.delayed(function)(item) for item in items)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter.)
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # About items left undone.
            results.close()


class LocalPool:
    """Make the pool before starting any thread: then its workers can be forked."""

    def __init__(self, workers: int, timeout_seconds: float) -> None:
        self.workers = workers
        self.address: Address | None = None
        """Set to use a resampling server in place of soxr."""
        forked: list[Process] = []
        for _ in range(workers if can_fork() else 0):
            forked.append(Process(fork=True, siblings=forked))
        self._all = [Supervisor(timeout_seconds, process) for process in forked]
        self._all += [Supervisor(timeout_seconds) for _ in range(workers - len(forked))]
        self._idle: queue.LifoQueue[Supervisor] = queue.LifoQueue()
        for supervisor in self._all:
            self._idle.put(supervisor)

    def map(self, tasks: Sequence[Task[R]], on_progress: OnProgress) -> Iterator[list[R]]:
        """See `Executor`."""

        def run(batch: list[Task[R]]) -> list[R]:
            supervisor = self._idle.get()
            try:
                return supervisor.run(batch, self.address, on_progress)
            finally:
                self._idle.put(supervisor)

        return in_threads(run, batches(tasks, self.workers), self.workers) if tasks else iter(())

    def close(self) -> None:
        """End every worker."""
        for supervisor in self._all:
            supervisor.close()

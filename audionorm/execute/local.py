"""Run tasks on this machine.

joblib's own process back ends end the whole call when one worker dies, and outlive a killed
parent. So joblib schedules threads, and each thread drives a supervised worker process.
"""

import queue
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from audionorm.execute.process import Process, can_fork
from audionorm.execute.supervisor import Supervisor
from audionorm.execute.tasks import OnProgress, R, Task, batches

if TYPE_CHECKING:
    from audionorm.execute.gpu_client import Address

T = TypeVar("T")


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

    def map(self, tasks: Sequence[Task[R]], on_progress: OnProgress) -> Iterator[list[R]]:
        """See `Executor`."""
        waiting, idle = batches(tasks, self.workers), queue.SimpleQueue[Supervisor]()
        # The workers begin at once, and go on while joblib is imported.
        begun = list(zip(self._all, waiting, strict=False))
        for supervisor, batch in begun:
            supervisor.begin(batch, self.address)

        def run(work: tuple[Supervisor | None, list[Task[R]]]) -> list[R]:
            supervisor = work[0] or idle.get()
            try:
                return supervisor.run(work[1], self.address, on_progress)
            finally:
                idle.put(supervisor)

        later = ((None, batch) for batch in waiting)
        return in_threads(run, chain(begun, later), len(begun)) if begun else iter(())

    def close(self) -> None:
        """End every worker."""
        for supervisor in self._all:
            supervisor.close()

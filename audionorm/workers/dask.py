"""Run functions on a Dask cluster.

Each thread of a Dask worker drives a supervised process, as a local thread does. So a file that
crashes its decoder never reaches Dask, which would feed it to one worker after another.
"""

import copy
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from audionorm.core import __version__
from audionorm.core.errors import ResamplerLostError, RunError
from audionorm.core.extras import install_advice
from audionorm.workers.base import Executor, Item, OnProgress, R, T, Task
from audionorm.workers.device_process import HOST_PROCESS
from audionorm.workers.supervisor import Supervisor

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_BATCHES_AHEAD = 3
_threads = threading.local()
"""On a Dask worker, the supervisor of each thread."""


def _on_worker(function: Callable[[], R], version: str) -> R | tuple[Exception, Any]:
    """Call a function. An exception is returned with its cause, or Dask would call it again."""
    try:
        if version != __version__:
            raise RunError(f"it runs audionorm {__version__}, not {version}. Install that version.")
        return function()
    except Exception as error:
        return error, error.__cause__


def _unwrapped(outcome: Any, worker: str) -> Any:
    if isinstance(outcome, tuple) and isinstance(outcome[0], Exception):
        error, cause = outcome
        if isinstance(error, RunError):
            error = RunError(f"{worker}: {error}")
        raise error from cause
    return outcome


def _run_batch(
    task: Task, batch: Sequence[Item], timeout_seconds: float, on_device: bool
) -> tuple[list[Any], float]:
    """The results, and their seconds of audio."""
    seconds: list[float] = []

    def on_progress(more_seconds: float, _size: float) -> None:
        seconds.append(more_seconds)

    run = HOST_PROCESS.run_batch if on_device else _supervisor(timeout_seconds).run
    with suppress(ResamplerLostError):  # The next attempt starts another server.
        return run(task, batch, on_progress), sum(seconds)
    return run(task, batch, on_progress), sum(seconds)


def _supervisor(timeout_seconds: float) -> Supervisor:
    if not hasattr(_threads, "supervisor"):
        _threads.supervisor = Supervisor(timeout_seconds)
    supervisor: Supervisor = _threads.supervisor
    supervisor.timeout_seconds = timeout_seconds
    return supervisor


class DaskExecutor(Executor):
    """A connection to a scheduler."""

    remote = True
    _on_device = False

    def __init__(self, address: str, timeout_seconds: float) -> None:
        try:
            import distributed
        except ImportError:
            raise RunError(
                f"scheduler is set, but Dask is not installed. {install_advice('cluster')}."
            ) from None
        self._dask: Any = distributed
        self._address = address
        self._timeout_seconds = timeout_seconds
        try:
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as cause:
            raise RunError(
                f"Cannot reach the Dask scheduler at {address} ({cause}). Check that `dask "
                "scheduler` runs there, and that the address is the one that it prints."
            ) from None
        self.workers = self._count_threads()

    def _count_threads(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            return max(1, sum(self._client.nthreads().values()))
        except OSError:  # Its time-outs are among these.
            self.close()
            raise RunError(
                f"The Dask scheduler at {self._address} has had no workers for {_WORKER_SECONDS} s. "
                f"Start some with `dask worker {self._address}`, then run the same command."
            ) from None

    def device_processes(self) -> Executor:
        executor = copy.copy(self)
        executor._on_device = True
        return executor

    def on_each_host(self, function: Callable[[], R]) -> list[R]:
        try:
            outcomes = self._client.run(_on_worker, function, __version__)
        except Exception as cause:
            raise RunError(
                f"The Dask workers cannot run audionorm {__version__} ({cause!r}). Install the same "
                "version on each."
            ) from None
        return [_unwrapped(outcome, f"Dask worker {name}") for name, outcome in outcomes.items()]

    def _run(
        self, task: Task, batches: Iterator[list[T]], on_progress: OnProgress
    ) -> Iterator[list[tuple[T, Any]]]:
        in_flight: dict[Any, list[T]] = {}
        while True:
            for batch in islice(batches, max(0, _BATCHES_AHEAD * self.workers - len(in_flight))):
                work = partial(_run_batch, task, batch, self._timeout_seconds, self._on_device)
                call = partial(_on_worker, work, __version__)
                in_flight[self._client.submit(call, key=f"audionorm-{uuid.uuid4().hex}")] = batch
            if not in_flight:
                return
            for future, outcome in self._wait(list(in_flight)):
                batch = in_flight.pop(future)
                results, seconds = _unwrapped(outcome, "A Dask worker")
                on_progress(seconds, sum(item.size for item in batch))
                yield list(zip(batch, results, strict=True))

    def _wait(self, futures: list[Any]) -> list[tuple[Any, Any]]:
        """The futures that end within two seconds, each with its outcome."""
        try:
            with self._client.as_current():
                done = self._dask.wait(futures, 2, "FIRST_COMPLETED").done
            return [(future, future.result()) for future in done]
        except TimeoutError:
            self.workers = self._count_threads()
            return []
        except Exception as cause:
            raise RunError(
                f"The Dask cluster at {self._address} lost work that it could not do again "
                f"({cause!r}). Check the cluster, then run the same command to carry on."
            ) from None

    def close(self) -> None:
        self._client.close(timeout=2)

"""Run tasks on a Dask cluster.

Each thread of a Dask worker drives a supervised process, as a local thread does. So a file that
crashes its decoder never reaches Dask, which would feed it to one worker after another.
"""

import os
import threading
import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from audionorm import __version__
from audionorm.errors import AudionormError, RunError
from audionorm.execute.devices import Choice, Devices, Wish
from audionorm.execute.supervisor import Supervisor
from audionorm.execute.tasks import OnProgress, R, Task, batches
from audionorm.phrases import some

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60

# State on the Dask workers.
_threads = threading.local()
_devices: dict[tuple[str, str], tuple[Devices, Choice]] = {}
_devices_lock = threading.Lock()


def _devices_for(wish: Wish) -> tuple[Devices, Choice]:
    with _devices_lock:
        if known := _devices.get((wish.device, wish.resampler)):
            return known
        devices = Devices(cpu_threads=1)
        choice = devices.choose(wish)
        chosen = _devices.setdefault((wish.device, choice.resampler), (devices, choice))[0]
        if chosen is not devices:  # An earlier run left a server of this kind.
            devices.close()
        return chosen, choice


def _inspect(paths: list[str], wish: Wish) -> tuple[str, list[str], Choice | str]:
    unseen = [path for path in paths if not os.path.exists(path)]
    try:
        return __version__, unseen, _devices_for(wish)[1]
    except AudionormError as cause:
        return __version__, unseen, str(cause)


def _run(
    tasks: list[Task[R]], wish: Wish, timeout_seconds: float, version: str
) -> tuple[list[R], float] | Exception:
    seconds = 0.0

    def count(more: float, _: float) -> None:
        nonlocal seconds
        seconds += more

    if version != __version__:  # A worker that joined after the check.
        return RunError(f"A Dask worker runs audionorm {__version__}, not {version}. Upgrade it.")
    if not hasattr(_threads, "supervisor"):
        _threads.supervisor = Supervisor(timeout_seconds)
    _threads.supervisor.timeout_seconds = timeout_seconds
    try:
        return _threads.supervisor.run(tasks, _devices_for(wish)[0].address, count), seconds
    except (AudionormError, OSError) as cause:
        return cause


class Cluster:
    """A connection to a scheduler."""

    def __init__(self, address: str, timeout_seconds: float) -> None:
        try:
            import distributed
        except ImportError:
            raise RunError(
                "scheduler is set, but Dask is not installed. Install the `cluster` extra: "
                "pip install '.[cluster]'."
            ) from None
        self._dask: Any = distributed
        self._address, self._timeout_seconds = address, timeout_seconds
        self._wish = Wish("auto", "auto")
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

    def prepare(self, wish: Wish, paths: list[str]) -> Choice:
        """Check that every worker runs this version and sees `paths`, and agree on a resampler."""
        try:
            answers = self._client.run(_inspect, paths, wish)
        except Exception as cause:
            raise RunError(
                f"The Dask workers cannot run audionorm {__version__} ({cause!r}). Install the same "
                "version on each."
            ) from None
        for worker, (version, unseen, choice) in answers.items():
            if version != __version__:
                problem = (
                    f"it runs audionorm {version}, not {__version__}. Install the same version."
                )
            elif unseen:
                problem = (
                    f"it cannot see {some(unseen)}. Mount the files at the same paths everywhere."
                )
            elif isinstance(choice, str):
                problem = choice
            else:
                continue
            raise RunError(f"Dask worker {worker}: {problem}")
        choices: list[Choice] = [choice for _, _, choice in answers.values()]
        if len({choice.resampler for choice in choices}) != 1:
            choices = [Choice("soxr", "not every Dask worker has a GPU")]
        self._wish = wish._replace(resampler=choices[0].resampler)  # For workers that join later.
        return choices[0]

    def map(self, tasks: Sequence[Task[R]], on_progress: OnProgress) -> Iterator[list[R]]:
        """See `Executor`. At most three batches for each thread are in flight."""
        waiting = batches(tasks, self.workers)
        flying: dict[Any, list[Task[R]]] = {}
        while True:
            for batch in islice(waiting, max(0, 3 * self.workers - len(flying))):
                call = partial(_run, batch, self._wish, self._timeout_seconds, __version__)
                flying[self._client.submit(call, key=f"audionorm-{uuid.uuid4().hex}")] = batch
            if not flying:
                return
            try:
                with self._client.as_current():
                    done = self._dask.wait(list(flying), 2, "FIRST_COMPLETED").done
            except TimeoutError:
                self.workers = self._count_threads()
                continue
            except Exception as cause:
                raise self._lost(cause) from None
            for future in done:
                batch = flying.pop(future)
                results, seconds = self._outcome(future)
                on_progress(seconds, sum(task.weight for task in batch))
                yield results

    def _outcome(self, future: Any) -> tuple[list[Any], float]:
        try:
            outcome: tuple[list[Any], float] | Exception = future.result()
        except Exception as cause:
            raise self._lost(cause) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _lost(self, cause: Exception) -> RunError:
        return RunError(
            f"The Dask cluster at {self._address} lost work that it could not do again "
            f"({cause!r}). Check the cluster, then run the same command to carry on."
        )

    def close(self) -> None:
        """Leave the cluster, which drops our unfinished tasks."""
        self._client.close(timeout=2)

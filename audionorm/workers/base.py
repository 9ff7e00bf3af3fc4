"""What every executor does, and the batches in which it sends items."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

from audionorm.core.records import Failure, Source

_BATCH_BYTES = 2**27
_BATCH_ITEMS = 256
_BATCH_SEGMENTS = 2000
"""The parent holds the rows and the clips of every batch in flight."""

RANGE_BYTES = 2**22
"""The least of a file that is worth a worker of its own."""


class Item(Protocol):
    """Something that can be pickled, and whose size in bytes says how much work it is."""

    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=Item)
R = TypeVar("R")

OnProgress = Callable[[float, float], None]
"""Told the seconds of audio and the bytes that were done since its last call."""


class Task(NamedTuple):
    """What to do with each item. `Executor.map` explains the fields."""

    function: Callable[..., Any]
    fallback: Callable[..., Any] | None = None
    host_arguments: Callable[[], dict[str, Any]] = dict


class Executor(ABC):
    """Runs functions in `workers` processes, on this machine or on a cluster."""

    workers: int
    remote = False

    def map(
        self,
        function: Callable[..., R],
        items: Iterable[T],
        on_progress: OnProgress,
        *,
        total_size: int = 0,
        fallback: Callable[..., R] | None = None,
        host_arguments: Callable[[], dict[str, Any]] = dict,
    ) -> Iterator[list[tuple[T, R | Failure]]]:
        """Batches of (item, result), in any order. Only a few batches are in flight at a time.

        Given their `total_size`, small items travel together. An item that crashes its worker
        twice goes to `fallback`. One that still crashes, or that hangs, gets a Failure. An
        exception in `function` is raised here. `host_arguments` is called on the machine that
        runs a batch, and gives more keyword arguments, such as the address of a server there.
        """
        task = Task(function, fallback, host_arguments)
        return self._run(task, _batches(items, total_size, self.workers), on_progress)

    @abstractmethod
    def _run(
        self, task: Task, batches: Iterator[list[T]], on_progress: OnProgress
    ) -> Iterator[list[tuple[T, Any]]]: ...

    def device_processes(self) -> "Executor | None":
        """On a cluster, an executor that runs in the device process of each worker."""
        return None

    @abstractmethod
    def on_each_host(self, function: Callable[[], R]) -> list[R]:
        """Call a function once on each machine that has workers."""

    @abstractmethod
    def close(self) -> None:
        """End all work."""


def _batches(items: Iterable[T], total_size: int, workers: int) -> Iterator[list[T]]:
    """Batches that shrink towards the end, so that the workers finish together."""
    remaining_items = iter(items)
    remaining_size = total_size
    while batch := _take(remaining_items, min(_BATCH_BYTES, remaining_size // (4 * workers))):
        yield batch
        remaining_size -= sum([item.size for item in batch])


def _take(items: Iterator[T], target_size: int) -> list[T]:
    """The next items, until they reach a size or another limit of a batch."""
    batch = []
    size = 0
    segments = 0
    for item in items:
        batch.append(item)
        size += item.size
        if isinstance(item, Source):
            segments += len(item.segments)
        if size >= target_size or len(batch) == _BATCH_ITEMS or segments >= _BATCH_SEGMENTS:
            break
    return batch

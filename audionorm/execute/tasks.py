"""What executors know about work."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from audionorm.dsp.grid import Resampler

R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

OnProgress = Callable[[float, float], None]
"""Told the seconds of audio and the weight that were done since its last call."""

_BATCH_WEIGHT = 2**26
_BATCH_TASKS = 64


class Context(Protocol):
    """What a task can use in its worker."""

    @property
    def resampler(self) -> "Resampler":
        """The resampler of this run."""

    def beat(self, seconds: float = 0.0, share: float = 0.0) -> None:
        """Show life: `seconds` more of audio are done, and so is this share of the task."""


class Task(Protocol[R_co]):
    """A unit of work that can be pickled."""

    @property
    def weight(self) -> int:
        """About how much work it is, in bytes of input."""

    def run(self, context: Context) -> R_co:
        """Do the work."""

    def fallback(self) -> "Task[R_co] | None":
        """Another way to do it, after it has crashed its worker twice."""

    def failed(self, reason: str, message: str) -> R_co:
        """The result that stands for a `crashed` or `timeout`."""


class Executor(Protocol):
    """Runs tasks, here or on a cluster."""

    workers: int

    def map(self, tasks: Sequence[Task[R]], on_progress: OnProgress) -> Iterator[list[R]]:
        """The results of each batch of tasks, in any order."""


def batches(tasks: Sequence[Task[R]], workers: int) -> Iterator[list[Task[R]]]:
    """The largest work first, and small files together, in batches that shrink towards the end."""
    left = sum(task.weight for task in tasks)
    batch: list[Task[Any]] = []
    weight = 0
    for task in sorted(tasks, key=lambda task: -task.weight):
        batch.append(task)
        weight += task.weight
        if weight >= min(_BATCH_WEIGHT, left // (4 * workers)) or len(batch) == _BATCH_TASKS:
            yield batch
            batch, left, weight = [], left - weight, 0
    if batch:
        yield batch

"""Start the workers of a command."""

from collections.abc import Iterable
from contextlib import closing

from audionorm.workers.base import RANGE_BYTES, Executor
from audionorm.workers.local import LocalExecutor, usable_cores


def make_executor(
    workers: int | str, timeout_seconds: float, sizes: Iterable[int], scheduler: str | None = None
) -> closing[Executor]:
    """A cluster, or as many local workers as are allowed and as files of these sizes keep busy."""
    if scheduler:
        from audionorm.workers.dask import DaskExecutor

        return closing(DaskExecutor(scheduler, timeout_seconds))
    allowed = usable_cores() if isinstance(workers, str) else workers
    useful = 0
    for size in sizes:
        useful += max(1, size // RANGE_BYTES)
        if useful >= allowed:
            break
    return closing(LocalExecutor(max(1, min(useful, allowed)), timeout_seconds))

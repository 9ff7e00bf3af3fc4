"""The workers of a command: a local pool with its resampler, or a cluster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audionorm.config.schema import Config
from audionorm.execute.cores import usable_cores
from audionorm.execute.devices import Choice, Devices, Wish
from audionorm.execute.local import LocalPool
from audionorm.execute.tasks import Executor
from audionorm.pipeline.make import PART_BYTES

if TYPE_CHECKING:
    from audionorm.execute.cluster import Cluster


def worker_count(config: Config, sizes: Sequence[int]) -> int:
    """As many workers as are allowed, and as files of these sizes can keep busy."""
    useful = max(1, len(sizes), sum(sizes) // PART_BYTES)
    if useful == 1:
        return 1
    return min(useful, usable_cores() if config.workers == "auto" else config.workers)


class Crew:
    """Make it before any thread starts: see `LocalPool`."""

    def __init__(self, config: Config, sizes: Sequence[int], *, local: bool = False) -> None:
        self._workers: LocalPool | Cluster
        if config.scheduler and not local:
            from audionorm.execute import cluster

            self._workers = cluster.Cluster(config.scheduler, config.timeout_seconds)
        else:
            self._workers = LocalPool(worker_count(config, sizes), config.timeout_seconds)
        self.executor: Executor = self._workers
        self._devices = Devices(self._workers.workers)
        self._choice: Choice | None = None

    def choose(self, wish: Wish, shared_paths: list[str]) -> Choice:
        """Settle the resampler, once. A cluster's workers must see `shared_paths`."""
        if self._choice is None:
            if isinstance(self._workers, LocalPool):
                self._choice = self._devices.choose(wish)
                self._workers.address = self._devices.address
            else:
                self._choice = self._workers.prepare(wish, shared_paths)
        return self._choice

    def close(self) -> None:
        """End all workers."""
        self._workers.close()
        self._devices.close()

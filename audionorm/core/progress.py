"""Progress, measured in audio time: reported in the workers, and added up in the parent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Stage(NamedTuple):
    """One pass over the audio."""

    name: str
    portion: float = 1.0
    """About how much it is of the work that is left when it begins."""


ProgressCallback = Callable[[Stage, float, float], None]
"""Told a stage, its seconds of audio that are done, and its share. Called from any thread."""

listeners: list[Callable[[float, float], None]] = []
"""Who hears this process's heartbeats. In a worker, that is the pipe to its supervisor."""


def heartbeat(seconds: float = 0.0, share: float = 0.0) -> None:
    """Show life: `seconds` more of audio are done, and so is this share of the current item."""
    for listener in listeners:
        listener(seconds, share)


@contextmanager
def unreported() -> Iterator[None]:
    """Keep some reading out of the progress, because it only prepares the work that is measured."""
    muted = listeners.copy()

    def show_life(_seconds: float, _share: float) -> None:
        for listener in muted:
            listener(0.0, 0.0)

    listeners[:] = [show_life]
    try:
        yield
    finally:
        listeners[:] = muted


class Meter:
    """Adds up what workers report. The share is by bytes, since lengths are not known beforehand."""

    def __init__(
        self,
        total_size: int,
        progress: ProgressCallback | None,
        stage: str = "",
        portion: float = 1,
    ) -> None:
        self._stage = Stage(stage, portion)
        self.total = max(1, total_size)
        self._progress = progress
        self._seconds = self._size = 0.0
        self._lock = threading.Lock()

    def __call__(self, seconds: float, size: float) -> None:
        if self._progress:
            with self._lock:
                self._seconds += seconds
                self._size += size
                self._progress(self._stage, self._seconds, min(1.0, self._size / self.total))

"""Progress, measured in audio time."""

import threading
from collections.abc import Callable

Watcher = Callable[[float, float], None]
"""Told the seconds of audio that are done, and the share of the work. Called from any thread."""


class Meter:
    """Adds up what workers report. The share is by bytes, since lengths are not known beforehand."""

    def __init__(self, total_weight: int, watcher: Watcher | None) -> None:
        self._total, self._watcher = max(1, total_weight), watcher
        self._seconds = self._weight = 0.0
        self._lock = threading.Lock()

    def __call__(self, seconds: float, weight: float) -> None:
        if self._watcher:
            with self._lock:
                self._seconds += seconds
                self._weight += weight
                self._watcher(self._seconds, min(1.0, self._weight / self._total))

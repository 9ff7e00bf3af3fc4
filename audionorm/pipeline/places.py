"""Match the rows that name clips to the clips of this run."""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from audionorm.names import named_place, prefix_of

T = TypeVar("T")
_SLACK_MS = 60
"""At another rate, a cut at the same pause lies a few frames of 10 ms away."""


def _times(place: str) -> tuple[int, int]:
    return int(place[-19:-10]), int(place[-9:])


class Places(Generic[T]):
    """Values by the place that they name: a source, a start and an end."""

    def __init__(self, values: Mapping[str, T]) -> None:
        self._values = values
        self._matched: set[str] = set()
        self._by_source: dict[str, list[str]] = defaultdict(list)
        for place in filter(named_place, values):
            self._by_source[prefix_of(place)].append(place)

    def nearest(self, clips: Sequence[str]) -> dict[str, T]:
        """The value for each place of one source's clips that has one. Exact matches come first."""
        named = self._by_source.get(prefix_of(clips[0])) if clips else None
        if not named:
            return {}
        found = {place: self._values[place] for place in clips if place in self._values}
        self._matched.update(found)
        free = sorted((*_times(place), place) for place in clips if place not in found)
        for place in [place for place in named if place not in found]:
            start, end = _times(place)
            slack = min(_SLACK_MS, (end - start) // 10)
            near = free[
                bisect.bisect(free, (start - slack,)) : bisect.bisect(free, (start + slack + 1,))
            ]
            close = [(abs(a - start), clip) for a, b, clip in near if abs(b - end) <= slack]
            if close:
                found[min(close)[1]] = self._values[place]
                self._matched.add(place)
        return found

    def unmatched(self) -> Iterator[tuple[str, T]]:
        """What `nearest` has never used."""
        return (item for item in self._values.items() if item[0] not in self._matched)

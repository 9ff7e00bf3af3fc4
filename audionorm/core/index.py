"""The index: sorted tables of files, results and clips, which move to a disk when they grow.

It is private to a run, and is rebuilt from the journals and the input each time. So it cannot go
stale, and it lies in the temporary folder, never on the output's file system, which may be shared.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import Generic, TypeVar

from audionorm.core.disk_table import DiskTable
from audionorm.core.record import SMALL_WEIGHT

V = TypeVar("V")

IN_MEMORY = 30_000
"""The most that a table holds in memory, as the sum of its values' weights.

A record gives its own `weight`. A name or a number weighs SMALL_WEIGHT, and anything else 1.
"""

_BUFFER_BYTES = 128
"""For each unit of IN_MEMORY, the memory that a table still takes once it is on disk."""


class Table(Generic[V]):
    """Values by key, in the order of the keys. A key keeps its values in the order they came."""

    def __init__(self, value_type: type[V]) -> None:
        self._value_type = value_type
        self._memory: dict[str, list[V]] = {}
        self._disk: DiskTable[V] | None = None
        self._length = 0
        self._weight = 0.0
        self._plain_weight = SMALL_WEIGHT if value_type in (str, int, bool) else 1

    def __len__(self) -> int:
        return self._length

    def __contains__(self, key: str) -> bool:
        if self._disk:
            return bool(self._disk.rows_of(key, 1))
        return key in self._memory

    def __iter__(self) -> Iterator[V]:
        if self._disk:
            return self._disk.values()
        return (value for key in sorted(self._memory) for value in self._memory[key])

    def add(self, key: str, value: V) -> None:
        self._length += 1
        if self._disk:
            self._disk.add(key, value)
            return
        self._memory.setdefault(key, []).append(value)
        self._weight += getattr(value, "weight", self._plain_weight)
        if self._weight > IN_MEMORY:
            self._move_to_disk()

    def get(self, key: str, limit: int | None = None) -> list[V]:
        """The values of a key, or its first few."""
        if self._disk:
            return list(map(self._disk.decode, self._disk.rows_of(key, limit)))
        return self._memory.get(key, [])[:limit]

    def last(self, key: str) -> V | None:
        """The latest value of a key."""
        if self._disk:
            rows = self._disk.rows_of(key)
            return self._disk.decode(rows[-1]) if rows else None
        values = self._memory.get(key)
        return values[-1] if values else None

    def keys(self) -> Iterator[str]:
        """Each key once, in order. No value is decoded for this."""
        return self._disk.keys() if self._disk else iter(sorted(self._memory))

    def groups(self) -> Iterator[tuple[str, list[V]]]:
        """Each key with its values. Add nothing to the table while going through it."""
        if self._disk:
            yield from self._disk.groups()
        else:
            yield from sorted(self._memory.items(), key=itemgetter(0))

    def _move_to_disk(self) -> None:
        self._disk = DiskTable(self._value_type, _BUFFER_BYTES * IN_MEMORY)
        for key in sorted(self._memory):
            for value in self._memory[key]:
                self._disk.add(key, value)
        self._memory = {}

"""What is known about each file of an audit, in flat memory."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from audionorm.core.index import Table

V = TypeVar("V")


class ByPath(Generic[V]):
    """One value for each path. It reads like a dict, in the order of the paths."""

    def __init__(self, kind: type[V]) -> None:
        self._table = Table(kind)

    def __setitem__(self, path: str, value: V) -> None:
        self._table.add(path, value)

    def __len__(self) -> int:
        return len(self._table)

    def __contains__(self, path: str) -> bool:
        return path in self._table

    def __iter__(self) -> Iterator[str]:
        return (path for path, _ in self.items())

    def get(self, path: str) -> V | None:
        return self._table.last(path)

    def items(self) -> Iterator[tuple[str, V]]:
        return ((path, values[0]) for path, values in self._table.groups())

    def values(self) -> Iterator[V]:
        return iter(self._table)

"""A list that only grows, and moves to a temporary file when it is long."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, TypeVar

from audionorm.core.page_file import PageFile

T = TypeVar("T")

PAGE = 10_000


class Spool(Sequence[T]):
    """It holds one page of values in memory. Pickled, it becomes a tuple."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._last: list[T] = []
        self._file: PageFile[list[T]] | None = None
        self._pages = 0
        self._cached: tuple[int, list[T]] = -1, []
        self += values

    def append(self, value: T) -> None:
        if len(self._last) >= PAGE:
            self._write_page()
        self._last.append(value)

    def _write_page(self) -> None:
        if self._file is None:
            self._file = PageFile()
        self._file.append(self._last)
        self._pages += 1
        self._last = []

    def __iadd__(self, values: Iterable[T]) -> Self:
        for value in values:
            self.append(value)
        return self

    def __len__(self) -> int:
        return self._pages * PAGE + len(self._last)

    def _page(self, number: int) -> list[T]:
        if self._file is None or number == self._pages:
            return self._last
        if self._cached[0] != number:
            self._cached = number, self._file.read(number)
        return self._cached[1]

    def __iter__(self) -> Iterator[T]:
        for number in range(self._pages + 1):
            yield from self._page(number)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self[position] for position in range(len(self))[index])
        page, offset = divmod(range(len(self))[index], PAGE)
        return self._page(page)[offset]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | Spool) or len(other) != len(self):
            return False
        return all(ours == theirs for ours, theirs in zip(self, other, strict=True))

    __hash__ = None  # type: ignore[assignment]

    def __add__(self, other: Iterable[T]) -> tuple[T, ...]:
        return (*self, *other)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)

    def frozen(self) -> Sequence[T]:
        """A tuple, unless it is too long for that."""
        return self if self._pages else tuple(self._last)

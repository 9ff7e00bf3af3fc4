"""A list that only grows, and moves to a temporary file when it is long."""

import pickle
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, Self, TypeVar

from audionorm.core.errors import no_temporary_space

T = TypeVar("T")

PAGE = 10_000


class Spool(Sequence[T]):
    """It holds one page of values in memory. Pickled, it becomes a tuple."""

    def __init__(self, values: Iterable[T] = ()) -> None:
        self._last: list[T] = []
        self._pages: list[int] = []
        self._file: IO[bytes] | None = None
        self._cached: tuple[int, list[T]] = -1, []
        self += values

    def append(self, value: T) -> None:
        if len(self._last) >= PAGE:
            self._write_page()
        self._last.append(value)

    def _write_page(self) -> None:
        import tempfile

        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            self._pages.append(self._file.seek(0, 2))
            pickle.dump(self._last, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as cause:  # A caller would take it for a fault of the file that it reads.
            raise no_temporary_space(cause.strerror) from cause
        self._last = []

    def __iadd__(self, values: Iterable[T]) -> Self:
        for value in values:
            self.append(value)
        return self

    def __len__(self) -> int:
        return len(self._pages) * PAGE + len(self._last)

    def _page(self, number: int) -> list[T]:
        if self._file is None or number == len(self._pages):
            return self._last
        if self._cached[0] != number:
            self._file.seek(self._pages[number])
            self._cached = number, pickle.load(self._file)
        return self._cached[1]

    def __iter__(self) -> Iterator[T]:
        for number in range(len(self._pages) + 1):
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


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries a failed write again.
        file.close()

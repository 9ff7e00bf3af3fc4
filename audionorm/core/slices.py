"""A part of a file, as a file of its own."""

import io
from typing import Any, BinaryIO


class Slice(io.RawIOBase):
    """A byte range of a file. It has no name, so a decoder judges it by its content."""

    def __init__(self, file: BinaryIO, start: int, end: int, *, closes: bool = False) -> None:
        self._file = file
        self._start = start
        self._size = end - start
        self._position = 0
        self._closes = closes

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def _left(self) -> int:
        """Move the file to this slice's position, and return how many bytes follow."""
        if not 0 <= self._position < self._size:
            return 0
        self._file.seek(self._start + self._position)
        return self._size - self._position

    def read(self, size: int = -1) -> bytes:
        left = self._left()
        data = self._file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer).cast("B")[: self._left()]
        count: int = self._file.readinto(room)  # type: ignore[attr-defined]
        self._position += count
        return count

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        if self._closes:
            self._file.close()
        super().close()

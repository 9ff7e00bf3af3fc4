"""A list of records that moves to a temporary file when it grows."""

import pickle
import tempfile
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

T = TypeVar("T")
_IN_MEMORY = 30_000


class Spool(Generic[T]):
    """Append everything first; then iterate any number of times, one pass at a time."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None
        self._batches = 0
        self._recent: list[T] = []

    def append(self, item: T) -> None:
        """Add to the end."""
        self._recent.append(item)
        if len(self._recent) >= _IN_MEMORY:
            self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            pickle.dump(self._recent, self._file, pickle.HIGHEST_PROTOCOL)
            self._batches, self._recent = self._batches + 1, []

    def __iter__(self) -> Iterator[T]:
        if self._file:
            self._file.seek(0)
            for _ in range(self._batches):
                yield from pickle.load(self._file)
        yield from self._recent

    def close(self) -> None:
        """Delete the temporary file."""
        if self._file:
            self._file.close()

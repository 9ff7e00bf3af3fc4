"""What a large `Table` moves to: sorted runs of encoded rows in a temporary file.

New rows wait in a buffer. A full buffer is sorted and written as a run, and runs are merged when
the table is read. Rows that come in the order of their keys make one run, which needs no merge.
"""

import heapq
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, Generic, TypeVar

import msgspec

from audionorm.core.page_file import PageFile

V = TypeVar("V")

_Encoded = bytes | tuple[Any]
"""A value as MessagePack or, if that cannot hold it, in a tuple that is pickled with its page."""

_Page = tuple[list[str], list[_Encoded]]
"""The keys and the values of some rows."""

_PAGE_ROWS = 64
_PAGE_BYTES = 2**15
_ROW_BYTES = 200
"""What a row takes in the buffer, besides its value."""

_MOST_RUNS = 256
"""A merge holds a page of each run in memory."""

_MERGE_RATIO = 4
"""For lookups, a run stays apart if it is so many times as long as all later ones together."""


class _Run:
    """Rows in the order of their keys. It starts at the end of `file`, and grows only there."""

    def __init__(self, file: PageFile[_Page]) -> None:
        self.length = 0
        self.last_keys: list[str] = []
        """That of each page."""
        self._file = file
        self._first_page = len(file)
        self._cached: tuple[int, _Page] = -1, ([], [])

    def extend(self, rows: Iterable[tuple[str, _Encoded]]) -> None:
        keys, values, size = [], [], 0
        for key, value in rows:
            keys.append(key)
            values.append(value)
            size += len(value)
            if size >= _PAGE_BYTES or len(keys) == _PAGE_ROWS:
                self._write_page(keys, values)
                keys, values, size = [], [], 0
        if keys:
            self._write_page(keys, values)

    def _write_page(self, keys: list[str], values: list[_Encoded]) -> None:
        self._file.append((keys, values))
        self.last_keys.append(keys[-1])
        self.length += len(keys)

    def pages(self) -> Iterator[_Page]:
        return map(self._file.read, range(self._first_page, self._first_page + len(self.last_keys)))

    def rows(self) -> Iterator[tuple[str, _Encoded]]:
        return chain.from_iterable(zip(*page, strict=True) for page in self.pages())

    def get(self, key: str, limit: int | None) -> list[_Encoded]:
        """The values of a key. It may stop once it has `limit` of them."""
        _, (keys, values) = self._cached
        if keys and keys[0] < key < keys[-1]:  # Most lookups come in the order of the keys.
            return values[bisect_left(keys, key) : bisect_right(keys, key)]
        matches: list[_Encoded] = []
        number = bisect_left(self.last_keys, key)
        while number < len(self.last_keys):
            cached = self._cached
            if cached[0] != number:
                cached = self._cached = number, self._file.read(self._first_page + number)
            keys, values = cached[1]
            matches += values[bisect_left(keys, key) : bisect_right(keys, key)]
            if keys[-1] != key or (limit and len(matches) >= limit):
                break
            number += 1
        return matches


class DiskTable(Generic[V]):
    """The rows of a table. Threads may read it together."""

    def __init__(self, value_type: type[V], buffer_bytes: int) -> None:
        self._encode = msgspec.msgpack.Encoder().encode
        self._unpack = msgspec.msgpack.Decoder(value_type).decode
        self.decode: Callable[[Any], V] = self._unpack
        """Gives the value of an encoded row."""
        self._file = PageFile[_Page]()
        self._runs: list[_Run] = []
        """Oldest first."""
        self._has_new_runs = False
        self._buffer: dict[str, list[_Encoded]] = {}
        self._buffer_bytes = self._free_bytes = buffer_bytes
        self._lock = threading.RLock()

    def add(self, key: str, value: V) -> None:
        data: _Encoded
        try:
            data = self._encode(value)
        except (UnicodeEncodeError, OverflowError):  # A name that is not Unicode, or a vast number.
            data = (value,)
            self.decode = self._decode_either
        self._buffer.setdefault(key, []).append(data)
        self._free_bytes -= len(data) + _ROW_BYTES
        if self._free_bytes < 0:
            self._write_buffer()
            if len(self._runs) > _MOST_RUNS:
                self._merge(whole=False)

    def rows_of(self, key: str, limit: int | None = None) -> list[_Encoded]:
        """The encoded values of a key, or its first few."""
        rows = []
        with self._lock:  # A reader in another thread may move the buffer into a run.
            if self._has_new_runs:
                self._merge(whole=False)
            for run in self._runs:
                rows += run.get(key, limit)
            rows += self._buffer.get(key, ())
        return rows[:limit]

    def _decode_either(self, data: _Encoded) -> V:
        value: V = self._unpack(data) if isinstance(data, bytes) else data[0]
        return value

    def keys(self) -> Iterator[str]:
        return (key for key, _ in groupby(chain.from_iterable(keys for keys, _ in self._pages())))

    def values(self) -> Iterator[V]:
        return chain.from_iterable([*map(self.decode, values)] for _, values in self._pages())

    def groups(self) -> Iterator[tuple[str, list[V]]]:
        rows = chain.from_iterable(zip(*page, strict=True) for page in self._pages())
        for key, group in groupby(rows, itemgetter(0)):
            yield key, [self.decode(data) for _, data in group]

    def _pages(self) -> Iterator[_Page]:
        self._merge(whole=True)
        return chain.from_iterable([run.pages() for run in self._runs])

    def _write_buffer(self) -> None:
        if not (keys := sorted(self._buffer)):
            return
        if not self._runs or keys[0] < self._runs[-1].last_keys[-1]:
            self._runs.append(_Run(self._file))
            self._has_new_runs = True
        self._runs[-1].extend((key, data) for key in keys for data in self._buffer[key])
        self._buffer, self._free_bytes = {}, self._buffer_bytes

    def _merge(self, *, whole: bool) -> None:
        """Make one run of all or, unless `whole`, of the latest few.

        To leave the long runs alone keeps it cheap to add and look up in turns.
        """
        with self._lock:
            self._write_buffer()
            runs, first = self._runs, 0
            later_rows = sum(run.length for run in runs)
            while not whole and first < len(runs):
                later_rows -= runs[first].length
                if runs[first].length < _MERGE_RATIO * later_rows:
                    break
                first += 1
            if len(runs) - first > 1:
                self._file = PageFile()  # The old one is closed with the last of its runs.
                merged = _Run(self._file)
                merged.extend(heapq.merge(*(run.rows() for run in runs[first:]), key=itemgetter(0)))
                self._runs = [*runs[:first], merged]
            self._has_new_runs = False

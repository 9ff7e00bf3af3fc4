"""The index: sorted tables of files, results and clips, which move to SQLite when they grow.

It is private to a run, and is rebuilt from the journals and the input each time. So it cannot go
stale, and it lies in the temporary folder, never on the output's file system, which may be shared.
"""

import pickle
import weakref
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import msgspec

from audionorm.core.errors import no_temporary_space
from audionorm.core.record import SMALL_WEIGHT

if TYPE_CHECKING:
    import sqlite3

V = TypeVar("V")

IN_MEMORY = 30_000
"""The most that a table holds in memory, as the sum of its values' weights.

A record gives its own `weight`. A name or a number weighs SMALL_WEIGHT, and anything else 1.
"""

_ROWS_IN_A_WRITE = 200
_ROWS_IN_A_READ = 32
_LOOKUPS_IN_ORDER = 4
"""After so many lookups of rising keys, a query also reads the rows that follow."""

_PICKLED = b"\xc1"  # No MessagePack value starts with this byte.
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE entries (key BLOB, value BLOB);
    BEGIN;
"""
_IN_ORDER = "SELECT key, value FROM entries ORDER BY key, rowid"
_FROM_A_KEY = "SELECT key, value FROM entries WHERE key >= ? ORDER BY key, rowid LIMIT ?"
_OF_A_KEY = "SELECT value FROM entries WHERE key = ? ORDER BY rowid"
_AFTER_ALL_KEYS = b"\xff"  # UTF-8 never has this byte.


class Table(Generic[V]):
    """Values by key, in the order of the keys. A key keeps its values in the order they came."""

    def __init__(self, value_type: type[V]) -> None:
        self._value_type = value_type
        self._memory: dict[str, list[V]] = {}
        self._disk: _DiskTable[V] | None = None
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

    def groups(self) -> Iterator[tuple[str, list[V]]]:
        """Each key with its values. Add nothing to the table while going through it."""
        if self._disk:
            yield from self._disk.groups()
        else:
            yield from sorted(self._memory.items(), key=itemgetter(0))

    def _move_to_disk(self) -> None:
        self._disk = _DiskTable(self._value_type)
        for key, values in self._memory.items():
            for value in values:
                self._disk.add(key, value)
        self._memory = {}


class _Page(NamedTuple):
    """All rows whose keys lie from `start` up to, but not including, `stop`."""

    start: bytes
    stop: bytes
    rows: dict[bytes, list[bytes]]


_NO_PAGE = _Page(b"", b"", {})


class _DiskTable(Generic[V]):
    """A table in a temporary SQLite database, with its values as MessagePack.

    An insert out of order costs a seek. So from the first such row on, rows wait in a second
    database, which has no index, and are moved over in order before the next query.

    Most steps go through one table and look its keys up in others. Lookups that come in order
    are answered from a page of rows, and not by a query each.
    """

    def __init__(self, value_type: type[V]) -> None:
        self._decoder = msgspec.msgpack.Decoder(value_type)
        self._database = _new_database()
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE INDEX keys ON entries (key)")
        self._unsorted: sqlite3.Connection | None = None
        self._batch: list[tuple[bytes, bytes]] = []
        self._last_written = b""
        self._page = _NO_PAGE
        self._last_asked = b""
        self._lookups_in_order = 0

    def add(self, key: str, value: V) -> None:
        try:
            data = msgspec.msgpack.encode(value)
        except (UnicodeEncodeError, OverflowError):  # A name that is not Unicode, or a vast number.
            data = _PICKLED + pickle.dumps(value)
        self._page, self._lookups_in_order = _NO_PAGE, 0
        self._batch.append((_key_bytes(key), data))
        if len(self._batch) >= _ROWS_IN_A_WRITE:
            self._write_full_batch()

    def rows_of(self, text_key: str, limit: int | None = None) -> list[bytes]:
        """The encoded values of a key, or its first few."""
        key, page = _key_bytes(text_key), self._page
        if not page.start <= key < page.stop:
            self._lookups_in_order = self._lookups_in_order + 1 if key > self._last_asked else 0
            self._last_asked = key
            if self._lookups_in_order >= _LOOKUPS_IN_ORDER:
                page = self._page = self._read_page(key)
        if page.start <= key < page.stop:
            return page.rows.get(key, [])[:limit]
        query = _OF_A_KEY if limit is None else f"{_OF_A_KEY} LIMIT {limit}"
        return [data for (data,) in self._fetch(query, key)]

    def values(self) -> Iterator[V]:
        for rows in self._scan("SELECT value FROM entries ORDER BY key, rowid"):
            yield from [self.decode(data) for (data,) in rows]

    def groups(self) -> Iterator[tuple[str, list[V]]]:
        for key, rows in groupby(chain.from_iterable(self._scan(_IN_ORDER)), itemgetter(0)):
            yield key.decode("utf-8", "surrogatepass"), [self.decode(data) for _, data in rows]

    def decode(self, data: bytes) -> V:
        if data[:1] == _PICKLED:
            value: V = pickle.loads(data[1:])
            return value
        return self._decoder.decode(data)

    def _read_page(self, start: bytes) -> _Page:
        """A full page ends before its last key, which may have more rows."""
        rows = self._fetch(_FROM_A_KEY, start, _ROWS_IN_A_READ)
        page = _Page(start, rows[-1][0] if len(rows) == _ROWS_IN_A_READ else _AFTER_ALL_KEYS, {})
        for key, data in rows:
            page.rows.setdefault(key, []).append(data)
        return page

    def _fetch(self, statement: str, *parameters: object) -> list[Any]:
        try:
            if self._batch or self._unsorted:
                self._flush()
            return self._database.execute(statement, parameters).fetchall()
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _scan(self, statement: str) -> Iterator[list[Any]]:
        try:
            self._flush()
            cursor = self._database.execute(statement)
            while rows := cursor.fetchmany(_ROWS_IN_A_READ):
                yield rows
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _flush(self) -> None:
        if self._batch:
            self._write_batch()
        if self._unsorted:
            cursor = self._unsorted.execute(_IN_ORDER)
            while rows := cursor.fetchmany(_ROWS_IN_A_WRITE):
                _insert(self._database, rows)
            self._unsorted.close()
            self._unsorted = None

    def _write_full_batch(self) -> None:
        keys = [self._last_written, *(key for key, _ in self._batch)]
        self._last_written = keys[-1]
        try:
            if not self._unsorted and keys != sorted(keys):
                self._unsorted = _new_database()
            self._write_batch()
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _write_batch(self) -> None:
        _insert(self._unsorted or self._database, self._batch)
        self._batch.clear()


def _insert(database: "sqlite3.Connection", rows: list[tuple[bytes, bytes]]) -> None:
    """One statement for all rows takes two thirds of the time of `executemany`."""
    marks = ",".join(["(?,?)"] * len(rows))
    database.execute(f"INSERT INTO entries VALUES {marks}", list(chain.from_iterable(rows)))


def _new_database() -> "sqlite3.Connection":
    """With no name, SQLite makes a temporary file, which goes even if the process is killed."""
    import sqlite3

    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(_SCHEMA)
    return database


def _key_bytes(key: str) -> bytes:
    """Bytes that sort as the text does."""
    return key.encode("utf-8", "surrogatepass")

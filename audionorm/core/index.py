"""The index: sorted tables of files, results and clips, which move to SQLite when they grow.

It is private to a run, and is rebuilt from the journals and the input each time. So it cannot go
stale, and it lies in the temporary folder, never on the output's file system, which may be shared.
"""

import pickle
import weakref
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from audionorm.core.errors import no_temporary_space

if TYPE_CHECKING:
    import sqlite3

V = TypeVar("V")

IN_MEMORY = 30_000
"""The most that a table holds in memory, as the sum of its values' weights.

A value weighs 1, unless it has a `weight`: a record that can grow says how large it is.
"""

_ROWS_IN_A_WRITE = 200
_ROWS_IN_A_READ = 32
_NO_LIMIT = -1
_PICKLED = b"\xc1"  # No MessagePack value starts with this byte.
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -8000;
    CREATE TABLE entries (key BLOB, value BLOB);
    BEGIN;
"""
_INSERT = "INSERT INTO entries VALUES (?, ?)"
_IN_ORDER = "SELECT key, value FROM entries ORDER BY key, rowid"


class Table(Generic[V]):
    """Values by key, in the order of the keys. A key keeps its values in the order they came."""

    def __init__(self, value_type: type[V]) -> None:
        self._value_type = value_type
        self._memory: dict[str, list[V]] = {}
        self._disk: _DiskTable[V] | None = None
        self._length = 0
        self._weight = 0

    def __len__(self) -> int:
        return self._length

    def __contains__(self, key: str) -> bool:
        if self._disk:
            return self._disk.has(key)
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
        self._weight += getattr(value, "weight", 1)
        if self._weight > IN_MEMORY:
            self._move_to_disk()

    def get(self, key: str, limit: int | None = None) -> list[V]:
        """The values of a key, or its first few."""
        if self._disk:
            return self._disk.get(key, limit)
        return self._memory.get(key, [])[:limit]

    def last(self, key: str) -> V | None:
        """The latest value of a key."""
        values = self._disk.get(key) if self._disk else self._memory.get(key)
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


class _DiskTable(Generic[V]):
    """A table in a temporary SQLite database, with its values as MessagePack.

    An insert out of order costs a seek. So from the first such row on, rows wait in a second
    database, which has no index, and are moved over in order before the next query.
    """

    def __init__(self, value_type: type[V]) -> None:
        self._decoder = msgspec.msgpack.Decoder(value_type)
        self._database = _new_database()
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE INDEX keys ON entries (key)")
        self._unsorted: sqlite3.Connection | None = None
        self._batch: list[tuple[bytes, bytes]] = []
        self._last_key = b""

    def add(self, key: str, value: V) -> None:
        try:
            data = msgspec.msgpack.encode(value)
        except (UnicodeEncodeError, OverflowError):  # A name that is not Unicode, or a vast number.
            data = _PICKLED + pickle.dumps(value)
        self._batch.append((_key_bytes(key), data))
        if len(self._batch) >= _ROWS_IN_A_WRITE:
            self._write_full_batch()

    def has(self, key: str) -> bool:
        return bool(self._fetch("SELECT 1 FROM entries WHERE key = ? LIMIT 1", _key_bytes(key)))

    def get(self, key: str, limit: int | None = None) -> list[V]:
        query = "SELECT value FROM entries WHERE key = ? ORDER BY rowid LIMIT ?"
        rows = self._fetch(query, _key_bytes(key), _NO_LIMIT if limit is None else limit)
        return [self._decode(data) for (data,) in rows]

    def values(self) -> Iterator[V]:
        rows = self._scan("SELECT value FROM entries ORDER BY key, rowid")
        return (self._decode(data) for (data,) in rows)

    def groups(self) -> Iterator[tuple[str, list[V]]]:
        for key, rows in groupby(self._scan(_IN_ORDER), itemgetter(0)):
            yield key.decode("utf-8", "surrogatepass"), [self._decode(data) for _, data in rows]

    def _decode(self, data: bytes) -> V:
        if data.startswith(_PICKLED):
            value: V = pickle.loads(data.removeprefix(_PICKLED))
            return value
        return self._decoder.decode(data)

    def _fetch(self, statement: str, *parameters: object) -> list[Any]:
        try:
            if self._batch or self._unsorted:
                self._flush()
            return self._database.execute(statement, parameters).fetchall()
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _scan(self, statement: str) -> Iterator[Any]:
        try:
            self._flush()
            cursor = self._database.execute(statement)
            while rows := cursor.fetchmany(_ROWS_IN_A_READ):
                yield from rows
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _flush(self) -> None:
        if self._batch:
            self._write_batch()
        if self._unsorted:
            self._database.executemany(_INSERT, self._unsorted.execute(_IN_ORDER))
            self._unsorted.close()
            self._unsorted = None

    def _write_full_batch(self) -> None:
        keys = [self._last_key, *(key for key, _ in self._batch)]
        self._last_key = keys[-1]
        try:
            if not self._unsorted and keys != sorted(keys):
                self._unsorted = _new_database()
            self._write_batch()
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _write_batch(self) -> None:
        database = self._unsorted or self._database
        database.executemany(_INSERT, self._batch)
        self._batch.clear()


def _new_database() -> "sqlite3.Connection":
    """With no name, SQLite makes a temporary file, which goes even if the process is killed."""
    import sqlite3

    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(_SCHEMA)
    return database


def _key_bytes(key: str) -> bytes:
    """Bytes that sort as the text does."""
    return key.encode("utf-8", "surrogatepass")

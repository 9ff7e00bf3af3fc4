"""The index: sorted tables of files, results and clips, which move to SQLite when they grow.

It is private to a run, and is rebuilt from the journals and the input each time. So it cannot go
stale, and it lies in the temporary folder, never on the output's file system, which may be shared.
"""

import pickle
import weakref
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, Generic, TypeVar

import msgspec

from audionorm.core.errors import no_temporary_space

V = TypeVar("V")

IN_MEMORY = 30_000
"""The most that a table holds in memory, as the sum of its values' weights.

A value weighs 1, unless it has a `weight`: a record that can grow says how large it is.
"""

_ROWS_IN_A_WRITE = 200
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

    def __init__(self, kind: type[V]) -> None:
        self._kind = kind
        self._memory: dict[str, list[V]] = {}
        self._database: Any = None
        self._unsorted: Any = None
        self._last_key = b""
        self._unwritten: list[tuple[bytes, bytes]] = []
        self._length = self._weight = 0

    def __len__(self) -> int:
        return self._length

    def __contains__(self, key: str) -> bool:
        if not self._database:
            return key in self._memory
        return bool(
            list(self._query("SELECT 1 FROM entries WHERE key = ? LIMIT 1", _key_bytes(key)))
        )

    def __iter__(self) -> Iterator[V]:
        if not self._database:
            return (value for key in sorted(self._memory) for value in self._memory[key])
        rows = self._query("SELECT value FROM entries ORDER BY key, rowid")
        return (self._decode(data) for (data,) in rows)

    def add(self, key: str, value: V, weight: int = 0) -> None:
        self._length += 1
        if self._database:
            self._insert(key, value)
            return
        self._memory.setdefault(key, []).append(value)
        self._weight += weight or getattr(value, "weight", 1)
        if self._weight > IN_MEMORY:
            self._move_to_disk()

    def get(self, key: str, limit: int | None = None) -> list[V]:
        """The values of a key, or its first few."""
        if not self._database:
            return self._memory.get(key, [])[:limit]
        query = "SELECT value FROM entries WHERE key = ? ORDER BY rowid LIMIT ?"
        rows = self._query(query, _key_bytes(key), limit or -1)
        return [self._decode(data) for (data,) in rows]

    def last(self, key: str) -> V | None:
        """The latest value of a key."""
        values = self.get(key) if self._database else self._memory.get(key)
        return values[-1] if values else None

    def groups(self) -> Iterator[tuple[str, list[V]]]:
        """Each key with its values. Add nothing to the table while going through it."""
        if not self._database:
            yield from sorted(self._memory.items(), key=itemgetter(0))
            return
        rows = self._query(_IN_ORDER)
        for key, group in groupby(rows, itemgetter(0)):
            yield key.decode("utf-8", "surrogatepass"), [self._decode(data) for _, data in group]

    def _move_to_disk(self) -> None:
        self._database = _new_database()
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE INDEX keys ON entries (key)")
        self._decoder = msgspec.msgpack.Decoder(self._kind)
        held, self._memory = self._memory, {}
        for key, values in held.items():
            for value in values:
                self._insert(key, value)

    def _insert(self, key: str, value: V) -> None:
        try:
            data = msgspec.msgpack.encode(value)
        except (UnicodeEncodeError, OverflowError):  # A name that is not Unicode, or a vast number.
            data = _PICKLED + pickle.dumps(value)
        self._unwritten.append((_key_bytes(key), data))
        if len(self._unwritten) >= _ROWS_IN_A_WRITE:
            self._write_batch()

    def _decode(self, data: bytes) -> V:
        return pickle.loads(data[1:]) if data[:1] == _PICKLED else self._decoder.decode(data)

    def _query(self, statement: str, *values: object) -> Iterator[Any]:
        try:
            if self._unwritten:
                self._write(self._unsorted or self._database)
            if self._unsorted:
                self._database.executemany(_INSERT, self._unsorted.execute(_IN_ORDER))
                self._unsorted.close()
                self._unsorted = None
            yield from iter(self._database.execute(statement, values).fetchone, None)
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _write_batch(self) -> None:
        """Rows that come out of order are sorted before the next query, or each would cost a seek."""
        keys = [self._last_key, *(key for key, _ in self._unwritten)]
        self._last_key = keys[-1]
        try:
            if not self._unsorted and keys != sorted(keys):
                self._unsorted = _new_database()
            self._write(self._unsorted or self._database)
        except self._database.OperationalError as cause:
            raise no_temporary_space(cause) from cause

    def _write(self, database: Any) -> None:
        database.executemany(_INSERT, self._unwritten)
        self._unwritten.clear()


def _new_database() -> Any:
    """With no name, SQLite makes a temporary file, which goes even if the process is killed."""
    import sqlite3

    database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    database.executescript(_SCHEMA)
    return database


def _key_bytes(key: str) -> bytes:
    """Bytes that sort as the text does."""
    return key.encode("utf-8", "surrogatepass")

"""The journals: which clips each source gave, from which input and settings.

Each run appends to a file of its own, so shards never share one. A source's latest record is the
current one. The earlier ones name the clips that may be deleted once a manifest no longer does.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import msgspec
from msgspec import Struct

from audionorm.store import files
from audionorm.store.output import Output

_MOST_OPEN = 128


class StoredClip(Struct, frozen=True, array_like=True, gc=False):
    """A clip on disk. The tuples have one entry for each role."""

    id: str
    paths: tuple[str, ...]
    sha256s: tuple[str, ...]
    sizes: tuple[int, ...]
    start: int
    end: int
    pad: int
    gain_db: float
    peak_db: float
    rms_db: float
    flags: tuple[str, ...] = ()
    cue: int | None = None


class Decoded(Struct, frozen=True, array_like=True, gc=False):
    """What became known about one input file. `reason` is set if it failed."""

    reason: str | None = None
    message: str | None = None
    codec: str | None = None
    decoder: str | None = None
    downmix: str | None = None
    rate: int | None = None
    channels: int | None = None
    frames: int | None = None
    samples: int | None = None
    flags: tuple[str, ...] = ()


class Record(Struct, frozen=True, gc=False):
    """The work done on one source, or on one set of paired files."""

    key: str
    recipe: str
    """A hash of the settings that shape its audio."""

    stamp: str
    """The size and modification time of its files."""

    resampler: str
    files: tuple[Decoded, ...]
    unused: dict[str, int] = {}
    fingerprint: str | None = None
    clips: tuple[StoredClip, ...] = ()
    partners: tuple[str, ...] = ()
    """The keys of the other roles' files."""

    @property
    def failed(self) -> bool:
        """Whether any of its files could not be read."""
        return any(file.reason for file in self.files)

    def paths(self) -> list[str]:
        """The path of every file that it owns."""
        return [path for clip in self.clips for path in clip.paths]


class _Head(Struct, gc=False):
    key: str
    resampler: str


Entry = tuple[str, int, int]
"""Where a record lies: file name, offset and length."""

_HEADS, _RECORDS = msgspec.json.Decoder(_Head), msgspec.json.Decoder(Record)


class Journal:
    """An index of all journals. Records stay on disk until they are asked for."""

    def __init__(
        self,
        output: Output,
        scope: str,
        *,
        durable: bool = False,
        wanted: Callable[[str], bool] | None = None,
    ) -> None:
        self._folder, self._scope, self._durable = output.private("journal"), scope, durable
        self._names = [name for name in files.names_in(self._folder) if name[:8].isdigit()]
        self._readers: dict[str, BinaryIO] = {}
        self._writer: tuple[str, BinaryIO] | None = None
        self.entries: dict[str, list[Entry]] = {}
        self.resampler: str | None = None
        """The resampler of the latest record, which later runs keep to."""
        for name in self._names:
            self._index(name, wanted)

    def _index(self, name: str, wanted: Callable[[str], bool] | None) -> None:
        offset = 0
        with open(os.path.join(self._folder, name), "rb") as file:
            for line in file:
                try:
                    head = _HEADS.decode(line)
                except ValueError:  # A line that a crash tore.
                    pass
                else:
                    self.resampler = head.resampler
                    if wanted is None or wanted(head.key):
                        self.entries.setdefault(head.key, []).append((name, offset, len(line)))
                offset += len(line)

    def _line(self, entry: Entry) -> bytes:
        name, offset, length = entry
        if name not in self._readers:
            if len(self._readers) >= _MOST_OPEN:
                self._readers.popitem()[1].close()
            self._readers[name] = open(os.path.join(self._folder, name), "rb", buffering=0)  # noqa: SIM115
        self._readers[name].seek(offset)
        return self._readers[name].read(length)

    def read(self, entry: Entry) -> Record:
        """The record at `entry`."""
        return _RECORDS.decode(self._line(entry))

    def history(self, key: str) -> Iterator[tuple[Entry, Record]]:
        """A source's records, latest first."""
        return ((entry, self.read(entry)) for entry in reversed(self.entries.get(key, ())))

    def _next_name(self) -> str:
        os.makedirs(self._folder, exist_ok=True)
        number = int(self._names[-1][:8]) + 1 if self._names else 0
        self._names.append(f"{number:08d}-{self._scope}-{files.unique()}.jsonl")
        return self._names[-1]

    def append(self, records: Iterable[Record]) -> list[Entry]:
        """Write records, and return where each lies."""
        if self._writer is None:
            name = self._next_name()
            self._writer = name, open(os.path.join(self._folder, name), "xb")  # noqa: SIM115
        name, file = self._writer
        offset, written = file.tell(), []
        for record in records:
            line = msgspec.json.encode(record) + b"\n"
            file.write(line)
            written.append((name, offset, len(line)))
            self.entries.setdefault(record.key, []).append(written[-1])
            offset += len(line)
        file.flush()
        if self._durable:
            os.fsync(file.fileno())
            files.sync_folder(self._folder)
        return written

    def compact(self, current: list[Entry], scratch: str) -> None:
        """Forget all but the current records. Their predecessors' clips must be gone by now."""
        if len(self._names) <= 8 and sum(map(len, self.entries.values())) == len(current):
            return
        old, temporary = list(self._names), os.path.join(scratch, "journal")
        files.write_new(temporary, (self._line(entry).rstrip() + b"\n" for entry in current))
        files.move(temporary, os.path.join(self._folder, self._next_name()))
        files.sync_folder(self._folder)
        self.close()
        for name in old:
            files.remove(os.path.join(self._folder, name))

    def close(self) -> None:
        """Close all files."""
        while self._readers:
            self._readers.popitem()[1].close()
        if self._writer:
            (_, file), self._writer = self._writer, None
            file.close()

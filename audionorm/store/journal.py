"""The journals: which clips each source gave, from which input and settings.

Each run appends to a file of its own, so shards never share one. Earlier results of a source stay
until their clips have been deleted.
"""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

import msgspec

from audionorm.core import files
from audionorm.core.index import Table
from audionorm.core.records import SourceResult
from audionorm.store.lock import scope_of
from audionorm.store.output import Output

_MOST_FILES = 8
_CRC = b',"crc":'
_DECODER = msgspec.json.Decoder(SourceResult)


def _paths(output: Output) -> list[str]:
    """The journals, oldest first."""
    names = [name for name in files.names_in(output.private("journal")) if name[:8].isdigit()]
    return list(filter(os.path.isfile, (output.private(f"journal/{name}") for name in names)))


def _lines(paths: Iterable[str]) -> Iterator[bytes]:
    for path in paths:
        with open(path, "rb") as file:
            yield from file


def _line(result: SourceResult) -> bytes:
    """A row, whose last field is the CRC of all that comes before it."""
    fields = msgspec.json.encode(result)[:-1]
    return b"%b%b%d}\n" % (fields, _CRC, zlib.crc32(fields))


def _is_damaged(line: bytes) -> bool:
    fields, has_crc, crc = line.rpartition(_CRC)
    return bool(has_crc) and crc.rstrip() != b"%d}" % zlib.crc32(fields)


def first_row(output: Output) -> bytes:
    """The first line of the oldest journal, or nothing."""
    with suppress(FileNotFoundError):  # The output is not locked yet.
        return next(_lines(_paths(output)), b"")
    return b""


def latest_resampler(output: Output) -> str | None:
    """The resampler of the newest journal, which later runs keep to."""
    with suppress(FileNotFoundError):  # The output is not locked yet.
        for line in _lines(reversed(_paths(output))):
            with suppress(ValueError, LookupError):
                name = msgspec.json.decode(line, type=dict)["resampler"]
                if name in ("soxr", "torchaudio"):
                    return str(name)
    return None


class Journal:
    """An output's journals, with an index of their results by source.

    `upgrade` reads a row of an earlier release, and raises ValueError for anything else. Only the
    sources for which `wanted` holds are indexed.
    """

    def __init__(
        self,
        output: Output,
        shard: tuple[int, int] | None,
        upgrade: Callable[[bytes], SourceResult],
        wanted: Callable[[str], bool],
        *,
        durable: bool,
    ) -> None:
        self._folder = output.private("journal")
        self._scope = scope_of(shard)
        self._durable = durable
        self._paths = _paths(output)
        self._writer: BinaryIO | None = None
        self._outdated = False
        self._recovered: list[SourceResult] = []
        self.index = Table(SourceResult)
        for line in _lines(self._paths):
            with suppress(ValueError, RecursionError):  # A line that was torn or damaged.
                result = self._read(line, upgrade)
                if wanted(result.source):
                    self._index(result)

    def _read(self, line: bytes, upgrade: Callable[[bytes], SourceResult]) -> SourceResult:
        if _is_damaged(line):
            self._outdated = True
            raise ValueError("its CRC is wrong")
        with suppress(msgspec.ValidationError):
            if (result := _DECODER.decode(line)).source:
                return result
        self._outdated = True
        return upgrade(line)

    def _index(self, result: SourceResult) -> None:
        self.index.add(result.source, result)

    def _next_path(self) -> str:
        os.makedirs(self._folder, exist_ok=True)
        number = int(os.path.basename(self._paths[-1])[:8]) + 1 if self._paths else 0
        name = f"{number:08d}-{self._scope}-{files.unique()}.jsonl"
        self._paths.append(os.path.join(self._folder, name))
        return self._paths[-1]

    def recover(self, results: list[SourceResult]) -> None:
        """Index results that the journals lack. They are written by the next `append`."""
        for result in results:
            self._index(result)
        self._recovered += results

    def append(self, results: Sequence[SourceResult]) -> None:
        if not (results or self._recovered):
            return
        if self._writer is None:
            self._writer = open(self._next_path(), "xb")  # noqa: SIM115
        self._writer.write(b"".join(map(_line, [*self._recovered, *results])))
        self._recovered = []
        for result in results:
            self._index(result)
        self._writer.flush()
        if self._durable:
            files.sync(self._writer.fileno())
            files.sync_folder(self._folder)

    def sync(self) -> None:
        """Flush all journals to the disk, those of shards and of a killed run too."""
        files.sync_all(self._paths)

    def compact(self, kept: Iterable[SourceResult], count: int, scratch: str) -> None:
        """Forget all results but the `count` that are kept. The others' clips must be gone by now."""
        if len(self._paths) <= _MOST_FILES and len(self.index) == count and not self._outdated:
            return
        old = list(self._paths)
        files.write_whole(self._next_path(), map(_line, kept), scratch)
        self.close()
        for path in old:
            files.remove(path)

    def close(self) -> None:
        if self._writer:
            writer, self._writer = self._writer, None
            writer.close()

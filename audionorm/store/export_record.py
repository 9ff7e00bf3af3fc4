"""The record of an export: which files in its folder it wrote, and in what state it left them."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from audionorm.core import files
from audionorm.core.ids import hash64
from audionorm.core.index import Table
from audionorm.core.rows import ClipRow
from audionorm.store.lock import WHOLE, hold
from audionorm.store.manifest import ManifestRows
from audionorm.store.output import MANIFEST, Output

EXPORT_RECORD = ".audionorm-export"
"""The file's name. Its temporary file and its locks start with the same name."""


class ExportRecord:
    """Its first line names the output's path, and other objects its id and the clips that it gave.

    Each line that is a list has a file's format, name, size and time.
    """

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, EXPORT_RECORD)

    def __iter__(self) -> Iterator[tuple[str, str, str]]:
        for entry in self._entries():
            if isinstance(entry, list) and len(entry) == 3:
                kind, name, state = map(str, entry)
                yield kind, name, state

    def _entries(self) -> Iterator[object]:
        with suppress(OSError), open(self.path, "rb") as record:
            for line in record:
                with suppress(ValueError, RecursionError):
                    yield json.loads(line)

    def _values(self, key: str) -> Iterator[str]:
        for entry in self._entries():
            if isinstance(entry, dict) and key in entry:
                yield str(entry[key])

    def may_be_replaced_by(self, output: Output) -> bool:
        """Whether the export is this output's, or this output has every clip of it.

        An output that was deleted and made again is another output, and so is a copy.
        """
        if next(iter(self), None) is None:
            return True
        owners = list(self._values("owner"))
        if not owners:
            return self.is_from(output.root)
        identifier, inode = _identity(output)
        for owner in owners:
            has_same_id = owner.partition(":")[0] == identifier
            if has_same_id and (owner.endswith(f":{inode}") or self.is_from(output.root)):
                return True
        clips = Table(bool)
        for row in ManifestRows(output):
            clips.add(_clip_hash(row), True)
        return all(clip in clips for clip in self._values("clip"))

    @staticmethod
    def owner_lines(output: Output, rows: Iterable[ClipRow]) -> Iterator[bytes]:
        yield json.dumps({"owner": ":".join(_identity(output))}).encode() + b"\n"
        for row in rows:
            yield b'{"clip": "%b"}\n' % _clip_hash(row).encode()

    @staticmethod
    def heading(output: str) -> bytes:
        return b'{"output": "%016x"}\n' % hash64(os.path.realpath(output))

    @staticmethod
    def line(kind: str, name: str, state: str) -> bytes:
        return json.dumps([kind, name, state]).encode() + b"\n"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other exports out of the folder."""
        leases = f"{self.path}.locks"
        try:
            with hold(os.path.dirname(self.path), leases, WHOLE):
                yield
        finally:
            with suppress(OSError):
                os.rmdir(leases)

    def is_from(self, output: str) -> bool:
        with suppress(OSError), open(self.path, "rb") as record:
            return record.readline() == self.heading(output)
        return False


def _clip_hash(row: ClipRow) -> str:
    return "".join([sha256[:16] for _, sha256 in row.files()])


def _identity(output: Output) -> tuple[str, str]:
    """A random id that an output gets at its first export, and the inode that tells it from a copy."""
    path = output.private("id")
    with suppress(OSError), open(path, "x", encoding="ascii") as file:
        file.write(files.unique())
    if content := files.read_if_there(path):
        return content.decode(errors="replace"), str(os.stat(path).st_ino)
    return str(files.sha256_of(output.path(MANIFEST))), ""  # It is read-only.

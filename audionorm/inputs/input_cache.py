"""Listings of archives and copies of remote texts, so that a rerun reads nothing unchanged again."""

import hashlib
import os
import shutil
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from audionorm.core import files
from audionorm.core.errors import writing_temporary
from audionorm.core.stored import COPY_BYTES

_VERSION = 2
"""To be raised when the same archive would get another listing."""

_CRC_BYTES = 4


class CacheEntry(NamedTuple):
    """A file that holds `length` bytes, and then their checksum."""

    path: str
    length: int


class InputCache:
    """New entries stay in a temporary folder until `save`, since making a plan changes no output."""

    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._temporary = ""
        self._lock = threading.Lock()
        self._used: dict[str, CacheEntry] = {}

    def temporary(self) -> str:
        """A folder that lasts until `close`."""
        import tempfile

        with self._lock, writing_temporary():
            self._temporary = self._temporary or tempfile.mkdtemp(prefix="audionorm-")
        return self._temporary

    def entry(self, key: object, write: Callable[[BinaryIO], object]) -> CacheEntry:
        """The entry for a key. If there is none, or it is damaged, `write` makes it."""
        name = hashlib.sha256(ascii((_VERSION, key)).encode()).hexdigest()[:32]
        if name not in self._used:
            self._used[name] = self._load(name) or self._create(name, write)
        return self._used[name]

    def _load(self, name: str) -> CacheEntry | None:
        if not self._folder:
            return None
        path = os.path.join(self._folder, name)
        with suppress(OSError), open(path, "rb") as file:
            length = file.seek(-_CRC_BYTES, os.SEEK_END)
            if _crc(file, length) == file.read():
                return CacheEntry(path, length)
        return None

    def _create(self, name: str, write: Callable[[BinaryIO], object]) -> CacheEntry:
        path = os.path.join(self.temporary(), name)
        with writing_temporary(), open(path, "w+b") as file:
            write(file)
            length = file.tell()
            file.write(_crc(file, length))
        return CacheEntry(path, length)

    def save(self, scratch: Callable[[], str], *, forget_others: bool) -> None:
        """Keep the new entries in the output, which must be locked."""
        assert self._folder
        for name, entry in self._used.items():
            if os.path.dirname(entry.path) == self._temporary:
                staged = os.path.join(scratch(), name)
                files.link_or_copy(entry.path, staged)
                files.move(staged, os.path.join(self._folder, name))
        if forget_others:
            for name in files.names_in(self._folder):
                if name not in self._used:
                    files.remove(os.path.join(self._folder, name))

    def close(self) -> None:
        if self._temporary:
            shutil.rmtree(self._temporary, ignore_errors=True)


def _crc(file: BinaryIO, length: int) -> bytes:
    """The checksum of a file's first bytes. It leaves the file just after them."""
    file.seek(0)
    crc = 0
    while block := file.read(min(COPY_BYTES, length - file.tell())):
        crc = zlib.crc32(block, crc)
    return crc.to_bytes(_CRC_BYTES)

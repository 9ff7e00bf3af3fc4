"""Listings of archives and copies of remote texts, so that a rerun reads nothing unchanged again."""

import hashlib
import os
import shutil
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from audionorm.core import files
from audionorm.core.stored import COPY_BYTES

_VERSION = 1
"""To be raised when the same archive would get another listing."""

_CRC_BYTES = 4


class InputCache:
    """New entries stay in a temporary folder until `save`, since making a plan changes no output."""

    def __init__(self, folder: str | None) -> None:
        self._folder, self._temporary, self._lock = folder, "", threading.Lock()
        self._used: dict[str, tuple[str, int]] = {}

    def temporary(self) -> str:
        """A folder that lasts until `close`."""
        import tempfile

        with self._lock:
            self._temporary = self._temporary or tempfile.mkdtemp(prefix="audionorm-")
        return self._temporary

    def entry(self, key: object, write: Callable[[BinaryIO], object]) -> tuple[str, int]:
        """The path of a file that starts with what `write` writes, and the length of that."""
        name = hashlib.sha256(ascii((_VERSION, key)).encode()).hexdigest()[:32]
        if name not in self._used:
            self._used[name] = self._saved(name) or self._made(name, write)
        return self._used[name]

    def _saved(self, name: str) -> tuple[str, int] | None:
        if self._folder:
            with suppress(OSError), open(path := os.path.join(self._folder, name), "rb") as file:
                length = file.seek(-_CRC_BYTES, 2)
                if _crc(file, length) == file.read():
                    return path, length
        return None

    def _made(self, name: str, write: Callable[[BinaryIO], object]) -> tuple[str, int]:
        with open(path := os.path.join(self.temporary(), name), "w+b") as file:
            write(file)
            length = file.tell()
            file.write(_crc(file, length))
        return path, length

    def save(self, scratch: Callable[[], str], *, forget_others: bool) -> None:
        """Keep the new entries in the output, which must be locked."""
        assert self._folder
        for name, (path, _) in self._used.items():
            if os.path.dirname(path) == self._temporary:
                files.link_or_copy(path, staged := os.path.join(scratch(), name))
                files.move(staged, os.path.join(self._folder, name))
        for name in files.names_in(self._folder) if forget_others else ():
            if name not in self._used:
                files.remove(os.path.join(self._folder, name))

    def close(self) -> None:
        if self._temporary:
            shutil.rmtree(self._temporary, ignore_errors=True)


def _crc(file: BinaryIO, length: int) -> bytes:
    crc = file.seek(0)
    while block := file.read(min(COPY_BYTES, length - file.tell())):
        crc = zlib.crc32(block, crc)
    return crc.to_bytes(_CRC_BYTES)

"""Where the bytes of an archive's member or of a remote file are, and how a worker opens them."""

import hashlib
import os
import shutil
import struct
import zlib
from contextlib import ExitStack
from typing import BinaryIO, cast

from msgspec import Struct

from audionorm.core.errors import DecodeError, writing_temporary
from audionorm.core.slices import Slice

IN_MEMORY_BYTES = 2**25
COPY_BYTES = 2**20
FAULT_SUFFIX = ".fault"
"""Beside the copy of a member that could not be fetched, this file says why."""

_ZIP_HEADER = struct.Struct("<26xHH")
"""The header of a zip's member ends with the lengths of its name and its extra field."""

_LZMA_HEADER = struct.Struct("<4xBI")


class Zipped(Struct, frozen=True, array_like=True, gc=False):
    """How a member of a zip is packed."""

    method: int
    packed_size: int
    crc: int


class Stored(Struct, frozen=True, array_like=True, gc=False):
    """A place in `file`, which is a path or a URL. `steps` count the members of each archive down."""

    file: str
    steps: tuple[int, ...] = ()
    offset: int | None = None
    """Where the bytes start, or a zip's header for them. With None, they have to be fetched."""

    zipped: Zipped | None = None
    copy: str = ""
    """The path of its fetched copy. It is set only in the worker that reads it."""

    @property
    def is_range(self) -> bool:
        return self.offset is not None and self.zipped is None

    @property
    def order(self) -> str:
        """A key that sorts members as their archive holds them."""
        return self.file + "".join(f"\0{step:012d}" for step in self.steps)

    def copy_in(self, folder: str) -> str:
        """The path of its fetched copy. A member's own name is never a part of it."""
        return os.path.join(folder, hashlib.sha256(ascii(self).encode()).hexdigest()[:32])

    def open(self, size: int) -> BinaryIO:
        """Raises DecodeError or OSError."""
        if self.offset is None:
            if os.path.exists(self.copy + FAULT_SUFFIX):
                with open(self.copy + FAULT_SUFFIX, encoding="utf-8") as fault:
                    raise DecodeError("unreadable", fault.read())
            return open(self.copy, "rb")
        if not self.zipped:
            file = open(self.file, "rb")  # noqa: SIM115
            return cast(BinaryIO, Slice(file, self.offset, self.offset + size, closes=True))
        from lzma import LZMAError
        from zipfile import BadZipFile

        with open(self.file, "rb") as file:
            try:
                return spooled(open_zipped(file, self.offset, size, self.zipped))
            except (BadZipFile, EOFError, zlib.error, LZMAError, OSError) as cause:
                if getattr(cause, "errno", None):  # A disk's errors have a number, and bz2's none.
                    raise
                raise DecodeError("unreadable", f"it cannot be unpacked ({cause})") from None


def open_zipped(file: BinaryIO, offset: int, size: int, zipped: Zipped) -> BinaryIO:
    """The member whose header is at `offset`, without reading the zip's directory again."""
    import zipfile

    file.seek(offset)
    header = file.read(_ZIP_HEADER.size)
    if len(header) < _ZIP_HEADER.size or not header.startswith(b"PK\3\4"):
        raise zipfile.BadZipFile("its header is damaged")
    name_bytes, extra_bytes = _ZIP_HEADER.unpack(header)
    start = offset + _ZIP_HEADER.size + name_bytes + extra_bytes
    stream = cast(BinaryIO, Slice(file, start, start + zipped.packed_size))
    info = zipfile.ZipInfo("")
    info.file_size = size
    info.CRC = zipped.crc
    if zipped.method in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        # zipfile would unpack these with no bound on memory. So it only checks the result.
        is_bzip2 = zipped.method == zipfile.ZIP_BZIP2
        stream = _open_bzip2(stream) if is_bzip2 else _open_lzma(stream, size)
        info.compress_size = size
    else:
        info.compress_type = zipped.method
        info.compress_size = zipped.packed_size
    return cast(BinaryIO, zipfile.ZipExtFile(stream, "r", info))


def _open_bzip2(packed: BinaryIO) -> BinaryIO:
    import bz2

    return cast(BinaryIO, bz2.open(packed))


def _open_lzma(packed: BinaryIO, size: int) -> BinaryIO:
    """The header is that of section 5.8.8 of PKWARE's APPNOTE."""
    import lzma

    header = packed.read(_LZMA_HEADER.size)
    if len(header) < _LZMA_HEADER.size:
        raise EOFError("its header is cut off")
    bits, window = _LZMA_HEADER.unpack(header)
    options = {"id": lzma.FILTER_LZMA1, "lc": bits % 9, "lp": bits // 9 % 5, "pb": bits // 45}
    options["dict_size"] = max(2**12, min(window, size))
    return cast(BinaryIO, lzma.open(packed, format=lzma.FORMAT_RAW, filters=[options]))


def spooled(stream: BinaryIO) -> BinaryIO:
    """A copy that can seek: in memory, or in a temporary file with no name."""
    import io
    import tempfile

    head = stream.read(IN_MEMORY_BYTES)
    following = stream.read(COPY_BYTES)  # A download gives only what has arrived.
    if not following:
        return io.BytesIO(head)
    with writing_temporary(), ExitStack() as on_failure:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        copy.write(head)
        copy.write(following)
        shutil.copyfileobj(stream, copy, COPY_BYTES)
        copy.seek(0)
        on_failure.pop_all()
    return cast(BinaryIO, copy)

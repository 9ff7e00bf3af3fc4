"""Zip. One that is cut off has lost its directory, and is read by its members' own headers."""

import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from audionorm.core import limits
from audionorm.core.stored import COPY_BYTES, Zipped, open_zipped
from audionorm.inputs.archives.entry import (
    LINK_FAULT,
    ArchiveError,
    Entry,
    clean_name,
    decoded_name,
)

_MEMBER_MARK = b"PK\3\4"
_END_MARK = b"PK\5\6"
_SIZES_MARK = b"PK\7\x08"
ZIP_SIGNATURES = (_MEMBER_MARK, _END_MARK)

_METHODS = {
    getattr(zipfile, f"ZIP_{name}", zipfile.ZIP_STORED)  # Zstandard came with Python 3.14.
    for name in ("STORED", "DEFLATED", "BZIP2", "LZMA", "ZSTANDARD")
}
_UNICODE_NAME = 0x7075
_ENCRYPTED = 0x1
_SIZES_FOLLOW = 0x8
_UTF_8 = 0x800
_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_SIZE_ELSEWHERE = 0xFFFFFFFF


def zip_entries(file: BinaryIO, encoding: str) -> Iterator[Entry]:
    """A zip's members. Raises ArchiveError after the last whole one, if the zip is cut off."""
    for info in _read_directory(file) or _read_headers(file):
        raw_name = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF_8 else "cp437")
        name = decoded_name(_unicode_name(info.extra, raw_name) or raw_name, encoding)
        zipped = Zipped(info.compress_type, info.compress_size, info.CRC)
        yield Entry(
            name="" if name.endswith(("/", "\\")) else clean_name(name),
            size=info.file_size,
            open=partial(open_zipped, file, info.header_offset, info.file_size, zipped),
            offset=info.header_offset,
            zipped=zipped,
            fault=_fault(info),
        )


def _unicode_name(extra: bytes, raw_name: bytes) -> bytes | None:
    """The UTF-8 name that WinRAR and Info-ZIP add to one in a code page (APPNOTE 4.6.9)."""
    while len(extra) >= 4:
        tag, length = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + length], extra[4 + length :]
        if tag == _UNICODE_NAME and field[1:5] == zlib.crc32(raw_name).to_bytes(4, "little"):
            return field[5:]
    return None


def _read_directory(file: BinaryIO) -> list[zipfile.ZipInfo]:
    """The members in the order in which they lie, or none if the directory is lost."""
    try:
        infos = sorted(zipfile.ZipFile(file).infolist(), key=lambda info: info.header_offset)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error):
        return []
    # A directory that does not begin at the start is that of a zip inside this one.
    return infos if infos and infos[0].header_offset == 0 else []


def _fault(info: zipfile.ZipInfo) -> str | None:
    if stat.S_ISLNK(info.external_attr >> 16):
        return LINK_FAULT
    if info.flag_bits & _ENCRYPTED:
        return "it is locked with a password: unpack the zip yourself"
    if info.compress_type not in _METHODS:
        return "it is packed by a method that Python lacks, such as Deflate64: unpack the zip"
    return None


def _read_headers(file: BinaryIO) -> Iterator[zipfile.ZipInfo]:
    """The whole members of a zip without a directory. It always ends with ArchiveError."""
    file_size = file.seek(0, os.SEEK_END)
    offset = 0
    name = "(none)"
    while True:
        file.seek(offset)
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(_MEMBER_MARK):
            raise ArchiveError(f"it is cut off or damaged after its member {name}")
        _, flags, method, crc, packed_size, size, name_bytes, extra_bytes = _HEADER.unpack(header)
        raw_name = file.read(name_bytes)
        extra = file.read(extra_bytes)
        name = clean_name(raw_name.decode(errors="replace"))
        start = file.tell()
        is_zip64 = extra.startswith(b"\1\0") and len(extra) >= 20
        if packed_size == _SIZE_ELSEWHERE and is_zip64:
            size, packed_size = struct.unpack("<QQ", extra[4:20])
        trailer_bytes = 0
        if flags & _SIZES_FOLLOW:
            packed_size, size, crc = _measure(file, method, name)
            trailer_bytes = 20 if is_zip64 else 12
            file.seek(start + packed_size)
            if file.read(len(_SIZES_MARK)) == _SIZES_MARK:
                trailer_bytes += len(_SIZES_MARK)
        if start + packed_size > file_size:
            raise _cut_off_inside(name)
        info = zipfile.ZipInfo(raw_name.decode("cp437"))
        info.flag_bits = flags & ~_UTF_8
        info.compress_type = method
        info.CRC = crc
        info.compress_size = packed_size
        info.file_size = size
        info.header_offset = offset
        yield info
        offset = start + packed_size + trailer_bytes


def _measure(file: BinaryIO, method: int, name: str) -> tuple[int, int, int]:
    """The packed size, the size and the CRC of a member whose header does not give them."""
    if method != zipfile.ZIP_DEFLATED:
        if name and file.read(len(_SIZES_MARK)) != _SIZES_MARK:
            raise ArchiveError(f"it is cut off, and its member {name} has no recorded length")
        return 0, 0, 0
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    start = file.tell()
    size = 0
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(2**16)
        try:
            block = inflater.decompress(data, COPY_BYTES)
        except zlib.error:
            raise _cut_off_inside(name) from None
        size += len(block)
        if not (data or block) or size > limits.most_unpacked(file.tell() - start):
            raise _cut_off_inside(name)
    end = file.seek(file.tell() - len(inflater.unused_data))
    crc = file.read(8).removeprefix(_SIZES_MARK)[:4]
    return end - start, size, int.from_bytes(crc, "little")


def _cut_off_inside(name: str) -> ArchiveError:
    return ArchiveError(f"it is cut off inside its member {name}", cut_member=name)

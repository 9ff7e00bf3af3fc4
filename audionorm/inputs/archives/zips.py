"""Zip. One that is cut off has lost its directory, and is read by its members' own headers."""

import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from audionorm.core import limits
from audionorm.core.stored import COPY_BYTES, Zipped, open_zipped
from audionorm.inputs.archives.entry import LINK, ArchiveError, Entry, clean_name, decoded_name

ZIP_START = b"PK\3\4"
_ENCRYPTED, _SIZES_FOLLOW, _UTF_8 = 0x1, 0x8, 0x800
_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_SIZE_ELSEWHERE = 0xFFFFFFFF


def zip_entries(file: BinaryIO, encoding: str) -> Iterator[Entry]:
    try:
        infos = sorted(zipfile.ZipFile(file).infolist(), key=lambda info: info.header_offset)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, struct.error):
        infos = []
    # A directory that does not begin at the start is that of a zip inside this one.
    for info in infos if infos and not infos[0].header_offset else _by_headers(file):
        raw = info.orig_filename.encode("utf-8" if info.flag_bits & _UTF_8 else "cp437")
        name = decoded_name(raw, encoding)
        zipped = Zipped(info.compress_type, info.compress_size, info.CRC)
        yield Entry(
            "" if name.endswith(("/", "\\")) else clean_name(name), info.file_size,
            partial(open_zipped, file, info.header_offset, info.file_size, zipped),
            offset=info.header_offset, zipped=zipped, fault=_fault(info),
        )  # fmt: skip


def _fault(info: zipfile.ZipInfo) -> str | None:
    if stat.S_ISLNK(info.external_attr >> 16):
        return LINK
    if info.flag_bits & _ENCRYPTED:
        return "it is locked with a password: unpack the zip yourself"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "it is packed by another method than deflate: unpack the zip yourself"
    return None


def _by_headers(file: BinaryIO) -> Iterator[zipfile.ZipInfo]:
    """The whole members. It always ends with ArchiveError."""
    size, offset, name = file.seek(0, 2), 0, "(none)"
    while True:
        file.seek(offset)
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(ZIP_START):
            raise ArchiveError(f"it is cut off or damaged after its member {name}")
        _, flags, method, crc, packed, length, name_bytes, extra_bytes = _HEADER.unpack(header)
        raw, extra = file.read(name_bytes), file.read(extra_bytes)
        name, start = clean_name(raw.decode(errors="replace")), file.tell()
        is_wide = extra.startswith(b"\1\0") and len(extra) >= 20
        if packed == _SIZE_ELSEWHERE and is_wide:
            length, packed = struct.unpack("<QQ", extra[4:20])
        end = start + packed
        if flags & _SIZES_FOLLOW:
            packed, length, crc = _measure(file, method, name)
            file.seek(start + packed)
            end = start + packed + 4 * (file.read(4) == b"PK\7\x08") + (20 if is_wide else 12)
        if start + packed > size:
            raise ArchiveError(f"it is cut off inside its member {name}", inside=name)
        info = zipfile.ZipInfo(raw.decode("cp437"))
        info.flag_bits, info.compress_type, info.CRC = flags & ~_UTF_8, method, crc
        info.compress_size, info.file_size, info.header_offset = packed, length, offset
        yield info
        offset = end


def _measure(file: BinaryIO, method: int, name: str) -> tuple[int, int, int]:
    """The packed size, the size and the CRC of a member whose header does not give them."""
    if method != zipfile.ZIP_DEFLATED:
        if name and file.read(4) != b"PK\7\x08":
            raise ArchiveError(f"it is cut off, and its member {name} has no recorded length")
        return 0, 0, 0
    inflater, start, length = zlib.decompressobj(-zlib.MAX_WBITS), file.tell(), 0
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(2**16)
        try:
            length += len(block := inflater.decompress(data, COPY_BYTES))
        except zlib.error:
            data = block = b""
        if not (data or block) or length > limits.most_unpacked(file.tell() - start):
            raise ArchiveError(f"it is cut off inside its member {name}", inside=name)
    end = file.seek(file.tell() - len(inflater.unused_data))
    return end - start, length, int.from_bytes(file.read(8).removeprefix(b"PK\7\x08")[:4], "little")

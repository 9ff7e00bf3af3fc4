"""Containers that state their own size, so that a cut-off file shows."""

import re
import struct
from collections.abc import Callable
from typing import BinaryIO, Literal

from audionorm.audio.containers.tags import read_at

_MAX_CHUNKS = 1_000_000
_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"styp")


def _size_field(data: bytes, order: Literal["big", "little"] = "big") -> int:
    """The value of a size. All ones, or nearly so, stands for unknown and gives 0."""
    value = int.from_bytes(data, order)
    return 0 if data and value >> (8 * len(data) - 8) in (0x7F, 0xFF) else value


def _aiff(file: BinaryIO, start: int, size: int) -> int:
    form_end = start + 8 + _size_field(read_at(file, start + 4, 4))
    offset = start + 12
    for _ in range(_MAX_CHUNKS):
        head = read_at(file, offset, 8)
        length = _size_field(head[4:])
        if len(head) < 8 or head.startswith(b"SSND"):
            # Tags may follow the samples. Some writers leave too large a size for the whole.
            return max(offset + 8 + length, form_end if form_end <= size else 0)
        offset += 8 + length + length % 2
    return 0


def _au(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 12)
    return start + _size_field(head[4:8]) + _size_field(head[8:12])


def _avi(file: BinaryIO, start: int, size: int) -> int:
    return start + _size_field(read_at(file, start + 4, 4), "little")


def _w64(file: BinaryIO, start: int, size: int) -> int:
    return start + _size_field(read_at(file, start + 16, 8), "little") - 7  # Less any padding.


def _caf(file: BinaryIO, start: int, size: int) -> int:
    offset = start + 8
    for _ in range(_MAX_CHUNKS):
        head = read_at(file, offset, 12) if offset < size else b""
        if len(head) < 12 or not (length := _size_field(head[4:])):
            break
        offset += 12 + length
    return offset


def _sphere(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 1024)
    if b"shorten" in head:  # The size of compressed samples is not given.
        return start + 1024
    total = 1
    for name in (b"sample_count", b"channel_count", b"sample_n_bytes"):
        match = re.search(name + rb" -\w+ (\d{1,18})", head)
        total *= int(match[1]) if match else 0
    return start + 1024 + total


def _mp4(file: BinaryIO, start: int, size: int) -> int:
    offset = start
    for _ in range(_MAX_CHUNKS):
        head = read_at(file, offset, 16) if offset < size else b""
        length = int.from_bytes(head[:4], "big")
        if length == 1:  # A size of 64 bits follows.
            length = _size_field(head[8:])
        if length < 8 or (offset + length > size and head[4:8] not in _BOXES):
            break
        if head[4:8] == b"ftyp" and offset > start:  # Another file begins.
            break
        offset += length
    return offset


def _matroska(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 256)
    offset = head.find(b"\x18\x53\x80\x67") + 4  # The Segment's size, as a variable-length integer.
    if offset < 4 or offset >= len(head) or not head[offset]:
        return 0
    width = 9 - head[offset].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[offset : offset + width], "big") & unknown
    return 0 if length == unknown else start + offset + width + length


def _asf(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 2**16)
    offset = head.find(bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365"))  # File Properties.
    return start + _size_field(head[offset + 40 : offset + 48], "little") if offset >= 0 else 0


def _flv(file: BinaryIO, start: int, size: int) -> int:
    stated = re.search(rb"filesize\0(.{8})", read_at(file, start, 4096), re.DOTALL)
    length = struct.unpack(">d", stated[1])[0] if stated else 0
    return start + int(length) if 0 < length < 2**53 else 0


def _mpegts(file: BinaryIO, start: int, size: int) -> int:
    return size + (start - size) % 188  # Whole packets.


PROMISED_END: dict[str, Callable[[BinaryIO, int, int], int]] = {
    "aiff": _aiff,
    "au": _au,
    "avi": _avi,
    "w64": _w64,
    "caf": _caf,
    "sphere": _sphere,
    "mp4": _mp4,
    "matroska": _matroska,
    "asf": _asf,
    "flv": _flv,
    "mpegts": _mpegts,
}
"""For each container, the byte that it says it reaches, given (file, start, size)."""

MOST_PADDING = 8
"""A whole file may reach so many bytes further than that."""

"""Containers that state their own size, so that a cut-off file shows."""

import re
import struct
from collections.abc import Callable
from typing import BinaryIO

from audionorm.audio.containers.tags import read_at

_MOST_CHUNKS = 1_000_000
_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"styp")


def _number(data: bytes, order: str = "big") -> int:
    """A size field. All ones, or nearly so, stands for unknown and gives 0."""
    value = int.from_bytes(data if order == "big" else data[::-1], "big")
    return 0 if data and value >> (8 * len(data) - 8) in (0x7F, 0xFF) else value


def _aiff(file: BinaryIO, start: int, size: int) -> int:
    at = start + 12
    for _ in range(_MOST_CHUNKS):
        head = read_at(file, at, 8)
        length = _number(head[4:])
        if len(head) < 8 or head.startswith(b"SSND"):
            return at + 8 + length
        at += 8 + length + length % 2
    return 0


def _au(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 12)
    return start + _number(head[4:8]) + _number(head[8:12])


def _avi(file: BinaryIO, start: int, size: int) -> int:
    return start + _number(read_at(file, start + 4, 4), "little")


def _w64(file: BinaryIO, start: int, size: int) -> int:
    return start + _number(read_at(file, start + 16, 8), "little") - 7  # Less any padding.


def _caf(file: BinaryIO, start: int, size: int) -> int:
    at = start + 8
    for _ in range(_MOST_CHUNKS):
        head = read_at(file, at, 12) if at < size else b""
        if len(head) < 12 or not (length := _number(head[4:])):
            break
        at += 12 + length
    return at


def _sphere(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 1024)
    total = 0 if b"shorten" in head else 1
    for name in (b"sample_count", b"channel_count", b"sample_n_bytes"):
        match = re.search(name + rb" -\w+ (\d{1,18})", head)
        total *= int(match[1]) if match else 0
    return start + 1024 + total


def _mp4(file: BinaryIO, start: int, size: int) -> int:
    at = start
    for _ in range(_MOST_CHUNKS):
        head = read_at(file, at, 16) if at < size else b""
        length = int.from_bytes(head[:4], "big")
        length = _number(head[8:]) if length == 1 else length
        if length < 8 or (at + length > size and head[4:8] not in _BOXES):
            break
        at += length
    return at


def _matroska(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 256)
    at = head.find(b"\x18\x53\x80\x67") + 4  # The Segment, whose size is a variable-length integer.
    if at < 4 or at >= len(head) or not head[at]:
        return 0
    width = 9 - head[at].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[at : at + width], "big") & unknown
    return 0 if length == unknown else start + at + width + length


def _asf(file: BinaryIO, start: int, size: int) -> int:
    head = read_at(file, start, 2**16)
    at = head.find(bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365"))  # File Properties.
    return start + _number(head[at + 40 : at + 48], "little") if at >= 0 else 0


def _flv(file: BinaryIO, start: int, size: int) -> int:
    stated = re.search(rb"filesize\0(.{8})", read_at(file, start, 4096), re.DOTALL)
    length = struct.unpack(">d", stated[1])[0] if stated else 0
    return start + int(length) if 0 < length < 2**53 else 0


def _mpegts(file: BinaryIO, start: int, size: int) -> int:
    return size + (start - size) % 188  # Whole packets.


PROMISED_END: dict[str, Callable[[BinaryIO, int, int], int]] = {
    "aiff": _aiff, "au": _au, "avi": _avi, "w64": _w64, "caf": _caf, "sphere": _sphere,
    "mp4": _mp4, "matroska": _matroska, "asf": _asf, "flv": _flv, "mpegts": _mpegts,
}  # fmt: skip
"""For each container, the byte that it says it reaches, given (file, start, size)."""

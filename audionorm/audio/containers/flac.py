"""FLAC: the count in STREAMINFO, held against the last frame."""

import re
from itertools import pairwise
from typing import BinaryIO, NamedTuple

import numpy as np

from audionorm.audio.containers.info import ContainerInfo
from audionorm.audio.containers.tags import before_trailers, read_at
from audionorm.core.errors import DecodeError

_LAYOUTS = {
    3: "FL FR FC",
    5: "FL FR FC BL BR",
    6: "FL FR FC LFE BL BR",
    7: "FL FR FC LFE BC SL SR",
    8: "FL FR FC LFE BL BR SL SR",
}
_SYNC = re.compile(rb"\xff[\xf8\xf9]")
_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_FL, _LA = np.frombuffer(b"fLLa", np.uint16)
_TAIL_BYTES = 2**18
_SEARCHED_BYTES = 2**27
_RATE_BYTES = {12: 1, 13: 2, 14: 2}
"""The rate codes after which a frame's header spells the rate out."""


class FrameHeader(NamedTuple):
    """The samples at which a frame starts and ends, and the bytes of its header."""

    start: int
    end: int
    size: int


def stream_info(head: bytes) -> tuple[int, int, int, int]:
    """(rate, channels, bits, frames) from a FLAC file's first 26 bytes. 0 frames is unknown."""
    packed = int.from_bytes(head[18:26], "big")
    return packed >> 44, (packed >> 41 & 7) + 1, (packed >> 36 & 31) + 1, packed & (2**36 - 1)


def frame_bound(head: bytes) -> int:
    """More than the bytes of a frame that is stored without any compression."""
    _, channels, bits, _ = stream_info(head)
    return int.from_bytes(head[10:12], "big") * channels * (bits + 1) // 8 + 256


def probe_flac(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Check STREAMINFO's count against the last frame, and find the seams of joined files."""
    head = read_at(file, start, 26)
    if len(head) < 26:
        raise DecodeError("unreadable", "its FLAC header is incomplete")
    rate, channels, bits, frames = stream_info(head)
    end = before_trailers(file, start, size)
    found = ContainerInfo("flac", [(start, end)], layout=tuple(_LAYOUTS.get(channels, "").split()))
    if frames and rate:
        found.promised_frames, found.claimed_seconds = frames, frames / rate
        block = int.from_bytes(head[10:12], "big")
        reach = min(_TAIL_BYTES, end - start, frame_bound(head))
        tail = read_at(file, end - reach, reach)
        headers = (
            frame_header(tail[sync.start() : sync.start() + 16], block)
            for sync in _SYNC.finditer(tail)
        )
        ends = (header.end for header in headers if header)
        found.header_length_exact = bits in (8, 16, 24) and frames in ends
    # A file joined to one of equal length passes the test above, so all but huge ones are searched.
    searched = not found.header_length_exact or size < _SEARCHED_BYTES
    if searched and (seams := _seams(file, start + 4, end)):
        parts = list(pairwise([start, *seams, end]))
        return ContainerInfo("flac", parts, promised_frames=frames, layout=found.layout)
    return found


def _seams(file: BinaryIO, start: int, end: int) -> list[int]:
    """Where further FLAC files begin."""
    seams = []
    for base in range(start, end, _TAIL_BYTES):
        data = read_at(file, base, _TAIL_BYTES + 7)
        # Wherever "fLaC" lies, one of these pairs is at an even offset. `find` is far slower.
        pairs = np.frombuffer(data, np.uint16, len(data) // 2)
        for at in (2 * np.flatnonzero((pairs == _FL) | (pairs == _LA))).tolist():
            seams += [base + each for each in (at - 1, at) if _starts_at(data, each)]
    return seams


def _starts_at(data: bytes, at: int) -> bool:
    return 0 <= at < _TAIL_BYTES and _START.match(data, at) is not None


def frame_header(data: bytes, block: int) -> FrameHeader | None:
    """What the bytes from a sync code on say, in a file whose largest block is `block`."""
    if len(data) < 6:
        return None
    ones = 8 - (data[4] ^ 0xFF).bit_length()  # The frame's number is coded as UTF-8 codes text.
    number, after = data[4] & (0x7F >> ones), 4 + max(1, ones)
    for byte in data[5:after]:
        number = number << 6 | byte & 0x3F
    code = data[2] >> 4
    if code in (6, 7):
        length = int.from_bytes(data[after : after + code - 5], "big") + 1
        after += code - 5
    else:
        length = 192 if code == 1 else 144 << code if code < 6 else 1 << code
    start = number if data[1] & 1 else number * block
    return FrameHeader(start, start + length, after + _RATE_BYTES.get(data[2] & 15, 0) + 1)

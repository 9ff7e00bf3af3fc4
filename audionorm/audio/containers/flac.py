"""FLAC: the count in STREAMINFO, held against the last frame."""

import re
from collections.abc import Iterator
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
"""Two pairs of letters in "fLaC". Wherever it lies, one of them is at an even offset."""

_READ_BYTES = 2**18
_SPOTS = 32
_END_BYTES = 2**20
_RATE_BYTES = {12: 1, 13: 2, 14: 2}
"""The rate codes after which a frame's header spells the rate out."""


class FrameHeader(NamedTuple):
    """The samples at which a frame starts and ends."""

    start: int
    end: int


class StreamInfo(NamedTuple):
    """What STREAMINFO says of the audio. 0 frames means that their number is unknown."""

    rate: int
    channels: int
    bits: int
    frames: int


def stream_info(head: bytes) -> StreamInfo:
    """Read a FLAC file's first 26 bytes."""
    packed = int.from_bytes(head[18:26], "big")
    return StreamInfo(
        rate=packed >> 44,
        channels=(packed >> 41 & 7) + 1,
        bits=(packed >> 36 & 31) + 1,
        frames=packed & (2**36 - 1),
    )


def max_block_size(head: bytes) -> int:
    """The samples of each channel in a file's largest frame."""
    return int.from_bytes(head[10:12], "big")


def max_frame_bytes(head: bytes) -> int:
    """More than the bytes of a frame that is stored without any compression."""
    info = stream_info(head)
    return max_block_size(head) * info.channels * (info.bits + 1) // 8 + 256


def probe_flac(file: BinaryIO, start: int, size: int) -> ContainerInfo:
    """Check STREAMINFO's count against the last frame, and find the seams of joined files."""
    head = read_at(file, start, 26)
    if len(head) < 26:
        raise DecodeError("unreadable", "its FLAC header is incomplete")
    rate, channels, bits, frames = stream_info(head)
    end = before_trailers(file, start, size)
    layout = tuple(_LAYOUTS.get(channels, "").split())
    container = ContainerInfo("flac", [(start, end)], layout=layout)
    if frames and rate:
        container.promised_frames = frames
        container.claimed_seconds = frames / rate
        tail_bytes = min(_READ_BYTES, end - start, max_frame_bytes(head))
        tail = read_at(file, end - tail_bytes, tail_bytes)
        ends_as_promised = any(header.end == frames for header in _frame_headers(tail, head))
        container.header_length_exact = ends_as_promised and bits in (8, 16, 24)
    # A file that was joined to one of equal length passes the test above.
    if container.header_length_exact and _counts_up(file, start + 4, end, head):
        return container
    if seams := _seams(file, start + 4, end):
        parts = list(pairwise([start, *seams, end]))
        return ContainerInfo("flac", parts, promised_frames=frames, layout=layout)
    return container


def _frame_headers(data: bytes, head: bytes) -> Iterator[FrameHeader]:
    for sync in _SYNC.finditer(data):
        if header := frame_header(data[sync.start() : sync.start() + 16], max_block_size(head)):
            yield header


def _counts_up(file: BinaryIO, start: int, end: int, head: bytes) -> bool:
    """Whether the frames at some spots of a large file follow each other in time.

    In a joined file they start again, unless one part is so small that it lies before or after all
    spots. So the ends are searched. All this reads far less than a search of the whole file.
    """
    step = (end - start) // _SPOTS
    if step < _READ_BYTES:
        return False
    reach = min(step, _END_BYTES)
    if _seams(file, start, start + reach) or _seams(file, end - reach, end):
        return False
    latest = -1
    for number in range(1, _SPOTS):
        data = read_at(file, start + number * step, min(step, max_frame_bytes(head)))
        header = next(_frame_headers(data, head), None)
        if header is None or header.start <= latest:
            return False
        latest = header.start
    return True


def _seams(file: BinaryIO, start: int, end: int) -> list[int]:
    """Where further FLAC files begin."""
    seams = []
    for base in range(start, end, _READ_BYTES):
        data = read_at(file, base, _READ_BYTES + 7)
        pairs = np.frombuffer(data, np.uint16, len(data) // 2)  # `bytes.find` is far slower.
        for pair_offset in (2 * np.flatnonzero((pairs == _FL) | (pairs == _LA))).tolist():
            for offset in (pair_offset - 1, pair_offset):
                if 0 <= offset < _READ_BYTES and _START.match(data, offset):
                    seams.append(base + offset)
    return seams


def frame_header(data: bytes, block_size: int) -> FrameHeader | None:
    """Read the bytes from a sync code on, in a file whose `max_block_size` is `block_size`.

    Returns None if their CRC shows that they are no header.
    """
    if len(data) < 6:
        return None
    # The frame's number is coded as UTF-8 codes a character.
    leading_ones = 8 - (data[4] ^ 0xFF).bit_length()
    number = data[4] & (0x7F >> leading_ones)
    offset = 4 + max(1, leading_ones)
    for byte in data[5:offset]:
        number = number << 6 | byte & 0x3F
    length_code = data[2] >> 4
    if length_code == 1:
        length = 192
    elif length_code < 6:
        length = 144 << length_code
    elif length_code < 8:  # The length follows, in one byte or two.
        length_bytes = length_code - 5
        length = int.from_bytes(data[offset : offset + length_bytes], "big") + 1
        offset += length_bytes
    else:
        length = 1 << length_code
    counts_samples = data[1] & 1
    start = number if counts_samples else number * block_size
    size = offset + _RATE_BYTES.get(data[2] & 15, 0) + 1
    return None if _crc8(data[:size]) else FrameHeader(start, start + length)


def _crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ 0x107 if crc & 0x80 else crc << 1
    return crc

"""An MP3 from its middle on, as a file of its own that decodes to the same bits as the whole.

A decoder carries three things from frame to frame. Its filters forget within a few frames. Its
ring buffer, whose position decides how sums are rounded, comes round every 8 frames. And a frame's
data may begin in the frames before it, the "bit reservoir". So the new file starts at a multiple of
8 frames, with one silent frame that holds the reservoir. The libraries' own seeking does neither.
"""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

from audionorm.audio.containers.info import Mp3Frames
from audionorm.audio.containers.mpeg import frame_size
from audionorm.audio.containers.tags import read_at
from audionorm.core.errors import DecodeError
from audionorm.core.slices import Slice

_PERIOD_FRAMES = 8
_SETTLING_FRAMES = 8
_RESERVOIR_FRAMES = 256
"""Enough to fill the reservoir at the lowest bit rate, where a frame may hold one byte of it."""

_NO_CRC = 0x01
_MPEG_1 = 0x08
_HIGHEST_BIT_RATE = 0xE0
_RATE_BITS = 0x0C
_MONO = 0xC0
_HAS_COUNT = 0x01
_HAS_SIZE = 0x02


def splice(file: BinaryIO, frames: Mp3Frames, end: int, position: int) -> tuple[BinaryIO, int]:
    """A file that has settled by `position`, and the position of its first sample in the whole."""
    first = (position // frames.samples - _SETTLING_FRAMES) // _PERIOD_FRAMES * _PERIOD_FRAMES
    if first <= 0:
        return _joined(b"", Slice(file, frames.start, end)), 0
    audio_start = frames.offsets[0]
    known = max(number for number in frames.offsets if number <= max(0, first - _RESERVOIR_FRAMES))
    replaced = list(_read_frames(file, frames.offsets[known], first + 1 - known))
    if _is_mono(replaced[-1]) != _is_mono(read_at(file, audio_start, 4)):
        raise DecodeError("unreadable", "its channels change along the way")
    xing_frame = read_at(file, frames.start, audio_start - frames.start)
    rest = Slice(file, frames.offsets[known] + sum(map(len, replaced)), end)
    reservoir_frame = _reservoir_frame(replaced)
    size = len(xing_frame) + len(reservoir_frame) + rest.seek(0, io.SEEK_END)
    return _joined(_with_size(xing_frame, size) + reservoir_frame, rest), first * frames.samples


def _with_size(xing_frame: bytes, size: int) -> bytes:
    """The frame, stating another size of the file. The decoder prints a warning about a wrong one."""
    tag = max(xing_frame.find(name, 13, 42) for name in (b"Xing", b"Info"))
    if tag < 0 or len(xing_frame) < tag + 16 or not xing_frame[tag + 7] & _HAS_SIZE:
        return xing_frame
    offset = tag + (12 if xing_frame[tag + 7] & _HAS_COUNT else 8)
    return xing_frame[:offset] + min(size, 2**32 - 1).to_bytes(4, "big") + xing_frame[offset + 4 :]


def _read_frames(file: BinaryIO, offset: int, count: int) -> Iterator[bytes]:
    file.seek(offset)
    for _ in range(count):
        header = file.read(4)
        size = frame_size(header)
        if not size:
            raise DecodeError("damaged", "it has changed while it was read")
        yield header + file.read(size - len(header))


def _is_mono(frame: bytes) -> bool:
    return frame[3] & _MONO == _MONO


def _main_data(frame: bytes) -> bytes:
    """What follows a frame's header, its checksum and its side information."""
    mono_size, stereo_size = (17, 32) if frame[1] & _MPEG_1 else (9, 17)
    header_size = 4 if frame[1] & _NO_CRC else 6
    return frame[header_size + (mono_size if _is_mono(frame) else stereo_size) :]


def _reservoir_frame(replaced: list[bytes]) -> bytes:
    """A silent frame like the last of `replaced`, that ends with all that the next may need."""
    sync, version, rate, mode = replaced[-1][:4]
    header = bytes([sync, version | _NO_CRC, _HIGHEST_BIT_RATE | rate & _RATE_BITS, mode])
    reservoir_size = 511 if version & _MPEG_1 else 255
    reservoir = b"".join(map(_main_data, replaced))[-reservoir_size:]
    return header + reservoir.rjust(frame_size(header) - len(header), b"\0")


def _joined(head: bytes, rest: Slice) -> BinaryIO:
    return cast(BinaryIO, io.BufferedReader(_Joined(head, rest), 2**18))


class _Joined(io.RawIOBase):
    """Some bytes, and then a part of a file."""

    def __init__(self, head: bytes, rest: Slice) -> None:
        self._head = head
        self._rest = rest
        self._size = len(head) + rest.seek(0, io.SEEK_END)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if head := self._head[self._position :][: len(buffer)]:
            count = len(head)
            buffer[:count] = head
        else:
            self._rest.seek(self._position - len(self._head))
            count = self._rest.readinto(buffer)
        self._position += count
        return count

"""Find the frames of a FLAC file whose blocks are all of one size."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from audionorm.audio.containers.flac import frame_bound, frame_header, stream_info
from audionorm.audio.containers.tags import read_at
from audionorm.core.errors import DecodeError

_LARGEST_BLOCK, _LARGEST_FRAME_BYTES = 4608, 2**15
"""Ordinary files keep within these. With them, a packet cannot decode to much memory."""

_PACKET_BYTES = 2**16
_PACKET_FRAMES = 2**18
_MOST_METADATA_BLOCKS = 1000


def _crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ 0x107 if crc & 0x80 else crc << 1
    return crc


class FlacFrames:
    """Raises DecodeError, as `unreadable`, for a file that is not of the ordinary kind."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self._end = file, end
        self.head = read_at(file, start, 42)
        """The marker and STREAMINFO."""
        self.rate, self.channels, self.bits, self.frames = stream_info(self.head)
        self._block = int.from_bytes(self.head[10:12], "big")
        self._first = start + 4
        for _ in range(_MOST_METADATA_BLOCKS):
            block = read_at(file, self._first, 4)
            self._first += 4 + int.from_bytes(block[1:], "big")
            if block[:1] >= b"\x80":
                break
        # The sync code, and the codes of the block size and rate, begin every frame but the last.
        opening = read_at(file, self._first, 16)
        self._sync = re.compile(re.escape(opening[:3]))
        largest = max(int.from_bytes(self.head[15:18], "big"), frame_bound(self.head))
        self._reach = 2 * largest
        """A search goes through one frame and, at the end of the file, through the last too."""
        if not (
            self.channels <= 2
            and self._block <= _LARGEST_BLOCK
            and largest <= _LARGEST_FRAME_BYTES
            and self._first < end
            and opening.startswith(b"\xff\xf8")
            and (header := frame_header(opening, self._block))
            and (header.start, header.end) == (0, min(self._block, self.frames))
        ):
            raise DecodeError("unreadable", "its FLAC frames are not of the ordinary kind")

    def _find(self, data: bytes, offset: int, after: int) -> tuple[int, int] | None:
        """The place and first sample of a frame from `offset` on that starts `after` a sample."""
        for sync in self._sync.finditer(data, offset):
            at = sync.start()
            start, _, size = frame_header(data[at : at + 16], self._block) or (0, 0, 0)
            if after < start < self.frames and not _crc8(data[at : at + size]):
                return at, start
        return None

    def _seek(self, sample: int) -> tuple[int, int]:
        """The place and first sample of a frame shortly before a sample, or at it."""
        low, high, start = self._first, self._end, 0
        while sample > start and high - low > self._reach:
            middle = (low + high) // 2
            found = self._find(read_at(self._file, middle, self._reach), 0, start)
            if found and found[1] <= sample:
                low, start = middle + found[0], found[1]
            else:
                high = middle
        return low, start

    def packets(self, sample: int) -> Iterator[tuple[bytes, int, int]]:
        """Whole frames, from shortly before `sample`, with the samples at which they start and end."""
        (at, start), step = self._seek(sample), 1  # One frame first, to keep opening cheap.
        while at < self._end:
            data = read_at(self._file, at, min(step + self._reach, self._end - at))
            found = self._find(data, step, start)
            if not found and at + len(data) < self._end:
                raise missing_frames(start / self.rate)
            size, end = found or (len(data), self.frames)
            if end - start > _PACKET_FRAMES and step > 1:  # Silence takes few bytes.
                step //= 2
                continue
            yield data[:size], start, end
            at, start, step = at + size, end, min(8 * size, _PACKET_BYTES)


def missing_frames(seconds: float) -> DecodeError:
    """The fault of a file with a hole or a bad frame."""
    return DecodeError("damaged", f"frames are missing or bad soon after {seconds:.1f} s")

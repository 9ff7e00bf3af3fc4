"""Find the frames of a FLAC file whose blocks are all of one size."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from audionorm.audio.containers.flac import (
    frame_header,
    max_block_size,
    max_frame_bytes,
    stream_info,
)
from audionorm.audio.containers.tags import read_at
from audionorm.core.errors import DecodeError

_MAX_BLOCK_SIZE = 4608
_MAX_FRAME_BYTES = 2**15
"""Ordinary files keep within these. With them, a packet cannot decode to much memory."""

_PACKET_BYTES = 2**18
_PACKET_FRAMES = 2**18
_MAX_METADATA_BLOCKS = 1000


class _FrameStart(NamedTuple):
    """Where a frame starts, in bytes and in samples."""

    offset: int
    sample: int


class FlacFrames:
    """Raises DecodeError, as `unreadable`, for a file that is not of the ordinary kind."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file = file
        self._end = end
        self.head = read_at(file, start, 42)
        """The marker and STREAMINFO."""

        self.rate, self.channels, self.bits, self.frames = stream_info(self.head)
        self._block_size = max_block_size(self.head)
        self._first_offset = _after_metadata(file, start + 4)
        # The sync code, and the codes of the block size and rate, begin every frame but the last.
        opening = read_at(file, self._first_offset, 16)
        self._sync = re.compile(re.escape(opening[:3]))
        frame_bytes = max(int.from_bytes(self.head[15:18], "big"), max_frame_bytes(self.head))
        self._search_bytes = 2 * frame_bytes
        """A search goes through one frame and, at the end of the file, through the last too."""

        header = frame_header(opening, self._block_size)
        is_ordinary = (
            self.channels <= 2
            and self._block_size <= _MAX_BLOCK_SIZE
            and frame_bytes <= _MAX_FRAME_BYTES
            and self._first_offset < end
            and opening.startswith(b"\xff\xf8")
            and header is not None
            and header.start == 0
            and header.end == min(self._block_size, self.frames)
        )
        if not is_ordinary:
            raise DecodeError("unreadable", "its FLAC frames are not of the ordinary kind")

    def packets(self, sample: int) -> Iterator[tuple[bytes, int, int]]:
        """Whole frames, from shortly before `sample`, with the samples at which they start and end."""
        offset, start = self._seek(sample)
        min_bytes = 1  # One frame first, to keep opening cheap.
        while offset < self._end:
            wanted = min(min_bytes + self._search_bytes, self._end - offset)
            data = read_at(self._file, offset, wanted)
            following = self._find(data, min_bytes, start)
            if following is None and offset + len(data) < self._end:
                raise missing_frames(start / self.rate)
            size, end = following or (len(data), self.frames)
            if end - start > _PACKET_FRAMES and min_bytes > 1:  # Silence takes few bytes.
                min_bytes //= 2
                continue
            yield data[:size], start, end
            offset += size
            start = end
            min_bytes = min(8 * size, _PACKET_BYTES)

    def _find(self, data: bytes, min_offset: int, after_sample: int) -> _FrameStart | None:
        """The first frame in `data`, from `min_offset` on, that starts after a sample."""
        for sync in self._sync.finditer(data, min_offset):
            offset = sync.start()
            header = frame_header(data[offset : offset + 16], self._block_size)
            if header and after_sample < header.start < self.frames:
                return _FrameStart(offset, header.start)
        return None

    def _seek(self, sample: int) -> _FrameStart:
        """A frame that starts at a sample or shortly before it, by bisection."""
        low = _FrameStart(self._first_offset, 0)
        high_offset = self._end
        while sample > low.sample and high_offset - low.offset > self._search_bytes:
            middle = (low.offset + high_offset) // 2
            frame = self._find(read_at(self._file, middle, self._search_bytes), 0, low.sample)
            if frame and frame.sample <= sample:
                low = _FrameStart(middle + frame.offset, frame.sample)
            else:
                high_offset = middle
        return low


def _after_metadata(file: BinaryIO, offset: int) -> int:
    """The offset after the metadata blocks that start at `offset`."""
    for _ in range(_MAX_METADATA_BLOCKS):
        head = read_at(file, offset, 4)
        offset += 4 + int.from_bytes(head[1:], "big")
        if head and head[0] & 0x80:  # It is marked as the last.
            break
    return offset


def missing_frames(seconds: float) -> DecodeError:
    """The fault of a file with a hole or a bad frame."""
    return DecodeError("damaged", f"frames are missing or bad soon after {seconds:.1f} s")

"""Plain samples, read straight from the byte range that the survey found.

This is the fastest path, and the only one that reads past a stale size in the header.
"""

from typing import BinaryIO

import numpy as np

from audionorm.decode.containers.survey import Pcm, Survey
from audionorm.decode.stream import Format, Request, Stream, check_limits
from audionorm.dsp.arrays import Block


def to_block(data: bytes | memoryview, pcm: Pcm) -> Block:
    """The whole frames in `data`: int16 where that holds them, else float32."""
    count = len(data) // (pcm.width * pcm.channels) * pcm.channels
    order = ">" if pcm.big_endian else "<"
    samples: Block
    if pcm.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            samples = np.frombuffer(data, f"{order}f{pcm.width}", count).astype(
                np.float32, copy=False
            )
    elif pcm.width == 1:
        samples = (np.frombuffer(data, np.uint8, count).astype(np.int16) - 128) << 8
    elif pcm.width == 2:
        samples = np.frombuffer(data, f"{order}i2", count).astype(np.int16, copy=False)
    else:  # Read the top four bytes of each sample. With three, the fourth is a neighbour's.
        offset = 1 if pcm.big_endian else pcm.width - 3
        words = np.ndarray((count,), f"{order}i4", b"\0" + data + bytes(8), offset, (pcm.width,))
        samples = (words & -256 if pcm.width == 3 else words).astype(np.float32)
        samples *= np.float32(2.0**-31)
    return samples.reshape(-1, pcm.channels)


class PcmStream(Stream):
    """See the module."""

    def __init__(self, file: BinaryIO, survey: Survey, request: Request) -> None:
        assert survey.pcm is not None
        self._file, self._pcm = file, survey.pcm
        pcm = survey.pcm
        check_limits(pcm.rate, pcm.channels)
        super().__init__(survey, request)
        self.format = Format(
            f"pcm_{pcm.name}", "pcm", pcm.rate, pcm.channels, pcm.sample_format, survey.layout
        )
        self._start, end = survey.parts[0]
        self._frame_bytes = pcm.width * pcm.channels
        self._frames = (end - self._start) // self._frame_bytes
        self.seekable_frames = survey.promised_frames = self._frames
        survey.claimed_seconds = self._frames / pcm.rate
        self.seek(0)

    def seek(self, frame: int) -> None:
        """See `Stream`."""
        super().seek(frame)
        self._left = self._frames - frame
        self._file.seek(self._start + frame * self._frame_bytes)

    def _pull(self, frames: int) -> Block | None:
        # numpy copies a read-only array, such as one made of bytes, each time that it searches it.
        room = np.empty(min(frames, self._left) * self._frame_bytes, np.uint8).data
        data = room[: self._file.readinto(room)]  # type: ignore[attr-defined]
        if len(data) < self._frame_bytes:
            return None
        block = to_block(data, self._pcm)
        self._left -= len(block)
        return block

    def close(self) -> None:
        """The file belongs to the caller."""

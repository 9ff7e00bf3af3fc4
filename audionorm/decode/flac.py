"""Ordinary FLAC through FFmpeg's decoder, which is faster than libsndfile's.

It is given many frames at a time, and no demuxer. Each frame carries its own position, which makes
seeking exact, and shows a missing frame, which libsndfile would replace with silence.
"""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from audionorm.decode.containers.flac_frames import FlacFrames, missing_frames
from audionorm.decode.containers.survey import Survey
from audionorm.decode.errors import DecodeError
from audionorm.decode.libav import FlacDecoder
from audionorm.decode.stream import Format, Request, Stream, check_limits
from audionorm.dsp.arrays import Block


class FlacStream(Stream):
    """See the module."""

    def __init__(self, file: BinaryIO, survey: Survey, request: Request) -> None:
        self._frames = frames = FlacFrames(file, *survey.parts[0])
        check_limits(frames.rate, frames.channels)
        super().__init__(survey, request)
        self.format = Format("flac", "pyav", frames.rate, frames.channels, f"int{frames.bits}")
        self.seekable_frames = frames.frames
        self._decoder = FlacDecoder(frames.head, frames.rate, frames.channels)
        self._blocks = self._decode_from(0)
        self._blocks = chain([next(self._blocks)], self._blocks)  # A refusal must come now.

    def seek(self, frame: int) -> None:
        """See `Stream`."""
        super().seek(frame)
        self._blocks = self._decode_from(frame)

    def _decode_from(self, frame: int) -> Iterator[Block]:
        for packet, start, end in self._frames.packets(frame):
            if end > frame:
                block = self._decoder.decode(packet)
                if block is None and not start:
                    raise DecodeError("unreadable", "its first frame does not match its header")
                if block is None or len(block) != end - start:
                    raise missing_frames(start / self.format.rate)
                yield block[max(0, frame - start) :]

    def _pull(self, frames: int) -> Block | None:
        return next(self._blocks, None)

    def close(self) -> None:
        """The file belongs to the caller."""
        self._blocks = iter(())

"""Large, well-formed FLAC through FFmpeg, which decodes it faster than libsndfile does."""

from collections.abc import Generator, Iterator
from typing import Any, BinaryIO

from audionorm.decode.containers.survey import Survey
from audionorm.decode.errors import DecodeError
from audionorm.decode.libav import LibavStream
from audionorm.decode.pieces import Piece
from audionorm.decode.stream import Request


class LongFlacStream(LibavStream):
    """Each FLAC frame carries its own position, which makes seeking exact and holes plain."""

    # Channels that lie apart are quicker to mix.
    codec_options = (*LibavStream.codec_options, ("request_sample_fmt", "s16p"))

    def __init__(self, file: BinaryIO, survey: Survey, request: Request) -> None:
        self._wanted = self._early = 0
        super().__init__(file, survey, request)
        self.seekable_frames = survey.promised_frames

    def seek(self, frame: int) -> None:
        """See `Stream`."""
        super().seek(frame)
        self._wanted = frame
        self.close()
        self.begin()

    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        for block, rate in super()._decode(start, end):
            yield block[self._early :], rate
            self._early = max(0, self._early - len(block))

    def _frames(self, container: Any, track: Any, start: int = 0) -> Iterator[Any]:
        expected = None if self._wanted else 0
        for frame in super()._frames(container, track, self._wanted):
            if expected is None and frame.pts is not None and frame.pts <= self._wanted:
                expected, self._early = frame.pts, self._wanted - frame.pts
            if frame.pts != expected:
                seconds = (expected or 0) / frame.sample_rate
                raise DecodeError("damaged", f"frames are missing after {seconds:.1f} s")
            expected += frame.samples
            yield frame

"""A stream made of pieces whose rate and channels may change, as in joined files."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing

import numpy as np

from audionorm.audio.dsp.arrays import Block, as_float
from audionorm.audio.dsp.soxr_resampler import StreamResampler
from audionorm.audio.stream import BLOCK_FRAMES, AudioStream, check_format
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioInfo

Piece = tuple[Block, int]
"""A block and its rate."""


class PieceStream(AudioStream):
    """Gives later pieces the rate and channels of the first."""

    wanted_frames = BLOCK_FRAMES
    """A piece of this size reaches the reader without being copied."""

    def _open(self) -> None:
        self._pieces = self._all_parts()
        first = next(self._pieces, None)  # It settles the format.
        if first is None:
            raise self._no_samples_error()
        self._blocks = self._conformed(first)

    @abstractmethod
    def _decode(self, start: int, end: int) -> Generator[Piece, None, None]:
        """The pieces of one byte range. Calls `_adopt_format` before the first."""

    def _adopt_format(self, info: AudioInfo) -> None:
        """Check a format, and adopt it if it is the first."""
        check_format(info.sample_rate, info.channels)
        if not hasattr(self, "info"):
            self.info = info

    def _all_parts(self) -> Generator[Piece, None, None]:
        for start, end in self.container.parts:
            try:
                with closing(self._decode(start, end)) as pieces:
                    yield from pieces
            except DecodeError as cause:
                if cause.reason != "unreadable" or not hasattr(self, "info"):
                    raise
                self.report_damage(f"the part at byte {start:,} cannot be read: {cause.message}")

    def _conformed(self, piece: Piece | None) -> Iterator[Block]:
        """The blocks of `piece` and of all later ones, in the stream's format."""
        channels = self.info.channels
        stream_rate = self.info.sample_rate
        last_rate = stream_rate
        resampler: StreamResampler | None = None
        while piece is not None:
            block, rate = piece
            if block.shape[1] != channels:
                self.flags.add("format_change")
                block = np.repeat(as_float(block).mean(axis=1, keepdims=True), channels, axis=1)
            if rate != last_rate:
                self.flags.add("format_change")
                if resampler:
                    yield resampler.flush()
                resampler = (
                    None if rate == stream_rate else StreamResampler(rate, stream_rate, channels)
                )
                last_rate = rate
            if resampler:
                step = max(1, BLOCK_FRAMES * rate // stream_rate)
                for start in range(0, len(block), step):
                    yield resampler.process(as_float(block[start : start + step]))
            else:
                yield block
            piece = next(self._pieces, None)
        if resampler:
            yield resampler.flush()

    def _next_block(self, frames: int) -> Block | None:
        self.wanted_frames = frames
        return next(self._blocks, None)

    def close(self) -> None:
        self._pieces.close()

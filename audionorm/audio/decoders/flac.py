"""Ordinary FLAC through FFmpeg's decoder, which is faster than libsndfile's.

It is given many frames at a time, and no demuxer. Each frame carries its own position, which makes
seeking exact, and shows a missing frame, which libsndfile would replace with silence.
"""

from collections.abc import Iterator
from itertools import chain

from audionorm.audio.containers.flac_frames import FlacFrames, missing_frames
from audionorm.audio.decoders.pyav import FlacDecoder
from audionorm.audio.dsp.arrays import Block
from audionorm.audio.stream import AudioStream, check_format
from audionorm.core.errors import DecodeError
from audionorm.core.records import AudioInfo


class FlacStream(AudioStream):
    """Mono or stereo FLAC whose blocks are all of one size."""

    def _open(self) -> None:
        self._frames = frames = FlacFrames(self.file, *self.container.parts[0])
        check_format(frames.rate, frames.channels)
        self.info = AudioInfo(
            codec="flac",
            decoder="pyav",
            sample_rate=frames.rate,
            channels=frames.channels,
            sample_format=f"int{frames.bits}",
        )
        self.seekable_frames = frames.frames
        self._decoder = FlacDecoder(frames.head, frames.rate, frames.channels)
        self._blocks = self._decode_from(0)
        self._blocks = chain([next(self._blocks)], self._blocks)  # A refusal must come now.

    def seek(self, frame: int) -> None:
        super().seek(frame)
        self._blocks = self._decode_from(frame)

    def _decode_from(self, frame: int) -> Iterator[Block]:
        for packet, start, end in self._frames.packets(frame):
            if end > frame:
                block = self._decoder.decode(packet)
                if block is None and not start:
                    raise DecodeError("unreadable", "its first frame does not match its header")
                if block is None or len(block) != end - start:
                    raise missing_frames(start / self.info.sample_rate)
                yield block[max(0, frame - start) :]

    def _next_block(self, frames: int) -> Block | None:
        return next(self._blocks, None)

    def close(self) -> None:
        self._blocks = iter(())

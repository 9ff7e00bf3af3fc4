"""Ordinary FLAC through FFmpeg's decoder, which is faster than libsndfile's.

It is given many frames at a time, and no demuxer. Each frame carries its own position, which makes
seeking exact, and shows a missing frame, which libsndfile would replace with silence.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import av
import numpy as np

from audionorm.audio.containers.flac_frames import FlacFrames, missing_frames
from audionorm.audio.decoders.pyav.library import STRICT, as_block, packet_of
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
        self._decoder = _Decoder(frames.head, frames.rate, frames.channels)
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


class _Decoder:
    """The decoder alone, for a file that begins with `head`."""

    def __init__(self, head: bytes, rate: int, channels: int) -> None:
        self._rate = rate
        self._channels = channels
        self._context: Any = av.CodecContext.create("flac", "r")
        self._context.extradata = head
        # Channels that lie apart are quicker to mix. Over 16 bits, they come as s32p.
        self._context.options = STRICT | {"request_sample_fmt": "s16p"}

    def decode(self, data: bytes) -> Block | None:
        """The frames in `data` up to the first bad one, or None if they are not like the head."""
        try:
            frames = self._context.decode(packet_of(data))
        except av.FFmpegError:
            return None
        channels = self._channels
        decoded = [(frame.planes, frame.samples, frame.sample_rate) for frame in frames]
        if {(rate, len(planes)) for planes, _, rate in decoded} != {(self._rate, channels)}:
            return None
        width = frames[0].format.bytes
        joined = bytearray().join(
            memoryview(planes[channel])[: samples * width]
            for channel in range(channels)
            for planes, samples, _ in decoded
        )
        return as_block(np.frombuffer(joined, f"i{width}").reshape(channels, -1).T)

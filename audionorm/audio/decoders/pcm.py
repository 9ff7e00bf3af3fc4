"""Plain samples, read straight from the byte range that the container gives."""

import numpy as np

from audionorm.audio.containers.info import Pcm
from audionorm.audio.dsp.arrays import Block
from audionorm.audio.stream import AudioStream, check_format
from audionorm.core.records import AudioInfo


def to_block(data: bytes | memoryview, pcm: Pcm) -> Block:
    """The whole frames in `data`: int16 where that holds them, else float32."""
    count = len(data) // (pcm.width * pcm.channels) * pcm.channels
    order = ">" if pcm.big_endian else "<"
    samples: Block
    if pcm.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            floats = np.frombuffer(data, f"{order}f{pcm.width}", count)
            samples = floats.astype(np.float32, copy=False)
    elif pcm.width == 1:
        samples = (np.frombuffer(data, np.uint8, count).astype(np.int16) - 128) << 8
    elif pcm.width == 2:
        samples = np.frombuffer(data, f"{order}i2", count).astype(np.int16, copy=False)
    else:  # Read the top four bytes of each sample. With three, the fourth is a neighbour's.
        offset = 1 if pcm.big_endian else pcm.width - 3
        padded = b"\0" + data + bytes(8)
        words = np.ndarray((count,), f"{order}i4", padded, offset, strides=(pcm.width,))
        if pcm.width == 3:
            words = words & ~0xFF
        samples = words.astype(np.float32)
        samples *= np.float32(2.0**-31)
    return samples.reshape(-1, pcm.channels)


class PcmStream(AudioStream):
    """The fastest decoder, and the only one that reads past a stale size in the header."""

    def _open(self) -> None:
        container = self.container
        assert container.pcm is not None
        self._pcm = pcm = container.pcm
        check_format(pcm.rate, pcm.channels)
        self.info = AudioInfo(
            codec=f"pcm_{pcm.name}",
            decoder="pcm",
            sample_rate=pcm.rate,
            channels=pcm.channels,
            sample_format=pcm.sample_format,
            layout=container.layout,
        )
        self._offset, end = container.parts[0]
        self._frame_bytes = pcm.width * pcm.channels
        self._frames = (end - self._offset) // self._frame_bytes
        self.seekable_frames = container.promised_frames = self._frames
        container.claimed_seconds = self._frames / pcm.rate
        self.seek(0)

    def seek(self, frame: int) -> None:
        super().seek(frame)
        self._frames_left = self._frames - frame
        self.file.seek(self._offset + frame * self._frame_bytes)

    def _next_block(self, frames: int) -> Block | None:
        # numpy copies a read-only array, such as one made of bytes, each time that it searches it.
        buffer = np.empty(min(frames, self._frames_left) * self._frame_bytes, np.uint8).data
        data = buffer[: self.file.readinto(buffer)]  # type: ignore[attr-defined]
        if len(data) < self._frame_bytes:
            return None
        block = to_block(data, self._pcm)
        self._frames_left -= len(block)
        return block

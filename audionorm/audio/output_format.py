"""The encoding of clips, as WAV or FLAC. No other module knows their bytes."""

import os
import struct
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.containers.flac import stream_info
from audionorm.audio.dsp import level
from audionorm.audio.dsp.arrays import FULL_SCALE, FULL_SCALE_24, Samples
from audionorm.core.errors import importing
from audionorm.core.record import Record

Encoded = NDArray[Any]
"""int16, int32 that holds 24 bits, or float32. Stereo is frames by channels."""

_SAMPLE_BYTES = {"int16": 2, "int24": 3, "float32": 4}
_MAX_DATA_BYTES = 2**32 - 64
_WAV_HEADER = struct.Struct("<4sI4s 4sIHHIIHH 4sI")
_WAVE_FORMAT_PCM = 1
_WAVE_FORMAT_FLOAT = 3


class OutputFormat(Record, frozen=True, kw_only=True):
    """The container, the rate and the samples of an output's clips."""

    HEADER_BYTES: ClassVar[int] = _WAV_HEADER.size

    container: str = "wav"
    sample_rate: int = 22050
    channels: int = 1
    sample_format: str = "int16"

    @staticmethod
    def file_size(num_samples: int) -> int:
        """The bytes of a clip as mono 16-bit WAV, by which some trainers judge its length."""
        return _WAV_HEADER.size + 2 * num_samples

    @staticmethod
    def samples_in(file_size: int) -> int:
        """The inverse of `file_size`."""
        return (file_size - _WAV_HEADER.size) // 2

    @property
    def bits(self) -> int:
        return 8 * _SAMPLE_BYTES[self.sample_format]

    @property
    def frame_bytes(self) -> int:
        return self.channels * _SAMPLE_BYTES[self.sample_format]

    @property
    def most_samples(self) -> int:
        """What the 32-bit sizes of a WAV header can describe."""
        return _MAX_DATA_BYTES // self.frame_bytes

    @property
    def full_scale(self) -> int:
        """The steps from zero to full scale. A float has at least those of 24 bits."""
        return FULL_SCALE if self.sample_format == "int16" else FULL_SCALE_24

    def wav_size(self, num_samples: int) -> int:
        """The bytes of a clip as WAV, whose chunks are padded to an even size. FLAC takes fewer."""
        size = self.frame_bytes * num_samples
        return _WAV_HEADER.size + size + size % 2

    def safe_gain_db(self, wanted_db: float, low: float, high: float) -> float:
        """As much of a gain as does not clip. Floats cannot clip, so they may stay over full scale."""
        if self.sample_format == "float32":
            return level.round_db(wanted_db, 3)
        return level.safe_gain_db(wanted_db, low, high, self.full_scale)

    def stored_peak(self, peak: float, gain_db: float) -> float:
        """What a peak becomes after a gain and quantizing, with full scale at 1."""
        return level.quantized_peak(peak, gain_db, self.full_scale) / self.full_scale

    def quantize(self, samples: Samples, gain_db: float) -> Encoded:
        """Samples as they are stored, after a gain."""
        if self.sample_format == "int16":
            return level.quantize(samples, gain_db)
        if self.sample_format == "int24":
            return level.quantize_24(samples, gain_db)
        return samples * np.float32(10 ** (gain_db / 20)) if gain_db else samples

    def header(self, num_samples: int) -> bytes:
        """The plain WAV header."""
        frame_bytes = self.frame_bytes
        riff = b"RIFF", self.wav_size(num_samples) - 8, b"WAVE"
        tag = _WAVE_FORMAT_FLOAT if self.sample_format == "float32" else _WAVE_FORMAT_PCM
        byte_rate = frame_bytes * self.sample_rate
        fmt = b"fmt ", 16, tag, self.channels, self.sample_rate, byte_rate, frame_bytes, self.bits
        return _WAV_HEADER.pack(*riff, *fmt, b"data", frame_bytes * num_samples)

    def describes(self, head: bytes, file_size: int, num_samples: int) -> bool:
        """Whether a file's first HEADER_BYTES and its size are those of a clip of this length."""
        if self.sample_format not in _SAMPLE_BYTES or self.channels not in (1, 2):
            return False
        if head.startswith(b"fLaC"):
            return stream_info(head) == (self.sample_rate, self.channels, self.bits, num_samples)
        if file_size != self.wav_size(num_samples) or not 0 < self.sample_rate < 2**28:
            return False  # No header could hold these.
        return head == self.header(num_samples)

    def wav_bytes(self, blocks: Iterable[Encoded], num_samples: int) -> Iterator[bytes]:
        """The bytes of a WAV file. Most clips are one block, and so take one write and one read."""
        header = self.header(num_samples)
        is_24_bit = self.sample_format == "int24"
        for block in blocks:
            if is_24_bit:
                yield header + block.reshape(-1, 1).view(np.uint8)[:, :3].tobytes()
            else:
                yield header + block.data
            header = b""
        if is_24_bit and self.frame_bytes * num_samples % 2:
            yield b"\0"

    def write(self, path: str, blocks: Iterable[Encoded], num_samples: int) -> None:
        """Write a clip to a new file."""
        if self.container == "flac":
            with importing():
                from audionorm.audio.decoders.sndfile import write_flac
            write_flac(path, blocks, self.sample_rate, self.channels, self.bits)
            return
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        descriptor = os.open(path, flags, 0o666)
        try:
            for data in self.wav_bytes(blocks, num_samples):
                while data:
                    written = os.write(descriptor, data)
                    data = data[written:]
        finally:
            os.close(descriptor)

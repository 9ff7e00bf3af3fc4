"""The encoding of clips: mono, 16-bit WAV or FLAC. No other module knows their bytes."""

import os
import struct
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.containers.flac import stream_info
from audionorm.dsp.arrays import Samples
from audionorm.dsp.level import quantize
from audionorm.errors import load
from audionorm.types import Record

HEADER_BYTES = 44
Encoded = NDArray[np.int16]
_SAMPLE_BYTES = 2


class OutputFormat(Record, frozen=True, kw_only=True):
    """The container and the rate of an output's clips."""

    container: str = "wav"
    sample_rate: int = 22050

    @staticmethod
    def file_size(num_samples: int) -> int:
        """The bytes of a clip as WAV. FLAC takes fewer."""
        return HEADER_BYTES + _SAMPLE_BYTES * num_samples

    @staticmethod
    def samples_in(file_size: int) -> int:
        """The inverse of `file_size`."""
        return (file_size - HEADER_BYTES) // _SAMPLE_BYTES

    @staticmethod
    def quantize(samples: Samples, gain_db: float) -> Encoded:
        """Samples as they are stored, after a gain."""
        return quantize(samples, gain_db)

    def header(self, num_samples: int) -> bytes:
        """The plain WAV header."""
        size, rate = _SAMPLE_BYTES * num_samples, self.sample_rate
        return struct.pack(
            "<4sI4s4sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVE", b"fmt ", 16, 1, 1, rate,
            _SAMPLE_BYTES * rate, _SAMPLE_BYTES, 8 * _SAMPLE_BYTES, b"data", size,
        )  # fmt: skip

    def describes(self, head: bytes, file_size: int, num_samples: int) -> bool:
        """Whether a file's first HEADER_BYTES and its size are those of a clip of this length."""
        if head.startswith(b"fLaC"):
            return stream_info(head) == (self.sample_rate, 1, 8 * _SAMPLE_BYTES, num_samples)
        possible = file_size == self.file_size(num_samples) and 0 < self.sample_rate < 2**30
        return possible and head == self.header(num_samples)

    def wav_bytes(self, blocks: Iterable[Encoded], num_samples: int) -> Iterator[bytes]:
        """The bytes of a WAV file. Most clips are one block, and so take one write and one read."""
        header = self.header(num_samples)
        for block in blocks:
            yield header + block.data
            header = b""

    def write(self, path: str, blocks: Iterable[Encoded], num_samples: int) -> None:
        """Write a clip to a new file."""
        if self.container == "flac":
            load("audionorm.audio.decoders.sndfile:write_flac")(path, blocks, self.sample_rate)
            return
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        descriptor = os.open(path, flags, 0o666)
        try:
            for data in self.wav_bytes(blocks, num_samples):
                while data:
                    data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)

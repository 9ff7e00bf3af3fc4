"""Read a stream as mono windows, and gather evidence about it on the way."""

import hashlib
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from audionorm.decode.stream import Stream
from audionorm.dsp import downmix, quality
from audionorm.dsp.arrays import Block, Samples
from audionorm.execute.tasks import Context

_BLOCK_STRETCHES = 16
"""Stretches in a block, over all channels. A mono or stereo window is read in one block."""

_FINGERPRINT_STRIDE = 127
_COARSE_FORMATS = ("int8", "uint8")


@dataclass
class Evidence:
    """What a stretch of a source showed. The evidence of consecutive stretches adds up."""

    frames: int = 0
    low: float = math.inf
    high: float = -math.inf
    gram: downmix.Gram | None = None
    clipped: "array[int]" = field(default_factory=lambda: array("q"))
    """The frames at which clipping starts, in order."""

    fingerprint: int = 0
    """Equal for equal audio, whatever its container."""

    def add(self, later: "Evidence") -> None:
        """Take in the stretch that follows."""
        self.frames += later.frames
        self.low, self.high = min(self.low, later.low), max(self.high, later.high)
        if later.gram is not None:
            self.gram = later.gram if self.gram is None else self.gram + later.gram
        self.clipped += later.clipped
        self.fingerprint ^= later.fingerprint

    def note_block(self, block: Block, position: int, *, exact: bool) -> None:
        """Take in a decoded block that starts at frame `position`."""
        low, high, runs = quality.scan(block, exact=exact)
        self.frames += len(block)
        self.low, self.high = min(self.low, low), max(self.high, high)
        if runs:
            self.clipped.extend([position + at for at in runs])
        if block.shape[1] > 1:
            gram = downmix.survey(block)
            self.gram = gram if self.gram is None else self.gram + gram

    def note_window(self, window: Samples, position: int, rate: int) -> None:
        """Hash a sum over all samples, and a spread of the samples themselves."""
        total = window.view(np.uint32).sum(dtype=np.uint32)
        digest = hashlib.sha256(f"{rate} {position} {len(window)} {total}".encode())
        digest.update(window[::_FINGERPRINT_STRIDE].tobytes())
        self.fingerprint ^= int.from_bytes(digest.digest()[:12], "big")


def mono_windows(
    stream: Stream,
    mix: downmix.Mix,
    size: int,
    evidence: Evidence,
    context: Context,
    frames: float | None = None,
) -> Iterator[Samples]:
    """Windows of `size` frames. Progress counts towards `frames`, or the stream's claimed length."""
    found = stream.format
    exact = found.lossless and found.sample_format not in _COARSE_FORMATS
    frames = frames or (stream.survey.claimed_seconds or math.inf) * found.rate
    most = max(1, _BLOCK_STRETCHES // found.channels) * quality.STRETCH_FRAMES
    while True:
        start, filled = stream.position, 0
        window = np.empty(size, np.float32)
        while filled < size and (block := stream.read(min(most, size - filled))) is not None:
            downmix.downmix(block, mix, window[filled : filled + len(block)])
            evidence.note_block(block, start + filled, exact=exact)
            context.beat(len(block) / found.rate, evidence.frames / frames)
            filled += len(block)
        if not filled:
            return
        evidence.note_window(window[:filled], start, found.rate)
        yield window[:filled]

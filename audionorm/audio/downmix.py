"""Stage 2: read a stream as mono, and measure it on the way."""

import hashlib
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from audionorm.audio.stream import AudioStream
from audionorm.dsp import mixing, quality
from audionorm.dsp.arrays import Block, Samples
from audionorm.dsp.mixing import Covariance, Mix
from audionorm.errors import DecodeError
from audionorm.progress import heartbeat

_BLOCK_STRETCHES = 16
"""Stretches in a block, over all channels. A mono or stereo window is read in one block."""

_FINGERPRINT_STRIDE = 127
_COARSE_FORMATS = ("int8", "uint8")


@dataclass
class SignalStats:
    """Measurements of a stretch of a source. Those of consecutive stretches add up."""

    frames: int = 0
    low: float = math.inf
    high: float = -math.inf
    covariance: Covariance | None = None
    clipped: "array[int]" = field(default_factory=lambda: array("q"))
    """The frames at which clipping starts, in order."""

    fingerprint: int = 0

    def add(self, later: "SignalStats") -> None:
        """Take in the stretch that follows."""
        self.frames += later.frames
        self.low, self.high = min(self.low, later.low), max(self.high, later.high)
        if later.covariance is not None:
            self._add_covariance(later.covariance)
        self.clipped += later.clipped
        self.fingerprint ^= later.fingerprint

    def _add_covariance(self, more: Covariance) -> None:
        self.covariance = more if self.covariance is None else self.covariance + more

    def add_block(self, block: Block, position: int, *, exact: bool) -> None:
        """Take in a decoded block that starts at frame `position`."""
        low, high, runs = quality.scan(block, exact=exact)
        self.frames += len(block)
        self.low, self.high = min(self.low, low), max(self.high, high)
        if runs:
            self.clipped.extend([position + at for at in runs])
        if block.shape[1] > 1:
            self._add_covariance(mixing.channel_covariance(block))

    def add_window(self, window: Samples, position: int, rate: int) -> None:
        """Hash a sum over all samples, and a spread of the samples themselves."""
        total = window.view(np.uint32).sum(dtype=np.uint32)
        digest = hashlib.sha256(f"{rate} {position} {len(window)} {total}".encode())
        digest.update(window[::_FINGERPRINT_STRIDE].tobytes())
        self.fingerprint ^= int.from_bytes(digest.digest()[:12], "big")


@dataclass
class MonoStream:
    """A stream that is mixed as it is read. A `guessed` mix is checked when all has been read."""

    stream: AudioStream
    mix: Mix
    guessed: bool = False

    def windows(self, size: int, stats: SignalStats, frames: float = 0) -> Iterator[Samples]:
        """Windows of `size` frames. Progress counts towards `frames`, or the header's length."""
        stream, info = self.stream, self.stream.info
        exact = info.lossless and info.sample_format not in _COARSE_FORMATS
        frames = frames or (stream.container.claimed_seconds or math.inf) * info.sample_rate
        most = max(1, _BLOCK_STRETCHES // info.channels) * quality.STRETCH_FRAMES
        while True:
            start, filled = stream.position, 0
            window = np.empty(size, np.float32)
            while filled < size and (block := stream.read(min(most, size - filled))) is not None:
                mixing.apply_mix(block, self.mix, window[filled : filled + len(block)])
                stats.add_block(block, start + filled, exact=exact)
                heartbeat(len(block) / info.sample_rate, stats.frames / frames)
                filled += len(block)
            if not filled:
                return
            stats.add_window(window[:filled], start, info.sample_rate)
            yield window[:filled]


def downmix(stream: AudioStream, setting: int | str, known: Mix | None = None) -> MonoStream:
    """The stream as mono: with the `known` mix if that fits, or else as the setting says."""
    channels = stream.info.channels
    if known and len(known.weights) == channels:
        return MonoStream(stream, known)
    if setting == "auto":
        return MonoStream(stream, mixing.first_guess(channels, stream.info.layout), guessed=True)
    if isinstance(setting, str) or channels == 1:
        return MonoStream(stream, mixing.mean_of(range(channels), channels))
    if setting >= channels:
        problem = f"downmix is {setting}, and it has only channels 0 to {channels - 1}"
        raise DecodeError("no_audio", problem)
    return MonoStream(stream, mixing.mean_of([setting], channels))

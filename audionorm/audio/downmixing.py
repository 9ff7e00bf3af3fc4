"""Stage 2: read a stream as mono or stereo, and measure it on the way."""

import hashlib
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from audionorm.audio.dsp import mixing, quality
from audionorm.audio.dsp.arrays import Block, Samples
from audionorm.audio.dsp.mixing import Covariance, Mix
from audionorm.audio.stream import AudioStream
from audionorm.core.errors import DecodeError
from audionorm.core.progress import heartbeat

_BLOCK_STRETCHES = 16
"""Stretches in a block, over all channels. A mono or stereo window is read in one block."""

_FINGERPRINT_STRIDE = 127
_CHECKSUM_COLUMNS = 1024
_COARSE_FORMATS = ("int8", "uint8")


@dataclass
class SignalStats:
    """Measurements of a stretch of a source. Those of consecutive stretches add up."""

    frames: int = 0
    low: float = math.inf
    high: float = -math.inf
    covariance: Covariance | None = None
    magnitudes: Covariance | float = 0.0
    clipped: "array[int]" = field(default_factory=lambda: array("q"))
    """The frames at which clipping starts, in order."""

    fingerprint: int = 0
    checksum: int = 0

    def add(self, later: "SignalStats") -> None:
        """Take in the stretch that follows."""
        self.frames += later.frames
        self.low, self.high = min(self.low, later.low), max(self.high, later.high)
        if later.covariance is not None:
            self._add_channels(later.covariance, later.magnitudes)
        self.clipped += later.clipped
        self.fingerprint ^= later.fingerprint
        self.checksum ^= later.checksum

    def _add_channels(self, covariance: Covariance, magnitudes: Covariance | float) -> None:
        self.covariance = covariance if self.covariance is None else self.covariance + covariance
        self.magnitudes = self.magnitudes + magnitudes

    def best_mix(self, layout: tuple[str, ...]) -> Mix | None:
        """The mix that these channels call for, if there are several."""
        if self.covariance is None:
            return None
        return mixing.choose_mix(self.covariance, np.asarray(self.magnitudes), layout)

    def hashes(self) -> dict[str, str]:
        """The fingerprint and the checksum, as fields of AudioInfo."""
        return {"fingerprint": f"{self.fingerprint:024x}", "checksum": f"{self.checksum:016x}"}

    def add_block(self, block: Block, position: int, *, exact: bool) -> None:
        """Take in a decoded block that starts at frame `position`."""
        low, high, runs = quality.scan(block, exact=exact)
        self.frames += len(block)
        self.low, self.high = min(self.low, low), max(self.high, high)
        if runs:
            self.clipped.extend([position + at for at in runs])
        if block.shape[1] > 1:
            self._add_channels(*mixing.channel_sums(block))

    def add_window(self, window: Samples, position: int, rate: int) -> None:
        """Add a flat window to the hashes. Hashing every sample would cost a tenth of a run."""
        # Laid out as a table, no sample can move or change without changing the sum of a row or column.
        words, whole = window.view(np.uint32), len(window) // _CHECKSUM_COLUMNS * _CHECKSUM_COLUMNS
        table = words[:whole].reshape(-1, _CHECKSUM_COLUMNS)
        by_row = np.concatenate((table.sum(axis=1, dtype=np.uint32), words[whole:]))
        sums = by_row.tobytes() + table.sum(axis=0, dtype=np.uint32).tobytes()
        place = f"{rate} {position} {len(window)} {by_row.sum(dtype=np.uint32)}".encode()
        spread = hashlib.sha256(place + window[::_FINGERPRINT_STRIDE].tobytes()).digest()
        self.fingerprint ^= int.from_bytes(spread[:12], "big")
        self.checksum ^= int.from_bytes(hashlib.sha256(place + sums).digest()[:8], "big")


@dataclass
class MonoStream:
    """A stream that is mixed as it is read. A `guessed` mix is checked when all has been read."""

    stream: AudioStream
    mix: Mix
    guessed: bool = False
    _has_floats: bool = False

    def is_int16(self) -> bool:
        """Whether all that was read so far is 16-bit samples, unmixed."""
        sides = self.mix.weights, self.mix.right or (1.0,)
        return not self._has_floats and all(max(side) == sum(side) == 1 for side in sides)

    def windows(self, size: int, stats: SignalStats, frames: float = 0) -> Iterator[Samples]:
        """Windows of `size` frames. Progress counts towards `frames`, or the header's length."""
        stream, info = self.stream, self.stream.info
        exact = info.lossless and info.sample_format not in _COARSE_FORMATS
        frames = frames or (stream.container.claimed_seconds or math.inf) * info.sample_rate
        most = max(1, _BLOCK_STRETCHES // info.channels) * quality.STRETCH_FRAMES
        while True:
            start, filled = stream.position, 0
            window = np.empty((size, 2) if self.mix.right else size, np.float32)
            while filled < size and (block := stream.read(min(most, size - filled))) is not None:
                mixing.apply_mix(block, self.mix, window[filled : filled + len(block)])
                stats.add_block(block, start + filled, exact=exact)
                heartbeat(len(block) / info.sample_rate, stats.frames / frames)
                filled += len(block)
                self._has_floats |= block.dtype.kind == "f"
            if not filled:
                return
            stats.add_window(window[:filled].ravel(), start, info.sample_rate)
            yield window[:filled]


def downmix(
    stream: AudioStream, setting: int | str, known: Mix | None = None, *, channels: int = 1
) -> MonoStream:
    """The stream, mixed: with the `known` mix if that fits, or else as the setting says."""
    own = stream.info.channels
    if known and len(known.weights) == own:
        return MonoStream(stream, known)
    if isinstance(setting, int) and setting >= own > 1:
        problem = f"channel {setting} is asked for, and it has only channels 0 to {own - 1}"
        raise DecodeError("no_audio", problem)
    if isinstance(setting, int):
        mix = mixing.mean_of([setting if own > 1 else 0], own)
        return MonoStream(stream, mix._replace(right=mix.weights) if channels == 2 else mix)
    if channels == 2:
        return MonoStream(stream, mixing.stereo_mix(own, stream.info.layout))
    if setting == "auto":
        return MonoStream(stream, mixing.first_guess(own, stream.info.layout), guessed=True)
    return MonoStream(stream, mixing.mean_of(range(own), own))

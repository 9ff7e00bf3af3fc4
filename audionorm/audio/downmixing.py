"""Stage 2: read a stream as mono or stereo, and measure it on the way."""

import hashlib
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audionorm.audio.dsp import mixing, quality
from audionorm.audio.dsp.arrays import Block, Samples, as_float, concatenate
from audionorm.audio.dsp.mixing import ChannelSums, Mix
from audionorm.audio.stream import AudioStream
from audionorm.core.errors import DecodeError
from audionorm.core.lengths import ceil_div
from audionorm.core.progress import heartbeat

_STRETCHES_PER_BLOCK = 16
"""Counted over all channels. A mono or stereo window is read in one block."""

_FINGERPRINT_STRIDE = 127
_CHECKSUM_COLUMNS = 1024
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_COARSE_FORMATS = ("int8", "uint8")


@dataclass
class SignalStats:
    """Measurements of a range of a source. Those of consecutive ranges add up."""

    frames: int = 0
    rate: int = 0
    low: float = math.inf
    high: float = -math.inf
    channel_sums: ChannelSums | None = None
    """None for a source of one channel."""

    clipped: "array[int]" = field(default_factory=lambda: array("q"))
    """The frames at which clipping starts, in order."""

    fingerprint: int = 0
    checksum: int = 0
    content: int = 0

    def add(self, later: "SignalStats") -> None:
        """Add the range that follows."""
        self.frames += later.frames
        self.rate = self.rate or later.rate
        self.low = min(self.low, later.low)
        self.high = max(self.high, later.high)
        if later.channel_sums is not None:
            self._add_channel_sums(later.channel_sums)
        self.clipped += later.clipped
        self.fingerprint ^= later.fingerprint
        self.checksum ^= later.checksum
        self.content ^= later.content

    def add_block(self, block: Block, position: int, *, exact: bool) -> None:
        """Measure a decoded block that starts at frame `position`."""
        low, high, clipped = quality.scan(block, exact=exact)
        self.frames += len(block)
        self.low = min(self.low, low)
        self.high = max(self.high, high)
        self.content ^= _hash_block(block, position)
        if clipped:
            self.clipped.extend([position + frame for frame in clipped])
        if block.shape[1] > 1:
            self._add_channel_sums(mixing.channel_sums(block))

    def hash_window(self, window: Samples, position: int, rate: int) -> None:
        """Add a flat window of mixed samples to the fingerprint and the checksum.

        Hashing every sample would cost a tenth of a run. The fingerprint hashes a spread of them.
        The checksum lays them out as a table and hashes the sums of its rows and columns: no sample
        can move or change without changing one of those.
        """
        self.rate = rate
        words = window.view(np.uint32)
        whole = len(window) // _CHECKSUM_COLUMNS * _CHECKSUM_COLUMNS
        table = words[:whole].reshape(-1, _CHECKSUM_COLUMNS)
        row_sums = np.concatenate((table.sum(axis=1, dtype=np.uint32), words[whole:]))
        column_sums = table.sum(axis=0, dtype=np.uint32)
        header = f"{rate} {position} {len(window)} {row_sums.sum(dtype=np.uint32)}".encode()
        spread_hash = hashlib.sha256(header + window[::_FINGERPRINT_STRIDE].tobytes())
        sums_hash = hashlib.sha256(header + row_sums.tobytes() + column_sums.tobytes())
        self.fingerprint ^= int.from_bytes(spread_hash.digest()[:12], "big")
        self.checksum ^= int.from_bytes(sums_hash.digest()[:8], "big")

    def best_mix(self, layout: tuple[str, ...]) -> Mix | None:
        """The mix that the channels call for, or None if there is only one."""
        if self.channel_sums is None:
            return None
        return mixing.choose_mix(self.channel_sums, layout)

    def hashes(self) -> dict[str, Any]:
        """The hashes as fields of AudioInfo, and whether it is constant, as equal ones are by chance."""
        content = f"{self.content} {self.frames} {self.low + 0.0} {self.high + 0.0} {self.rate}"
        return {
            "fingerprint": f"{self.fingerprint:024x}",
            "checksum": f"{self.checksum:016x}",
            "content": hashlib.sha256(content.encode()).hexdigest()[:16],
            "constant": bool(self.low == self.high),
        }

    def _add_channel_sums(self, sums: ChannelSums) -> None:
        self.channel_sums = sums if self.channel_sums is None else self.channel_sums.plus(sums)


def _hash_block(block: Block, position: int) -> int:
    """A hash of a spread of a block's frames. Those of a file's blocks XOR to one value, however
    the file is divided: each sample is hashed alone, with its position."""
    spread = as_float(block[-position % _FINGERPRINT_STRIDE :: _FINGERPRINT_STRIDE]).ravel()
    first = ceil_div(position, _FINGERPRINT_STRIDE) * block.shape[1]
    words = np.arange(first, first + len(spread), dtype=np.uint64) << np.uint64(32)
    words |= spread.view(np.uint32)
    words *= _ODD_MULTIPLIER
    words ^= words >> np.uint64(32)
    words *= _ODD_MULTIPLIER
    return int(np.bitwise_xor.reduce(words))


@dataclass
class MixedStream:
    """A stream that is mixed as it is read. A `guessed` mix is checked when all has been read."""

    stream: AudioStream
    mix: Mix
    guessed: bool = False
    _has_floats: bool = False

    def is_int16(self) -> bool:
        """Whether all that was read so far is 16-bit samples, unmixed."""
        return not self._has_floats and self.mix.only_copies()

    def windows(self, size: int, stats: SignalStats, total_frames: float = 0) -> Iterator[Samples]:
        """The rest of the stream in windows of `size` frames, each of which is added to `stats`.

        Progress counts towards `total_frames`, or else towards the length in the header.
        """
        stream = self.stream
        info = stream.info
        exact = info.lossless and info.sample_format not in _COARSE_FORMATS
        if not total_frames:
            total_frames = (stream.container.claimed_seconds or math.inf) * info.sample_rate
        block_frames = max(1, _STRETCHES_PER_BLOCK // info.channels) * quality.STRETCH_FRAMES
        while True:
            start = stream.position
            mixed_blocks = []
            filled = 0
            while filled < size:
                block = stream.read(min(block_frames, size - filled))
                if block is None:
                    break
                mixed_blocks.append(mixing.apply_mix(block, self.mix))
                stats.add_block(block, start + filled, exact=exact)
                heartbeat(len(block) / info.sample_rate, stats.frames / total_frames)
                filled += len(block)
                self._has_floats |= block.dtype.kind == "f"
            if not filled:
                return
            window = concatenate(mixed_blocks)
            stats.hash_window(window.ravel(), start, info.sample_rate)
            yield window


def downmix(
    stream: AudioStream, setting: int | str, known_mix: Mix | None = None, *, channels: int = 1
) -> MixedStream:
    """The stream, mixed to `channels`: with `known_mix` if that fits, or else as the setting says.

    The setting is "auto", "mean" or the number of a channel.
    """
    source_channels = stream.info.channels
    layout = stream.info.layout
    if known_mix and len(known_mix.weights) == source_channels:
        return MixedStream(stream, known_mix)
    if isinstance(setting, int):
        return MixedStream(stream, _one_channel(setting, source_channels, channels))
    if channels == 2:
        return MixedStream(stream, mixing.stereo_mix(source_channels, layout))
    if setting == "auto":
        return MixedStream(stream, mixing.first_guess(source_channels, layout), guessed=True)
    return MixedStream(stream, mixing.mean_of(range(source_channels), source_channels))


def _one_channel(channel: int, source_channels: int, output_channels: int) -> Mix:
    """The mix that takes one channel. A mono source gives its only one, whichever is asked for."""
    if source_channels == 1:
        channel = 0
    if channel >= source_channels:
        raise DecodeError(
            "no_audio",
            f"channel {channel} is asked for, and it has only channels 0 to {source_channels - 1}",
        )
    mix = mixing.mean_of([channel], source_channels)
    return mix._replace(right=mix.weights) if output_channels == 2 else mix

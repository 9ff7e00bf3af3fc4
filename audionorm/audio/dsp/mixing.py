"""Mix channels to mono or stereo without losing the signal.

A layout names the position of each channel as FFmpeg does: FL is front left, LFE is the subwoofer.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Block, Samples, scale_of

_DEAD_ENERGY_RATIO = 10 ** (-35 / 10)
"""A channel with less than this share of the loudest one's energy is dead."""

# The downmix of ITU-R BS.775.
_MINUS_3_DB: float = 0.5**0.5
_MONO_WEIGHTS = {"FC": 1.0, "FL": _MINUS_3_DB, "FR": _MINUS_3_DB, "LFE": 0.0, "LFE2": 0.0}
_MONO_WEIGHT_OF_OTHERS = 0.5

_SUMS_STRIDE = 31
_MIN_FRAMES_FOR_TIMECODE = 200

# Correlations between two channels.
_UNRELATED = 0.2
_MOSTLY_THE_SAME = 0.7


class Mix(NamedTuple):
    """Weights for the channels, their name in sources.jsonl, and the flag that explains them."""

    weights: tuple[float, ...]
    name: str
    flag: str | None = None
    right: tuple[float, ...] | None = None
    """In a stereo mix, the weights for the right channel. `weights` are then the left's."""

    @property
    def channels(self) -> int:
        return 2 if self.right else 1

    def only_copies(self) -> bool:
        """Whether each channel of the result is one channel of the source, unchanged."""
        sides = (self.weights, self.right) if self.right else (self.weights,)
        return all(max(weights) == sum(weights) == 1 for weights in sides)


class ChannelSums(NamedTuple):
    """Sums over some of a source's frames, from which `choose_mix` learns how its channels relate."""

    covariance: NDArray[np.float64]
    """The sum of products of each pair of channels."""

    magnitudes: NDArray[np.float64]
    """The sum of magnitudes of each channel."""

    frames: int

    def plus(self, other: "ChannelSums") -> "ChannelSums":
        return ChannelSums(
            self.covariance + other.covariance,
            self.magnitudes + other.magnitudes,
            self.frames + other.frames,
        )


def mean_of(chosen: Sequence[int], channels: int, flag: str | None = None) -> Mix:
    """The mean of the chosen channels. It carries `flag` only if it leaves a channel out."""
    weights = tuple(1 / len(chosen) if channel in chosen else 0.0 for channel in range(channels))
    if len(chosen) == channels:
        return Mix(weights, "mean" if channels > 1 else "mono")
    noun = "channel" if len(chosen) == 1 else "channels"
    return Mix(weights, f"{noun} {','.join(map(str, chosen))}", flag)


def stereo_mix(channels: int, layout: tuple[str, ...]) -> Mix:
    """Mono goes to both sides. Surround is mixed by ITU-R BS.775, and other channels take turns."""
    if _surround_mix(layout):
        left = tuple(_stereo_weight(position, "L") for position in layout)
        right = tuple(_stereo_weight(position, "R") for position in layout)
    elif channels == 1:
        left = right = (1.0,)
    else:
        left = mean_of(range(0, channels, 2), channels).weights
        right = mean_of(range(1, channels, 2), channels).weights
    return Mix(left, "stereo", right=right)


def _stereo_weight(position: str, side: str) -> float:
    """How much of the channel at a position goes to the side "L" or "R"."""
    if position.startswith("LFE"):
        return 0.0
    channel_side = position.removesuffix("C")[-1]  # As in FL, or FLC for the left of centre.
    if channel_side not in "LR":
        return _MINUS_3_DB
    if channel_side != side:
        return 0.0
    return 1.0 if position == f"F{side}" else _MINUS_3_DB


def _surround_mix(layout: Sequence[str]) -> Mix | None:
    """The mono downmix of a surround layout, or None for any other layout."""
    if len(layout) < 3 or "FC" not in layout:
        return None
    weights = tuple(_MONO_WEIGHTS.get(position, _MONO_WEIGHT_OF_OTHERS) for position in layout)
    return Mix(weights, "surround")


@lru_cache
def first_guess(channels: int, layout: tuple[str, ...]) -> Mix:
    """The mix that `choose_mix` will probably settle on."""
    return _surround_mix(layout) or mean_of(range(channels), channels)


def mix_named(name: str, channels: int, layout: tuple[str, ...]) -> Mix | None:
    """The mix that has this name in sources.jsonl, or None for the plain mean."""
    if name == "stereo":
        return stereo_mix(channels, layout)
    if name.startswith("channel"):
        return mean_of([int(number) for number in name.split()[1].split(",")], channels)
    return _surround_mix(layout) if name == "surround" else None


def channel_sums(block: Block) -> ChannelSums:
    """The sums for a block of several channels, over a spread of its frames."""
    by_channel = block[::_SUMS_STRIDE].T.astype(np.float32, order="C")
    scale = scale_of(block)
    covariance = np.asarray(np.einsum("ik,jk", by_channel, by_channel), np.float64) * scale**2
    magnitudes = np.abs(by_channel, out=by_channel).sum(axis=1) * scale
    return ChannelSums(covariance, magnitudes.astype(np.float64), by_channel.shape[1])


def choose_mix(sums: ChannelSums, layout: tuple[str, ...]) -> Mix:
    """The mean, unless channels are dead, cancel, hold timecode, or carry a surround mix."""
    energies = sums.covariance.diagonal().tolist()
    channels = len(energies)
    if not max(energies):
        return first_guess(channels, layout)
    timecode = _timecode_channels(sums)
    others = [channel for channel in range(channels) if channel not in timecode]
    loudest_channel = max(others, key=lambda channel: energies[channel])
    loudest = energies[loudest_channel]

    def kept_energy(mix: Mix) -> float:
        """The energy of a mix, as a share of the loudest channel's."""
        weights = np.array(mix.weights)
        return float(weights @ sums.covariance @ weights / loudest)

    dead_below = _DEAD_ENERGY_RATIO * loudest
    live = [channel for channel in others if energies[channel] > dead_below]
    has_timecode = any(energies[channel] > dead_below for channel in timecode)
    surround = _surround_mix(layout) if len(live) > 2 and not has_timecode else None
    if surround:
        mean_of_all = mean_of(range(channels), channels)
        if kept_energy(mean_of_all) < 0.5 and kept_energy(surround) > 0.1:
            return surround
    mix = mean_of(live, channels, "timecode" if has_timecode else "dead_channel")
    # Unrelated channels keep 1/n of their mean energy. A quarter of that takes cancellation.
    live_energy = sum(energies[channel] for channel in live)
    if kept_energy(mix) < 0.25 * live_energy / loudest / len(live) ** 2:
        return mean_of([loudest_channel], channels, "antiphase")
    return mix


def _timecode_channels(sums: ChannelSums) -> list[int]:
    """The channels that hold a steady square wave, or mostly its crosstalk, beside other sound."""
    if sums.frames < _MIN_FRAMES_FOR_TIMECODE:
        return []
    roots = np.sqrt(np.maximum(sums.covariance.diagonal(), 1e-30))
    # The mean magnitude over the RMS is 1 for a square wave, 0.9 for a sine, and under 0.8 for speech.
    squareness = sums.magnitudes / roots / np.sqrt(sums.frames)
    is_square = squareness >= 0.91
    if not is_square.any():
        return []
    correlations = np.abs(sums.covariance / np.outer(roots, roots))[is_square].max(axis=0)
    is_other_sound = (sums.magnitudes > 0) & (squareness <= 0.85) & (correlations <= _UNRELATED)
    if not is_other_sound.any():
        return []
    return np.flatnonzero(correlations > _MOSTLY_THE_SAME).tolist()


def apply_mix(block: Block, mix: Mix) -> Samples:
    """The mix of a block. If the block is mono floats already, they are not copied."""
    if mix.right:
        stereo = np.empty((len(block), 2), np.float32)
        _weighted_sum(block, mix.weights, stereo[:, 0])
        _weighted_sum(block, mix.right, stereo[:, 1])
        return stereo
    if mix.weights == (1,) and block.dtype == np.float32:
        return block.ravel()
    mono = np.empty(len(block), np.float32)
    _weighted_sum(block, mix.weights, mono)
    return mono


def _weighted_sum(block: Block, weights: tuple[float, ...], out: Samples) -> None:
    scale = scale_of(block)
    used = [channel for channel, weight in enumerate(weights) if weight]
    if len({weights[channel] for channel in used}) == 1:  # Equal weights take one multiplication.
        _plain_sum(block, used, out)
        scale *= weights[used[0]]
    else:
        out[:] = 0
        for channel in used:
            out += block[:, channel] * np.float32(weights[channel])
    if scale != 1:
        out *= np.float32(scale)


def _plain_sum(block: Block, channels: list[int], out: Samples) -> None:
    if len(channels) == 1:
        out[:] = block[:, channels[0]]
    elif block.strides == (4, 2) and block.shape[1] == 2:
        # numpy is slow over every other sample, so take each 16-bit pair apart as one word.
        words = block.view(np.int32)[:, 0]
        both = words >> 16
        both += words.astype(np.int16)
        out[:] = both
    else:
        np.add(block[:, channels[0]], block[:, channels[1]], out=out, dtype=np.float32)
        for channel in channels[2:]:
            out += block[:, channel]

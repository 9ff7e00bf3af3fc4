"""Mix channels to mono or stereo without losing the signal."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Block, Samples, scale_of

_DEAD = 10 ** (-35 / 10)
"""A channel with less than this share of the loudest one's energy is dead."""

_FRONT, _BEHIND = 0.5**0.5, 0.5
_SURROUND_WEIGHTS = {"FC": 1.0, "FL": _FRONT, "FR": _FRONT, "LFE": 0.0, "LFE2": 0.0}
"""The mono downmix of ITU-R BS.775."""

_COVARIANCE_STRIDE = 31
_FEWEST_FOR_TIMECODE = 200

Covariance = NDArray[np.float64]
"""The sum of products of each pair of channels."""


class Mix(NamedTuple):
    """Weights for the channels, their name in sources.jsonl, and the flag that explains them."""

    weights: tuple[float, ...]
    name: str
    flag: str | None = None
    right: tuple[float, ...] | None = None
    """In a stereo mix, the weights for the right channel. `weights` are then the left's."""


def stereo_mix(channels: int, layout: tuple[str, ...]) -> Mix:
    """Mono goes to both sides. Surround is mixed by ITU-R BS.775, and other channels take turns."""
    if _surround(layout):
        left, right = (tuple(_side_weight(name, side) for name in layout) for side in "LR")
    else:
        sides = range(0, channels, 2), range(min(1, channels - 1), channels, 2)
        left, right = (mean_of(side, channels).weights for side in sides)
    return Mix(left, "stereo", right=right)


def _side_weight(name: str, side: str) -> float:
    if name.startswith("LFE"):
        return 0.0
    position = name.removesuffix("C")[-1]  # As in FL, or FLC for the left of centre.
    if position not in "LR":
        return float(_FRONT)
    return float((position == side) * (1.0 if name == f"F{side}" else _FRONT))


def mean_of(chosen: Sequence[int], channels: int, flag: str | None = None) -> Mix:
    """The mean of the chosen channels."""
    weights = tuple((at in chosen) / len(chosen) for at in range(channels))
    if len(chosen) == channels:
        return Mix(weights, "mean" if channels > 1 else "mono")
    noun = "channel" if len(chosen) == 1 else "channels"
    return Mix(weights, f"{noun} {','.join(map(str, chosen))}", flag)


@lru_cache
def first_guess(channels: int, layout: tuple[str, ...]) -> Mix:
    """The mix that `choose_mix` will probably settle on."""
    return _surround(layout) or mean_of(range(channels), channels)


def mix_named(name: str, channels: int, layout: tuple[str, ...]) -> Mix | None:
    """The mix that has this name in sources.jsonl, or None for the plain mean."""
    if name == "stereo":
        return stereo_mix(channels, layout)
    if name.startswith("channel"):
        return mean_of([int(number) for number in name.split()[1].split(",")], channels)
    return _surround(layout) if name == "surround" else None


def _surround(layout: Sequence[str]) -> Mix | None:
    if len(layout) < 3 or "FC" not in layout:
        return None
    return Mix(tuple(_SURROUND_WEIGHTS.get(name, _BEHIND) for name in layout), "surround")


def channel_sums(block: Block) -> tuple[Covariance, Covariance]:
    """For `choose_mix`, over a sample of the frames: their covariance, and each channel's sum of
    magnitudes followed by the number of frames."""
    some, scale = block[::_COVARIANCE_STRIDE].T.astype(np.float32, order="C"), scale_of(block)
    covariance = np.asarray(np.einsum("ik,jk", some, some), np.float64) * scale**2
    return covariance, np.append(np.abs(some, out=some).sum(axis=1) * scale, some.shape[1])


def _timecode_channel(covariance: Covariance, magnitudes: Covariance) -> int | None:
    """The channel of a stereo file that holds a steady square wave, unrelated to the other."""
    energies = covariance.diagonal()
    if len(energies) != 2 or not energies.all() or covariance[0, 1] ** 2 > 0.04 * energies.prod():
        return None
    # The mean magnitude over the RMS is 1 for a square wave, 0.9 for a sine, and under 0.8 for speech.
    squareness = magnitudes[:2] / np.sqrt(energies * magnitudes[2])
    if magnitudes[2] < _FEWEST_FOR_TIMECODE or squareness.max() < 0.92 or squareness.min() > 0.85:
        return None
    return int(squareness.argmax())


def choose_mix(covariance: Covariance, magnitudes: Covariance, layout: tuple[str, ...]) -> Mix:
    """The mean, unless channels are dead, cancel, hold timecode, or carry a surround mix."""
    channels, energies = len(covariance), covariance.diagonal().tolist()
    most = max(energies)

    def share(mix: Mix) -> float:
        weights = np.array(mix.weights)
        return float(weights @ covariance @ weights / most)

    if not most:
        return first_guess(channels, layout)
    live = [at for at, energy in enumerate(energies) if energy > _DEAD * most]
    timecode = _timecode_channel(covariance, magnitudes)
    if timecode is not None and timecode in live:
        return mean_of([1 - timecode], channels, "timecode")
    surround = _surround(layout) if len(live) > 2 else None
    if surround and share(mean_of(range(channels), channels)) < 0.5 and share(surround) > 0.1:
        return surround
    mix = mean_of(live, channels, "dead_channel")
    # Unrelated channels keep 1/n of their mean energy. A quarter of that takes cancellation.
    if share(mix) < 0.25 * sum(energies[at] for at in live) / most / len(live) ** 2:
        return mean_of([energies.index(most)], channels, "antiphase")
    return mix


def apply_mix(block: Block, mix: Mix, out: Samples) -> None:
    """Write the mix of `block` to `out`."""
    if mix.right:
        for side, weights in enumerate((mix.weights, mix.right)):
            apply_mix(block, Mix(weights, mix.name), out[:, side])
        return
    scale = scale_of(block)
    used = [at for at, weight in enumerate(mix.weights) if weight]
    if len({mix.weights[at] for at in used}) == 1:
        _add_up(block, used, out)
        scale *= mix.weights[used[0]]
    else:
        out[:] = 0
        for at in used:
            out += block[:, at] * np.float32(mix.weights[at])
    if scale != 1:
        out *= np.float32(scale)


def _add_up(block: Block, channels: list[int], out: Samples) -> None:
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
        for at in channels[2:]:
            out += block[:, at]

"""Integrated loudness of mono audio by ITU-R BS.1770, streamed.

The K-weighting is two biquads whose impulse response dies out within 0.1 s, so it is applied by
FFT convolution, which needs numpy alone.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Samples
from audionorm.core.lengths import resampled_length

_ABSOLUTE_GATE_LUFS = -70.0
_OFFSET_DB = -0.691
Floats = NDArray[np.float64]


@lru_cache(maxsize=4)
def _k_weighting(rate: int, size: int) -> NDArray[np.complex128]:
    """The standard's shelf and high-pass, carried from 48 kHz to `rate` by their analogue form."""
    z = np.exp(-2j * np.pi * np.arange(size // 2 + 1) / size)

    def denominator(k: float, quality: float) -> NDArray[np.complex128]:
        return np.asarray(k * k * (1 + z) ** 2 + k / quality * (1 - z * z) + (1 - z) ** 2)

    k = _prewarped(1681.974451, rate)
    quality = 0.70717524
    high_gain = 10 ** (3.99984385 / 20)
    numerator = k * k * (1 + z) ** 2 + high_gain**0.49966677 * k / quality * (1 - z * z)
    shelf = (numerator + high_gain * (1 - z) ** 2) / denominator(k, quality)

    k = _prewarped(38.135471, rate)
    quality = 0.50032704
    return np.asarray(shelf * (1 + k / quality + k * k) * (1 - z) ** 2 / denominator(k, quality))


def _prewarped(hertz: float, rate: int) -> float:
    """A filter's frequency, as the bilinear transform needs it."""
    return math.tan(math.pi * min(hertz / rate, 0.45))


def _weighted(blocks: Iterable[Samples], rate: int) -> Iterator[Floats]:
    """The K-weighted samples, by overlap and add."""
    response_length = rate // 10
    fft_size = 1 << (8 * response_length).bit_length()
    step = fft_size - response_length
    overlap = np.zeros(response_length)
    for block in blocks:
        for start in range(0, len(block), step):
            part = block[start : start + step].astype(np.float64)
            result = np.fft.irfft(np.fft.rfft(part, fft_size) * _k_weighting(rate, fft_size))
            result[:response_length] += overlap
            overlap = result[len(part) : len(part) + response_length]
            yield result[: len(part)]


def gating_powers(blocks: Iterable[Samples], rate: int) -> Floats:
    """The weighted power of each 400 ms, every 100 ms. Shorter audio gives one figure in all."""
    step = resampled_length(1, 10, rate)
    sums = [np.empty(0)]
    rest = np.empty(0)
    for weighted in _weighted(blocks, rate):
        squares = np.concatenate((rest, weighted * weighted))
        whole = len(squares) // step * step
        sums.append(squares[:whole].reshape(-1, step).sum(axis=1))
        rest = squares[whole:]
    steps = np.concatenate(sums)
    if len(steps) < 4:
        return np.array([(steps.sum() + rest.sum()) / max(1, len(steps) * step + len(rest))])
    return (steps[3:] + steps[2:-1] + steps[1:-2] + steps[:-3]) / (4 * step)


def loudness_lufs(powers: Floats) -> float:
    """The gated loudness of `gating_powers`. Audio wholly under the gate is measured without it."""
    audible = powers[powers > 10 ** ((_ABSOLUTE_GATE_LUFS - _OFFSET_DB) / 10)]
    if not len(audible):
        audible = np.maximum(powers, 1e-20)
    return _OFFSET_DB + 10 * math.log10(audible[audible > audible.mean() / 10].mean())


def gain_to_lufs(powers: Floats, target: float) -> float:
    """The gain in dB that reaches `target`. It moves audio across the gate, so it is refined."""
    gain_db = 0.0
    for _ in range(3):
        gain_db += target - loudness_lufs(powers * 10 ** (gain_db / 10))
    return gain_db

"""Signs of a poor recording: clipping, missing treble, noise and a DC offset."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import FULL_SCALE, Block, Samples, scale_of
from audionorm.audio.dsp.level import frame_power

DC_LIMIT = 0.02
CLIPPED_RUNS = 3
"""A clip is flagged when it holds this many runs of clipped samples."""

STRETCH_FRAMES = 2**16
"""Clipping is judged a stretch at a time, so a louder passage nearby does not hide it."""

_MAX_RUNS_PER_STRETCH = 64
_FFT_SIZE = 256
_MAX_FFTS = 12
_CUTOFFS_HZ = (4000, 5512, 6000, 8000, 11025)
"""Where audio that was once at a lower rate ends."""

_CLIFF = 1000
"""The least ratio of the power below a cutoff to the power above it: 30 dB."""

_NOISE_POWER_OF_16_BITS = 1 / (12 * FULL_SCALE**2)


def scan(block: Block, *, exact: bool) -> tuple[float, float, list[int]]:
    """A block's extremes, with full scale at 1, and the frames at which clipped runs start.

    A run is three samples or more. `exact` samples (lossless, 16 bits or more) are clipped where
    they jump to the extreme of their stretch and stay there, at any level over a quarter of full
    scale. Others are clipped where they stay at or over full scale.
    """
    scale = scale_of(block)
    threshold = (0.25 if exact else 0.99) / scale
    lows, highs, runs = [], [], []
    for start in range(0, len(block), STRETCH_FRAMES):
        stretch = block[start : start + STRETCH_FRAMES]
        flat = stretch.ravel("K")
        low_index, high_index = flat.argmin(), flat.argmax()
        low, high = flat.item(low_index), flat.item(high_index)
        lows.append(low)
        highs.append(high)
        run_starts = set()
        # An extreme that occurs once is no run, which is much quicker to find out.
        if high >= threshold and (not exact or _recurs(flat[high_index + 1 :], high)):
            run_starts.update(_run_starts(stretch, high if exact else threshold, exact=exact))
        if low <= -threshold and (not exact or _recurs(flat[low_index + 1 :], low)):
            run_starts.update(_run_starts(stretch, low if exact else -threshold, exact=exact))
        if run_starts:
            stride = len(run_starts) // _MAX_RUNS_PER_STRETCH + 1
            runs += [start + frame for frame in sorted(run_starts)[::stride]]
    return min(lows) * scale, max(highs) * scale, runs


def _recurs(later_samples: Block, extreme: float) -> bool:
    if len(later_samples) < 2:
        return False
    index = later_samples.argmax() if extreme > 0 else later_samples.argmin()
    return bool(later_samples.item(index) == extreme)


def _run_starts(stretch: Block, level: float, *, exact: bool) -> list[int]:
    """The frames at which a channel reaches `level`, and stays there for three samples."""
    clipped = stretch >= level if level > 0 else stretch <= level
    if np.count_nonzero(clipped) < 3:
        return []
    before, channels = np.nonzero(~clipped[:-3] & clipped[1:-2] & clipped[2:-1] & clipped[3:])
    if exact:  # The crest of a low tone is flat too, but it is reached gently.
        jump = np.abs(stretch[before, channels].astype(np.float64) - level) * scale_of(stretch)
        before = before[jump > 0.002]
    starts: list[int] = (before + 1).tolist()
    return starts


def snr_db(samples: Samples, rate: int) -> float:
    """The 90th over the 5th percentile of the power of 20 ms. 16-bit noise is the least floor."""
    power = np.maximum(frame_power([samples], rate // 50), _NOISE_POWER_OF_16_BITS)
    noise, signal = np.percentile(power, [5, 90])
    return float(10 * np.log10(signal / noise))


def wanted_bandwidth_hz(rate: int) -> float:
    """The treble that a clip at `rate` should have. Most lossy files end at 16 kHz, which is fine."""
    return min(0.4 * rate, 12_000)


def bandwidth_hz(samples: Samples, rate: int) -> int | None:
    """The frequency at which a broad spectrum falls off a cliff to a flat floor, if it does."""
    count = len(samples) // _FFT_SIZE
    if count < 4:
        return None
    frames = samples[: count * _FFT_SIZE].reshape(count, _FFT_SIZE)[:: count // _MAX_FFTS + 1]
    spectrum = np.fft.rfft(frames * _window()).view(np.float32)
    squares = np.einsum("ij,ij->j", spectrum, spectrum)
    power = (squares[::2] + squares[1::2]).tolist()
    # The noise of 16 bits is the floor, so that a clip reads the same before and after it is stored.
    floor = len(frames) * _FFT_SIZE * 2e-11

    def level(band: slice) -> float:
        """The median of a band. A tone or two fill only a few bins, and so do not count."""
        bins: list[float] = sorted(power[band])
        return bins[(len(bins) - 1) // 2] + floor

    top_band, cutoffs = _bands(rate)
    top = level(top_band)
    for cutoff in cutoffs:
        below = level(cutoff.just_below)
        if below > _CLIFF * top and level(cutoff.far_below) > _CLIFF * top:
            above = level(cutoff.above)
            if below > _CLIFF * above and above < 10 * top:
                return cutoff.hertz
    return None


class _Cutoff(NamedTuple):
    """A frequency at which a spectrum may end, and the bins of three bands around it."""

    hertz: int
    far_below: slice
    just_below: slice
    above: slice


@lru_cache
def _bands(rate: int) -> tuple[slice, list[_Cutoff]]:
    """The band at the top of the spectrum, and the cutoffs that would be too low for a rate."""

    def band(start_hz: float, end_hz: float) -> slice:
        first = int(start_hz * _FFT_SIZE / rate)
        return slice(first, max(first + 1, int(end_hz * _FFT_SIZE / rate)))

    cutoffs = [
        _Cutoff(
            hertz,
            far_below=band(0.1 * hertz, 0.45 * hertz),
            just_below=band(0.45 * hertz, 0.85 * hertz),
            above=band(1.1 * hertz, min(1.35 * hertz, 0.49 * rate)),
        )
        for hertz in _CUTOFFS_HZ
        if hertz < wanted_bandwidth_hz(rate)
    ]
    return band(0.42 * rate, 0.45 * rate), cutoffs


@lru_cache(maxsize=1)
def _window() -> NDArray[np.float32]:
    return np.kaiser(_FFT_SIZE, 11).astype(np.float32)

"""Signs of a poor recording: clipping, missing treble and a DC offset."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Block, Samples, scale_of

DC_LIMIT = 0.02
CLIPPED_RUNS = 3
"""A clip is flagged when it holds this many runs of clipped samples."""

STRETCH_FRAMES = 2**16
"""Clipping is judged a stretch at a time, so a louder passage nearby does not hide it."""

_RUNS_PER_STRETCH = 64
_BINS, _FRAMES = 256, 12
_EDGES_HZ = (4000, 5512, 6000, 8000, 11025)
"""Where audio that was once at a lower rate ends."""


def scan(block: Block, *, exact: bool) -> tuple[float, float, list[int]]:
    """A block's extremes, with full scale at 1, and the frames at which clipped runs start.

    A run is three samples or more. `exact` samples (lossless, 16 bits or more) are clipped where
    they jump to the extreme of their stretch and stay there, at any level over a quarter of full
    scale. Others are clipped where they stay at or over full scale.
    """
    scale = scale_of(block)
    least = (0.25 if exact else 0.99) / scale
    lows, highs, runs = [], [], []
    for start in range(0, len(block), STRETCH_FRAMES):
        stretch = block[start : start + STRETCH_FRAMES]
        flat, found = stretch.ravel("K"), set()
        lowest, highest = flat.argmin(), flat.argmax()
        low, high = flat.item(lowest), flat.item(highest)
        lows.append(low)
        highs.append(high)
        # An extreme that occurs once is no run, which is much quicker to find out.
        if high >= least and (not exact or _recurs(flat[highest + 1 :], high)):
            found.update(_run_starts(stretch, high if exact else least, exact=exact))
        if low <= -least and (not exact or _recurs(flat[lowest + 1 :], low)):
            found.update(_run_starts(stretch, low if exact else -least, exact=exact))
        if found:
            runs += [start + at for at in sorted(found)[:: len(found) // _RUNS_PER_STRETCH + 1]]
    return min(lows) * scale, max(highs) * scale, runs


def _recurs(rest: Block, extreme: float) -> bool:
    return len(rest) > 1 and rest.item(rest.argmax() if extreme > 0 else rest.argmin()) == extreme


def _run_starts(stretch: Block, level: float, *, exact: bool) -> list[int]:
    at_top = stretch >= level if level > 0 else stretch <= level
    if np.count_nonzero(at_top) < 3:
        return []
    frames, channels = np.nonzero(at_top[1:-2] & at_top[2:-1] & at_top[3:] & ~at_top[:-3])
    if exact:  # The crest of a low tone is flat too, but it is reached gently.
        jump = np.abs(stretch[frames, channels].astype(np.float64) - level) * scale_of(stretch)
        frames = frames[jump > 0.002]
    starts: list[int] = (frames + 1).tolist()
    return starts


@lru_cache(maxsize=1)
def _window() -> NDArray[np.float32]:
    return np.kaiser(_BINS, 11).astype(np.float32)


def wanted_bandwidth_hz(rate: int) -> float:
    """The treble that a clip at `rate` should have. Most lossy files end at 16 kHz, which is fine."""
    return min(0.4 * rate, 12_000)


def bandwidth_hz(samples: Samples, rate: int) -> int | None:
    """The frequency at which a broad spectrum falls off a cliff to a flat floor, if it does."""
    count = len(samples) // _BINS
    if count < 4:
        return None
    frames = samples[: count * _BINS].reshape(count, _BINS)[:: count // _FRAMES + 1]
    spectrum = np.fft.rfft(frames * _window()).view(np.float32)
    squares = np.einsum("ij,ij->j", spectrum, spectrum)
    # The noise of 16 bits is the floor, so that a clip reads the same before and after it is stored.
    floor = len(frames) * _BINS * 2e-11
    power = (squares[::2] + squares[1::2]).tolist()

    def level(band: slice) -> float:
        bins: list[float] = sorted(power[band])
        return bins[(len(bins) - 1) // 2] + floor

    highest, edges = _bands(rate)
    top = level(highest)
    for edge, lower, upper, beyond in edges:
        inside = level(upper)
        # A tone or two fill only a few bins, whose median is the floor.
        if inside > 1000 * top and level(lower) > 1000 * top:
            outside = level(beyond)
            if inside > 1000 * outside and outside < 10 * top:
                return edge
    return None


@lru_cache
def _bands(rate: int) -> tuple[slice, list[tuple[int, slice, slice, slice]]]:
    """The top of the spectrum, and each edge with two bands below it and one beyond."""

    def band(start_hz: float, end_hz: float) -> slice:
        first = int(start_hz * _BINS / rate)
        return slice(first, max(first + 1, int(end_hz * _BINS / rate)))

    return band(0.42 * rate, 0.45 * rate), [
        (
            edge,
            band(0.1 * edge, 0.45 * edge),
            band(0.45 * edge, 0.85 * edge),
            band(1.1 * edge, min(1.35 * edge, 0.49 * rate)),
        )
        for edge in _EDGES_HZ
        if edge < wanted_bandwidth_hz(rate)
    ]

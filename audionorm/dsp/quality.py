"""Signs of a poor recording: clipping, missing treble and a DC offset."""

from functools import lru_cache
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from audionorm.dsp.arrays import Block, Samples, scale_of

DC_LIMIT = 0.02
CLIPPED_RUNS = 3
"""A clip is flagged when it holds this many runs of clipped samples."""

_RUNS_PER_BLOCK = 64
_BINS, _FRAMES = 256, 12
_EDGES_HZ = (4000, 5512, 6000, 8000, 11025)
"""Where audio that was once at a lower rate ends."""


def clipped_runs(block: Block, low: float, high: float, *, exact: bool) -> list[int]:
    """The frames at which runs of three or more clipped samples start.

    `low` and `high` are the block's extremes. `exact` samples (lossless, 16 bits or more) are
    clipped where they jump to the extreme and stay there, at any level over a quarter of full
    scale. Others are clipped where they stay at or over full scale.
    """
    scale = scale_of(block)
    found: list[int] = []
    for sign, extreme in ((1, high), (-1, low)):
        if sign * extreme * scale < (0.25 if exact else 0.99):
            continue
        at_top = block == block.dtype.type(extreme) if exact else _over(block, sign * 0.99 / scale)
        if np.count_nonzero(at_top) < 3:
            continue
        starts = at_top[1:-2] & at_top[2:-1] & at_top[3:] & ~at_top[:-3]
        frames, channels = np.nonzero(starts)
        if exact:  # The crest of a low tone is flat too, but it is reached gently.
            jump = np.abs(block[frames, channels].astype(np.float64) - extreme) * scale
            frames = frames[jump > 0.002]
        found += (frames + 1).tolist()
    found = sorted(set(found))
    return found[:: len(found) // _RUNS_PER_BLOCK + 1]


def _over(block: Block, level: float) -> NDArray[np.bool_]:
    return block >= level if level > 0 else block <= level


@lru_cache(maxsize=1)
def _window() -> NDArray[np.float32]:
    return np.kaiser(_BINS, 11).astype(np.float32)


def wanted_bandwidth_hz(rate: int) -> float:
    """The treble that a clip at `rate` should have. Most lossy files end at 16 kHz, which is fine."""
    return min(0.4 * rate, 12_000)


def treble_edge_hz(samples: Samples, rate: int) -> int | None:
    """The frequency at which a broad spectrum falls off a cliff to a flat floor, if it does."""
    count = len(samples) // _BINS
    if count < 4:
        return None
    frames = samples[: count * _BINS].reshape(count, _BINS)[:: count // _FRAMES + 1]
    spectrum = np.fft.rfft(frames * _window()).view(np.float32)
    squares = np.einsum("ij,ij->j", spectrum, spectrum)
    # The noise of 16 bits is the floor, so that a clip reads the same before and after it is stored.
    floor = len(frames) * _BINS * 2e-11
    power = (squares[::2] + squares[1::2] + floor).tolist()

    def level(start_hz: float, end_hz: float) -> float:
        first = int(start_hz * _BINS / rate)
        return float(median_low(power[first : max(first + 1, int(end_hz * _BINS / rate))]))

    top = level(0.42 * rate, 0.45 * rate)
    for edge in _EDGES_HZ:
        if edge >= wanted_bandwidth_hz(rate):
            break
        inside = level(0.45 * edge, 0.85 * edge)
        # A tone or two fill only a few bins, whose median is the floor.
        if inside > 1000 * top and level(0.1 * edge, 0.45 * edge) > 1000 * top:
            outside = level(1.1 * edge, min(1.35 * edge, 0.49 * rate))
            if inside > 1000 * outside and outside < 10 * top:
                return edge
    return None

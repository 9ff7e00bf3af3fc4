"""The grid of windows on which a source is resampled.

At rates a and b with g = gcd(a, b), every a/g input frames make exactly b/g output samples. A
window that starts on such a step, resampled on its own with margins wider than the filter, gives
the samples that the whole signal would. The grid depends on the two rates alone, so the result is
the same whichever worker or GPU batch takes a window.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from audionorm.audio.dsp.arrays import Samples, channels_of, concatenate
from audionorm.core.lengths import resampled_length

_WINDOW_FRAMES = 2**19
_MARGIN_AT_LOWER_RATE = 256


class Resampler(Protocol):
    """Resamples one array, as if silence lay around it, to the length of the rule or longer."""

    def start(
        self, samples: Samples, rate: int, new_rate: int, *, is_int16: bool = False
    ) -> Callable[[], Samples]:
        """Begin the work, and return what waits for its result. Results are taken in order.

        With `is_int16`, 16 bits hold the samples exactly.
        """


class Grid(NamedTuple):
    """Window and margin, in input frames."""

    rate: int
    new_rate: int
    window: int
    margin: int


@lru_cache
def grid_for(
    rate: int,
    new_rate: int,
    frames: int = _WINDOW_FRAMES,
    reach: int = _MARGIN_AT_LOWER_RATE,
) -> Grid:
    """Windows of about `frames` at the higher rate, and margins of `reach` at the lower one."""
    step = rate // math.gcd(rate, new_rate)
    margin = step * math.ceil(reach * max(1, rate / new_rate) / step)
    window = min(frames, frames * rate // new_rate) // step * step
    return Grid(rate, new_rate, max(window, margin), margin)


def resample_windows(
    windows: Iterable[Samples],
    grid: Grid,
    resampler: Resampler,
    is_int16: Callable[[], bool] = lambda: False,
) -> Iterator[Samples]:
    """The output of each window in turn. Each but the last is whole steps, and a margin or more.

    One window is in flight while the next is decoded, so a GPU works alongside the decoder.
    `is_int16` tells whether all windows so far hold 16-bit samples.
    """
    if grid.rate == grid.new_rate:
        yield from windows
        return
    empty = np.empty(0, np.float32)
    remaining = iter(windows)
    margin_before = empty
    window = next(remaining, None)
    wait_for_previous: Callable[[], Samples] | None = None
    while window is not None:
        following = next(remaining, None)
        margin_after = empty if following is None else following[: grid.margin]
        padded = concatenate([part for part in (margin_before, window, margin_after) if len(part)])
        previous = wait_for_previous() if wait_for_previous else None
        wait_for_previous = _start(
            resampler, padded, grid, len(margin_before), len(window), is_int16()
        )
        if previous is not None:
            yield previous
        margin_before = window[-grid.margin :]
        window = following
    if wait_for_previous:
        yield wait_for_previous()


def _start(
    resampler: Resampler, padded: Samples, grid: Grid, offset: int, frames: int, is_int16: bool
) -> Callable[[], Samples]:
    """Start on the window of `frames` at `offset` in `padded`. Returns what waits for its output."""
    waits = [
        resampler.start(channel, grid.rate, grid.new_rate, is_int16=is_int16)
        for channel in channels_of(padded)
    ]
    start = resampled_length(offset, grid.rate, grid.new_rate)
    end = start + resampled_length(frames, grid.rate, grid.new_rate)
    if padded.ndim == 1:
        return lambda: waits[0]()[start:end]
    return lambda: np.stack([wait()[start:end] for wait in waits], axis=1)

"""The phrases of a recording: what a voice says or sings between two pauses."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from audionorm.audio import true_runs

Times = tuple[int, int]

_FRAME_MS = 10
_NEARBY_FRAMES = 100
_QUIET_DB = 30
_QUIET_FRAMES = 12
_DIP_DB = 20
_DIP_FRAMES = 10
"""Lively talk has few real pauses. A phrase with two voices is divided at these shallower ones."""

_SUNG_DB = 12
"""Silero misses held notes. They lie within so much of the loudest sound nearby."""

_UNSPOKEN_FRAMES = 6
"""Silero is late to notice an end, so the real pause is longer."""

_SHORTEST_FRAMES = 10
_REACH_FRAMES = 30
_LONGEST_PAUSE_FRAMES = 200
_PAUSE_POWER = 0.05
"""A longer or louder gap between two phrases may hold music or a laugh, and belongs to neither."""


class Phrase(NamedTuple):
    """Times are in milliseconds."""

    start: int
    end: int
    room: Times
    """With its share of the pauses. Neighbours meet at the quietest point of a short pause."""

    @property
    def seconds(self) -> float:
        return (self.end - self.start) / 1000


def find_phrases(
    power: NDArray[np.float64],
    speech: Iterable[Times],
    voiced: Iterable[Times],
    is_mixed: Callable[[int, int], bool],
) -> list[Phrase]:
    """`power` is by frame of 10 ms. `speech` is Silero's, and `voiced` the segmentation model's.

    Each model takes some instruments for a voice, but seldom the same ones.
    """
    levels_db = 10 * np.log10(power + 1e-12)
    padded_db = np.pad(levels_db, _NEARBY_FRAMES, mode="edge")
    under_loudest_db = (
        sliding_window_view(padded_db, 2 * _NEARBY_FRAMES + 1).max(axis=1) - levels_db
    )

    is_speech, is_voice = np.zeros((2, len(power)), bool)
    for start, end in speech:
        is_speech[start // _FRAME_MS : end // _FRAME_MS] = True
    for start, end in voiced:
        frames = slice(start // _FRAME_MS, end // _FRAME_MS)
        is_voice[frames] = is_speech[frames].any()

    is_unspoken = ~(is_speech | (is_voice & (under_loudest_db < _SUNG_DB)))
    is_pause = _long_runs(is_unspoken, _UNSPOKEN_FRAMES)
    is_pause |= _long_runs(under_loudest_db > _QUIET_DB, _QUIET_FRAMES)
    is_dip = _long_runs(under_loudest_db > _DIP_DB, _DIP_FRAMES)
    for first, stop in true_runs(~is_pause):
        if is_mixed(first * _FRAME_MS, stop * _FRAME_MS):
            is_pause[first:stop] = is_dip[first:stop]
    sounds = [
        (first, stop)
        for first, stop in true_runs(_long_runs(~is_pause, _SHORTEST_FRAMES))
        if is_voice[first:stop].any()
    ]
    return [
        Phrase(first * _FRAME_MS, stop * _FRAME_MS, (room[0] * _FRAME_MS, room[1] * _FRAME_MS))
        for (first, stop), room in zip(sounds, _rooms(sounds, power), strict=True)
    ]


def _long_runs(mask: NDArray[np.bool_], shortest: int) -> NDArray[np.bool_]:
    kept = np.zeros_like(mask)
    for first, stop in true_runs(mask):
        kept[first:stop] = stop - first >= shortest
    return kept


def _rooms(sounds: list[Times], power: NDArray[np.float64]) -> Iterable[Times]:
    starts = [max(0, first - _REACH_FRAMES) for first, _ in sounds]
    ends = [stop + _REACH_FRAMES for _, stop in sounds]
    smooth = np.convolve(power, np.ones(5))[2:]
    for index, ((first, before), (after, stop)) in enumerate(pairwise(sounds)):
        between = smooth[ends[index] : starts[index + 1]]
        loudest = min(smooth[first:before].max(), smooth[after:stop].max())
        if after - before <= _LONGEST_PAUSE_FRAMES and (between < _PAUSE_POWER * loudest).all():
            quarter = (after - before) // 4
            middle = slice(before + quarter, after - quarter)
            ends[index] = starts[index + 1] = middle.start + int(smooth[middle].argmin())
    return zip(starts, ends, strict=True)

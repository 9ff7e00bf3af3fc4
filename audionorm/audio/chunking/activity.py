"""Tell sound from pauses, with a threshold that follows the recording's own noise floor."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_DIGITAL_SILENCE_DB = -110.0
# In frames of 10 ms.
_LONGEST_CLICK, _CLICK_APART = 4, 30
_SHORTEST_QUIET_PHRASE, _GAP_IN_A_PHRASE = 50, 30
_BEFORE_SPEECH, _AFTER_SPEECH, _AROUND_SPEECH = 15, 10, 50
"""A detector of speech is late for a soft first sound. The noise is measured further out."""


class Activity:
    """Which frames of a recording hold sound, from the mean power of each frame of about 10 ms.

    Given the times of its `speech` in milliseconds, other sound counts as a pause.
    """

    def __init__(
        self,
        power: NDArray[np.float64],
        frame: int,
        total: int,
        silence_db: float | None = None,
        speech: Sequence[tuple[int, int]] | None = None,
        rate: int = 0,
    ) -> None:
        self.frame, self.total = frame, total
        self.levels_db = _decibels(power)
        self.smooth_db = _decibels(np.convolve(power, np.full(5, 0.2))[2 : 2 + len(power)])
        heard = self.smooth_db[self.levels_db > _DIGITAL_SILENCE_DB]
        self.threshold_db = _threshold_db(heard) if silence_db is None else silence_db
        self._active = self.levels_db > self.threshold_db
        self._thresholds_db = np.full(len(power), self.threshold_db)
        self.other_sounds: list[tuple[int, int]] = []
        """The (start, end) of each sound that is not speech, in samples."""

        if speech is not None:
            frames = [(a * rate // 1000 // frame, b * rate // 1000 // frame) for a, b in speech]
            self._keep_to_speech(frames, is_adaptive=silence_db is None)
        elif silence_db is None and len(heard):
            self._add_quiet_phrases(float(np.percentile(heard, 3)))

    def _keep_to_speech(self, speech: Sequence[tuple[int, int]], *, is_adaptive: bool) -> None:
        """Each stretch of speech gets its own threshold, since voices and rooms change."""
        is_speech = np.zeros(len(self._active), bool)
        for start, end in speech:
            is_speech[max(0, start - _BEFORE_SPEECH) : end + _AFTER_SPEECH] = True
        self.other_sounds = self._runs(self._active & ~is_speech)
        for start, end in _joined_runs(is_speech, 1) if is_adaptive else ():
            around = slice(max(0, start - _AROUND_SPEECH), end + _AROUND_SPEECH)
            levels = self.smooth_db[around][self.levels_db[around] > _DIGITAL_SILENCE_DB]
            own = self.smooth_db[start:end]
            self._thresholds_db[start:end] = min(_threshold_db(levels), np.percentile(own, 85) - 12)
        self._active = is_speech & (self.levels_db > self._thresholds_db)

    def _add_quiet_phrases(self, floor_db: float) -> None:
        """Take in phrases that stand alone and well over the noise, but hardly reach the threshold."""
        low_db, high_db = floor_db + 15, self.threshold_db + 12
        if low_db >= self.threshold_db:
            return
        for start, end in _joined_runs(self.smooth_db > low_db, _GAP_IN_A_PHRASE):
            levels = self.levels_db[start:end]
            # Most phrases are plainly loud, and counting tells so faster than a percentile.
            is_loud = np.count_nonzero(levels >= high_db) > 0.15 * len(levels) + 1
            if len(levels) < _SHORTEST_QUIET_PHRASE or is_loud:
                continue
            if floor_db + 25 < np.percentile(levels, 85) < high_db:
                self._active[start:end] |= levels > low_db

    def runs(self) -> list[tuple[int, int]]:
        """The (start, end) of each stretch of sound, in samples."""
        return self._runs(self._active)

    def _runs(self, mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
        samples = np.minimum(edges * self.frame, self.total).tolist()
        return list(zip(samples[::2], samples[1::2], strict=True))

    def trim(self, start: int, end: int, margin: int) -> tuple[int, int]:
        """`start` and `end` moved in to `margin` from the first and last sound that is no lone click."""
        first = start // self.frame
        sounds = _joined_runs(self._active[first : -(-end // self.frame)], _CLICK_APART)
        sounds = [(a, b) for a, b in sounds if b - a > _LONGEST_CLICK] or sounds
        if not sounds:
            return start, end
        low, high = (first + sounds[0][0]) * self.frame, (first + sounds[-1][1]) * self.frame
        return max(start, low - margin), min(end, high + margin)

    def quietest(self, start: int, end: int) -> int:
        """The quietest point from `start` to `end`."""
        first, last = -(-start // self.frame), end // self.frame
        if first >= last:
            return (start + end) // 2
        return (first + int(np.argmin(self.smooth_db[first:last]))) * self.frame + self.frame // 2

    def loudness_over_pause_db(self, at: int) -> float:
        """How far the sound around a sample lies over the threshold."""
        frame = min(at // self.frame, len(self.smooth_db) - 1)
        return float(self.smooth_db[frame] - self._thresholds_db[frame])


def _joined_runs(mask: NDArray[np.bool_], gap: int) -> list[tuple[int, int]]:
    """The (start, end) of each run of true frames, joined across gaps shorter than `gap`."""
    frames = np.flatnonzero(mask)
    if not len(frames):
        return []
    breaks = np.flatnonzero(np.diff(frames) > gap)
    starts, ends = frames[np.append(0, breaks + 1)], frames[np.append(breaks, -1)] + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _decibels(power: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(10 * np.log10(np.maximum(power, 1e-12)), dtype=np.float64)


def _threshold_db(levels_db: NDArray[np.float64]) -> float:
    """6 dB over the floor, but from 38 to 12 dB under the loud passages."""
    if not len(levels_db):
        return 0.0
    floor = float(np.percentile(levels_db, 3))
    # Loud passages are judged among what stands out of the floor, which may be little of the file.
    above = levels_db[levels_db > floor + 10]
    loud = float(np.percentile(above if len(above) >= 10 else levels_db, 85))
    return max(min(max(floor + 6, loud - 38), loud - 12), _DIGITAL_SILENCE_DB)

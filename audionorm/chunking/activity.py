"""Tell sound from pauses, with a threshold that follows the recording's own noise floor."""

import numpy as np
from numpy.typing import NDArray

_DIGITAL_SILENCE_DB = -110.0


class Activity:
    """Which frames of a recording hold sound, from the mean power of each frame of about 10 ms."""

    def __init__(self, power: NDArray[np.float64], frame: int, total: int) -> None:
        self.frame, self.total = frame, total
        self.levels_db = _decibels(power)
        self.smooth_db = _decibels(np.convolve(power, np.full(5, 0.2))[2 : 2 + len(power)])
        self.threshold_db = _threshold_db(self.smooth_db[self.levels_db > _DIGITAL_SILENCE_DB])
        self._active = self.levels_db > self.threshold_db

    def runs(self) -> list[tuple[int, int]]:
        """The (start, end) of each stretch of sound, in samples."""
        edges = np.flatnonzero(np.diff(self._active, prepend=False, append=False))
        samples = np.minimum(edges * self.frame, self.total).tolist()
        return list(zip(samples[::2], samples[1::2], strict=True))

    def trim(self, start: int, end: int, margin: int) -> tuple[int, int]:
        """`start` and `end` moved in to `margin` from the first and last sound, if there is any."""
        first = start // self.frame
        found = np.flatnonzero(self._active[first : -(-end // self.frame)])
        if not len(found):
            return start, end
        sound_start, sound_end = first + int(found[0]), first + int(found[-1]) + 1
        return max(start, sound_start * self.frame - margin), min(
            end, sound_end * self.frame + margin
        )

    def quietest(self, start: int, end: int) -> int:
        """The quietest point from `start` to `end`."""
        first, last = -(-start // self.frame), end // self.frame
        if first >= last:
            return (start + end) // 2
        return (first + int(np.argmin(self.smooth_db[first:last]))) * self.frame + self.frame // 2

    def loudness_over_pause_db(self, at: int) -> float:
        """How far the sound around a sample lies over the threshold."""
        return (
            float(self.smooth_db[min(at // self.frame, len(self.smooth_db) - 1)])
            - self.threshold_db
        )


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

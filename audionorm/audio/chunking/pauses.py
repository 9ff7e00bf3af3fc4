"""Find the pauses near a cue's edge, and tell whether a cut lies in speech."""

import bisect
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import true_runs
from audionorm.core.lengths import ceil_div

# Relative to the level of the whole recording.
_SPEECH_DB = -13.0
_PAUSE_DB = -22.0

# A frame is 10 ms.
_EDGE_FRAMES = 2
_MIN_PAUSE_FRAMES = 10


class Pause(NamedTuple):
    start: int
    end: int


class Pauses:
    """The pauses of a recording, from the mean power of each frame. Positions are in samples."""

    def __init__(self, power: NDArray[np.float64], frame: int, total: int) -> None:
        self._power = power
        self._frame = frame
        self._total = total
        self.edge = _EDGE_FRAMES * frame
        """How much of a clip's end has to be quiet."""

        mean_power = float(power.mean())
        self._speech_power = mean_power * 10 ** (_SPEECH_DB / 10)
        over_noise = 3 * float(np.percentile(power, 5))
        pause_power = max(mean_power * 10 ** (_PAUSE_DB / 10), over_noise)
        self._pauses = [
            Pause(start * frame, min(end * frame, total))
            for start, end in true_runs(power <= min(self._speech_power, pause_power))
            if end - start >= _MIN_PAUSE_FRAMES or start == 0 or end == len(power)
        ]

    def __bool__(self) -> bool:
        return bool(self._pauses)

    def near(self, position: int, before: int, after: int) -> Pause | None:
        """The longest pause that reaches to within `before` or `after` of a position.

        A nearer, shorter one may be only the closure of a stop consonant.
        """
        first = bisect.bisect_left(self._pauses, position - before, key=lambda pause: pause.end)
        stop = bisect.bisect_right(self._pauses, position + after, key=lambda pause: pause.start)
        return max(
            self._pauses[first:stop], key=lambda pause: pause.end - pause.start, default=None
        )

    def holds(self, position: int) -> bool:
        """Whether a cut lies well inside a pause."""
        pause = self.near(position, 0, 0)
        return (
            pause is not None
            and pause.start <= max(0, position - self.edge)
            and min(self._total, position + self.edge) <= pause.end
        )

    def power_around(self, position: int) -> float:
        """The power of the loudest frame beside a cut."""
        return self._max_power(position - self.edge, position + self.edge)

    def quietest(self, low: int, high: int) -> int:
        """The border between frames, from `low` to `high`, with the least sound on its sides."""
        borders = range(ceil_div(low, self._frame) * self._frame, high + 1, self._frame)
        return min(borders, key=self.power_around, default=low)

    def cuts_speech(self, start: int, end: int) -> bool:
        """Whether a clip starts or ends in speech."""
        start_power = self._max_power(start, start + self.edge)
        end_power = self._max_power(end - self.edge, end)
        return max(start_power, end_power) > self._speech_power

    def has_speech(self, start: int, end: int) -> bool:
        """Whether the whole frames of a gap hold more sound at the level of speech than a click."""
        frames = self._power[ceil_div(start, self._frame) : end // self._frame]
        return int(np.sum(frames > self._speech_power)) > _EDGE_FRAMES

    def _max_power(self, start: int, end: int) -> float:
        frames = self._power[max(0, start) // self._frame : ceil_div(end, self._frame)]
        return float(frames.max()) if len(frames) else 0.0

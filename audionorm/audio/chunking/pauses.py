"""Find the pauses near a cue's edge, and tell whether a cut lies in speech."""

import bisect

import numpy as np
from numpy.typing import NDArray

_SPEECH_DB, _PAUSE_DB = -13.0, -22.0
"""Relative to the level of the whole recording."""

# In frames of 10 ms.
_EDGE, _SHORTEST_PAUSE = 2, 10

Pause = tuple[int, int]


class Pauses:
    """The pauses of a recording, from the mean power of each frame. Positions are in samples."""

    def __init__(self, power: NDArray[np.float64], frame: int, total: int) -> None:
        self._power, self._frame, self._total = power, frame, total
        level = float(power.mean())
        self._speech = level * 10 ** (_SPEECH_DB / 10)
        over_noise = 3 * float(np.percentile(power, 5))
        quiet = power <= min(self._speech, max(level * 10 ** (_PAUSE_DB / 10), over_noise))
        edges = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).tolist()
        self._pauses = [
            (start * frame, min(end * frame, total))
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            if end - start >= _SHORTEST_PAUSE or start == 0 or end == len(power)
        ]
        self.edge = _EDGE * frame
        """How much of a clip's end has to be quiet."""

    def __bool__(self) -> bool:
        return bool(self._pauses)

    def near(self, at: int, before: int, after: int) -> Pause | None:
        """The longest pause that reaches to within `before` or `after` of a sample.

        A nearer, shorter one may be only the closure of a stop consonant.
        """
        first = bisect.bisect_left(self._pauses, at - before, key=lambda pause: pause[1])
        stop = bisect.bisect_right(self._pauses, at + after, key=lambda pause: pause[0])
        return max(self._pauses[first:stop], key=lambda pause: pause[1] - pause[0], default=None)

    def holds(self, at: int) -> bool:
        """Whether a cut lies well inside a pause."""
        start, end = self.near(at, 0, 0) or (at + 1, at)
        return start <= max(0, at - self.edge) and min(self._total, at + self.edge) <= end

    def loudness(self, start: int, end: int) -> float:
        """The power of the loudest frame that some samples touch."""
        frames = self._power[max(0, start) // self._frame : -(-end // self._frame)]
        return float(frames.max()) if len(frames) else 0.0

    def quietest(self, low: int, high: int) -> int:
        """The border between frames, from `low` to `high`, with the least sound on its sides."""
        borders = range(-(-low // self._frame) * self._frame, high + 1, self._frame)
        return min(
            borders, key=lambda at: self.loudness(at - self.edge, at + self.edge), default=low
        )

    def cuts_speech(self, start: int, end: int) -> bool:
        """Whether a clip starts or ends in speech."""
        ends = self.loudness(start, start + self.edge), self.loudness(end - self.edge, end)
        return max(ends) > self._speech

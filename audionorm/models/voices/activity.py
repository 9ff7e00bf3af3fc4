"""What a segmentation model saw in the overlapping windows of a recording."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from audionorm.audio import true_runs
from audionorm.models.model import MODEL_RATE

WINDOW = 160_000
WINDOW_FRAMES = 589
_FRAME = 270
_HOP_FRAMES = 148

_FRAME_MS = 1000 * _FRAME / MODEL_RATE
_FIRST_PAIR = 4
"""The classes are no voice, each of three voices alone, and then their pairs."""

_WEIGHTS = np.hamming(WINDOW_FRAMES)
"""A window knows least about its ends."""

_MAY_BE_OVERLAP = 0.2
_IS_OVERLAP = 0.5
_MOST_OVERLAP_MS = 100
_IS_CHANGE = 0.5
_LEAST_FRAMES_OF_A_VOICE = 9


def window_starts(length: int) -> range:
    """The first sample of each window over a recording of so many samples."""
    hop = _HOP_FRAMES * _FRAME
    return range(0, max(0, length - WINDOW) + hop, hop)


class SpeakerActivity:
    """Made from each window's probabilities, by frame and class, and the recording's length in samples.

    Times are in milliseconds.
    """

    def __init__(self, windows: Iterable[NDArray[np.float32]], length: int) -> None:
        frames = _HOP_FRAMES * len(window_starts(length)) + WINDOW_FRAMES
        voice, overlap, weights = np.zeros((3, frames), np.float32)
        self._classes: list[NDArray[np.uint8]] = []
        for index, probabilities in enumerate(windows):
            place = slice(index * _HOP_FRAMES, index * _HOP_FRAMES + len(probabilities))
            weight = _WEIGHTS[: len(probabilities)]  # A short recording has fewer frames.
            voice[place] += weight * (1 - probabilities[:, 0])
            overlap[place] += weight * probabilities[:, _FIRST_PAIR:].sum(axis=1)
            weights[place] += weight
            self._classes.append(probabilities.argmax(axis=1).astype(np.uint8))
        self._has_voice = voice > weights / 2
        self._has_overlap = overlap > weights * _IS_OVERLAP
        self._may_have_overlap = overlap > weights * _MAY_BE_OVERLAP

    def voiced(self) -> list[tuple[int, int]]:
        """The start and the end of each stretch with a voice, spoken or sung."""
        return _times(self._has_voice)

    def overlaps(self) -> list[tuple[int, int]]:
        """Likewise, those in which two voices surely sound at once."""
        return _times(self._has_overlap)

    def is_mixed(self, start: int, end: int) -> bool:
        """Whether a span may have two voices, at once or one after the other."""
        frames = self._may_have_overlap[int(start / _FRAME_MS) : int(end / _FRAME_MS)]
        if frames.sum() * _FRAME_MS > _MOST_OVERLAP_MS:
            return True
        return self.change_share(start, end) > _IS_CHANGE

    def change_share(self, start: int, end: int) -> float:
        """The share of the windows that hear one voice follow another."""
        first, stop = int(start / _FRAME_MS), int(end / _FRAME_MS) + 1
        earliest = max(0, (first - WINDOW_FRAMES) // _HOP_FRAMES + 1)
        votes = total = 0.0
        for index, classes in enumerate(
            self._classes[earliest : stop // _HOP_FRAMES + 1], earliest
        ):
            offset = index * _HOP_FRAMES
            seen = slice(max(0, first - offset), stop - offset)
            frames = np.bincount(classes[seen], minlength=_FIRST_PAIR)[1:_FIRST_PAIR]
            weight = float(_WEIGHTS[seen].sum())
            total += weight
            if np.count_nonzero(frames >= _LEAST_FRAMES_OF_A_VOICE) > 1:
                votes += weight
        return votes / total if total else 0.0


def _times(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    return [(round(first * _FRAME_MS), round(stop * _FRAME_MS)) for first, stop in true_runs(mask)]

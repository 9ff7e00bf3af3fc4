"""Group embeddings into voices, in time and memory that are linear in their number."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.core.batches import batched
from audionorm.core.segmentation import StoredVoice

Embedding = NDArray[np.float32]
"""A vector of length 1. The product of two is their cosine."""

SAME_VOICE = 0.45
"""A second of speech has a higher cosine with the centre of its own voice, and seldom with another."""

OTHER_VOICE = 0.25
"""A second of speech seldom has a lower cosine with the centre of its own voice."""

CLEAR_SECONDS = 0.8
"""The embedding of less speech says too little to found a voice."""

_SAME_CENTRE = 0.7
"""The centres of two samples of one voice, of ten seconds each, have a higher cosine."""

_MOST_VOICES = 1000
"""Beyond so many, those with the least speech are forgotten."""

_LEAST_MEAN_COSINE = 0.5
"""Two like voices reach 0.4. The parts of one voice that stay under it are joined by their centres."""

_STORED_TYPE = "<f2"


class Group(NamedTuple):
    """Some embeddings, each of which counts by its seconds."""

    mean: NDArray[np.float32]
    """The product of two means is the mean cosine between the groups' members."""

    seconds: float

    @classmethod
    def of(cls, groups: Iterable["Group"]) -> "Group":
        means, seconds = zip(*groups, strict=True)
        return cls(np.average(means, axis=0, weights=seconds).astype(np.float32), sum(seconds))

    @classmethod
    def from_stored(cls, voice: StoredVoice) -> "Group":
        return cls(np.frombuffer(voice.mean, _STORED_TYPE).astype(np.float32), voice.seconds)

    def stored(self) -> StoredVoice:
        return StoredVoice(self.mean.astype(_STORED_TYPE).tobytes(), round(self.seconds, 3))

    @property
    def centre(self) -> Embedding:
        return unit(self.mean)


def unit(vector: NDArray[np.floating]) -> Embedding:
    return np.asarray(vector / max(1e-9, float(np.linalg.norm(vector))), np.float32)


def find_voices(groups: Iterable[Group]) -> list[Group]:
    """Join the groups that are of one voice. The voice with the most speech comes first."""
    voices: list[Group] = []
    for block in batched(groups, _MOST_VOICES):
        voices = _joined_by_centres(_joined_by_average_linkage(voices + block))[:_MOST_VOICES]
    return voices


def _joined_by_average_linkage(groups: list[Group]) -> list[Group]:
    """Each round joins all pairs that are each other's nearest, as joining them in turn would."""
    means = np.array([group.mean for group in groups], np.float32)
    seconds = np.array([group.seconds for group in groups], float)
    while True:
        cosines = means @ means.T
        np.fill_diagonal(cosines, -1)
        rows, nearest = np.arange(len(means)), cosines.argmax(axis=1)
        is_mutual = (nearest[nearest] == rows) & (rows < nearest)
        left = np.flatnonzero(is_mutual & (cosines[rows, nearest] >= _LEAST_MEAN_COSINE))
        if not len(left):
            return _longest_first(map(Group, means, seconds.tolist()))
        right = nearest[left]
        seconds[left] += seconds[right]
        means[left] += (means[right] - means[left]) * (seconds[right] / seconds[left])[:, None]
        means, seconds = np.delete(means, right, axis=0), np.delete(seconds, right)


def _joined_by_centres(groups: list[Group]) -> list[Group]:
    """Noise lowers the cosines of single phrases, and averages out in a centre.

    The less speech a group has, the further its centre may lie from that of its voice.
    """
    voices: list[Group] = []
    centres = np.zeros((len(groups), len(groups[0].mean)), np.float32)
    for group in groups:
        cosines = centres[: len(voices) + 1] @ group.centre
        index = int(cosines.argmax())
        if cosines[index] >= np.interp(group.seconds, (1, 10), (SAME_VOICE, _SAME_CENTRE)):
            voices[index] = Group.of((voices[index], group))
        else:
            index = len(voices)
            voices.append(group)
        centres[index] = voices[index].centre
    return _longest_first(voices)


def _longest_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -group.seconds)

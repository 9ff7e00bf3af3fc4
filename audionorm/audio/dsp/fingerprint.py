"""A fingerprint that survives encoding, resampling, trimming and gain, and an index to find it in.

Each frame gives 32 bits: whether the difference in energy between two neighbouring bands has grown
since an earlier frame (Haitsma and Kalker, "A Highly Robust Audio Fingerprinting System", 2002).
Unrelated audio differs in half of the bits.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from audionorm.audio.dsp.arrays import Samples

Words = NDArray[np.uint32]
"""One for each frame. That of a quiet frame is 0."""

RATE = 8000
FRAMES_A_SECOND = 125
_FRAME, _HOP, _LAG = 1024, RATE // FRAMES_A_SECOND, 4
_QUIET = 10 ** (-25 / 10)

LEAST_FRAMES = FRAMES_A_SECOND // 4
_SURE_FRAMES, _STRETCH_FRAMES = FRAMES_A_SECOND, 3 * FRAMES_A_SECOND
_MOST_ERRORS, _MOST_ERRORS_IF_SHORT = 0.25, 0.1
"""Two takes of one word by one speaker can be as close as 0.2, so short audio has to be closer."""

_HITS_A_WORD, _CANDIDATES = 16, 8


def fingerprint(blocks: Iterable[Samples]) -> Words:
    """The words of mono audio at RATE."""
    edges = np.round(np.geomspace(300, 3000, 34) * _FRAME / RATE).astype(int)
    window, rest = np.hanning(_FRAME).astype(np.float32), np.empty(0, np.float32)
    words, powers = [np.empty(0, np.uint32)], []
    for block in blocks:
        rest = np.concatenate((rest, block))
        if len(rest) < _FRAME + _LAG * _HOP:
            continue
        spectrum = np.fft.rfft(sliding_window_view(rest, _FRAME)[::_HOP] * window)[:, : edges[-1]]
        bands = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, edges[:-1], axis=1)
        slopes = np.diff(bands, axis=1)
        words.append(np.packbits(slopes[_LAG:] > slopes[:-_LAG], axis=1).view("<u4")[:, 0])
        powers.append(bands[_LAG:].sum(axis=1))
        rest = rest[len(words[-1]) * _HOP :]
    whole = np.concatenate(words)
    if powers:
        power = np.concatenate(powers)
        whole[power <= _QUIET * np.percentile(power, 95)] = 0
    return whole


class Match(NamedTuple):
    """The position of a reference, where in it the audio starts, and the share of bits that differ."""

    reference: int
    seconds: float
    errors: float


class Index:
    """The words of some references, end to end, and their order. It takes 12 bytes a frame."""

    def __init__(self, references: Sequence[Words]) -> None:
        self._starts = np.cumsum([0, *map(len, references)])
        self._words = np.concatenate([np.empty(0, np.uint32), *references])
        loud = np.flatnonzero(self._words).astype(np.uint32)
        self._positions = loud[np.argsort(self._words[loud], kind="stable")]
        self._sorted = self._words[self._positions]

    def find(self, words: Words) -> Match | None:
        """The best reference that shares a stretch with some audio."""
        frames = np.flatnonzero(words)
        if not (len(frames) and len(self._sorted)):
            return None
        first = self._sorted.searchsorted(words[frames])
        hits = np.minimum(self._sorted.searchsorted(words[frames], "right") - first, _HITS_A_WORD)
        found = np.repeat(first - np.cumsum(hits) + hits, hits) + np.arange(hits.sum())
        positions = self._positions[found].astype(np.int64)
        references = self._starts.searchsorted(positions, "right") - 1
        pairs = np.stack((references, positions - np.repeat(frames, hits)), axis=1)
        candidates, votes = np.unique(pairs, axis=0, return_counts=True)
        best = candidates[np.argsort(-votes, kind="stable")[:_CANDIDATES]].tolist()
        matches = (self._compare(words, reference, offset) for reference, offset in best)
        return min(filter(None, matches), key=lambda match: match.errors, default=None)

    def _compare(self, words: Words, reference: int, offset: int) -> Match | None:
        """`offset` is the position of the first of `words` among those of all references."""
        low, high = self._starts[reference : reference + 2].tolist()
        start, end = max(low, offset), min(high, offset + len(words))
        ours, theirs = words[start - offset : end - offset], self._words[start:end]
        errors = np.bitwise_count((ours ^ theirs)[(ours != 0) & (theirs != 0)]) / 32
        if len(errors) < LEAST_FRAMES:
            return None
        stretch, sums = min(len(errors), _STRETCH_FRAMES), np.cumsum([0, *errors])
        share = float((sums[stretch:] - sums[:-stretch]).min() / stretch)
        if share >= (_MOST_ERRORS if stretch >= _SURE_FRAMES else _MOST_ERRORS_IF_SHORT):
            return None
        return Match(reference, (start - low) / FRAMES_A_SECOND, share)

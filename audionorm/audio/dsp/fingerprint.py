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

Fingerprint = NDArray[np.uint32]
"""A hash of 32 bits for each frame. The hash of a quiet frame is 0."""

RATE = 8000
FRAMES_A_SECOND = 125
_FRAME_SAMPLES = 1024
_HOP_SAMPLES = RATE // FRAMES_A_SECOND
_LAG_FRAMES = 4
_QUIET_POWER_RATIO = 10 ** (-25 / 10)

_MIN_FRAMES = FRAMES_A_SECOND // 4
_COMPARED_FRAMES = 3 * FRAMES_A_SECOND
_MAX_BIT_ERROR_RATE = 0.25
_SHORT_FRAMES = FRAMES_A_SECOND
_MAX_BIT_ERROR_RATE_IF_SHORT = 0.1
"""Two takes of one word by one speaker can be as close as 0.2, so short audio has to be closer."""

_MAX_HITS_PER_HASH = 16
_MAX_CANDIDATES = 8


def fingerprint(blocks: Iterable[Samples]) -> Fingerprint:
    """The fingerprint of mono audio at RATE."""
    band_edges = np.round(np.geomspace(300, 3000, 34) * _FRAME_SAMPLES / RATE).astype(int)
    window = np.hanning(_FRAME_SAMPLES).astype(np.float32)
    pending = np.empty(0, np.float32)
    hashes = [np.empty(0, np.uint32)]
    powers = []
    for block in blocks:
        pending = np.concatenate((pending, block))
        if len(pending) < _FRAME_SAMPLES + _LAG_FRAMES * _HOP_SAMPLES:
            continue
        frames = sliding_window_view(pending, _FRAME_SAMPLES)[::_HOP_SAMPLES]
        spectrum = np.fft.rfft(frames * window)[:, : band_edges[-1]]
        bands = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, band_edges[:-1], axis=1)
        slopes = np.diff(bands, axis=1)
        bits = slopes[_LAG_FRAMES:] > slopes[:-_LAG_FRAMES]
        hashes.append(np.packbits(bits, axis=1).view("<u4")[:, 0])
        powers.append(bands[_LAG_FRAMES:].sum(axis=1))
        pending = pending[len(bits) * _HOP_SAMPLES :]
    result = np.concatenate(hashes)
    if powers:
        power = np.concatenate(powers)
        result[power <= _QUIET_POWER_RATIO * np.percentile(power, 95)] = 0
    return result


class Match(NamedTuple):
    """The index of a reference, where in it the audio starts, and the share of bits that differ."""

    reference: int
    seconds: float
    bit_error_rate: float


class FingerprintIndex:
    """Finds which of some reference fingerprints a query repeats. It takes 12 bytes a frame.

    The references lie end to end in one array. A position counts frames in that array.
    """

    def __init__(self, references: Sequence[Fingerprint]) -> None:
        self._starts = np.cumsum([0, *map(len, references)])
        self._hashes = np.concatenate([np.empty(0, np.uint32), *references])
        loud = np.flatnonzero(self._hashes).astype(np.uint32)
        self._sorted_positions = loud[np.argsort(self._hashes[loud], kind="stable")]
        self._sorted_hashes = self._hashes[self._sorted_positions]

    @staticmethod
    def is_too_short(reference: Fingerprint) -> bool:
        """Whether audio has so little sound that no copy of it can be found."""
        return bool(np.count_nonzero(reference) < _MIN_FRAMES)

    def find(self, query: Fingerprint) -> Match | None:
        """The best reference that shares a stretch with the query."""
        candidates = self._candidates(query)
        matches = (self._compare(query, reference, offset) for reference, offset in candidates)
        return min(filter(None, matches), key=lambda match: match.bit_error_rate, default=None)

    def _candidates(self, query: Fingerprint) -> list[list[int]]:
        """The pairs [reference, position of the query's start] that most equal hashes vote for."""
        frames = np.flatnonzero(query)
        if not (len(frames) and len(self._sorted_hashes)):
            return []
        first = self._sorted_hashes.searchsorted(query[frames])
        stop = self._sorted_hashes.searchsorted(query[frames], "right")
        counts = np.minimum(stop - first, _MAX_HITS_PER_HASH)
        # The ranges from `first` to `first + counts`, one after another.
        hits = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        positions = self._sorted_positions[hits].astype(np.int64)
        references = self._starts.searchsorted(positions, "right") - 1
        pairs = np.stack((references, positions - np.repeat(frames, counts)), axis=1)
        candidates, votes = np.unique(pairs, axis=0, return_counts=True)
        ranking = np.argsort(-votes, kind="stable")
        best: list[list[int]] = candidates[ranking[:_MAX_CANDIDATES]].tolist()
        return best

    def _compare(self, query: Fingerprint, reference: int, offset: int) -> Match | None:
        """Judge the best stretch of a query whose first frame lies at the position `offset`."""
        reference_start, reference_end = self._starts[reference : reference + 2].tolist()
        start = max(reference_start, offset)
        end = min(reference_end, offset + len(query))
        query_hashes = query[start - offset : end - offset]
        reference_hashes = self._hashes[start:end]
        both_loud = (query_hashes != 0) & (reference_hashes != 0)
        errors = np.bitwise_count((query_hashes ^ reference_hashes)[both_loud]) / 32
        if len(errors) < _MIN_FRAMES:
            return None
        length = min(len(errors), _COMPARED_FRAMES)
        sums = np.cumsum([0, *errors])
        error_rate = float((sums[length:] - sums[:-length]).min() / length)
        limit = _MAX_BIT_ERROR_RATE if length >= _SHORT_FRAMES else _MAX_BIT_ERROR_RATE_IF_SHORT
        if error_rate >= limit:
            return None
        return Match(reference, (start - reference_start) / FRAMES_A_SECOND, error_rate)

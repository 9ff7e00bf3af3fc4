"""A fingerprint that survives encoding, resampling, trimming and gain, and an index to find it in.

Each frame gives 32 bits: whether the difference in energy between two neighbouring bands has grown
since an earlier frame (Haitsma and Kalker, "A Highly Robust Audio Fingerprinting System", 2002).
Unrelated audio differs in half of the bits.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
_BAND_EDGES = np.round(np.geomspace(300, 3000, 34) * _FRAME_SAMPLES / RATE).astype(int)
_WINDOW = np.hanning(_FRAME_SAMPLES).astype(np.float32)
_QUIET_POWER_RATIO = 10 ** (-25 / 10)
_EMPTY_BAND_RATIO = 1e-6
"""In a pure tone, most bands are this empty. Their bits would say nothing about the recording."""

_MIN_FRAMES = FRAMES_A_SECOND // 10
_COMPARED_FRAMES = 3 * FRAMES_A_SECOND
_MAX_BIT_ERROR_RATE = 0.25
_WHOLE_SHARE = 0.6
_MAX_HITS_PER_HASH = 16
_MAX_CANDIDATES = 8
_FEW_FRAMES = FRAMES_A_SECOND // 2
_ONE_BIT_OR_NONE = np.array([0, *(1 << bit for bit in range(32))], np.uint32)


def fingerprint(blocks: Iterable[Samples]) -> Fingerprint:
    """The fingerprint of mono audio at RATE. Silence is added at both ends, for short sounds."""
    pending = np.empty(0, np.float32)
    hashes = [np.empty(0, np.uint32)]
    powers = []
    for block in _with_margins(blocks):
        pending = np.concatenate((pending, block))
        if len(pending) < _FRAME_SAMPLES + _LAG_FRAMES * _HOP_SAMPLES:
            continue
        frames = sliding_window_view(pending, _FRAME_SAMPLES)[::_HOP_SAMPLES]
        spectrum = np.fft.rfft(frames * _WINDOW)[:, : _BAND_EDGES[-1]]
        bands = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, _BAND_EDGES[:-1], axis=1)
        slopes = np.diff(bands, axis=1)
        bits = slopes[_LAG_FRAMES:] > slopes[:-_LAG_FRAMES]
        hashes.append(np.packbits(bits, axis=1).view("<u4")[:, 0])
        power = bands.sum(axis=1)
        filled_bands = np.count_nonzero(bands > _EMPTY_BAND_RATIO * power[:, None], axis=1)
        powers.append(np.where(2 * filled_bands > bands.shape[1], power, 0)[_LAG_FRAMES:])
        pending = pending[len(bits) * _HOP_SAMPLES :]
    result = np.concatenate(hashes)
    if powers:
        power = np.concatenate(powers)
        loud_power = np.sort(power)[int(0.95 * len(power))]
        result[power <= _QUIET_POWER_RATIO * loud_power] = 0
    return result


def _with_margins(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """The blocks, with half a frame of silence before the first and after the last."""
    margin = np.zeros(_FRAME_SAMPLES // 2, np.float32)
    previous = margin
    for number, block in enumerate(blocks):
        if number:
            yield previous
        previous = block if number else np.concatenate((margin, block))
    yield np.concatenate((previous, margin))


class Match(NamedTuple):
    """A reference that shares a stretch with a query. Two takes of a short word can match, too."""

    reference: int
    offset_seconds: float
    """Where in the reference the query starts. It is negative if the query starts earlier."""

    start_seconds: float
    """Where in the reference both first have sound."""

    sound_seconds: float
    """For how long both have sound."""

    bit_error_rate: float
    """The share of bits that differ, in the best three seconds."""

    is_whole: bool
    """Whether the two agree in most of the sound that either has."""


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

    def matches(self, query: Fingerprint) -> list[Match]:
        """The references that share a stretch with the query, the closest first."""
        candidates = self._candidates(query)
        matches = (self._compare(query, reference, offset) for reference, offset in candidates)
        return sorted(filter(None, matches), key=lambda match: match.bit_error_rate)

    def _candidates(self, query: Fingerprint) -> list[tuple[int, int]]:
        """The references, and positions of the query's start, that most equal hashes vote for."""
        frames = np.flatnonzero(query)
        if not (len(frames) and len(self._sorted_hashes)):
            return []
        hashes = query[frames]
        if len(frames) < _FEW_FRAMES:  # None of so few may have come through unchanged.
            hashes = (hashes[:, None] ^ _ONE_BIT_OR_NONE).ravel()
            frames = np.repeat(frames, len(_ONE_BIT_OR_NONE))
        first = self._sorted_hashes.searchsorted(hashes)
        stop = self._sorted_hashes.searchsorted(hashes, "right")
        counts = np.minimum(stop - first, _MAX_HITS_PER_HASH)
        if not counts.any():
            return []
        # The ranges from `first` to `first + counts`, one after another.
        hits = np.repeat(first - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        positions = self._sorted_positions[hits].astype(np.int64)
        references = self._starts.searchsorted(positions, "right") - 1
        offsets = positions - np.repeat(frames, counts)
        votes = Counter(zip(references.tolist(), offsets.tolist(), strict=True))
        return [candidate for candidate, _ in votes.most_common(_MAX_CANDIDATES)]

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
        sums = np.concatenate(([0], errors.cumsum()))
        error_rate = float((sums[length:] - sums[:-length]).min() / length)
        if error_rate >= _MAX_BIT_ERROR_RATE:
            return None
        all_hashes = self._hashes[reference_start:reference_end]
        loud_frames = max(np.count_nonzero(query), np.count_nonzero(all_hashes))
        agrees = sums[-1] / len(errors) < _MAX_BIT_ERROR_RATE
        return Match(
            reference=reference,
            offset_seconds=(offset - reference_start) / FRAMES_A_SECOND,
            start_seconds=(start - reference_start + int(both_loud.argmax())) / FRAMES_A_SECOND,
            sound_seconds=len(errors) / FRAMES_A_SECOND,
            bit_error_rate=error_rate,
            is_whole=bool(agrees and len(errors) >= _WHOLE_SHARE * loud_frames),
        )

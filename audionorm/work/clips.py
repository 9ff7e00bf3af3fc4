"""Turn spans into staged clips: drop the silent, set the level, flag, write and verify."""

import bisect
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from audionorm.cut.spans import Span
from audionorm.dsp import arrays, quality
from audionorm.dsp.arrays import FULL_SCALE, Samples
from audionorm.dsp.level import decibels, extremes, quantize, quantized_peak, safe_gain_db
from audionorm.dsp.loudness import gain_to_lufs, gating_powers
from audionorm.execute.tasks import Context
from audionorm.lengths import rescale
from audionorm.names import clip_id
from audionorm.store import files
from audionorm.store.journal import StoredClip
from audionorm.work.clip_file import write_clip
from audionorm.work.job import Job
from audionorm.work.render import Rendering
from audionorm.work.signal import BLOCK_SAMPLES, Signal
from audionorm.work.spans import watched_blocks


class _Stretch:
    """The blocks of a span, to be gone through several times. A short one is read once."""

    def __init__(self, signal: Signal, start: int, end: int, context: Context) -> None:
        self._read = partial(watched_blocks, signal, start, end, context)
        self.short = end - start <= BLOCK_SAMPLES
        self._kept = list(self._read()) if self.short else None
        self.low, self.high = extremes(self)

    def __iter__(self) -> Iterator[Samples]:
        return self._read() if self._kept is None else iter(self._kept)

    @property
    def peak(self) -> float:
        return max(self.high, -self.low)


def _zeros(count: int) -> Iterator[Samples]:
    for at in range(0, count, BLOCK_SAMPLES):
        yield np.zeros(min(BLOCK_SAMPLES, count - at), np.float32)


class ClipMaker:
    """Makes the clips of one unit. Roles share their gain, which the first role's level sets."""

    def __init__(
        self, roles: Sequence[Rendering], total: int, prefix: str, job: Job, context: Context
    ) -> None:
        self._roles, self._prefix, self._job, self._context = roles, prefix, job, context
        self._recipe = job.recipe
        self._folder = f"{job.staging}{os.sep}{os.getpid()}"
        self._source_gain: tuple[float, bool] | None = None
        wanted = job.recipe.loudness
        if wanted.scope == "source" and total and (wanted.lufs, wanted.peak_db) != (None, None):
            self._source_gain = self._gain(self._stretches(0, total), 0)

    def _stretches(self, start: int, end: int) -> list[_Stretch]:
        return [_Stretch(role.signal, start, end, self._context) for role in self._roles]

    def make(self, span: Span) -> StoredClip | None:
        """The clip, with the paths at which it is staged, or None if it is silent."""
        stretches = self._stretches(span.start, span.end)
        if any(map(self._is_silent, stretches, self._roles)):
            return None
        gain_db, limited = self._source_gain or self._gain(stretches, span.pad)
        length, first = span.end - span.start + span.pad, stretches[0]
        peak = quantized_peak(first.peak, gain_db)
        if peak == 0:
            return None
        paths, digests, sizes = zip(
            *(self._write(s, span, gain_db) for s in stretches), strict=True
        )
        joint = (
            digests[0]
            if len(digests) == 1
            else hashlib.sha256("".join(digests).encode()).hexdigest()
        )
        rms = (sum(map(arrays.energy, first)) / length) ** 0.5 * 10 ** (gain_db / 20)
        return StoredClip(
            clip_id(self._prefix, span.start, span.end, self._recipe.rate, joint),
            paths, digests, sizes, span.start, span.end, span.pad, gain_db,
            round(decibels(peak / FULL_SCALE), 2) + 0.0, round(decibels(rms), 2) + 0.0,
            tuple(self._flags(first, span, limited)), span.cue,
        )  # fmt: skip

    def _is_silent(self, stretch: _Stretch, role: Rendering) -> bool:
        # Resampling a constant source makes ripples at its ends, so the source is asked as well.
        if (
            stretch.high - stretch.low < 1.01 / FULL_SCALE
            or role.evidence.low == role.evidence.high
        ):
            return True
        least = self._recipe.min_peak_db
        return least is not None and decibels(stretch.peak) < least

    def _gain(self, stretches: Sequence[_Stretch], pad: int) -> tuple[float, bool]:
        """The gain in dB, and whether it falls short of the loudness that was asked for."""
        wanted = self._recipe.loudness
        low, high = min(s.low for s in stretches), max(s.high for s in stretches)
        if wanted.lufs is None and wanted.peak_db is None:
            return safe_gain_db(0.0, low, high), False
        ceiling = (wanted.peak_db or 0.0) - decibels(max(high, -low))
        target = ceiling
        if wanted.lufs is not None:
            powers = gating_powers(chain(stretches[0], _zeros(pad)), self._recipe.rate)
            target = gain_to_lufs(powers, wanted.lufs)
        gain_db = safe_gain_db(min(target, ceiling, wanted.max_gain_db), low, high)
        return gain_db, gain_db < target - 0.01

    def _write(self, stretch: _Stretch, span: Span, gain_db: float) -> tuple[str, str, int]:
        def quantized() -> Iterable[NDArray[np.int16]]:
            return (quantize(block, gain_db) for block in chain(stretch, _zeros(span.pad)))

        kept = list(quantized()) if stretch.short and span.pad <= BLOCK_SAMPLES else None
        path = f"{self._folder}{os.sep}{files.unique()}.{self._recipe.format}"
        length = span.end - span.start + span.pad
        written = write_clip(
            path, lambda: kept or quantized(), length, self._recipe.rate, durable=self._job.durable
        )
        return path, *written

    def _flags(self, stretch: _Stretch, span: Span, limited: bool) -> Iterator[str]:
        role, rate = self._roles[0], self._recipe.rate
        start, end = (rescale(at, rate, role.format.rate) for at in (span.start, span.end))
        clipped = role.evidence.clipped
        if (
            bisect.bisect_left(clipped, end) - bisect.bisect_left(clipped, start)
            >= quality.CLIPPED_RUNS
        ):
            yield "clipping"
        if abs(sum(map(arrays.total, stretch))) > quality.DC_LIMIT * (span.end - span.start):
            yield "dc_offset"
        if span.forced:
            yield "forced_cut"
        if limited:
            yield "gain_limited"
        upsampled = role.format.rate / 2 < quality.wanted_bandwidth_hz(rate)
        if upsampled or quality.treble_edge_hz(next(iter(stretch)), rate):
            yield "low_bandwidth"
        if role.damage:
            yield "damaged"

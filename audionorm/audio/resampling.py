"""Stage 3: resample a mixed stream, or one range of it, into a buffer."""

import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from audionorm.audio.buffer import AudioBuffer
from audionorm.audio.downmixing import MixedStream, SignalStats
from audionorm.audio.dsp.arrays import Samples
from audionorm.audio.dsp.grid import Grid, Resampler, grid_for, resample_windows
from audionorm.audio.dsp.mixing import Mix
from audionorm.core.lengths import ceil_div, resampled_length
from audionorm.core.records import AudioInfo


class Range(NamedTuple):
    """A part of some work, which runs from 0 to 1."""

    start: float = 0.0
    end: float = 1.0

    def bounds(self, count: int) -> tuple[int, int]:
        """The start and the stop of this range among `count` items."""
        return round(self.start * count), round(self.end * count)


WHOLE = Range()
_NO_END = 2**30


@dataclass
class Seams:
    """Checksums of a lossy range's first window, and of the window after its last, each with the
    margin before it.

    None stands for silence, which any decoder gives alike, whatever its state.
    """

    first: int | None = None
    following: int | None = None


@dataclass(kw_only=True)
class Resampled:
    """A file as samples at the output's rate, with what was measured on the way."""

    samples: AudioBuffer
    info: AudioInfo
    stats: SignalStats
    mix: Mix
    mix_is_guess: bool
    seams: Seams

    def better_mix(self) -> Mix | None:
        """The mix that the whole file calls for, if the guess was wrong."""
        best = self.stats.best_mix(self.info.layout) if self.mix_is_guess else None
        return None if best == self.mix else best

    def is_followed_by(self, later: "Resampled") -> bool:
        """Whether the next range was decoded as this one's decoder would have gone on."""
        if self.info.lossless:
            return True
        if "format_change" in (*self.info.flags, *later.info.flags):
            return False
        return later.seams.first is not None and later.seams.first == self.seams.following

    def extend(self, later: "Resampled") -> None:
        """Append the range that follows."""
        self.samples.extend(later.samples)
        self.stats.add(later.stats)
        flags = tuple(sorted({*self.info.flags, *later.info.flags}))
        self.info = replace(later.info, num_frames=self.stats.frames, flags=flags)
        self.seams.following = later.seams.following

    def describe(self) -> AudioInfo:
        """`info`, with the mix and the hashes."""
        flags = set(self.info.flags)
        if self.mix.flag:
            flags.add(self.mix.flag)
        if self.info.damage:
            flags.add("damaged")
        hashes = self.stats.hashes()
        return replace(self.info, flags=tuple(sorted(flags)), downmix=self.mix.name, **hashes)


def resample(
    mixed: MixedStream,
    rate: int,
    resampler: Resampler,
    folder: str,
    *,
    part: Range | None = None,
    power_frame: int = 0,
) -> Resampled:
    """Read a stream at `rate`. A long result goes to a file in `folder`.

    `part` is this worker's range of a file that several workers share. Its result always goes to a
    file, so that the others can read it. The power of frames of `power_frame` samples is measured
    on the way, which saves each of them a pass. If the range is WHOLE, the others have to wait, so
    the decoder gets a thread of its own.
    """
    stream = mixed.stream
    grid = grid_for(stream.info.sample_rate, rate)
    samples = AudioBuffer(mixed.mix.channels)
    stats = SignalStats()
    seams = Seams()
    if part is None or part == WHOLE:
        windows = mixed.windows(grid.window, stats)
        results = resample_windows(windows, grid, resampler, mixed.is_int16)
        with stream.reading_ahead(grid.window) if part else nullcontext():
            samples.fill(results, folder, on_disk=bool(part), power_frame=power_frame)
    else:
        total = ceil_div(stream.seekable_frames or 0, grid.window)
        first, stop = part.bounds(total)
        total_frames = (stop - first) * grid.window
        if first < stop == total:  # A lossy file may be longer than its header says.
            stop = _NO_END
        numbers = range(first, stop)
        windows = _windows_with_margins(mixed, grid, numbers, stats, seams, total_frames)
        results = resample_windows(windows, grid, resampler, mixed.is_int16)
        margins_before = 1 if first else 0
        inside = islice(results, margins_before, margins_before + stop - first)
        start = resampled_length(first * grid.window, grid.rate, rate)
        samples.fill(inside, folder, on_disk=True, power_frame=power_frame, start=start)
        next(windows, None)  # If the rates are equal, the margin after has not been read yet.
    return Resampled(
        samples=samples,
        info=stream.describe(),
        stats=stats,
        mix=mixed.mix,
        mix_is_guess=mixed.guessed,
        seams=seams,
    )


def _windows_with_margins(
    mixed: MixedStream,
    grid: Grid,
    numbers: range,
    stats: SignalStats,
    seams: Seams,
    total_frames: int,
) -> Iterator[Samples]:
    """Some windows of the grid, between two margins. It fills in `stats` and `seams`."""
    if not numbers:
        return
    is_lossy = not mixed.stream.info.lossless
    margin: Samples = np.empty(0, np.float32)
    if numbers.start:
        mixed.stream.seek(numbers.start * grid.window - grid.margin)
        margin = next(mixed.windows(grid.margin, SignalStats()), margin)
        if not len(margin):  # A lossy file may be shorter than its header says.
            return
        yield margin
    inside = mixed.windows(grid.window, stats, total_frames)
    for number, window in zip(numbers, inside, strict=False):
        if is_lossy and number == numbers.start:
            seams.first = _checksum(margin, window)
        margin = window[-grid.margin :]
        yield window
    after = mixed.windows(grid.window if is_lossy else grid.margin, SignalStats())
    if (following := next(after, None)) is not None:
        seams.following = _checksum(margin, following)
        yield following[: grid.margin]


def _checksum(margin: Samples, window: Samples) -> int | None:
    return zlib.crc32(window.data, zlib.crc32(margin.data)) if window.any() else None

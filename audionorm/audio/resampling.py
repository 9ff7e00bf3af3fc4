"""Stage 3: resample a mixed stream, or one range of it, into a buffer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio.buffer import AudioBuffer
from audionorm.audio.downmixing import MixedStream, SignalStats
from audionorm.audio.dsp.arrays import Samples
from audionorm.audio.dsp.grid import Grid, Resampler, grid_for, resample_windows
from audionorm.audio.dsp.mixing import Mix
from audionorm.core.lengths import ceil_div
from audionorm.core.records import AudioInfo


class Range(NamedTuple):
    """A part of some work, which runs from 0 to 1."""

    start: float = 0.0
    end: float = 1.0

    def bounds(self, count: int) -> tuple[int, int]:
        """The start and the stop of this range among `count` items."""
        return round(self.start * count), round(self.end * count)


WHOLE = Range()


@dataclass(kw_only=True)
class Resampled:
    """A file as samples at the output's rate, with what was measured on the way."""

    samples: AudioBuffer
    info: AudioInfo
    stats: SignalStats
    mix: Mix
    mix_is_guess: bool

    def better_mix(self) -> Mix | None:
        """The mix that the whole file calls for, if the guess was wrong."""
        best = self.stats.best_mix(self.info.layout) if self.mix_is_guess else None
        return None if best == self.mix else best

    def extend(self, later: "Resampled") -> None:
        """Append the range that follows."""
        self.samples.extend(later.samples)
        self.stats.add(later.stats)
        self.info = replace(later.info, num_frames=self.stats.frames)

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
    file, so that the others can read it. If the range is WHOLE, the others have to wait. The
    decoder then gets a thread of its own, and the power of frames of `power_frame` samples is
    measured on the way, which saves each of them a pass.
    """
    stream = mixed.stream
    grid = grid_for(stream.info.sample_rate, rate)
    samples = AudioBuffer(mixed.mix.channels)
    stats = SignalStats()
    windows = _resampled_windows(mixed, grid, resampler, stats, part or WHOLE)
    if part == WHOLE:
        with stream.reading_ahead(grid.window):
            samples.fill(windows, folder, on_disk=True, power_frame=power_frame)
    else:
        samples.fill(windows, folder, on_disk=part is not None)
    return Resampled(
        samples=samples,
        info=stream.describe(),
        stats=stats,
        mix=mixed.mix,
        mix_is_guess=mixed.guessed,
    )


def _resampled_windows(
    mixed: MixedStream, grid: Grid, resampler: Resampler, stats: SignalStats, part: Range
) -> Iterator[Samples]:
    """The output for each window of the grid that lies in a range."""
    if part == WHOLE:
        return resample_windows(mixed.windows(grid.window, stats), grid, resampler, mixed.is_int16)
    first, stop = part.bounds(ceil_div(mixed.stream.seekable_frames or 0, grid.window))
    count = stop - first
    if not count:
        return iter(())
    # A margin is read on each side of the range, resampled with it, and left out of the result.
    margins_before = 1 if first else 0
    mixed.stream.seek(first * grid.window - margins_before * grid.margin)
    margins = mixed.windows(grid.margin, SignalStats())
    inside = mixed.windows(grid.window, stats, total_frames=count * grid.window)
    windows = chain(islice(margins, margins_before), islice(inside, count), islice(margins, 1))
    results = resample_windows(windows, grid, resampler, mixed.is_int16)
    return islice(results, margins_before, margins_before + count)

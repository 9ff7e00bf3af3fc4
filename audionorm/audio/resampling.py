"""Stage 3: resample a mixed stream, or one range of it, into a buffer."""

from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio.buffer import AudioBuffer
from audionorm.audio.downmixing import MonoStream, SignalStats
from audionorm.audio.dsp import mixing
from audionorm.audio.dsp.grid import Resampler, grid_for, resample_windows
from audionorm.core.records import AudioInfo


class Range(NamedTuple):
    """A part of some work, which runs from 0 to 1."""

    start: float = 0.0
    end: float = 1.0

    def of(self, count: int) -> tuple[int, int]:
        """The first of `count` things that is in this range, and the first that comes after."""
        return round(self.start * count), round(self.end * count)


@dataclass(kw_only=True)
class Resampled:
    """A file as samples at the output's rate, with what was measured on the way."""

    samples: AudioBuffer
    info: AudioInfo
    stats: SignalStats
    mix: mixing.Mix
    guessed: bool

    def better_mix(self) -> mixing.Mix | None:
        """The mix that the whole file calls for, if the guess was wrong."""
        best = self.stats.best_mix(self.info.layout) if self.guessed else None
        return None if best == self.mix else best

    def extend(self, later: "Resampled") -> None:
        """Take in the range that follows."""
        self.samples.extend(later.samples)
        self.stats.add(later.stats)
        self.info = replace(later.info, num_frames=self.stats.frames)

    def describe(self) -> AudioInfo:
        """`info`, with the mix and the fingerprint."""
        flags = {*self.info.flags, self.mix.flag, "damaged" if self.info.damage else None}
        return replace(
            self.info,
            flags=tuple(sorted(filter(None, flags))),
            downmix=self.mix.name,
            **self.stats.hashes(),
        )


def resample(
    mono: MonoStream, rate: int, resampler: Resampler, folder: str, part: Range | None = None
) -> Resampled:
    """Read `mono` at `rate`. A long result goes to a file in `folder`, and so does a `part`."""
    stream, samples, stats = mono.stream, AudioBuffer(2 if mono.mix.right else 1), SignalStats()
    grid = grid_for(stream.info.sample_rate, rate)
    if part is None:
        whole = mono.windows(grid.window, stats)
        samples.fill(resample_windows(whole, grid, resampler, mono.is_int16), folder)
    else:
        first, stop = part.of(-(-(stream.seekable_frames or 0) // grid.window))
        count, lead = stop - first, min(first, 1)
        if count:  # A margin is read on each side, resampled with the windows, and left out.
            stream.seek(first * grid.window - lead * grid.margin)
            own = islice(mono.windows(grid.window, stats, count * grid.window), count)
            margins = mono.windows(grid.margin, SignalStats())
            windows = chain(islice(margins, lead), own, islice(margins, 1))
            results = resample_windows(windows, grid, resampler, mono.is_int16)
            samples.fill(islice(results, lead, lead + count), folder, on_disk=True)
    info = stream.describe()
    return Resampled(samples=samples, info=info, stats=stats, mix=mono.mix, guessed=mono.guessed)


def resample_ahead(
    mono: MonoStream, rate: int, resampler: Resampler, folder: str, power_frame: int
) -> Resampled:
    """`resample` into a file, with a second core for the decoder. It also measures for the cutter."""
    stream, samples, stats = mono.stream, AudioBuffer(2 if mono.mix.right else 1), SignalStats()
    grid = grid_for(stream.info.sample_rate, rate)
    with stream.reading_ahead(grid.window):
        results = resample_windows(mono.windows(grid.window, stats), grid, resampler, mono.is_int16)
        measured = samples.measuring(results, power_frame) if power_frame else results
        samples.fill(measured, folder, on_disk=True)
    info = stream.describe()
    return Resampled(samples=samples, info=info, stats=stats, mix=mono.mix, guessed=mono.guessed)

"""Turn spans into staged clips: leave out the silent, set the level, flag, and write."""

import bisect
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from audionorm.audio.buffer import BLOCK_SAMPLES, AudioBuffer
from audionorm.audio.chunking.spans import Span
from audionorm.audio.dsp import arrays, quality
from audionorm.audio.dsp.arrays import Samples
from audionorm.audio.dsp.level import decibels, extremes
from audionorm.audio.dsp.loudness import gain_to_lufs, gating_powers
from audionorm.audio.output_format import Encoded, OutputFormat
from audionorm.audio.resampling import Resampled
from audionorm.core import files
from audionorm.core.lengths import resampled_length
from audionorm.core.records import Clip, Record


class LevelOptions(Record, frozen=True, kw_only=True):
    """The `loudness` settings, and the peak under which a clip counts as silent."""

    lufs: float | None = None
    peak_db: float | None = None
    scope: str = "clip"
    max_gain_db: float = 30.0
    min_peak_db: float | None = -60.0
    roles_may_rest: bool = False
    """Whether a clip is kept when a role other than the first is silent."""

    @property
    def has_target(self) -> bool:
        return self.lufs is not None or self.peak_db is not None


@dataclass(kw_only=True)
class StagedClip:
    """A clip that is written, but not yet verified. Its id and `files` wait for that."""

    clip: Clip
    contents: dict[str, Callable[[], Iterable[Encoded]]]
    """The path of each role's file, and a function that gives the samples that it should hold."""


class _Stretch:
    """The blocks of a span, to be gone through several times. A short one is read once."""

    def __init__(self, samples: AudioBuffer, start: int, end: int) -> None:
        self._read = partial(samples.blocks, start, end)
        self.short = end - start <= BLOCK_SAMPLES
        self._kept = list(self._read()) if self.short else None
        self.low, self.high = extremes(self)
        self.peak = max(self.high, -self.low)

    def __iter__(self) -> Iterator[Samples]:
        return self._read() if self._kept is None else iter(self._kept)

    def channel(self, at: int) -> Iterator[Samples]:
        return (block if block.ndim == 1 else block[:, at] for block in self)


def write_clips(
    roles: Sequence[Resampled],
    spans: Iterable[Span],
    level: LevelOptions,
    output: OutputFormat,
    staging: str,
) -> Iterator[StagedClip]:
    """Write each span that is kept and not silent. The first role's level sets the gain of all."""
    rate, source_gain = output.sample_rate, None
    if level.scope == "source" and (total := min(len(role.samples) for role in roles)):
        source_gain = _gain([_Stretch(role.samples, 0, total) for role in roles], 0, level, output)
    folder = f"{staging}{os.sep}{os.getpid()}"  # Workers that share a folder wait for its lock.
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    for span in spans:
        if span.reason:
            continue
        stretches = [_Stretch(role.samples, span.start, span.end) for role in roles]
        sounding = roles[:1] if level.roles_may_rest else roles
        if any(map(partial(_is_silent, level, output), stretches, sounding)):
            continue
        gain_db, limited = source_gain or _gain(stretches, span.pad, level, output)
        first, length = stretches[0], span.end - span.start + span.pad
        peak = output.stored_peak(first.peak, gain_db)
        if peak == 0:
            continue
        contents = {}
        for stretch in stretches:
            path = f"{folder}{os.sep}{files.unique()}.{output.container}"
            contents[path] = _content(stretch, span.pad, gain_db, output)
            output.write(path, contents[path](), length)
        rms = (sum(map(arrays.energy, first)) / length / output.channels) ** 0.5 * 10 ** (
            gain_db / 20
        )
        clip = Clip(
            id="", start=span.start, end=span.end, pad=span.pad, segment=span.segment, joined=span.joined,
            gain_db=gain_db, peak_db=_rounded_db(peak), rms_db=_rounded_db(rms),
            flags=tuple(_flags(roles[0], first, span, limited, rate)),
        )  # fmt: skip
        yield StagedClip(clip=clip, contents=contents)


def _rounded_db(amplitude: float) -> float:
    return round(decibels(amplitude), 2) + 0.0  # Adding zero turns -0.0 into 0.0.


def _zeros(count: int, channels: int = 1) -> Iterator[Samples]:
    for at in range(0, count, BLOCK_SAMPLES):
        frames = min(BLOCK_SAMPLES, count - at)
        yield np.zeros(frames if channels == 1 else (frames, channels), np.float32)


def _content(
    stretch: _Stretch, pad: int, gain_db: float, output: OutputFormat
) -> Callable[[], Iterable[Encoded]]:
    def quantized() -> Iterator[Encoded]:
        return (
            output.quantize(block, gain_db)
            for block in chain(stretch, _zeros(pad, output.channels))
        )

    if stretch.short and pad <= BLOCK_SAMPLES:
        return list(quantized()).copy
    return quantized


def _is_silent(
    level: LevelOptions, output: OutputFormat, stretch: _Stretch, role: Resampled
) -> bool:
    # Resampling a constant source makes ripples at its ends, so the source is asked as well.
    if stretch.high - stretch.low < 1.01 / output.full_scale or role.stats.low == role.stats.high:
        return True
    return level.min_peak_db is not None and decibels(stretch.peak) < level.min_peak_db


def _gain(
    stretches: Sequence[_Stretch], pad: int, level: LevelOptions, output: OutputFormat
) -> tuple[float, bool]:
    """The gain in dB, and whether it falls short of the loudness that was asked for."""
    low, high = min(s.low for s in stretches), max(s.high for s in stretches)
    if not level.has_target:
        return output.safe_gain_db(0.0, low, high), False
    target = ceiling = (level.peak_db or 0.0) - decibels(max(high, -low))
    if level.lufs is not None:
        powers = [
            gating_powers(chain(stretches[0].channel(at), _zeros(pad)), output.sample_rate)
            for at in range(output.channels)
        ]
        target = gain_to_lufs(np.sum(powers, axis=0), level.lufs)
    gain_db = output.safe_gain_db(min(target, ceiling, level.max_gain_db), low, high)
    return gain_db, gain_db < target - 0.01


def _flags(
    role: Resampled, stretch: _Stretch, span: Span, limited: bool, rate: int
) -> Iterator[str]:
    source_rate, clipped = role.info.sample_rate, role.stats.clipped
    first = bisect.bisect_left(clipped, resampled_length(span.start, rate, source_rate))
    stop = bisect.bisect_left(clipped, resampled_length(span.end, rate, source_rate))
    if stop - first >= quality.CLIPPED_RUNS:
        yield "clipping"
    sums = (sum(map(arrays.total, stretch.channel(at))) for at in range(role.samples.channels))
    if max(map(abs, sums)) > quality.DC_LIMIT * (span.end - span.start):
        yield "dc_offset"
    if span.forced:
        yield "forced_cut"
    if span.in_speech:
        yield "cut_in_speech"
    if limited:
        yield "gain_limited"
    upsampled = source_rate / 2 < quality.wanted_bandwidth_hz(rate)
    block = next(iter(stretch))
    if upsampled or quality.bandwidth_hz(block if block.ndim == 1 else block.mean(axis=1), rate):
        yield "low_bandwidth"
    if role.info.damage:
        yield "damaged"

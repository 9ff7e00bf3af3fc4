"""Turn spans into staged clips: leave out the silent, set the level, flag, and write."""

import bisect
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, starmap
from typing import NamedTuple

import numpy as np

from audionorm.audio.buffer import BLOCK_SAMPLES, AudioBuffer
from audionorm.audio.chunking.spans import Span
from audionorm.audio.dsp import arrays, quality
from audionorm.audio.dsp.arrays import Samples
from audionorm.audio.dsp.level import decibels, extremes, round_db
from audionorm.audio.dsp.loudness import gain_to_lufs, gating_powers
from audionorm.audio.output_format import Encoded, OutputFormat
from audionorm.audio.resampling import Resampled
from audionorm.core import files
from audionorm.core.lengths import resampled_length
from audionorm.core.record import Record
from audionorm.core.records import Clip
from audionorm.core.segmentation import Segmentation


class LevelOptions(Record, frozen=True, kw_only=True):
    """The `loudness` settings, and the peak under which a clip counts as silent."""

    lufs: float | None = None
    peak_db: float | None = None
    scope: str = "clip"
    """`clip`, `source`, or `voice`: each voice of a source, if they were told apart."""

    max_gain_db: float = 30.0
    min_peak_db: float | None = -60.0
    roles_may_rest: bool = False
    """Whether a clip is kept when a role other than the first is silent."""

    keeps_constant: bool = False
    """Whether a clip of equal samples is kept, as a class of silence needs."""

    @property
    def has_target(self) -> bool:
        return self.lufs is not None or self.peak_db is not None


@dataclass(kw_only=True)
class StagedClip:
    """A clip that is written, but not yet verified. Its id and `files` wait for that."""

    clip: Clip
    contents: dict[str, Callable[[], Iterable[Encoded]]]
    """The path of each role's file, and a function that gives the samples that it should hold."""


class _Gain(NamedTuple):
    db: float
    is_limited: bool = False
    """Whether it falls short of the loudness that was asked for."""


class _Excerpt:
    """The blocks of one role in some ranges, to go through several times. A short one is read once."""

    def __init__(self, samples: AudioBuffer, *ranges: tuple[int, int]) -> None:
        self._samples = samples
        self._ranges = ranges
        self.is_short = len(ranges) == 1 and ranges[0][1] - ranges[0][0] <= BLOCK_SAMPLES
        self._blocks = list(samples.blocks(*ranges[0])) if self.is_short else None
        self.low, self.high = extremes(self)
        self.peak = max(self.high, -self.low)

    def __iter__(self) -> Iterator[Samples]:
        if self._blocks is None:
            return chain.from_iterable(starmap(self._samples.blocks, self._ranges))
        return iter(self._blocks)

    def channel(self, index: int) -> Iterator[Samples]:
        return (block if block.ndim == 1 else block[:, index] for block in self)


def write_clips(
    roles: Sequence[Resampled],
    spans: Iterable[Span],
    level: LevelOptions,
    output: OutputFormat,
    staging: str,
    segmentation: Segmentation | None = None,
) -> Iterator[StagedClip]:
    """Write each span that is kept and not silent. The first role's level sets the gain of all."""
    shared_gain = (
        _shared_gains(roles, level, output, segmentation) if level.scope != "clip" else None
    )
    folder = f"{staging}{os.sep}{os.getpid()}"  # Workers that share a folder wait for its lock.
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    for span in spans:
        if span.reason:
            continue
        excerpts = [_Excerpt(role.samples, (span.start, span.end)) for role in roles]
        if _is_silent(excerpts, roles, level, output):
            continue
        gain = shared_gain(span) if shared_gain else _gain(excerpts, span.pad, level, output)
        peak = output.stored_peak(excerpts[0].peak, gain.db)
        if peak == 0 and not level.keeps_constant:
            continue
        length = span.end - span.start + span.pad
        contents = {}
        for excerpt in excerpts:
            path = f"{folder}{os.sep}{files.unique()}.{output.container}"
            contents[path] = _content(excerpt, span.pad, gain.db, output)
            output.write(path, contents[path](), length)
        power = sum(map(arrays.energy, excerpts[0])) / length / output.channels
        rms = power**0.5 * 10 ** (gain.db / 20)
        clip = Clip(
            id="",
            start=span.start,
            end=span.end,
            pad=span.pad,
            segment=span.segment,
            joined=span.joined,
            is_mended=span.is_mended,
            gain_db=gain.db,
            peak_db=round_db(decibels(peak), 2),
            rms_db=round_db(decibels(rms), 2),
            flags=tuple(_flags(roles[0], excerpts[0], span, gain, output.sample_rate)),
        )
        yield StagedClip(clip=clip, contents=contents)


def _zeros(count: int, channels: int = 1) -> Iterator[Samples]:
    for start in range(0, count, BLOCK_SAMPLES):
        frames = min(BLOCK_SAMPLES, count - start)
        yield np.zeros(frames if channels == 1 else (frames, channels), np.float32)


def _content(
    excerpt: _Excerpt, pad: int, gain_db: float, output: OutputFormat
) -> Callable[[], Iterable[Encoded]]:
    """A function that gives the samples of a clip's file. A short clip is quantized only once."""

    def quantized() -> Iterator[Encoded]:
        for block in chain(excerpt, _zeros(pad, output.channels)):
            yield output.quantize(block, gain_db)

    if excerpt.is_short and pad <= BLOCK_SAMPLES:
        blocks = list(quantized())
        return lambda: blocks
    return quantized


def _is_silent(
    excerpts: Sequence[_Excerpt],
    roles: Sequence[Resampled],
    level: LevelOptions,
    output: OutputFormat,
) -> bool:
    """Whether a role that must have sound is constant, or too quiet."""
    for excerpt, role in zip(excerpts, roles, strict=True):
        # Resampling a constant source makes ripples at its ends, so the source is asked as well.
        is_constant_source = role.stats.low == role.stats.high
        is_constant = is_constant_source or excerpt.high - excerpt.low < 1.01 / output.full_scale
        if is_constant and not level.keeps_constant:
            return True
        if level.min_peak_db is not None and decibels(excerpt.peak) < level.min_peak_db:
            return True
        if level.roles_may_rest:
            break
    return False


def _shared_gains(
    roles: Sequence[Resampled],
    level: LevelOptions,
    output: OutputFormat,
    segmentation: Segmentation | None,
) -> Callable[[Span], _Gain]:
    """A function that gives one gain for all clips of a source, or of each of its voices."""
    total, rate = min(len(role.samples) for role in roles), output.sample_rate
    turns = segmentation.turns if segmentation and level.scope == "voice" else None

    @cache
    def gain_of(voice: int | None) -> _Gain:
        ranges = [(0, total)]
        if turns:
            kept = (turn for turn in turns if turn.voice == voice and not turn.reason)
            ranges = [turn.in_samples(rate, total) for turn in kept] or ranges
        return _gain([_Excerpt(role.samples, *ranges) for role in roles], 0, level, output)

    def gain_for(span: Span) -> _Gain:
        if not (segmentation and turns):
            return gain_of(None)
        return gain_of(turns[segmentation.turn_of(span.start, span.end, rate=rate)].voice)

    return gain_for


def _gain(
    excerpts: Sequence[_Excerpt], pad: int, level: LevelOptions, output: OutputFormat
) -> _Gain:
    """The gain that brings the first role nearest to its target, while no role clips."""
    low = min(excerpt.low for excerpt in excerpts)
    high = max(excerpt.high for excerpt in excerpts)
    if not level.has_target:
        return _Gain(output.safe_gain_db(0.0, low, high))
    ceiling_db = (level.peak_db or 0.0) - decibels(max(high, -low))
    if level.lufs is None:
        wanted_db = ceiling_db
    else:
        powers = [
            gating_powers(chain(excerpts[0].channel(channel), _zeros(pad)), output.sample_rate)
            for channel in range(output.channels)
        ]
        wanted_db = gain_to_lufs(np.sum(powers, axis=0), level.lufs)
    gain_db = output.safe_gain_db(min(wanted_db, ceiling_db, level.max_gain_db), low, high)
    return _Gain(gain_db, is_limited=gain_db < wanted_db - 0.01)


def _flags(role: Resampled, excerpt: _Excerpt, span: Span, gain: _Gain, rate: int) -> Iterator[str]:
    if _clipped_runs(role, span, rate) >= quality.CLIPPED_RUNS:
        yield "clipping"
    if _has_dc_offset(excerpt, role.samples.channels, span.end - span.start):
        yield "dc_offset"
    if span.forced:
        yield "forced_cut"
    if span.in_speech:
        yield "cut_in_speech"
    if gain.is_limited:
        yield "gain_limited"
    if _lacks_treble(excerpt, role.info.sample_rate, rate):
        yield "low_bandwidth"
    if role.info.damage:
        yield "damaged"


def _clipped_runs(role: Resampled, span: Span, rate: int) -> int:
    """How many of the source's runs of clipped samples start in a span."""
    start = resampled_length(span.start, rate, role.info.sample_rate)
    end = resampled_length(span.end, rate, role.info.sample_rate)
    runs = role.stats.clipped
    return bisect.bisect_left(runs, end) - bisect.bisect_left(runs, start)


def _has_dc_offset(excerpt: _Excerpt, channels: int, length: int) -> bool:
    for channel in range(channels):
        if abs(sum(map(arrays.total, excerpt.channel(channel)))) > quality.DC_LIMIT * length:
            return True
    return False


def _lacks_treble(excerpt: _Excerpt, source_rate: int, rate: int) -> bool:
    """Whether the source's rate is too low, or the spectrum of the first block ends early."""
    if source_rate / 2 < quality.wanted_bandwidth_hz(rate):
        return True
    block = next(iter(excerpt))
    mono = block if block.ndim == 1 else block.mean(axis=1)
    return quality.bandwidth_hz(mono, rate) is not None

"""Share a long file among the workers: the same stages, over ranges of it.

A lossy file cannot be decoded exactly from its middle. One worker decodes it in a second thread, and
all of them write its clips. If a range meets any trouble, the file is left to `process_source`, which
names the fault.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

from audionorm.audio import (
    Job,
    Range,
    Resampled,
    Span,
    chunk,
    downmix,
    for_mode,
    power_frame,
    probe,
    resample,
    resample_ahead,
    verify,
    write_clips,
)
from audionorm.core.errors import DecodeError
from audionorm.core.ids import id_prefix, split_extension
from audionorm.core.progress import Meter
from audionorm.core.records import Clip, Failure, Record, Source, SourceResult
from audionorm.pipeline.process import distinct, unused_samples
from audionorm.workers import RANGE_BYTES, Address, Executor, resampler_at

_TAPERED_BYTES = 2**27
"""A smaller file is not worth opening more than once for each worker."""

_CUTTING = 0.1
"""About how much of the work comes after resampling."""

_SEEKABLE = (".flac", ".wav", ".w64", ".rf64", ".aiff", ".aif", ".caf", ".au", ".sph", ".bwf")


class RangeTask(Record, frozen=True, kw_only=True):
    """A range of a source's samples to resample or, once there is `audio`, of its spans to write."""

    source: Source
    part: Range
    audio: Resampled | None = None

    @property
    def size(self) -> int:
        portion = _CUTTING if self.audio else 1 - _CUTTING
        return int(self.source.size * portion * (self.part.end - self.part.start))


def resample_range(task: RangeTask, job: Job, server: Address | None = None) -> Resampled | None:
    """Probe, downmix and resample a range of a file. Returns None if it cannot be shared."""
    recipe = for_mode(job.recipe, task.source.mode)
    try:
        with probe(task.source.files[0], recipe.decode) as stream:
            if stream.seekable_frames is None and task.part != Range():
                return None
            rate = recipe.at_rate(stream.info.sample_rate).output.sample_rate
            mono = downmix(stream, recipe.downmix, channels=recipe.output.channels)
            if task.part == Range():
                frame = power_frame(recipe.chunk, rate)
                return resample_ahead(mono, rate, resampler_at(server), job.staging, frame)
            return resample(mono, rate, resampler_at(server), job.staging, task.part)
    except DecodeError:
        return None


def cut_range(task: RangeTask, job: Job) -> tuple[list[Span], list[Clip]]:
    """Chunk a resampled file, then write and verify a range of its spans."""
    source, audio, recipe = task.source, task.audio, for_mode(job.recipe, task.source.mode)
    assert audio is not None
    recipe = recipe.at_rate(audio.info.sample_rate)
    output, prefix = recipe.output, id_prefix(source.name)
    heard = job.recipe.heard_at(output.sample_rate, source.heard)
    spans = chunk(
        [audio.info], audio.samples, source.segments, recipe.chunk, output.sample_rate, heard
    )
    spans = spans[slice(*task.part.of(len(spans)))]
    staged = write_clips([audio], spans, recipe.level, output, job.staging)
    return spans, [verify(clip, prefix, output, durable=job.durable) for clip in staged]


def process_long_files(
    largest_first: Iterator[Source],
    job: Job,
    executor: Executor,
    meter: Meter,
    host_arguments: Callable[[], dict[str, Any]],
) -> Iterator[tuple[Source, SourceResult]]:
    """Process the files that would keep one worker busy after the others had finished."""
    tasks, counts = [], {}
    for source in takewhile(lambda s: 2 * executor.workers * s.size > meter.total, largest_first):
        count = counts[source.name] = min(executor.workers, source.size // RANGE_BYTES)
        seekable = split_extension(source.name)[1].lower() in _SEEKABLE
        if (
            count > 1
            and (seekable or executor.workers * source.size > 1.5 * meter.total)
            and len(source.files) == 1
            and (not (stored := source.files[0].stored) or stored.is_range)
            and source.channels == [None]
            and not job.recipe.splits_channels
            and job.recipe.decode.decoder == "auto"
        ):
            parts = even_ranges(count if seekable else 1)
            if seekable and source.size >= _TAPERED_BYTES:
                parts = tapering_ranges(count, RANGE_BYTES / source.size)
            tasks += [RangeTask(source=source, part=part) for part in parts]
    function = partial(resample_range, job=job)
    resampled = executor.map(function, tasks, meter, host_arguments=host_arguments)
    tasks, wholes = [], {}
    for source, (whole, *later) in _complete(resampled):
        for part in later:
            whole.extend(part)
        if not whole.better_mix():
            wholes[source.name] = whole
            parts = even_ranges(counts[source.name])
            tasks += [RangeTask(source=source, part=part, audio=whole) for part in parts]
    for source, cuts in _complete(executor.map(partial(cut_range, job=job), tasks, meter)):
        whole = wholes[source.name]
        whole.samples.discard()
        clips = distinct(clip for _, some in cuts for clip in some)
        unused = unused_samples((span for some, _ in cuts for span in some), clips)
        yield source, SourceResult(infos=(whole.describe(),), clips=clips, unused=unused)


def _complete(batches: Iterator[Sequence[tuple[RangeTask, Any]]]) -> Iterator[tuple[Source, Any]]:
    """Each source whose ranges all succeeded, with their results in order."""
    sources, done = dict[str, Source](), dict[str, dict[Range, Any]]()
    for batch in batches:
        for task, result in batch:
            sources[task.source.name] = task.source
            done.setdefault(task.source.name, {})[task.part] = result
    for name, results in done.items():
        if not any(result is None or isinstance(result, Failure) for result in results.values()):
            yield sources[name], [results[part] for part in sorted(results)]


def even_ranges(count: int) -> list[Range]:
    """The whole, in equal ranges."""
    return [Range(at / count, (at + 1) / count) for at in range(count)]


def tapering_ranges(workers: int, least: float) -> list[Range]:
    """Rounds of ever smaller ranges, down to `least`, so that unequal cores finish together."""
    borders, left = [0.0], 1.0
    while left:
        taken = left / 2 if left / 2 / workers >= least else left
        borders += [1 - left + taken * at / workers for at in range(1, workers + 1)]
        left -= taken
    return [Range(*pair) for pair in pairwise(borders)]

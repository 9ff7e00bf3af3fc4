"""The five stages for a file that several workers share: they resample ranges of it, then write.

The clips are those that `make_clips` gives, to the bit. Lossless files, MP3, AAC and Opus can be decoded
so from their middle. Of any other file, one worker resamples all, and only the writing is shared.
If that meets trouble too, the file is left to `make_clips`, which names the fault.
"""

from collections.abc import Sequence
from itertools import pairwise

from audionorm.audio.chunking.chunk import chunk, power_frame
from audionorm.audio.downmixing import downmix
from audionorm.audio.dsp.grid import Resampler
from audionorm.audio.leeway import with_leeway
from audionorm.audio.probing import probe
from audionorm.audio.recipe import Job, Recipe
from audionorm.audio.resampling import WHOLE, Range, Resampled, resample
from audionorm.audio.stages import PartialResult, join_results
from audionorm.audio.verification import verify
from audionorm.audio.writer import write_clips
from audionorm.core.errors import DecodeError
from audionorm.core.ids import id_prefix, split_extension
from audionorm.core.record import Record
from audionorm.core.records import Source, SourceResult

_LOSSLESS = (".flac", ".wav", ".w64", ".rf64", ".aiff", ".aif", ".caf", ".au", ".sph", ".bwf")

_MIN_TAPERED_BYTES = 2**27
"""A smaller file is not worth opening more than once for each worker. Nor is a lossy file,
which may be read through each time."""

_WRITING_SHARE = 0.1
"""About how much of the work comes after resampling."""


class RangeTask(Record, frozen=True, kw_only=True):
    """A range of a source's samples to resample or, once there is `audio`, of its spans to write."""

    source: Source
    part: Range
    audio: Resampled | None = None

    @property
    def size(self) -> int:
        """Its share of the work, in bytes of the source."""
        share = _WRITING_SHARE if self.audio else 1 - _WRITING_SHARE
        return int(self.source.size * share * (self.part.end - self.part.start))

    def run(self, job: Job, resampler: Resampler) -> Resampled | PartialResult | None:
        """Do the task, in a worker. The result is for the `LongFile` that made the task."""
        if self.audio is None:
            return self._resample(job, resampler)
        return self._write(self.audio, job)

    def _resample(self, job: Job, resampler: Resampler) -> Resampled | None:
        """Stages 1 to 3. The result is None if the file cannot be shared after all."""
        recipe = job.recipe.for_mode(self.source.mode)
        try:
            with probe(self.source.files[0], recipe.decode) as stream:
                if stream.seekable_frames is None and self.part != WHOLE:
                    return None
                rate = recipe.at_rate(stream.info.sample_rate).output.sample_rate
                mixed = downmix(stream, recipe.downmix, channels=recipe.output.channels)
                frame = power_frame(recipe.chunk, rate, self.source.segments)
                return resample(
                    mixed, rate, resampler, job.staging, part=self.part, power_frame=frame
                )
        except DecodeError:
            return None

    def _write(self, audio: Resampled, job: Job) -> PartialResult:
        """Stages 4 and 5. Each worker finds all spans, and writes its range of them."""
        source = self.source
        recipe = job.recipe.for_mode(source.mode).at_rate(audio.info.sample_rate)
        output = recipe.output
        rate = output.sample_rate
        segmentation = job.recipe.segmentation_at(rate, source.segmentation)
        all_spans = chunk(
            [audio.info], audio.samples, source.segments, recipe.chunk, rate, segmentation
        )
        first, stop = self.part.bounds(len(all_spans))
        spans = all_spans[first:stop]
        prefix = id_prefix(source.name)
        staged = write_clips([audio], spans, recipe.level, output, job.staging, segmentation)
        clips = [verify(clip, prefix, output, durable=job.durable) for clip in staged]
        return PartialResult((audio.info,), spans, with_leeway(clips, all_spans, rate))


class LongFile:
    """Divides one source into tasks for some workers, and joins their results.

    Run the `resampling_tasks` and `join` their results. Then run the `writing_tasks`, and take the
    `result`.
    """

    def __init__(self, source: Source, workers: int) -> None:
        self.source = source
        self.workers = workers
        self._extension = split_extension(source.name)[1].lower()
        self.is_seekable = True
        """Whether it is worth trying in ranges. Only a worker finds out if that works."""

        self._audio: Resampled | None = None

    def can_be_shared(self, recipe: Recipe) -> bool:
        """Whether the source is one file that is cut as one mix, and that any worker can open."""
        stored = self.source.files[0].stored
        return (
            len(self.source.files) == 1
            and (stored is None or stored.is_range)
            and self.source.channels == [None]
            and not recipe.splits_channels
            and recipe.decode.decoder == "auto"
        )

    def resampling_tasks(self, min_bytes: int) -> list[RangeTask]:
        """The tasks of the first round, in order. A range takes about `min_bytes` or more."""
        if not self.is_seekable:
            parts = [WHOLE]
        elif self.source.size < _MIN_TAPERED_BYTES or self._extension not in _LOSSLESS:
            parts = even_ranges(self.workers)
        else:
            parts = tapering_ranges(self.workers, min_bytes / self.source.size)
        return [RangeTask(source=self.source, part=part) for part in parts]

    def join(self, resampled: Sequence[Resampled]) -> bool:
        """Join the first round's results, which are in order. Returns whether they make the file."""
        ranges = [part for part in resampled if part.stats.frames] or resampled
        audio, *later_ranges = ranges
        end = ranges[-1].info
        is_seamless = True
        for later in later_ranges:
            is_seamless &= audio.is_followed_by(later)
            audio.extend(later)
        if is_seamless and end.exact and end.num_frames == audio.stats.frames:
            self._audio = audio
        else:
            audio.samples.discard()
        return self._audio is not None

    def writing_tasks(self) -> list[RangeTask]:
        """The second round. A file that was not joined, or was mixed wrongly, gives no tasks."""
        audio = self._audio
        if audio is None or audio.better_mix():
            return []
        parts = even_ranges(self.workers)
        return [RangeTask(source=self.source, part=part, audio=audio) for part in parts]

    def result(self, written: Sequence[PartialResult]) -> SourceResult:
        """Join the second round's results, which are in order, and delete the resampled audio."""
        assert self._audio is not None
        self._audio.samples.discard()
        return join_results((self._audio.describe(),), written)


def even_ranges(count: int) -> list[Range]:
    """The whole, in equal ranges."""
    return [Range(index / count, (index + 1) / count) for index in range(count)]


def tapering_ranges(workers: int, min_share: float) -> list[Range]:
    """Rounds of ever smaller ranges, down to `min_share`, so that unequal cores finish together."""
    borders = [0.0]
    left = 1.0
    while left:
        taken = left / 2 if left / 2 / workers >= min_share else left
        borders += [1 - left + taken * number / workers for number in range(1, workers + 1)]
        left -= taken
    return [Range(start, end) for start, end in pairwise(borders)]

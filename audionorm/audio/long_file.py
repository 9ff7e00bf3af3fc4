"""Share one long file among several workers, in two rounds.

In the first round, each worker decodes and resamples one range of the file. In the second, each
writes a part of the clips. The clips equal those of `make_clips`, bit for bit.

Only lossless files, MP3, AAC and Opus can be decoded from the middle. For any other file, one worker
does the whole first round. If that fails too, `make_clips` reads the file and reports the fault.
"""

from collections.abc import Sequence
from itertools import pairwise

from audionorm.audio.chunking.chunk import chunk, power_frame
from audionorm.audio.chunking.spans import mended_spans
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
"""A lossless file of this size is divided into more ranges than there are workers.

Other files get one range per worker. Every range opens the file again, and opening a lossy file can
mean reading all of it.
"""

_WRITING_SHARE = 0.1
"""The second round's rough share of the work. It is used to show progress."""


class RangeTask(Record, frozen=True, kw_only=True):
    """One worker's part of a round.

    Without `audio`, the task resamples a range of the source. With it, the task writes a range of
    the clips.
    """

    source: Source
    part: Range
    audio: Resampled | None = None

    @property
    def size(self) -> int:
        """How much work the task is, counted in bytes of the source."""
        share = _WRITING_SHARE if self.audio else 1 - _WRITING_SHARE
        return int(self.source.size * share * (self.part.end - self.part.start))

    def run(self, job: Job, resampler: Resampler) -> Resampled | PartialResult | None:
        """Do the task in a worker. Pass the result to `LongFile.join` or `LongFile.result`."""
        if self.audio is None:
            return self._resample(job, resampler)
        return self._write(self.audio, job)

    def _resample(self, job: Job, resampler: Resampler) -> Resampled | None:
        """Run stages 1 to 3. Returns None if the file is damaged, or its decoder cannot seek."""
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
        """Run stages 4 and 5. Every worker finds the same cuts, and writes only its own clips."""
        source = self.source
        recipe = job.recipe.for_mode(source.mode).at_rate(audio.info.sample_rate)
        output = recipe.output
        rate = output.sample_rate
        segmentation = job.recipe.segmentation_at(rate, source.segmentation)
        all_spans = chunk(
            [audio.info], audio.samples, source.segments, recipe.chunk, rate, segmentation
        )
        all_spans += mended_spans(source.cuts, None, all_spans)
        first, stop = self.part.bounds(len(all_spans))
        spans = all_spans[first:stop]
        prefix = id_prefix(source.name)
        staged = write_clips([audio], spans, recipe.level, output, job.staging, segmentation)
        clips = [verify(clip, prefix, output, durable=job.durable) for clip in staged]
        return PartialResult((audio.info,), spans, with_leeway(clips, all_spans, rate))


class LongFile:
    """Divides one source into tasks, and joins their results.

    Run the `resampling_tasks`, and pass their results to `join`. Then run the `writing_tasks`, and
    pass their results to `result`.
    """

    def __init__(self, source: Source, workers: int) -> None:
        self.source = source
        self.workers = workers
        self._extension = split_extension(source.name)[1].lower()
        self.is_seekable = True
        """Whether to decode the file in ranges. The caller clears it if that has failed."""

        self._audio: Resampled | None = None

    def can_be_shared(self, recipe: Recipe) -> bool:
        """Whether workers can share the source.

        It must be a single file that is not compressed in an archive. Its channels must be cut
        together, and the decoder must be left to us.
        """
        stored = self.source.files[0].stored
        return (
            len(self.source.files) == 1
            and (stored is None or stored.is_range)
            and self.source.channels == [None]
            and not recipe.splits_channels
            and recipe.decode.decoder == "auto"
        )

    def resampling_tasks(self, min_bytes: int) -> list[RangeTask]:
        """The tasks of the first round, in order. Each covers about `min_bytes` or more."""
        if not self.is_seekable:
            parts = [WHOLE]
        elif self.source.size < _MIN_TAPERED_BYTES or self._extension not in _LOSSLESS:
            parts = even_ranges(self.workers)
        else:
            parts = tapering_ranges(self.workers, min_bytes / self.source.size)
        return [RangeTask(source=self.source, part=part) for part in parts]

    def join(self, resampled: Sequence[Resampled]) -> bool:
        """Join the first round's results, given in order.

        Returns False if two ranges disagree where they meet, or if frames are missing.
        """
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
        """The tasks of the second round. There are none if `join` failed, or the mix was wrong."""
        audio = self._audio
        if audio is None or audio.better_mix():
            return []
        parts = even_ranges(self.workers)
        return [RangeTask(source=self.source, part=part, audio=audio) for part in parts]

    def result(self, written: Sequence[PartialResult]) -> SourceResult:
        """Join the second round's results, given in order, and delete the resampled audio."""
        assert self._audio is not None
        self._audio.samples.discard()
        return join_results(self.source, (self._audio.describe(),), written)


def even_ranges(count: int) -> list[Range]:
    """Divide the work into `count` equal ranges."""
    return [Range(index / count, (index + 1) / count) for index in range(count)]


def tapering_ranges(workers: int, min_share: float) -> list[Range]:
    """Divide the work into ranges that shrink, so that fast and slow cores finish together.

    The workers get half of the work, then half of the rest, and so on. The halving stops before
    a range would be smaller than `min_share`.
    """
    borders = [0.0]
    left = 1.0
    while left:
        taken = left / 2 if left / 2 / workers >= min_share else left
        borders += [1 - left + taken * number / workers for number in range(1, workers + 1)]
        left -= taken
    return [Range(start, end) for start, end in pairwise(borders)]

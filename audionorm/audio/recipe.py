"""The settings that shape audio, and the digest by which a result is known to be current."""

import hashlib
import math
from functools import lru_cache, partial

import msgspec
from msgspec.structs import replace

from audionorm.audio.chunking.chunk import chunk
from audionorm.audio.chunking.cues import cues_in_samples
from audionorm.audio.chunking.segments import sample_times
from audionorm.audio.chunking.spans import ChunkOptions
from audionorm.audio.output_format import OutputFormat
from audionorm.audio.stream import DecodeOptions
from audionorm.audio.writer import LevelOptions
from audionorm.core.config.schema import Chunk
from audionorm.core.lengths import resampled_length, to_samples
from audionorm.core.records import Heard, Record, Source, SourceResult, changed_fields


class Recipe(Record, frozen=True, kw_only=True):
    """The options of each stage. A default here must never change: the digest leaves it out."""

    decode: DecodeOptions = DecodeOptions()
    downmix: int | str = "auto"
    resampler: str = "soxr"
    chunk: ChunkOptions = ChunkOptions()
    level: LevelOptions = LevelOptions()
    output: OutputFormat = OutputFormat()
    splits_channels: bool = False
    own_rate: Chunk | None = None
    """With `sample_rate: keep`, the settings from which `at_rate` makes `chunk` for each source."""

    def at_rate(self, source_rate: int) -> "Recipe":
        """The recipe for a source whose own rate is known."""
        if not (times := self.own_rate):
            return self
        length, longest = self.chunk.length, self.output.most_samples
        if times.seconds:
            multiples = to_samples(times.seconds, source_rate) // times.multiple_of
            length = max(1, multiples) * times.multiple_of
        if times.max_seconds:
            longest = min(longest, max(2, math.floor(times.max_seconds * source_rate + 1e-6)))
        options = replace(
            self.chunk, length=length, longest=longest,
            overlap=min(to_samples(times.overlap_seconds, source_rate), max(0, length - 1)),
            shortest=max(2, math.ceil((times.min_seconds or 0) * source_rate - 1e-6)),
            margin=to_samples(times.margin_seconds, source_rate),
            pause=to_samples(times.pause_seconds, source_rate),
        )  # fmt: skip
        output = replace(self.output, sample_rate=source_rate)
        return replace(self, chunk=options.for_mode(options.mode), output=output, own_rate=None)

    def heard_at(self, rate: int, heard: Heard | None) -> Heard | None:
        """What was heard, with its cuts at the rate that `at_rate` gave."""
        if not (heard and heard.cuts and self.own_rate):
            return heard
        moved = partial(resampled_length, rate=self.output.sample_rate, new_rate=rate)
        cuts = (replace(cut, start=moved(cut.start), end=moved(cut.end)) for cut in heard.cuts)
        return replace(heard, cuts=tuple(cuts))

    def id_for(self, source: Source) -> str:
        """A name that changes when the source would give other clips."""
        if heard := source.heard:
            cuts = [(cut.start, cut.end, bool(cut.words), cut.forced) for cut in heard.cuts or ()]
            shape = repr((heard.speech, heard.cuts is None, cuts)).encode()
            return digest(self, source.mode) + hashlib.sha256(shape).hexdigest()[:16]
        if not source.segments:
            return digest(self, source.mode)
        rate = self.output.sample_rate
        details: list[object] = [segment.channel for segment in source.segments]
        if source.mode == "cues":
            details = [cue.border for cue in cues_in_samples(source.segments, rate)]
        times = repr(sample_times(source.segments, rate))
        if any(detail is not None for detail in details):
            times += repr(details)
        return digest(self, source.mode) + hashlib.sha256(times.encode()).hexdigest()[:16]

    def limits_for(self, source: Source) -> tuple[int, int] | None:
        is_filter = source.mode in ("none", "segments") and not (source.heard or self.own_rate)
        return (self.chunk.shortest, self.chunk.longest) if is_filter else None

    def would_give(self, source: Source, result: SourceResult) -> bool:
        """Whether a result was made with other limits alone, and these keep the same clips."""
        if not (result.limits and result.infos and self.limits_for(source)):
            return False
        shortest, longest = result.limits
        old = replace(self, chunk=replace(self.chunk, shortest=shortest, longest=longest))
        if old.id_for(source) != result.recipe:
            return False
        if self.chunk.trim:  # Only the lengths of the clips that were kept are known.
            lengths = (clip.end - clip.start for clip in result.clips)
            all_fit = all(self.chunk.shortest <= n <= self.chunk.longest for n in lengths)
            is_whole = not result.unused.keys() & {"too_short", "too_long"}
            return all_fit and is_whole and self.chunk.multiple_of == 1
        rate = self.output.sample_rate
        before, now = (
            chunk(result.infos, None, source.segments, for_mode(each, source.mode).chunk, rate)
            for each in (old, self)
        )
        return before == now


class Job(Record, frozen=True, kw_only=True):
    """A recipe, and how to carry it out."""

    recipe: Recipe
    staging: str
    salvage: bool = False
    durable: bool = False


@lru_cache
def for_mode(recipe: Recipe, mode: str) -> Recipe:
    """The recipe for one way of cutting, with its defaults in place of the settings that go unused."""
    level = recipe.level
    if not level.has_target:
        level = LevelOptions(min_peak_db=level.min_peak_db, roles_may_rest=level.roles_may_rest)
    decode = replace(recipe.decode, timeline=mode == "cues")
    return replace(recipe, decode=decode, chunk=recipe.chunk.for_mode(mode), level=level)


@lru_cache
def digest(recipe: Recipe, mode: str) -> str:
    """A hash of the settings that matter in a mode and differ from their defaults, by name."""
    changes = msgspec.json.encode(changed_fields(for_mode(recipe, mode)), order="sorted")
    return hashlib.sha256(changes).hexdigest()[:16]

"""The settings that shape audio, and the digest by which a result is known to be current."""

import hashlib
import math
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from audionorm.audio.chunking.chunk import chunk
from audionorm.audio.chunking.cues import cues_in_samples
from audionorm.audio.chunking.segments import sample_times
from audionorm.audio.chunking.spans import ChunkOptions, Span
from audionorm.audio.chunking.windows import are_packed
from audionorm.audio.output_format import OutputFormat
from audionorm.audio.stream import DecodeOptions
from audionorm.audio.writer import LevelOptions
from audionorm.core.config.schema import Chunk, Config
from audionorm.core.errors import ConfigError
from audionorm.core.lengths import resampled_length, to_samples
from audionorm.core.limits import MAX_CLIP_SAMPLES
from audionorm.core.record import Record, changed_fields
from audionorm.core.records import Source, SourceResult
from audionorm.core.segmentation import Segmentation

_NOMINAL_RATE = 48000
"""The rate of a recipe for `sample_rate: keep`, until a source's is known. Digests depend on it."""

_SPEECH_LUFS = -23.0
_SPEECH_MAX_GAIN_DB = 40.0

_FLOAT_SLACK = 1e-6
"""Keeps a product of seconds and a rate that should be whole from rounding to its neighbour."""


class Recipe(Record, frozen=True, kw_only=True):
    """The options of each stage.

    Journals store a digest of the fields that differ from their defaults, by name. So neither the
    name nor the default of a field may change, here or in the records that a recipe holds.
    """

    decode: DecodeOptions = DecodeOptions()
    downmix: int | str = "auto"
    resampler: str = "soxr"
    chunk: ChunkOptions = ChunkOptions()
    level: LevelOptions = LevelOptions()
    output: OutputFormat = OutputFormat()
    splits_channels: bool = False
    level_of_cuts: LevelOptions | None = None
    """If it is given, it replaces `level` for the sources that are cut."""

    own_rate: Chunk | None = None
    """With `sample_rate: keep`, the `chunk` settings in seconds.

    `chunk` and `output` are then at a nominal rate, until `at_rate` is given a source's rate.
    """

    def for_mode(self, mode: str) -> "Recipe":
        """The recipe for one `chunk.mode`. Options that the mode does not use have their defaults."""
        return _for_mode(self, mode)

    def digest(self, mode: str) -> str:
        """A hash of the options that matter in a mode."""
        return _digest(self, mode)

    def at_rate(self, source_rate: int) -> "Recipe":
        """The recipe for a source of this rate. Only `sample_rate: keep` makes a difference."""
        settings = self.own_rate
        if settings is None:
            return self
        length = self.chunk.length
        if settings.seconds:
            multiples = to_samples(settings.seconds, source_rate) // settings.multiple_of
            length = max(1, multiples) * settings.multiple_of
        shortest, longest = _limits_in_samples(settings, source_rate, 2, self.output.most_samples)
        options = replace(
            self.chunk,
            length=length,
            overlap=min(to_samples(settings.overlap_seconds, source_rate), max(0, length - 1)),
            shortest=shortest,
            longest=max(2, longest),
            margin=to_samples(settings.margin_seconds, source_rate),
            pause=to_samples(settings.pause_seconds, source_rate),
        )
        output = replace(self.output, sample_rate=source_rate)
        return replace(self, chunk=options.for_mode(options.mode), output=output, own_rate=None)

    def segmentation_at(self, rate: int, segmentation: Segmentation | None) -> Segmentation | None:
        """What models found in a source, with its positions moved from the nominal rate to `rate`."""
        if not (segmentation and segmentation.cuts and self.own_rate):
            return segmentation
        nominal_rate = self.output.sample_rate
        moved = tuple(
            replace(
                cut,
                start=resampled_length(cut.start, nominal_rate, rate),
                end=resampled_length(cut.end, nominal_rate, rate),
            )
            for cut in segmentation.cuts
        )
        return replace(segmentation, cuts=moved)

    def id_for(self, source: Source) -> str:
        """An id that changes when the source would give other clips."""
        digest = self.digest(source.mode)
        if source.segmentation:
            return digest + _short_hash(_describe_segmentation(source.segmentation).encode())
        if source.segments:
            return digest + _short_hash(self._describe_segments(source).encode())
        return digest

    def _describe_segments(self, source: Source) -> str:
        """All that matters about a source's segments for where it is cut."""
        rate = self.output.sample_rate
        details: list[object]
        if source.mode == "cues":
            cues = cues_in_samples(source.segments, rate)
            details = [cue.border for cue in cues]
            if self.chunk.at_sentences:
                details += [cue.ends_sentence for cue in cues]
        else:
            details = [segment.channel for segment in source.segments]
        description = repr(sample_times(source.segments, rate))
        if any(detail is not None for detail in details):
            description += repr(details)
        if are_packed(source.segments):
            description += repr([(row.text_share, row.starts_window) for row in source.segments])
        return description

    def limits_for(self, source: Source) -> tuple[int, int] | None:
        """The shortest and the longest clip, if they only filter a source's clips and move no cut."""
        if source.mode not in ("none", "segments") or source.segmentation or self.own_rate:
            return None
        return self.chunk.shortest, self.chunk.longest

    def would_give(self, source: Source, result: SourceResult) -> bool:
        """Whether a result's recipe differs only in its limits, and both keep the same clips."""
        if not (result.limits and result.infos and self.limits_for(source)):
            return False
        shortest, longest = result.limits
        old = replace(self, chunk=replace(self.chunk, shortest=shortest, longest=longest))
        if old.id_for(source) != result.recipe:
            return False
        if self.chunk.trim:  # Only the lengths of the clips that were kept are known.
            lengths = (clip.end - clip.start for clip in result.clips)
            all_fit = all(self.chunk.shortest <= length <= self.chunk.longest for length in lengths)
            none_dropped = "too_short" not in result.unused and "too_long" not in result.unused
            return all_fit and none_dropped and self.chunk.multiple_of == 1
        return old._spans(source, result) == self._spans(source, result)

    def _spans(self, source: Source, result: SourceResult) -> list[Span]:
        options = self.for_mode(source.mode).chunk
        return chunk(result.infos, None, source.segments, options, self.output.sample_rate)


class Job(Record, frozen=True, kw_only=True):
    """A recipe, and how to carry it out."""

    recipe: Recipe
    staging: str
    """The folder for clips that do not have their final names yet."""

    salvage: bool = False
    durable: bool = False
    """Whether each clip is synced to the disk."""


def make_recipe(
    config: Config,
    *,
    channels: int = 1,
    min_samples: int = 2,
    max_samples: int = MAX_CLIP_SAMPLES,
    keeps_constant: bool = False,
    is_for_speech: bool = False,
) -> Recipe:
    """The recipe for some settings, within a trainer's limits on the length of a clip.

    Raises ConfigError if no clip can meet both the settings and the limits.
    """
    output = OutputFormat(
        container=config.format,
        sample_rate=_NOMINAL_RATE if config.keeps_rate else config.output_rate,
        channels=channels,
        sample_format=config.sample_format,
    )
    level = LevelOptions(
        lufs=None if config.loudness.lufs == "auto" else config.loudness.lufs,
        peak_db=config.loudness.peak_db,
        scope=config.loudness.scope,
        max_gain_db=config.loudness.max_gain_db,
        min_peak_db=config.filters.min_peak_db,
        roles_may_rest=bool(config.pairs) and "silent" in config.ignore,
        keeps_constant=keeps_constant,
    )
    max_samples = min(max_samples, output.most_samples)
    options = _chunk_options(config, output.sample_rate, min_samples, max_samples)
    _check_lengths(options, config.chunk, output.sample_rate)
    return Recipe(
        decode=DecodeOptions(
            track=config.track, decoder=config.decoder, restarts=config.decoder_restarts
        ),
        downmix=config.downmix,
        chunk=options,
        level=level,
        level_of_cuts=_speech_level(config, level) if is_for_speech else None,
        output=output,
        splits_channels=config.channels == "split",
        own_rate=config.chunk if config.keeps_rate else None,
    )


def _speech_level(config: Config, level: LevelOptions) -> LevelOptions | None:
    """With `lufs: auto`, one gain for each voice of a recording makes an even set of its takes."""
    if config.loudness.lufs != "auto" or level.has_target:
        return None
    scope = level.scope if config.is_set("loudness.scope") else "voice"
    most_db = level.max_gain_db if config.is_set("loudness.max_gain_db") else _SPEECH_MAX_GAIN_DB
    return replace(level, lufs=_SPEECH_LUFS, scope=scope, max_gain_db=most_db)


def _chunk_options(config: Config, rate: int, min_samples: int, max_samples: int) -> ChunkOptions:
    settings = config.chunk
    length = settings.samples or 0
    if settings.seconds and not length:
        length = to_samples(settings.seconds, rate)
        if not config.keeps_rate:  # Otherwise `at_rate` rounds it.
            length -= length % settings.multiple_of
    shortest, longest = _limits_in_samples(settings, rate, min_samples, max_samples)
    return ChunkOptions(
        length=length,
        overlap=to_samples(settings.overlap_seconds, rate),
        tail=settings.tail,
        shortest=shortest,
        longest=longest,
        multiple_of=settings.multiple_of,
        margin=to_samples(settings.margin_seconds, rate),
        pause=to_samples(settings.pause_seconds, rate),
        trim=config.trim,
        silence_db=settings.silence_db,
        at_sentences=config.speech.sentences,
    )


def _limits_in_samples(settings: Chunk, rate: int, shortest: int, longest: int) -> tuple[int, int]:
    """`shortest` and `longest`, narrowed by `chunk.min_seconds` and `chunk.max_seconds`."""
    if settings.min_seconds:
        shortest = max(shortest, math.ceil(settings.min_seconds * rate - _FLOAT_SLACK))
    if settings.max_seconds:
        longest = min(longest, math.floor(settings.max_seconds * rate + _FLOAT_SLACK))
    return shortest, longest


def _check_lengths(options: ChunkOptions, settings: Chunk, rate: int) -> None:
    allowed = (
        "chunk.min_seconds, chunk.max_seconds and the profile allow "
        f"{options.shortest} to {options.longest} samples"
    )
    if options.shortest > options.longest - options.longest % options.multiple_of:
        raise ConfigError(
            f"No clip can be made: {allowed}, in multiples of {options.multiple_of}. Widen the limits."
        )
    if not options.length:
        return
    if not options.shortest <= options.length <= options.longest:
        raise ConfigError(f"The clip length is {options.length} samples, but {allowed}.")
    if (options.length - options.overlap) * 1000 < rate:
        raise ConfigError(
            f"chunk.overlap_seconds is {settings.overlap_seconds:g}, and clips are "
            f"{options.length / rate:g} s long. Each clip must start at least 0.001 s after the last."
        )


def _describe_segmentation(segmentation: Segmentation) -> str:
    """All that matters about what models found in a source for where it is cut."""
    cuts = segmentation.cuts or ()
    details = [(cut.start, cut.end, not cut.reason, cut.forced) for cut in cuts]
    description = repr((segmentation.speech, segmentation.cuts is None, details))
    segments = [cut.segment for cut in cuts if cut.segment is not None]
    if segments:
        description += repr(segments)
    if segmentation.turns is not None:
        description += repr([(t.start, t.end, t.voice, t.reason) for t in segmentation.turns])
    return description


@lru_cache
def _for_mode(recipe: Recipe, mode: str) -> Recipe:
    level = recipe.level
    if recipe.level_of_cuts and mode != "none":
        level = recipe.level_of_cuts
    if not level.has_target:
        plain = LevelOptions()
        level = replace(level, scope=plain.scope, max_gain_db=plain.max_gain_db)
    decode = replace(recipe.decode, timeline=mode == "cues")
    return replace(
        recipe, decode=decode, chunk=recipe.chunk.for_mode(mode), level=level, level_of_cuts=None
    )


@lru_cache
def _digest(recipe: Recipe, mode: str) -> str:
    recipe = recipe.for_mode(mode)
    # Restarts change only the noise that a decoder makes up, so a result holds with and without.
    changes = changed_fields(replace(recipe, decode=replace(recipe.decode, restarts=False)))
    return _short_hash(msgspec.json.encode(changes, order="sorted"))


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]

"""What a worker does with one source: the five stages, and the retries around them."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio.chunking.chunk import chunk
from audionorm.audio.chunking.spans import Span, account, mended_spans
from audionorm.audio.downmixing import downmix
from audionorm.audio.dsp.grid import Resampler
from audionorm.audio.dsp.mixing import Mix
from audionorm.audio.leeway import with_leeway
from audionorm.audio.probing import probe
from audionorm.audio.recipe import Job, Recipe
from audionorm.audio.resampling import Resampled, resample
from audionorm.audio.stream import DecodeOptions
from audionorm.audio.verification import verify
from audionorm.audio.writer import write_clips
from audionorm.core.errors import DecodeError
from audionorm.core.ids import as_text, hash64, id_prefix
from audionorm.core.records import AudioInfo, AudioRef, Clip, Failure, Source, SourceResult


@dataclass
class Retries:
    """How to read the files that an earlier attempt found damaged, or mixed wrongly."""

    decode: dict[AudioRef, DecodeOptions] = field(default_factory=dict)
    mixes: dict[AudioRef, Mix] = field(default_factory=dict)


class WrongMixError(Exception):
    """A guessed mix was wrong. Only a whole file shows a dead channel, or channels that cancel."""

    def __init__(self, file: AudioRef, better_mix: Mix) -> None:
        self.file = file
        self.better_mix = better_mix


class PartialResult(NamedTuple):
    """What the stages made of a source's mix, of one of its channels, or of a range of it."""

    infos: tuple[AudioInfo, ...]
    spans: list[Span]
    clips: list[Clip]


def make_clips(source: Source, job: Job, resampler: Resampler) -> SourceResult:
    """Turn a source into verified clips in staging. A fault of its files is a result, too.

    The stages run again if a file has to be salvaged, or mixed another way.
    """
    retries = Retries()
    while True:
        try:
            channels = _channels_to_cut(source, job.recipe, retries)
            parts = [run_stages(source, channel, job, resampler, retries) for channel in channels]
        except WrongMixError as error:
            retries.mixes[error.file] = error.better_mix
        except DecodeError as error:
            message = as_text(error.message)
            if error.reason != "damaged" or not job.salvage or error.audio in retries.decode:
                role = source.files.index(error.audio)
                failure = Failure(reason=error.reason, message=message, role=role)
                return SourceResult(failure=failure)
            strict = job.recipe.for_mode(source.mode).decode
            retries.decode[error.audio] = replace(strict, salvage=True, known_damage=message)
        else:
            is_split = len(parts) > 1 and not source.segments
            infos = _infos_of_all_channels(parts) if is_split else parts[0].infos
            return join_results(source, infos, parts)


def run_stages(
    source: Source, channel: int | None, job: Job, resampler: Resampler, retries: Retries
) -> PartialResult:
    """Run the five stages on one channel of a source or, with None, on the mix of all."""
    recipe = job.recipe.for_mode(source.mode)
    is_split = channel is not None and not source.segments
    prefix = id_prefix(f"{source.name}#{channel}" if is_split else source.name)
    mix_setting = recipe.downmix if channel is None else channel
    roles: list[Resampled] = []
    with ExitStack() as cleanup:
        for file in source.files:  # One file, or the roles of a pair.
            known_mix = _known_mix(file, roles, retries) if channel is None else None
            with probe(file, retries.decode.get(file, recipe.decode)) as stream:  # 1
                recipe = recipe.at_rate(stream.info.sample_rate)
                output = recipe.output
                rate = output.sample_rate
                mixed = downmix(stream, mix_setting, known_mix, channels=output.channels)  # 2
                audio = resample(mixed, rate, resampler, job.staging)  # 3
            cleanup.callback(audio.samples.discard)
            if better_mix := audio.better_mix():
                raise WrongMixError(file, better_mix)
            roles.append(audio)
        infos = tuple(role.describe() for role in roles)
        indexes = [i for i, segment in enumerate(source.segments) if segment.channel == channel]
        segments = [source.segments[index] for index in indexes]
        segmentation = job.recipe.segmentation_at(rate, source.segmentation)
        spans = chunk(infos, roles[0].samples, segments, recipe.chunk, rate, segmentation)  # 4
        spans = [_renumbered(span, indexes) for span in spans]
        spans += mended_spans(source.cuts, channel, spans)
        staged = write_clips(roles, spans, recipe.level, output, job.staging, segmentation)
        clips = [verify(clip, prefix, output, durable=job.durable) for clip in staged]  # 5
    clips = with_leeway(clips, spans, rate)
    if channel is not None:
        clips = [replace(clip, channel=channel) for clip in clips]
    return PartialResult(infos, spans, clips)


def join_results(
    source: Source, infos: tuple[AudioInfo, ...], parts: Sequence[PartialResult]
) -> SourceResult:
    """The result of a source, from those of its channels or ranges."""
    clips_by_id: dict[str, Clip] = {}
    for part in parts:
        for clip in part.clips:
            clips_by_id.setdefault(clip.id, clip)  # Two segments can come to the same samples.
    clips = tuple(clips_by_id.values())
    unused = _unused_samples((span for part in parts for span in part.spans), clips)
    return SourceResult(infos=infos, clips=clips, unused=unused, cuts=source.cuts)


def _known_mix(file: AudioRef, earlier_roles: Sequence[Resampled], retries: Retries) -> Mix | None:
    """The mix that an earlier attempt found for a file, or else that of the pair's first role."""
    if file in retries.mixes:
        return retries.mixes[file]
    return earlier_roles[0].mix if earlier_roles else None


def _renumbered(span: Span, segment_indexes: Sequence[int]) -> Span:
    """A span whose `segment` counts among all of the source's segments, and not one channel's."""
    return span if span.segment is None else span._replace(segment=segment_indexes[span.segment])


def _channels_to_cut(source: Source, recipe: Recipe, retries: Retries) -> Sequence[int | None]:
    """The channels that give clips of their own. None stands for the mix of all."""
    if source.segments or not recipe.splits_channels:
        return source.channels
    file = source.files[0]
    with probe(file, retries.decode.get(file, recipe.decode)) as stream:
        return range(stream.info.channels) if stream.info.channels > 1 else [None]


def _infos_of_all_channels(channels: Sequence[PartialResult]) -> tuple[AudioInfo, ...]:
    """The first channel's infos, with a checksum of all: one equal channel makes no duplicate."""
    joined = []
    for infos in zip(*(channel.infos for channel in channels), strict=True):
        checksum = hash64(repr([info.checksum for info in infos]))
        flags = (*infos[0].flags, "split")
        joined.append(replace(infos[0], checksum=f"{checksum:016x}", flags=flags))
    return tuple(joined)


def _unused_samples(spans: Iterable[Span], clips: Sequence[Clip]) -> dict[str, int]:
    """The samples that are in no clip, by reason. A kept span that gave no clip was silent."""
    written = {(clip.start, clip.end) for clip in clips}
    settled = []
    for span in spans:
        is_silent = not span.reason and (span.start, span.end) not in written
        settled.append(span._replace(reason="silent") if is_silent else span)
    return account(settled).unused

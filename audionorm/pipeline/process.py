"""What a worker does with one source: the five stages, and the retries around them."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio import (
    DecodeOptions,
    Job,
    Mix,
    Recipe,
    Resampled,
    Span,
    account,
    chunk,
    downmix,
    for_mode,
    probe,
    resample,
    verify,
    write_clips,
)
from audionorm.core.errors import DecodeError
from audionorm.core.ids import as_text, hash64, id_prefix
from audionorm.core.records import AudioInfo, AudioRef, Clip, Failure, Source, SourceResult
from audionorm.workers import Address, resampler_at


@dataclass
class Retries:
    """How to read the files that an earlier attempt found damaged, or mixed wrongly."""

    decode: dict[AudioRef, DecodeOptions] = field(default_factory=dict)
    mixes: dict[AudioRef, Mix] = field(default_factory=dict)


class WrongMixError(Exception):
    """A guessed mix was wrong. Only a whole file shows a dead channel, or channels that cancel."""

    def __init__(self, file: AudioRef, better: Mix) -> None:
        self.file, self.better = file, better


class Staged(NamedTuple):
    """What the stages made of a source, or of one of its channels."""

    infos: tuple[AudioInfo, ...]
    spans: list[Span]
    clips: list[Clip]


def run_stages(
    source: Source, channel: int | None, job: Job, server: Address | None, retries: Retries
) -> Staged:
    """Turn a source, or one of its channels, into verified clips in staging."""
    own = [at for at, segment in enumerate(source.segments) if segment.channel == channel]
    recipe, prefix = for_mode(job.recipe, source.mode), id_prefix(source.name)
    is_split = channel is not None and not source.segments
    if is_split:
        prefix = id_prefix(f"{source.name}#{channel}")
    roles = list[Resampled]()
    with ExitStack() as cleanup:
        for file in source.files:  # One file, or the roles of a pair. Roles share a mix.
            known_mix = retries.mixes.get(file) or (roles[0].mix if roles else None)
            mix = (recipe.downmix, known_mix) if channel is None else (channel, None)
            with probe(file, retries.decode.get(file, recipe.decode)) as stream:  # 1 probe
                recipe = recipe.at_rate(stream.info.sample_rate)
                rate = recipe.output.sample_rate
                mono = downmix(stream, *mix, channels=recipe.output.channels)  # 2 downmix
                audio = resample(mono, rate, resampler_at(server), job.staging)  # 3 resample
            cleanup.callback(audio.samples.discard)
            if better := audio.better_mix():
                raise WrongMixError(file, better)
            roles.append(audio)
        infos = tuple([role.describe() for role in roles])
        segments = [source.segments[at] for at in own]
        heard = job.recipe.heard_at(rate, source.heard)
        spans = chunk(infos, roles[0].samples, segments, recipe.chunk, rate, heard)  # 4 chunk
        spans = [s if s.segment is None else s._replace(segment=own[s.segment]) for s in spans]
        clips = [
            verify(staged, prefix, recipe.output, durable=job.durable)  # 5 verify
            for staged in write_clips(roles, spans, recipe.level, recipe.output, job.staging)
        ]
    return Staged(infos, spans, [replace(c, channel=channel) for c in clips] if is_split else clips)


def channels_to_cut(source: Source, recipe: Recipe, retries: Retries) -> Sequence[int | None]:
    """None stands for the mix. Segments say for themselves which channel they are of."""
    if source.segments or not recipe.splits_channels:
        return source.channels
    with probe(source.files[0], retries.decode.get(source.files[0], recipe.decode)) as stream:
        return range(stream.info.channels) if stream.info.channels > 1 else [None]


def _joined_infos(cuts: Sequence[Staged]) -> tuple[AudioInfo, ...]:
    """The first channel's, with a checksum of all, so that one equal channel makes no duplicate."""
    joined = []
    for first, *others in zip(*(cut.infos for cut in cuts), strict=True):
        checksum = f"{hash64(repr([at.checksum for at in (first, *others)])):016x}"
        joined.append(replace(first, checksum=checksum, flags=(*first.flags, "split")))
    return tuple(joined)


def process_source(source: Source, job: Job, server: Address | None = None) -> SourceResult:
    """Run the stages, again if a file has to be salvaged or mixed another way.

    `server` is the address of the torchaudio server. Without one, soxr resamples.
    """
    retries = Retries()
    while True:
        try:
            channels = channels_to_cut(source, job.recipe, retries)
            cuts = [run_stages(source, at, job, server, retries) for at in channels]
            infos = cuts[0].infos if source.segments or len(cuts) == 1 else _joined_infos(cuts)
            clips = distinct(clip for cut in cuts for clip in cut.clips)
            unused = unused_samples((span for cut in cuts for span in cut.spans), clips)
            return SourceResult(infos=infos, clips=clips, unused=unused)
        except WrongMixError as wrong:
            retries.mixes[wrong.file] = wrong.better
        except DecodeError as fault:
            message, role = as_text(fault.message), source.files.index(fault.audio)
            if fault.reason != "damaged" or not job.salvage or fault.audio in retries.decode:
                return SourceResult(
                    failure=Failure(reason=fault.reason, message=message, role=role)
                )
            strict = for_mode(job.recipe, source.mode).decode
            retries.decode[fault.audio] = replace(strict, salvage=True, known_damage=message)


def distinct(clips: Iterable[Clip]) -> tuple[Clip, ...]:
    """One clip for each id. Two segments can come to the same samples."""
    first: dict[str, Clip] = {}
    for clip in clips:
        first.setdefault(clip.id, clip)
    return tuple(first.values())


def unused_samples(spans: Iterable[Span], clips: Sequence[Clip]) -> dict[str, int]:
    """The samples that are in no clip, by reason. A span that gave no clip was silent."""
    made, settled = {(clip.start, clip.end) for clip in clips}, []
    for span in spans:
        silent = not span.reason and (span.start, span.end) not in made
        settled.append(span._replace(reason="silent") if silent else span)
    return account(settled)[1]

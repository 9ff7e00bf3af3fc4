"""Foresee a source's clips from its headers, for `--dry-run`: stages 1 and 4 alone."""

from msgspec.structs import replace

from audionorm.audio.chunking.chunk import chunk
from audionorm.audio.chunking.spans import Span, account
from audionorm.audio.inspection import inspect_file
from audionorm.audio.recipe import Job
from audionorm.core.ids import clip_id, id_prefix
from audionorm.core.records import Clip, Failure, Source, SourceResult

_NO_DIGEST = "0" * 8


def estimate_source(source: Source, job: Job) -> SourceResult:
    """About what `make_clips` would give. The clips have no files and no levels."""
    recipe = job.recipe.for_mode(source.mode)
    decode = replace(recipe.decode, salvage=job.salvage)
    infos = []
    for role, file in enumerate(source.files):
        info = inspect_file(file, decode, quick=True)
        if isinstance(info, Failure):
            return SourceResult(failure=replace(info, role=role))
        infos.append(replace(info, fingerprint=None, damage=None))
    recipe = recipe.at_rate(infos[0].sample_rate)
    rate = recipe.output.sample_rate
    segmentation = job.recipe.segmentation_at(rate, source.segmentation)
    spans = chunk(infos, None, source.segments, recipe.chunk, rate, segmentation)
    prefix = id_prefix(source.name)
    clips = [_clip_for(span, prefix, rate) for span in spans if span.reason is None]
    channels = infos[0].channels
    if recipe.splits_channels and channels > 1 and not source.segments:
        clips = [replace(clip, channel=channel) for channel in range(channels) for clip in clips]
    return SourceResult(infos=tuple(infos), clips=tuple(clips), unused=account(spans).unused)


def _clip_for(span: Span, prefix: str, rate: int) -> Clip:
    identifier = clip_id(prefix, span.start, span.end, rate, _NO_DIGEST)
    return Clip(
        id=identifier,
        start=span.start,
        end=span.end,
        pad=span.pad,
        segment=span.segment,
        joined=span.joined,
    )

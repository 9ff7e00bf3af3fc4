"""Foresee a source's clips from its headers, for `--dry-run`: stages 1 and 4 alone."""

from msgspec.structs import replace

from audionorm.audio import Job, account, chunk, for_mode, inspect_file
from audionorm.core.ids import clip_id, id_prefix
from audionorm.core.records import Clip, Failure, Source, SourceResult


def estimate_source(source: Source, job: Job) -> SourceResult:
    """About what `process_source` would give. The clips have no files and no levels."""
    recipe, infos = for_mode(job.recipe, source.mode), []
    for role, file in enumerate(source.files):
        info = inspect_file(file, replace(recipe.decode, salvage=job.salvage), quick=True)
        if isinstance(info, Failure):
            return SourceResult(failure=replace(info, role=role))
        infos.append(replace(info, fingerprint=None, damage=None))
    recipe = recipe.at_rate(infos[0].sample_rate)
    rate, prefix, clips = recipe.output.sample_rate, id_prefix(source.name), []
    spans = chunk(
        infos, None, source.segments, recipe.chunk, rate, job.recipe.heard_at(rate, source.heard)
    )
    for start, end, pad, reason, segment, *_ in spans:
        if reason is None:
            name = clip_id(prefix, start, end, rate, "0" * 8)
            clips.append(Clip(id=name, start=start, end=end, pad=pad, segment=segment))
    if recipe.splits_channels and infos[0].channels > 1 and not source.segments:
        clips = [replace(clip, channel=at) for at in range(infos[0].channels) for clip in clips]
    return SourceResult(infos=tuple(infos), clips=tuple(clips), unused=account(spans)[1])

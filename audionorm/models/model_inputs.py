"""Sources and clips as the inputs of models."""

import bisect
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.records import AudioRef, Clip, LabelledClip, Source
from audionorm.core.segmentation import AlignedSpan
from audionorm.models.model import ModelInput, ReadOptions
from audionorm.store import Output
from audionorm.targets import Settings

_TYPICAL_BYTES_PER_SECOND = 16_000
_output = lru_cache(maxsize=1)(Output)


def is_cut_at_pauses(source: Source) -> bool:
    """Whether we choose all of a source's cuts, at its pauses or its sentences."""
    return source.mode == "silence" or source.aligns


def is_cut_by_content(source: Source) -> bool:
    """Whether a source's clips are ours, and not ones that somebody has already chosen."""
    return is_cut_at_pauses(source) or source.mode == "cues"


def is_recognized_first(source: Source, settings: Settings) -> bool:
    """Whether a source is transcribed before it is cut. `settings` are those of its input."""
    config = settings.config
    if not (config.speech.transcribe and config.speech.sentences and config.chunk.mode == "auto"):
        return False
    return source.mode == "silence" and not source.whole.text and config.channels != "split"


def source_input(source: Source, settings: Settings) -> ModelInput:
    """A whole source, read as its clips will be. `settings` are those of its input."""
    config = settings.config
    file = source.files[0]
    decode = replace(
        settings.recipe.for_mode(source.mode).decode, salvage=config.on_damage == "salvage"
    )
    return ModelInput(
        file=file,
        seconds=file.size / _TYPICAL_BYTES_PER_SECOND,
        read_options=ReadOptions(decode=decode, downmix=config.downmix),
        segmentation=source.segmentation,
    )


def clip_input(source: Source, clip: LabelledClip, settings: Settings) -> ModelInput:
    """A clip's file in the output. A dry run's clip has none, so it is a part of its source."""
    return _clip_input(source, clip, clip.rate, settings)


def all_clip_inputs(clips: ClipSet, settings: Settings) -> Iterator[ModelInput]:
    """The `clip_input` of every clip. This is quicker than a pass that labels them."""
    for source in clips.sources:
        if result := clips.result_of(source):
            rate = settings.rate_of(result)
            for clip in result.clips:
                yield _clip_input(source, clip, rate, settings)


def _clip_input(source: Source, clip: Clip, rate: int, settings: Settings) -> ModelInput:
    seconds = clip.num_samples / rate
    if clip.files:
        file = clip.files[0]
        path = _output(settings.config.output or "").path(file.path)
        return ModelInput(file=AudioRef(path=path), content_id=file.sha256, seconds=seconds)
    whole = source_input(source, settings.of_input(source.input))
    span_ms = (1000 * clip.start // rate, 1000 * clip.end // rate)
    return replace(whole, content_id=clip.id, seconds=seconds, span_ms=span_ms, segmentation=None)


def cuts_of(entry: SourceClips, settings: Settings) -> list[AlignedSpan | None]:
    """For each clip, the cut that it was made from, if a text chose its source's cuts."""
    known = settings.recipe.segmentation_at(entry.clips[0].rate, entry.source.segmentation)
    if not (known and known.cuts):
        return [None] * len(entry.clips)
    starts = [cut.start for cut in known.cuts]
    cuts: list[AlignedSpan | None] = []
    for clip in entry.clips:
        cut = known.cuts[bisect.bisect_right(starts, (clip.start + clip.end) // 2) - 1]
        cuts.append(replace(cut, sentences=()) if clip.is_mended else cut)
    return cuts

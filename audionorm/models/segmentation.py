"""The step before decoding: find the speech of each source, and the words that decide its cuts."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.records import Source
from audionorm.models.alignment.subtitles import (
    is_worth_aligning,
    may_be_aligned,
    with_misfits_aligned,
)
from audionorm.models.model import Request, Segmenter
from audionorm.models.model_inputs import source_input
from audionorm.models.registry import SEGMENTERS, aligners_for
from audionorm.models.runner import ModelRunner
from audionorm.models.voices.choice import VoiceChoice
from audionorm.targets import Settings

_SUBTITLES_ADVICE = (
    "Some subtitles are timed in the middle of speech, and are to be aligned. To cut by their own "
    "times, set chunk.mode: cues."
)


def segment(
    sources: Table[Source],
    settings: Settings,
    runner: ModelRunner,
    voices: VoiceChoice | None = None,
    has_typed_clips: Callable[[Source], bool] = lambda source: False,
) -> Table[Source]:
    """The sources, each with the `segmentation` that models find in it.

    A source that `has_typed_clips` keeps its cuts unless the user asks for others, since the texts
    would lose their clips.
    """
    needs_segmenter = voices or any(isinstance(model, Segmenter) for model in runner.required)
    if not (needs_segmenter or settings.target.needs_text):
        return sources
    segmented = _table(
        source
        for source in sources
        if (needs_segmenter or source.mode == "cues")
        and _may_be_segmented(source, settings, has_typed_clips)
    )
    if any(source.mode == "cues" for source in segmented):
        segmented = _with_subtitles_to_align(segmented, settings, runner)
    if not segmented:
        return sources
    if voices:
        segmented = _table(map(voices.with_turns, segmented))
    for segmenter_type in SEGMENTERS:
        segmented = _run_segmenter(segmenter_type, segmented, settings, runner)
    if any(source.aligns for source in segmented):
        from audionorm.models.alignment.sources import align_sources

        aligned = _table(align_sources(segmented, settings, runner))
        segmented = _table(
            source for source in aligned if is_worth_aligning(source, settings, runner)
        )
    if settings.config.speech.transcribe:
        from audionorm.models.alignment.sentences import cut_at_sentences

        segmented = _table(cut_at_sentences(segmented, settings, runner, voices))
    if settings.target.packs_windows and runner.uses_networks:
        from audionorm.models.alignment.packing import pack_sources

        segmented = _table(pack_sources(segmented, settings, runner))
    return _table(segmented.last(source.name) or source for source in sources)


def _may_be_segmented(
    source: Source, settings: Settings, has_typed_clips: Callable[[Source], bool]
) -> bool:
    settings = settings.of_input(source.input)
    config = settings.config
    if source.drop_reason:
        return False
    if source.segments:
        return may_be_aligned(source, settings) and not has_typed_clips(source)
    if source.mode != "silence" and not config.trim:
        return False
    is_asked_for = source.aligns or config.is_set("chunk.detector") or config.voices.are_asked_for
    return is_asked_for or not has_typed_clips(source)


def _with_subtitles_to_align(
    sources: Table[Source], settings: Settings, runner: ModelRunner
) -> Table[Source]:
    """The sources, less those whose subtitles cut them well."""
    judged = with_misfits_aligned(sources, settings, runner)
    sources = _table(source for source in judged if source.aligns or not source.segments)
    if models := list(aligners_for((source for source in sources if source.segments), settings)):
        runner.also_require(models, _SUBTITLES_ADVICE)
    return sources


def _run_segmenter(
    segmenter_type: type[Segmenter], sources: Table[Source], settings: Settings, runner: ModelRunner
) -> Table[Source]:
    def request_for(source: Source) -> Request | None:
        input_settings = settings.of_input(source.input)
        if segmenter := segmenter_type.for_source(source, input_settings):
            return segmenter, source_input(source, input_settings)
        return None

    def with_result(source: Source) -> Source:
        if (request := request_for(source)) and (segmentation := runner.result(*request)):
            return replace(source, segmentation=segmentation)
        return source

    runner.run(filter(None, map(request_for, sources)))
    return _table(map(with_result, sources))


def _table(sources: Iterable[Source]) -> Table[Source]:
    table = Table(Source)
    for source in sources:
        table.add(source.name, source)
    return table

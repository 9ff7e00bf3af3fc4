"""The step before decoding: find the speech of each source, and the words of a long text in it."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.records import Source
from audionorm.models.model import Request, Segmenter
from audionorm.models.model_inputs import source_input
from audionorm.models.registry import SEGMENTERS
from audionorm.models.runner import ModelRunner
from audionorm.targets import Settings


def segment(
    sources: Table[Source],
    settings: Settings,
    runner: ModelRunner,
    has_typed_clips: Callable[[Source], bool] = lambda source: False,
) -> Table[Source]:
    """The sources, each with the `segmentation` that models find in it.

    A source that `has_typed_clips` keeps its cuts unless the user asks for others, since the texts
    would lose their clips.
    """
    if not any(isinstance(model, Segmenter) for model in runner.required):
        return sources
    segmented = _table(
        source for source in sources if _may_be_segmented(source, settings, has_typed_clips)
    )
    for segmenter_type in SEGMENTERS:
        segmented = _run_segmenter(segmenter_type, segmented, settings, runner)
    if any(source.aligns for source in segmented):
        from audionorm.models.alignment.sources import align_sources

        segmented = _table(align_sources(segmented, settings, runner))
    return _table(segmented.last(source.name) or source for source in sources)


def _may_be_segmented(
    source: Source, settings: Settings, has_typed_clips: Callable[[Source], bool]
) -> bool:
    config = settings.of_input(source.input).config
    if source.drop_reason or source.segments:
        return False
    if source.mode != "silence" and not config.trim:
        return False
    return source.aligns or config.is_set("chunk.detector") or not has_typed_clips(source)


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

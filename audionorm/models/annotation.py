"""The step after decoding: add scores to the labelled clips, and texts where they have none."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from audionorm.core.index import Table
from audionorm.core.records import Clip, Source
from audionorm.models.model import Annotator
from audionorm.models.model_inputs import SourceClips, clip_input
from audionorm.models.registry import ANNOTATORS
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import check_clips
from audionorm.models.transcription import transcribe_clips
from audionorm.targets import Settings

ClipsOf = Callable[[Source], list[Clip]]
"""Gives the clips of a source. One that was not decoded has none."""


def annotate(
    sources: Iterable[Source], clips_of: ClipsOf, settings: Settings, runner: ModelRunner
) -> ClipsOf:
    """The clips of the sources, with what models say about them.

    If the settings call for no model, that is `clips_of` itself, and nothing is read.
    """
    if not runner.required:
        return clips_of
    table = _table(SourceClips(source, clips_of(source)) for source in sources)
    for annotator in runner.required:
        if isinstance(annotator, Annotator) and type(annotator) in ANNOTATORS:
            table = _table(_run_annotator(annotator, table, settings, runner))
    if settings.config.speech.check:
        table = _table(check_clips(table, settings, runner))
    if runner.uses_networks and any(entry.source.aligns for entry in table):
        from audionorm.models.alignment.clips import align_clips

        table = _table(align_clips(table, settings, runner))
    if settings.config.speech.transcribe:
        table = _table(transcribe_clips(table, settings, runner))

    def annotated_clips_of(source: Source) -> list[Clip]:
        entry = table.last(source.name)
        return list(entry.clips) if entry else []

    return annotated_clips_of


def _run_annotator(
    annotator: Annotator[Any], table: Table[SourceClips], settings: Settings, runner: ModelRunner
) -> Iterator[SourceClips]:
    runner.run(
        (annotator, clip_input(entry.source, clip, settings))
        for entry in table
        for clip in entry.clips
    )
    for entry in table:
        clips = []
        for clip in entry.clips:
            result = runner.result(annotator, clip_input(entry.source, clip, settings))
            clips.append(clip if result is None else annotator.apply(clip, result))
        yield SourceClips(entry.source, clips)


def _table(entries: Iterable[SourceClips]) -> Table[SourceClips]:
    table = Table(SourceClips)
    for entry in entries:
        if entry.clips:
            table.add(entry.source.name, entry)
    return table

"""The step after decoding: add scores to the labelled clips, and texts where they have none."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.index import Table
from audionorm.core.records import Source
from audionorm.models.model import Annotator
from audionorm.models.model_inputs import clip_input
from audionorm.models.registry import ANNOTATORS
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import check_clips
from audionorm.models.transcription import transcribe_clips
from audionorm.targets import Settings


def annotate(clips: ClipSet, settings: Settings, runner: ModelRunner) -> ClipSet:
    """The clips, with what models say about them. If no model is called for, nothing is read."""
    if not runner.required:
        return clips
    table = _table(SourceClips(entry.source, entry.clips) for entry in clips)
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

    def clips_of(source: Source) -> SourceClips:
        entry = table.last(source.name)
        return SourceClips(source, entry.clips if entry else [], clips.result_of(source))

    return replace(clips, clips_of=clips_of)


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

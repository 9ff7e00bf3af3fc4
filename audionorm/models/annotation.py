"""The step after decoding: add scores to the labelled clips, and texts where they have none."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.index import Table
from audionorm.models.background import score_quality
from audionorm.models.model import Annotator
from audionorm.models.model_inputs import all_clip_inputs, clip_input
from audionorm.models.no_speech import flag_no_speech
from audionorm.models.readings import write_as_read
from audionorm.models.registry import ANNOTATORS
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import check_clips
from audionorm.models.transcription import transcribe_clips
from audionorm.targets import Settings


def annotate(clips: ClipSet, settings: Settings, runner: ModelRunner) -> ClipSet:
    """The clips, with what models say about them. If no model is called for, no audio is read."""
    for model in runner.required:
        if isinstance(model, Annotator) and type(model) in ANNOTATORS:
            clips = _run_annotator(model, clips, settings, runner)
    clips = score_quality(clips, settings, runner)
    if runner.uses_networks:
        clips = _with_texts(clips, settings, runner)
    return flag_no_speech(clips, settings, runner)


def _run_annotator(
    annotator: Annotator[Any], clips: ClipSet, settings: Settings, runner: ModelRunner
) -> ClipSet:
    runner.run((annotator, model_input) for model_input in all_clip_inputs(clips, settings))

    def annotated(entry: SourceClips) -> SourceClips:
        new_clips = []
        for clip in entry.clips:
            result = runner.result(annotator, clip_input(entry.source, clip, settings))
            new_clips.append(clip if result is None else annotator.apply(clip, result))
        return replace(entry, clips=new_clips)

    return clips.map(annotated)


def _with_texts(clips: ClipSet, settings: Settings, runner: ModelRunner) -> ClipSet:
    """Align, transcribe and check. Each of these goes through the clips more than once."""
    entries: Iterable[SourceClips] = clips
    options = settings.config.speech
    if settings.target.packs_windows:
        from audionorm.models.alignment.packing import with_timed_texts

        entries = clips.map(lambda entry: with_timed_texts(entry, settings))
    if any(source.aligns for source in clips.sources):
        from audionorm.models.alignment.clips import align_clips

        entries = align_clips(_table(entries), settings, runner)
    if options.transcribe:
        entries = transcribe_clips(_table(entries), settings, runner)
    if options.check:
        entries = check_clips(_table(entries), settings, runner)
    if settings.target.spells_numbers:
        entries = write_as_read(_table(entries), settings, runner)
    return clips.with_entries(entries)


def _table(entries: Iterable[SourceClips]) -> Table[SourceClips]:
    """The entries that have clips. These steps do not read their results."""
    table = Table(SourceClips)
    for entry in entries:
        if entry.clips:
            table.add(entry.source.name, replace(entry, result=None))
    return table

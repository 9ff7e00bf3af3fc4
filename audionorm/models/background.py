"""Give clips their marks, and flag those that lie over music or noise.

DNSMOS alone marks down some clean voices, and passes music that is mostly bass. So a flag also needs
a raised floor, and a clip waits only if it is worse than the rest of its recording.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.extras import has_extra
from audionorm.core.records import LabelledClip, Source
from audionorm.models.model import ModelInput
from audionorm.models.model_inputs import clip_input, is_cut_by_content
from audionorm.models.quality import Quality, QualityMeter, Window
from audionorm.models.runner import ModelRunner
from audionorm.targets import Settings

_CLEAN = Window(3.6, 33)
"""A window that reaches either of these has nothing under its speech."""

_STEP = Window(2.9, 8)
"""A background is loud if the two measures together lie a step under their usual values."""

_NOISY_THROUGHOUT_MARK = 3.1
_STEPS_IF_NOISY = 2
"""The measures of a recording whose usual mark is so low vary by more than a step."""

_POOR_MARK = 2
_USUAL_PERCENTILE = 75


def score_quality(clips: ClipSet, settings: Settings, runner: ModelRunner) -> ClipSet:
    """The clips with their marks and flags. By default, those are the ones that we cut for a voice."""
    meter, config, target = QualityMeter(), settings.config, settings.target
    is_asked_for = meter in runner.required
    if not (
        is_asked_for or (config.scores.dnsmos and target.learns_voices and has_extra("voices"))
    ):
        return clips
    if not (is_asked_for or any(map(is_cut_by_content, clips.sources))):
        return clips

    def input_of(source: Source, clip: LabelledClip) -> ModelInput | None:
        """Other voices are measured too, for when they are chosen, unless they are then cut anew."""
        if clip.drop_reason and config.speech.transcribe:
            return None
        return (
            clip_input(source, clip, settings)
            if is_asked_for or is_cut_by_content(source)
            else None
        )

    def results_of(entry: SourceClips) -> Iterator[Quality | None]:
        for clip in entry.clips:
            model_input = input_of(entry.source, clip)
            yield runner.result(meter, model_input) if model_input else None

    inputs = (input_of(entry.source, clip) for entry in clips for clip in entry.clips)
    runner.run(((meter, item) for item in inputs if item), if_possible=not is_asked_for)
    # A trainer of voices that takes no text would be given a jingle too.
    drops_music = target.learns_voices and not target.needs_text
    if drops_music:
        drops_music = any(
            result.has_voice for entry in clips for result in results_of(entry) if result
        )

    def with_marks(entry: SourceClips) -> SourceClips:
        is_ours = is_cut_by_content(entry.source)
        results = list(results_of(entry))
        new_clips = apply_marks(entry.clips, results, finds_passages=is_ours)
        if drops_music and is_ours:
            new_clips = list(map(_without_music, new_clips, results))
        return replace(entry, clips=new_clips)

    return clips.map(with_marks)


def _without_music(clip: LabelledClip, result: Quality | None) -> LabelledClip:
    """A clip that was cut within a voice's turn has been heard more closely."""
    if not result or result.has_voice or clip.confirmed or "voice_match" in clip.scores:
        return clip
    return replace(clip, drop_reason=clip.drop_reason or "not_speech")


def apply_marks(
    clips: Sequence[LabelledClip], results: Sequence[Quality | None], *, finds_passages: bool
) -> list[LabelledClip]:
    """The clips of one recording, with their scores and flags.

    Each speaker is compared with itself, since a guest may be on a telephone throughout.
    """
    by_speaker = defaultdict[str | None, list[Window]](list)
    for clip, result in zip(clips, results, strict=True):
        if finds_passages and result and "other_voice" not in clip.flags:
            by_speaker[clip.speaker] += result.windows
    usual = {speaker: _usual(windows) for speaker, windows in by_speaker.items() if windows}
    marked = []
    for clip, result in zip(clips, results, strict=True):
        if result and result.has_voice:
            scores = {"background": result.background, "quality": result.quality}
            flags = _flags(result, usual.get(clip.speaker))
            clip = replace(clip, scores=clip.scores | scores, flags=(*clip.flags, *flags))
        marked.append(clip)
    return marked


def _flags(result: Quality, usual: Window | None) -> tuple[str, ...]:
    unclean = [window for window in result.windows if not _is_clean(window)]
    if usual:
        least = _STEPS_IF_NOISY if usual.background < _NOISY_THROUGHOUT_MARK else 1
        if any(_steps_under(window, usual) >= least for window in unclean):
            return ("background", "loud_background")
    is_mild = result.background < _CLEAN.background and 2 * len(unclean) > len(result.windows)
    return ("background",) if is_mild or result.background < _POOR_MARK else ()


def _usual(windows: Sequence[Window]) -> Window:
    """The measures of a recording's cleaner part."""
    measures = [(window.background, window.over_floor_db) for window in windows]
    return Window(*np.percentile(measures, _USUAL_PERCENTILE, axis=0).tolist())


def _is_clean(window: Window) -> bool:
    return window.background >= _CLEAN.background or window.over_floor_db >= _CLEAN.over_floor_db


def _steps_under(window: Window, usual: Window) -> float:
    by_mark = (usual.background - window.background) / _STEP.background
    return by_mark + (usual.over_floor_db - window.over_floor_db) / _STEP.over_floor_db

"""Flag the clips that have a text and no speech, as when a recognizer writes a subtitle over noise.

Speech rises and falls from syllable to syllable. Noise and dense music hold their level.
"""

from collections import defaultdict
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.records import LabelledClip, Source
from audionorm.models.model_inputs import clip_input
from audionorm.models.runner import ModelRunner
from audionorm.models.snr import SnrMeter
from audionorm.targets import Settings

_LEAST_SPEECH_DB = 12
"""A second or more of speech has a higher `snr_db`. Room noise has 1 to 8, and dense music 5 to 12."""

_UNDER_USUAL_DB = 10
_SAMPLE_SOURCES = 2000
_MOST_NO_SPEECH = 0.6
"""Whisper's own threshold for the `no_speech_prob` in its JSON."""


def flag_no_speech(clips: ClipSet, settings: Settings, runner: ModelRunner) -> ClipSet:
    """Judge the clips for a speech trainer, those that are cut by cues, and those that are checked."""
    if SnrMeter() not in runner.required:
        is_checked = settings.config.speech.check
        if not (is_checked or any(source.mode == "cues" for source in clips.sources)):
            return clips
        runner.run(
            (SnrMeter(), clip_input(entry.source, clip, settings))
            for entry in clips
            for clip in entry.clips
            if clip.text
        )
    return clips.map(_Judge(clips, settings, runner).flag)


class _Judge:
    def __init__(self, clips: ClipSet, settings: Settings, runner: ModelRunner) -> None:
        self._clips = clips
        self._settings = settings
        self._runner = runner

    def flag(self, entry: SourceClips) -> SourceClips:
        clips = [
            replace(clip, flags=(*clip.flags, "no_speech"))
            if self._lacks_speech(entry.source, clip)
            else clip
            for clip in entry.clips
        ]
        return replace(entry, clips=clips)

    def _lacks_speech(self, source: Source, clip: LabelledClip) -> bool:
        if not clip.text:
            return False
        if "speech_share" in clip.scores:  # A voice detector has passed it.
            return False
        no_speech_prob = clip.extra.get("no_speech_prob")
        if isinstance(no_speech_prob, float) and no_speech_prob > _MOST_NO_SPEECH:
            return True
        snr_db = self._snr_db(source, clip)
        if snr_db is None or snr_db >= _LEAST_SPEECH_DB or clip.seconds < 1:
            return False
        return snr_db < self._usual_snr_db.get(clip.text_source, 0) - _UNDER_USUAL_DB

    def _snr_db(self, source: Source, clip: LabelledClip) -> float | None:
        if "snr_db" in clip.scores:
            return clip.scores["snr_db"]
        result = self._runner.result(SnrMeter(), clip_input(source, clip, self._settings))
        return result.snr_db if result else None

    @cached_property
    def _usual_snr_db(self) -> dict[str | None, float]:
        """That of speech in this set, by `text_source`. If all is buried in noise, a low one is no sign.

        Most rows of a list have speech. Most of a recognizer's cues may have none.
        """
        ratios = defaultdict(list)
        for entry in islice(self._clips, _SAMPLE_SOURCES):
            for clip in entry.clips:
                if clip.text and (snr_db := self._snr_db(entry.source, clip)) is not None:
                    ratios[clip.text_source].append(snr_db)
        usual = {}
        for text_source, values in ratios.items():
            quantile = 0.9 if text_source == "cues" else 0.5
            usual[text_source] = sorted(values)[int(quantile * len(values))]
        return usual

"""Flag the clips that have a text and no speech, as when a recognizer writes a subtitle over noise.

Speech rises and falls from syllable to syllable. Noise and most music hold their level.
"""

from collections import defaultdict
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from audionorm.core.clip_set import ClipSet, SourceClips
from audionorm.core.records import LabelledClip, Source
from audionorm.models.model_inputs import clip_input
from audionorm.models.modulation import ModulationMeter
from audionorm.models.runner import ModelRunner
from audionorm.targets import Settings

_LEAST_MODULATION_DB = 15
"""Read speech has 20 to 50, also over music. Room noise has under 5, and most music 6 to 15."""

_LEAST_SNR_DB = 12
"""A second or more of speech has a higher `snr_db`. Room noise has 1 to 8."""

_UNDER_USUAL_DB = 10
_SAMPLE_SOURCES = 2000
_MOST_NO_SPEECH = 0.6
"""Whisper's own threshold for the `no_speech_prob` in its JSON."""


def flag_no_speech(clips: ClipSet, settings: Settings, runner: ModelRunner) -> ClipSet:
    """Cues, and texts that are to be checked, are measured for this. Others go by their `snr_db`."""
    judge = _Judge(clips, settings, runner)
    if settings.config.speech.checks_given_texts or any(
        source.mode == "cues" for source in clips.sources
    ):
        runner.run(
            (ModulationMeter(), clip_input(entry.source, clip, settings))
            for entry in clips
            for clip in entry.clips
            if judge.needs_meter(clip)
        )
    elif not settings.target.needs_text:
        return clips
    return clips.map(judge.flag)


class _Judge:
    def __init__(self, clips: ClipSet, settings: Settings, runner: ModelRunner) -> None:
        self._clips = clips
        self._settings = settings
        self._runner = runner

    def needs_meter(self, clip: LabelledClip) -> bool:
        return bool(clip.text) and (
            clip.text_source == "cues" or self._settings.config.speech.checks_given_texts
        )

    def flag(self, entry: SourceClips) -> SourceClips:
        clips = [
            replace(clip, flags=(*clip.flags, "no_speech"))
            if self._lacks_speech(entry.source, clip)
            else clip
            for clip in entry.clips
        ]
        return replace(entry, clips=clips)

    def _lacks_speech(self, source: Source, clip: LabelledClip) -> bool:
        if not clip.text or "speech_share" in clip.scores:  # A voice detector has passed those.
            return False
        no_speech_prob = clip.extra.get("no_speech_prob")
        if isinstance(no_speech_prob, float) and no_speech_prob > _MOST_NO_SPEECH:
            return True
        range_db = self._range_db(source, clip)
        least_db = _LEAST_MODULATION_DB if self.needs_meter(clip) else _LEAST_SNR_DB
        if range_db is None or range_db >= least_db:
            return False
        return range_db < self._usual_range_db.get(clip.text_source, 0) - _UNDER_USUAL_DB

    def _range_db(self, source: Source, clip: LabelledClip) -> float | None:
        """How far a clip's level swings, or None if it is too short to tell."""
        if not self.needs_meter(clip):
            return clip.scores.get("snr_db") if clip.seconds >= 1 else None
        result = self._runner.result(ModulationMeter(), clip_input(source, clip, self._settings))
        return result.modulation_db if result else None

    @cached_property
    def _usual_range_db(self) -> dict[str | None, float]:
        """That of speech in this set, by `text_source`. If all is buried in noise, a low one is no sign.

        Most rows of a list have speech. Most of a recognizer's cues may have none.
        """
        ranges = defaultdict(list)
        for entry in islice(self._clips, _SAMPLE_SOURCES):
            for clip in entry.clips:
                if clip.text and (range_db := self._range_db(entry.source, clip)) is not None:
                    ranges[clip.text_source].append(range_db)
        usual = {}
        for text_source, values in ranges.items():
            quantile = 0.9 if text_source == "cues" else 0.5
            usual[text_source] = sorted(values)[int(quantile * len(values))]
        return usual

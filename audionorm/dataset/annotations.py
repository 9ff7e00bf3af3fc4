"""Add to labelled clips what is measured in their audio: scores, and text where they have none."""

from collections.abc import Sequence

from msgspec.structs import replace

from audionorm.findings import Finding, warning
from audionorm.formatting import count
from audionorm.metadata.markup import tidy_text
from audionorm.settings import Settings
from audionorm.speech.alignment import align
from audionorm.speech.answers import Answers, Workers
from audionorm.speech.questions import Question
from audionorm.speech.recognition import recognize
from audionorm.speech.text_check import ENGLISH_ALIGNER, IN_DOUBT, Checked, check_text
from audionorm.store.output import Output
from audionorm.types import Clip, Source

NOISY_DB = 26
_STEADY_DB = 3
"""Under this, a clip is one steady sound, with no speech to stand out of it."""


class Annotations:
    """It only looks answers up. Those that are lacking wait in `answers`, for `annotate` to find."""

    def __init__(self, settings: Settings, output: Output) -> None:
        self._settings, self._output, self._speech = settings, output, settings.config.speech
        conditions = (
            text
            for own in (settings, *settings.inputs.values())
            for text in own.config.filters.where
        )
        self._measures_snr = settings.profile.needs_text or any(
            "scores.snr_db" in text for text in conditions
        )
        self._aligns = any(
            own.config.chunk.mode == "align" for own in (settings, *settings.inputs.values())
        )
        self.uses_models = self._aligns or self._speech.transcribe or self._speech.check
        self.answers = Answers(output.private("answers") if self else None)

    def __bool__(self) -> bool:
        return self._measures_snr or self.uses_models

    def load_models(self, workers: Workers) -> None:
        """Load those that are sure to be needed."""
        speech, nothing = self._speech, Question(kind="recognize", audio="", path="", seconds=0)
        language = self._settings.config.language
        compares = speech.check or self._aligns
        if compares and (speech.aligner or language in (None, "en")):
            workers.load(replace(nothing, kind="force", model=speech.aligner or ENGLISH_ALIGNER))
        if speech.transcribe or (compares and not speech.aligner and language not in (None, "en")):
            workers.load(replace(nothing, model=speech.model))

    def _about(self, clip: Clip) -> Question:
        file, seconds = clip.files[0], clip.num_samples / self._settings.config.sample_rate
        return Question(
            kind="snr", audio=file.sha256, path=self._output.path(file.path), seconds=seconds
        )

    def _to_recognize(self, clip: Clip) -> Question:
        spell = self._settings.profile.needs_text
        return replace(
            self._about(clip), kind="recognize", model=self._speech.model, spell_numbers=spell
        )

    def apply(
        self,
        source: Source,
        clips: Sequence[Clip],
        checked: list[tuple[str, Checked]] | None = None,
    ) -> list[Clip]:
        """One source's clips. The id and the result of each whose text is checked go to `checked`."""
        if not (self and clips and clips[0].files):  # A dry run has no audio.
            return list(clips)
        clips = [self._scored(clip, [] if checked is None else checked) for clip in clips]
        if source.aligns:
            return align(clips, source.whole.text or "", self._about, self._speech, self.answers)
        if not self._speech.transcribe:
            return clips
        options = self._settings.of_input(clips[0].input).config.text
        return [
            replace(clip, text=tidy_text(clip.text, options))
            if clip.text and not given.text
            else clip
            for given, clip in zip(
                clips, recognize(clips, self._to_recognize, self.answers), strict=True
            )
        ]

    def _scored(self, clip: Clip, checked: list[tuple[str, Checked]]) -> Clip:
        scores, flags = {}, clip.flags
        found = self.answers.to(self._about(clip)) if self._measures_snr else None
        if found and found.snr_db is not None:
            scores["snr_db"] = found.snr_db
            flags += ("noisy",) * (_STEADY_DB <= found.snr_db < NOISY_DB)
        is_spelled = not (clip.cleaned or self._settings.of_input(clip.input).config.text.cleaned)
        if self._speech.check and clip.text and is_spelled and not clip.drop_reason:
            about = replace(self._about(clip), language=clip.language)
            if result := check_text(about, clip.text, self._speech, self.answers):
                scores["text_match"] = result.match
                flags += ("text_mismatch",) * (result.match < IN_DOUBT)
                checked.append((clip.id, result))
        return replace(clip, scores=scores, flags=flags)


def unchecked_texts(path: str, number: int) -> Finding:
    message = (
        f"{count(number, 'text')} went unchecked, as phonemes, segments or audio of over 30 s."
    )
    return warning(
        "text_mismatch", path, message, "Listen to those clips, which have no scores.text_match."
    )

"""Add to labelled clips what is measured in their audio: scores, and text where they have none."""

import bisect
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from audionorm.core.errors import RunError, load
from audionorm.core.extras import has_extra
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count
from audionorm.core.records import Clip, Heard, Source
from audionorm.dataset.plan import Plan
from audionorm.metadata import tidy_text
from audionorm.models import (
    IN_DOUBT,
    INSTALL,
    LONGEST_SECONDS,
    Answers,
    Checked,
    Kind,
    Question,
    Workers,
    aligner_for,
    check_text,
    recognize,
)
from audionorm.targets import Settings

NOISY_DB = 26
_STEADY_DB = 3
"""Under this, a clip is one steady sound, with no speech to stand out of it."""

_ALIGNMENT = "audionorm.models.alignment"
"""It is loaded when it is needed, since it imports a part of the `speech` extra."""


class Annotations:
    """It only looks answers up. Those that are lacking wait in `answers`, for `annotate` to find."""

    def __init__(self, settings: Settings, plan: Plan) -> None:
        self._settings, self._plan, self._speech = settings, plan, settings.config.speech
        configs = [own.config for own in (settings, *settings.inputs.values())]
        conditions = (text for config in configs for text in config.filters.where)
        self._measures_snr = settings.profile.needs_text or any(
            "scores.snr_db" in text for text in conditions
        )
        self._aligns = any(metadata.aligned for metadata in plan.metadata.values())
        self._detects = self._aligns or any(c.chunk.detector == "speech" for c in configs)
        self.uses_models = self._detects or self._speech.transcribe or self._speech.check
        self.answers = Answers(plan.output.private("answers") if self else None)
        self._are_loaded = False

    def __bool__(self) -> bool:
        return self._measures_snr or self.uses_models

    def load_models(self, workers: Workers) -> None:
        """Load those that are sure to be needed, so that a fault stops the run at once."""
        if self._are_loaded or not self.uses_models:
            return
        self._are_loaded = True
        if not has_extra("speech"):
            raise RunError(
                "speech.transcribe, speech.check, chunk.mode: align and chunk.detector: speech need "
                f"libraries that are not installed. {INSTALL}."
            )
        try:
            workers.ask(Question(kind="activity", audio="", path="", seconds=0))
            for kind, model in dict.fromkeys(self._needed_models()):
                workers.ask(Question(kind=kind, model=model, audio="", path="", seconds=0))
        except RunError as cause:
            if not self._aligns or self._settings.config.chunk.mode != "auto":
                raise
            raise RunError(
                f"{cause} Some texts are too long for one clip, and are to be aligned. To go on "
                "without those, set chunk.mode: none."
            ) from None

    def _needed_models(self) -> Iterator[tuple[Kind, str]]:
        speech = self._speech
        languages = [self._settings.config.language or "en"] if speech.check else []
        for source in self._plan.sources if self._aligns else ():
            if source.aligns and not source.drop_reason:
                whole = source.whole
                languages.append(load(f"{_ALIGNMENT}:language_of")(whole.text, whole.language))
        for language in set(languages):
            aligner = aligner_for(language, speech)
            yield ("force", aligner) if aligner else ("recognize", speech.model)
        if speech.transcribe:
            yield "recognize", speech.model

    def _about(self, clip: Clip) -> Question:
        file, seconds = clip.files[0], clip.seconds
        path = self._plan.output.path(file.path)
        return Question(kind="snr", audio=file.sha256, path=path, seconds=seconds)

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
            return [self._aligned(source, clip) for clip in clips]
        if not self._speech.transcribe:
            return clips
        options = self._settings.of_input(clips[0].input).config.text
        heard = recognize(clips, self._to_recognize, self.answers)
        return [
            replace(clip, text=tidy_text(clip.text, options))
            if clip.text and not given.text
            else clip
            for given, clip in zip(clips, heard, strict=True)
        ]

    def _aligned(self, source: Source, clip: Clip) -> Clip:
        heard = source.heard or Heard(language=source.whole.language)
        if heard.cuts:
            cuts = (self._settings.recipe.heard_at(clip.rate, heard) or heard).cuts or ()
            at = bisect.bisect_right(cuts, clip.start, key=lambda cut: cut.start)
            clip = replace(clip, words=heard.cuts[at - 1].words)
        if clip.text is not None or clip.drop_reason:
            return replace(clip, language=clip.language or heard.language)
        about = replace(self._about(clip), language=heard.language)
        if about.seconds > LONGEST_SECONDS:
            return replace(clip, drop_reason="unaligned")
        with_words = load(f"{_ALIGNMENT}:with_words")
        aligned: Clip = with_words(clip, about, source.whole.text, self._speech, self.answers)
        return aligned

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
    message = f"{count(number, 'text')} went unchecked, as phonemes or audio of over 30 s."
    return warning(
        "text_mismatch", path, message, "Listen to those clips, which have no scores.text_match."
    )

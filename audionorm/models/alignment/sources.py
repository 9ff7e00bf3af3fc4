"""Before decoding: decide where a reading is cut, and which words of its text each clip holds."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.records import Record, Segmentation, Source
from audionorm.models.alignment.joining import Phrase, join_phrases
from audionorm.models.alignment.phrases import language_of
from audionorm.models.alignment.placement import place_phrases
from audionorm.models.alignment.reference_text import reference_text
from audionorm.models.model import LONGEST_SECONDS, Model, ModelInput
from audionorm.models.model_inputs import source_input
from audionorm.models.recognizers import CtcAligner, Whisper, recognizer_for
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import IN_DOUBT, run_text_checks, text_match
from audionorm.targets import Settings

_MARGIN_MS = 150
"""So much of the pause on each side of a phrase is recognized with it."""


class _Placement(Record, frozen=True, kw_only=True):
    """Where one phrase is in the text."""

    words: tuple[int, int] | None = None
    to_check: ModelInput | None = None
    """Its audio with those words, if they are not just what was recognized."""


def align_sources(
    sources: Table[Source], settings: Settings, runner: ModelRunner
) -> Iterator[Source]:
    """The sources. Those that have a long text get their aligned spans, or else no segmentation."""
    aligner = _SourceAligner(settings, runner)
    aligner.detect_languages(sources)
    aligner.recognize_phrases(sources)
    placements = Table(_Placement)
    for source in filter(_has_phrases, sources):
        for placement in aligner.place(source):
            placements.add(source.name, placement)
    # One misread word then costs its phrase, and not the clip that the phrase would be a part of.
    to_check = (placement.to_check for placement in placements)
    run_text_checks(filter(None, to_check), settings.config.speech, runner)
    for source in sources:
        if source.aligns:
            source = replace(source, segmentation=aligner.join(source, placements.get(source.name)))
        yield source


def _has_phrases(source: Source) -> bool:
    """Whether a source was cut into phrases. One that cannot be read was not."""
    return bool(source.aligns and source.segmentation and source.segmentation.audio_sha256)


class _SourceAligner:
    def __init__(self, settings: Settings, runner: ModelRunner) -> None:
        self._settings = settings
        self._options = settings.config.speech
        self._runner = runner
        self._whisper = Whisper(checkpoint=self._options.model)

    def detect_languages(self, sources: Iterable[Source]) -> None:
        samples = map(self._language_sample, filter(_has_phrases, sources))
        self._runner.run((self._whisper, sample) for sample in samples if sample)

    def recognize_phrases(self, sources: Iterable[Source]) -> None:
        self._runner.run(
            (recognizer_for(phrase.language, self._options), phrase)
            for source in filter(_has_phrases, sources)
            for phrase in self._phrase_inputs(source, self._language(source))
        )

    def place(self, source: Source) -> list[_Placement]:
        """The place of each phrase. A dry run that lacks a transcript gives none."""
        language = self._language(source)
        recognizer: Model[Any] = recognizer_for(language, self._options)
        phrases = self._phrase_inputs(source, language)
        results = [self._runner.result(recognizer, phrase) for phrase in phrases]
        if self._runner.dry_run and None in results:
            return []
        reference = reference_text(source.whole.text or "", language)
        transcripts = [reference.as_spoken(result.text if result else "") for result in results]
        placements = []
        for index, passage in enumerate(place_phrases(transcripts, reference)):
            if passage is None:
                placements.append(_Placement())
                continue
            to_check = None
            is_exact = transcripts[index] == reference.letters_of(*passage.words)
            if isinstance(recognizer, CtcAligner) and not is_exact:
                to_check = replace(phrases[index], text=reference.text_of(*passage.words))
            placements.append(_Placement(words=passage.words, to_check=to_check))
        return placements

    def join(self, source: Source, placements: list[_Placement]) -> Segmentation | None:
        """The segmentation with the phrases joined into clips, or None if they were not placed."""
        known = source.segmentation
        if not (known and known.audio_sha256) or len(placements) != len(known.phrases):
            return None
        settings = self._settings.of_input(source.input)
        rate = settings.recipe.output.sample_rate
        phrases = [
            Phrase(start_ms * rate // 1000, end_ms * rate // 1000, self._checked_words(placement))
            for (start_ms, end_ms), placement in zip(known.phrases, placements, strict=True)
        ]
        chunk = settings.recipe.chunk
        longest = min(chunk.longest, LONGEST_SECONDS * rate) - chunk.multiple_of + 1
        language = self._language(source)
        spans = join_phrases(
            phrases,
            reference_text(source.whole.text or "", language),
            replace(chunk, longest=longest),
            rate,
            lambda text, length: settings.target.text_fits(text, language, length),
        )
        return replace(known, phrases=(), cuts=tuple(spans), language=language)

    def _checked_words(self, placement: _Placement) -> tuple[int, int] | None:
        if placement.to_check is None:
            return placement.words
        match = text_match(placement.to_check, self._options, self._runner.cache)
        return placement.words if match and match.score >= IN_DOUBT else None

    def _language(self, source: Source) -> str | None:
        if sample := self._language_sample(source):
            transcript = self._runner.result(self._whisper, sample)
            return transcript.language if transcript else None
        return language_of(source)

    def _language_sample(self, source: Source) -> ModelInput | None:
        """The longest phrase, if the language has to be detected."""
        if self._options.aligner or language_of(source):
            return None
        phrases = self._phrase_inputs(source, None)
        return max(phrases, key=lambda phrase: phrase.seconds, default=None)

    def _phrase_inputs(self, source: Source, language: str | None) -> list[ModelInput]:
        """Each phrase with its margins, which end in the middle of a short pause."""
        known = source.segmentation or Segmentation()
        whole = source_input(source, self._settings.of_input(source.input))
        whole = replace(whole, content_id=known.audio_sha256, language=language, segmentation=None)
        middles = [(before[1] + after[0]) // 2 for before, after in pairwise(known.phrases)]
        inputs = []
        for index, (start_ms, end_ms) in enumerate(known.phrases):
            start_ms = max(middles[index - 1] if index else 0, start_ms - _MARGIN_MS)
            end_ms += _MARGIN_MS
            if index < len(middles):
                end_ms = min(end_ms, middles[index])
            seconds = (end_ms - start_ms) / 1000
            inputs.append(replace(whole, seconds=seconds, span_ms=(start_ms, end_ms)))
        return inputs

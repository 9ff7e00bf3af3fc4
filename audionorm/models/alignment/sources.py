"""Before decoding: decide where a reading is cut, and which words of its text each clip holds."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import Source
from audionorm.core.segmentation import Segmentation
from audionorm.models.alignment.joining import Phrase, cut_reading
from audionorm.models.alignment.phrases import has_phrases, language_of, phrase_inputs
from audionorm.models.alignment.placement import place_phrases
from audionorm.models.alignment.reference_text import ReferenceText, reference_text
from audionorm.models.model import Model, ModelInput
from audionorm.models.recognizers import CtcAligner, Whisper, recognizer_for
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import IN_DOUBT, run_text_checks, text_match
from audionorm.targets import Settings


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
    return source.aligns and has_phrases(source)


def _turns(source: Source, reference: ReferenceText) -> list[tuple[int, int]]:
    """For each word of a text of subtitles, the position of its subtitle, and of its speaker's turn."""
    text = source.whole.text or ""
    turns: list[tuple[int, int]] = []
    turn = offset = 0
    for index, segment in enumerate(source.segments):
        if segment.starts_turn or segment.speaker != source.segments[turn].speaker:
            turn = index
        offset = text.index(segment.text or "", offset) + len(segment.text or "")
        _, stop = reference.words_between(0, offset) or (0, 0)
        turns += [(index, turn)] * (stop - len(turns))
    return turns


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
            for phrase in phrase_inputs(source, self._settings, self._language(source))
        )

    def place(self, source: Source) -> list[_Placement]:
        """The place of each phrase. A dry run that lacks a transcript gives none."""
        language = self._language(source)
        recognizer: Model[Any] = recognizer_for(language, self._options)
        phrases = phrase_inputs(source, self._settings, language)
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
        language = self._language(source)
        reference = reference_text(source.whole.text or "", language)
        turns = _turns(source, reference)
        phrases = []
        for times, placement in zip(known.phrases, placements, strict=True):
            phrase = Phrase(*times, self._checked_words(placement))
            if phrase.words and turns:
                (_, turn), (_, last_turn) = turns[phrase.words[0]], turns[phrase.words[1] - 1]
                phrase = phrase._replace(
                    turn=turn, words=phrase.words if turn == last_turn else None
                )
            phrases.append(phrase)
        cuts = []
        known = replace(known, language=language)
        for cut in cut_reading(phrases, reference, known, self._settings.of_input(source.input)):
            if not cut.words:
                cut = replace(cut, reason="unaligned")
            elif turns:
                cut = replace(cut, segment=turns[cut.words[0]][0])
            cuts.append(cut)
        return replace(known, phrases=(), cuts=tuple(cuts))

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
        phrases = phrase_inputs(source, self._settings, None)
        return max(phrases, key=lambda phrase: phrase.seconds, default=None)

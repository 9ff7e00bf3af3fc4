"""After decoding: give each clip of a reading the words that it was cut for, if they pass the check."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.clip_set import SourceClips
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip, Source
from audionorm.core.texts import TIMED_TEXTS
from audionorm.models.alignment.phrases import language_of
from audionorm.models.alignment.reference_text import Passage, ReferenceText, reference_text
from audionorm.models.model import LONGEST_SECONDS, ModelInput, Request
from audionorm.models.model_inputs import clip_input, cuts_of
from audionorm.models.recognizers import CtcAligner, recognizer_for
from audionorm.models.runner import ModelRunner
from audionorm.models.text_check import IN_DOUBT, run_text_checks, text_match
from audionorm.targets import Settings

_NEARLY_THE_SAME = 0.85
"""Whisper cannot check single words, so its transcript has to be nearly the text."""

_NEARLY_THE_SAME_UNSPACED = 0.7
"""Kanji have several spellings."""

_MOST_ODD_LETTERS = 4

_PASSES = 2
"""About how often a reading is recognized: its phrases, the doubtful ones again, and then its clips."""


def align_clips(
    table: Table[SourceClips], settings: Settings, runner: ModelRunner
) -> Iterator[SourceClips]:
    """The clips. Those of a reading get their text, or are left out as `unaligned`."""
    aligner = _ClipAligner(settings, runner)
    if runner.dry_run:
        runner.forecast(aligner.requests_for_estimates(table), _PASSES)
    requests = (aligner.search_request(source, clip) for source, clip in aligner.pending(table))
    runner.run(filter(None, requests))
    guesses = (aligner.guess_words(source, clip) for source, clip in aligner.pending(table))
    run_text_checks((guess.to_check for guess in guesses if guess), settings.config.speech, runner)
    for entry in table:
        if _is_decoded_reading(entry):
            clips = [aligner.with_text(entry.source, clip) for clip in aligner.with_words(entry)]
            entry = replace(entry, clips=clips)
        yield entry


def _is_decoded_reading(entry: SourceClips) -> bool:
    """A dry run's clips are estimates, which have no files."""
    return entry.source.aligns and bool(entry.clips[0].files)


def _language(source: Source) -> str | None:
    return source.segmentation.language if source.segmentation else source.whole.language


def _lacks_text(clip: LabelledClip) -> bool:
    return clip.text is None and not clip.drop_reason and clip.text_source != "corrected"


class _Guess(NamedTuple):
    """The words that a clip seems to hold, and its audio with their text."""

    words: tuple[int, int]
    to_check: ModelInput


class _ClipAligner:
    def __init__(self, settings: Settings, runner: ModelRunner) -> None:
        self._settings = settings
        self._options = settings.config.speech
        self._runner = runner

    def requests_for_estimates(self, table: Table[SourceClips]) -> Iterator[Request]:
        for entry in table:
            if entry.source.aligns and not _is_decoded_reading(entry):
                recognizer = recognizer_for(language_of(entry.source), self._options)
                for clip in entry.clips:
                    yield recognizer, self._input(entry.source, clip)

    def with_words(self, entry: SourceClips) -> list[LabelledClip]:
        """The clips, each with the words of the span that it was cut from."""
        pairs = zip(entry.clips, cuts_of(entry, self._settings), strict=True)
        return [replace(clip, words=cut.words) if cut else clip for clip, cut in pairs]

    def pending(self, table: Table[SourceClips]) -> Iterator[tuple[Source, LabelledClip]]:
        """The clips of readings that have no text, and are short enough for a model."""
        for entry in filter(_is_decoded_reading, table):
            for clip in self.with_words(entry):
                if _lacks_text(clip) and clip.seconds <= LONGEST_SECONDS:
                    yield entry.source, clip

    def search_request(self, source: Source, clip: LabelledClip) -> Request | None:
        """The request for a clip's transcript, unless its words have been placed and checked."""
        recognizer = recognizer_for(_language(source), self._options)
        if clip.words and (isinstance(recognizer, CtcAligner) or TIMED_TEXTS in clip.extra):
            return None
        return recognizer, self._input(source, clip)

    def guess_words(self, source: Source, clip: LabelledClip) -> _Guess | None:
        reference = reference_text(source.whole.text or "", _language(source))
        words = clip.words
        if request := self.search_request(source, clip):
            words = self._search(request, reference, clip.words)
        if words is None:
            return None
        return _Guess(words, replace(self._input(source, clip), text=reference.text_of(*words)))

    def with_text(self, source: Source, clip: LabelledClip) -> LabelledClip:
        if not _lacks_text(clip):
            return replace(clip, language=clip.language or _language(source))
        if clip.seconds > LONGEST_SECONDS:
            return replace(clip, drop_reason="unaligned")
        if guess := self.guess_words(source, clip):
            match = text_match(guess.to_check, self._options, self._runner.cache)
            if match and match.score >= IN_DOUBT:
                return replace(
                    clip,
                    text=match.text,
                    text_source="aligned",
                    recognized_text=match.recognized,
                    words=guess.words,
                    language=_language(source),
                    scores=clip.scores | {"text_match": match.score},
                )
        return replace(clip, drop_reason="unaligned", words=None)

    def _input(self, source: Source, clip: LabelledClip) -> ModelInput:
        return replace(clip_input(source, clip, self._settings), language=_language(source))

    def _search(
        self, request: Request, reference: ReferenceText, expected: tuple[int, int] | None
    ) -> tuple[int, int] | None:
        """The words that a clip's transcript is most like."""
        result = self._runner.result(*request)
        transcript = reference.as_spoken(result.text if result else "")
        after, before = expected or (None, None)
        passage = reference.find(transcript, after=after, before=before)
        if passage is None or passage.is_empty:
            return None
        if isinstance(request[0], CtcAligner) or is_nearly(transcript, passage, reference):
            return passage.words
        return None


def is_nearly(transcript: str, passage: Passage, reference: ReferenceText) -> bool:
    """Whether few letters differ, and nowhere so many more or fewer as make a word."""
    least = _NEARLY_THE_SAME if reference.has_spaces else _NEARLY_THE_SAME_UNSPACED
    if passage.similarity < least:
        return False
    matcher = SequenceMatcher(
        None, transcript, reference.letters_of(*passage.words), autojunk=False
    )
    return all(
        abs((our_end - our_start) - (their_end - their_start)) <= _MOST_ODD_LETTERS
        for _, our_start, our_end, their_start, their_end in matcher.get_opcodes()
    )

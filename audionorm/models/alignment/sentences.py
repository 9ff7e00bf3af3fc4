"""Before decoding: recognize speech that has no text in full windows, and cut it at its sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.records import Source
from audionorm.core.segmentation import AlignedSpan, Segmentation
from audionorm.core.texts import join_texts
from audionorm.models.alignment.joining import (
    LONGEST_JOINED_PAUSE_SECONDS,
    SHORT_CLIP_SECONDS,
    Phrase,
    cut_reading,
)
from audionorm.models.alignment.phrases import (
    LONGEST_RECOGNIZED_SECONDS,
    has_phrases,
    join_neighbours,
    phrase_inputs,
)
from audionorm.models.alignment.reference_text import ReferenceText
from audionorm.models.model import ModelInput
from audionorm.models.model_inputs import is_recognized_first
from audionorm.models.runner import ModelRunner
from audionorm.models.transcription import SourceTranscriber
from audionorm.models.transcripts import Part, Transcript, is_invented
from audionorm.models.voices.choice import VoiceChoice
from audionorm.models.whisper_languages import window_seconds
from audionorm.targets import Settings

_LONG_PAUSE_MS = 700
_SHORT_PAUSE_COST = 1.0
"""In windows. Whisper ends a window's text with a full stop, so windows should end with sentences."""

_SHORTEST_RETRY_MS = 1000
"""A shorter sound in which no word was heard is a breath or a click."""

Times = tuple[int, int]


class _Voice(NamedTuple):
    """One voice of a source. If voices were not told apart, it is all of the source."""

    phrases: list[Times]
    passages: list[ModelInput]
    """The runs of its phrases that are recognized as one."""

    is_wanted: bool


def cut_at_sentences(
    sources: Table[Source],
    settings: Settings,
    runner: ModelRunner,
    choice: VoiceChoice | None = None,
) -> Iterator[Source]:
    """The sources. Those that are recognized first get their cuts, each with its text if it has one."""

    def voices_of(source: Source) -> list[_Voice]:
        input_settings = settings.of_input(source.input)
        if is_recognized_first(source, input_settings) and has_phrases(source):
            return _voices(source, input_settings, choice)
        return []

    def wanted_passages() -> Iterator[list[ModelInput]]:
        return (
            voice.passages for source in sources for voice in voices_of(source) if voice.is_wanted
        )

    transcriber = SourceTranscriber(settings, runner)
    if not runner.dry_run:  # It estimates the time from its clips.
        transcriber.run(wanted_passages)
    for source in sources:
        if voices := voices_of(source):
            source = _with_cuts(source, voices, transcriber, settings.of_input(source.input))
        yield source


def _voices(source: Source, settings: Settings, choice: VoiceChoice | None) -> list[_Voice]:
    known = source.segmentation
    assert known
    voices: dict[int | None, _Voice] = {}
    pairs = zip(known.phrases, phrase_inputs(source, settings, source.whole.language), strict=True)
    for index, turn in groupby(pairs, lambda pair: known.turn_of(*pair[0])):
        times, inputs = zip(*turn, strict=True)
        number = known.turns[index].voice if known.turns else None
        if number not in voices:
            voices[number] = _Voice([], [], not choice or choice.is_wanted(source, number))
        voices[number].phrases.extend(times)
        voices[number].passages.extend(_passages(times, inputs))
    return list(voices.values())


def _passages(times: Sequence[Times], phrases: Sequence[ModelInput]) -> Iterator[ModelInput]:
    spans = [phrase.span_ms or (0, 0) for phrase in phrases]
    for first, stop in find_passages(times, spans, window_seconds(phrases[0].language)):
        start_ms, end_ms = spans[first][0], spans[stop - 1][1]
        pauses_ms = [
            (spans[index - 1][1] + spans[index][0]) // 2 for index in range(first + 1, stop)
        ]
        yield replace(
            phrases[first],
            seconds=(end_ms - start_ms) / 1000,
            span_ms=(start_ms, end_ms),
            pauses_ms=tuple(time_ms - start_ms for time_ms in pauses_ms),
        )


def find_passages(
    phrases: Sequence[Times], with_margins: Sequence[Times], most_seconds: int
) -> list[tuple[int, int]]:
    """Ranges of phrases that each fit a window: few of them, and ending at long pauses."""
    costs, firsts = [0.0], [0]
    for stop in range(1, len(phrases) + 1):
        choices: list[tuple[float, int]] = []
        for first in reversed(range(stop)):
            if choices and with_margins[stop - 1][1] - with_margins[first][0] > 1000 * most_seconds:
                break
            pause_ms = phrases[first][0] - phrases[first - 1][1] if first else _LONG_PAUSE_MS
            shortness = max(0.0, 1 - pause_ms / _LONG_PAUSE_MS)
            choices.append((costs[first] + 1 + _SHORT_PAUSE_COST * shortness, first))
            if pause_ms > 1000 * LONGEST_JOINED_PAUSE_SECONDS:
                break
        cost, first = min(choices)
        costs.append(cost)
        firsts.append(first)
    passages = []
    stop = len(phrases)
    while stop:
        passages.append((firsts[stop], stop))
        stop = firsts[stop]
    return passages[::-1]


def _with_cuts(
    source: Source, voices: Sequence[_Voice], transcriber: SourceTranscriber, settings: Settings
) -> Source:
    """A voice that was recognized before keeps its sentences, also when it is not wanted now."""
    known = source.segmentation
    assert known
    cuts = []
    for phrases, passages, is_wanted in voices:
        transcripts: list[Transcript | None] = [None] * len(passages)
        if transcriber.has_results(passages):
            transcripts = transcriber.trusted_transcripts(passages)
        elif is_wanted:  # In a dry run.
            return replace(source, segmentation=None)
        language = next((transcript.language for transcript in transcripts if transcript), None)
        parts = [part for pair in zip(passages, transcripts, strict=True) for part in _parts(*pair)]
        spans = cut_recognized(phrases, parts, replace(known, language=language), settings)
        cuts += [replace(span, language=language) for span in spans]
    cuts.sort(key=lambda cut: cut.start)
    return replace(source, segmentation=replace(known, phrases=(), cuts=tuple(cuts)))


def _parts(passage: ModelInput, transcript: Transcript | None) -> Iterable[Part]:
    phrases = len(passage.pauses_ms) + 1
    if transcript is None:
        return [Part(phrases=phrases, text="")]
    parts = transcript.parts or [Part(phrases=phrases, text=transcript.text)]
    return [replace(part, text="") if is_invented(part.text) else part for part in parts]


def cut_recognized(
    phrases: Sequence[Times], parts: Sequence[Part], known: Segmentation, settings: Settings
) -> Iterator[AlignedSpan]:
    """The cuts of a recording whose text is `parts`. A clip that gets no text is recognized alone."""
    language = known.language
    texts = mend_seams([part.text for part in parts], language)
    text = join_texts(filter(None, texts))
    reference = ReferenceText(text, language or "en")
    chunk, rate = settings.recipe.chunk, settings.recipe.output.sample_rate
    room_ms = 1000 * min(chunk.longest - 2 * chunk.margin, 29 * rate) // rate
    pause_ms = 1000 * chunk.pause // rate
    units: list[Phrase] = []
    offset = 0
    stops = accumulate(part.phrases for part in parts)
    for part, part_text, stop in zip(parts, texts, stops, strict=True):
        times = phrases[stop - part.phrases : stop]
        start = text.index(part_text, offset)
        offset = start + len(part_text)
        words = reference.words_between(start, offset)
        length_ms = times[-1][1] - times[0][0]
        fits = length_ms <= room_ms and settings.target.text_fits(part_text, language, None)
        if words and (fits or len(times) == 1):
            units.append(Phrase(times[0][0], times[-1][1], words))
        else:
            runs = join_neighbours(
                times,
                lambda shorter, pause: shorter < 1000 * SHORT_CLIP_SECONDS or pause < pause_ms,
                min(room_ms, 1000 * LONGEST_RECOGNIZED_SECONDS),
            )
            units += [Phrase(*run, None) for run in runs]
    for span in cut_reading(units, reference, known, settings):
        if span.words:
            yield replace(span, text=reference.text_of(*span.words), words=None)
        elif span.end - span.start < (_SHORTEST_RETRY_MS * rate // 1000) and reference:
            yield replace(span, reason="not_speech")
        else:
            yield span


def mend_seams(texts: Sequence[str], language: str | None = None) -> list[str]:
    """Take out the full stops and the capitals that show only where a window ended or began."""
    words = set(re.findall(r"\w+", " ".join(texts)))
    if language == "de":  # Its nouns, and "Sie", differ from other words only by their capital.
        words.clear()
    mended = list(texts)
    for index, (before, text) in enumerate(pairwise(texts)):
        first_word = re.match(r"\w\w+|A\b", text)
        if text[:1].islower() and re.search(r"[^\W\d]{4}\.$", before):
            mended[index] = mended[index].removesuffix(".")
        elif before.endswith(",") and first_word and first_word[0].lower() in words:
            mended[index + 1] = text[0].lower() + text[1:]
    return mended

"""Pack speech into Whisper's windows, and divide the words of each window among what it holds.

A window costs the same whether it is full or not, so short inputs share one. What sharing leaves in
doubt is recognized again, apart from its neighbours.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from audionorm.audio import Samples
from audionorm.core.lengths import ceil_div
from audionorm.core.progress import heartbeat
from audionorm.models.model import MODEL_RATE, ModelInput
from audionorm.models.transcripts import Part, Transcript, is_trusted
from audionorm.models.whisper_languages import in_its_script, window_seconds

FRAME = MODEL_RATE // 50
"""The samples in one frame of a word's attention."""

_GAP = MODEL_RATE * 6 // 10
"""The silence between the inputs of a window."""

_MOST_INPUTS = (12, 4, 1)
"""In a window, at each attempt. Whisper loses count of equal words, and mishears a word that is alone."""

_PEAK = 0.5

_LEAST_SHARE = 0.02
_PUNCTUATION_ODDS = 3
"""How much likelier a pause is after a word with punctuation."""

_SURE_ODDS = 4
_ENDS_WITH_A_MARK = re.compile(r"[^\w\s-]$")


class Window(NamedTuple):
    samples: Samples
    spans: list[tuple[int, int]]
    """The start and the end of each input, in samples."""

    language: str | None


class Word(NamedTuple):
    text: str
    """With the space before it, and its punctuation."""

    log_probabilities: list[float]
    attention: Samples
    """How much the model listened to each frame while it wrote the word."""


class Hearing(NamedTuple):
    """What a model heard in a window."""

    language: str = ""
    no_speech: float = 0.0
    words: list[Word] | None = None
    """None if its text never ended, or its inputs are in several languages."""


OnWindow = Callable[[Window], None]
Hear = Callable[[list[Window], OnWindow], list[Hearing]]


def transcribe(
    hear: Hear, inputs: Sequence[ModelInput], audio: Sequence[Samples]
) -> list[Transcript]:
    """A transcript of each input."""
    transcripts: dict[int, Transcript] = {}
    lengths = [len(samples) for samples in audio]
    total = unreported = sum(map(len, audio))

    def report(window: Window) -> None:
        nonlocal unreported
        samples = min(unreported, sum(end - start for start, end in window.spans))
        unreported -= samples
        heartbeat(samples / MODEL_RATE, 1 - unreported / total)

    for most_inputs in _MOST_INPUTS:
        pending = [index for index in range(len(inputs)) if index not in transcripts]
        if not pending:
            break
        shares = [pending] if most_inputs == _MOST_INPUTS[0] else _dealt_out(pending, most_inputs)
        groups = [group for share in shares for group in pack(inputs, lengths, share)]
        windows = [
            _window([audio[index] for index in group], inputs[group[0]].language)
            for group in groups
        ]
        for group, window, hearing in zip(groups, windows, hear(windows, report), strict=True):
            shared = _divide(hearing, window, [inputs[index] for index in group])
            for index, transcript in zip(group, shared, strict=True):
                if len(group) == 1 or is_trusted(transcript, inputs[index].seconds):
                    transcripts[index] = transcript
    return [transcripts[index] for index in range(len(inputs))]


def _dealt_out(indexes: list[int], most: int) -> list[list[int]]:
    """Shares of up to `most`, none of which holds two neighbours."""
    count = min(len(indexes), max(2, ceil_div(len(indexes), most)))
    return [indexes[first::count] for first in range(count)]


def pack(
    inputs: Sequence[ModelInput], lengths: Sequence[int], indexes: Iterable[int]
) -> list[list[int]]:
    """The indexes of each window's inputs. Each goes to the first of its language that has room."""
    groups: list[list[int]] = []
    for index in indexes:
        model_input = inputs[index]
        room = window_seconds(model_input.language) * MODEL_RATE - lengths[index]
        for group in groups:
            is_like = inputs[group[0]].language == model_input.language
            used = sum(lengths[member] + _GAP for member in group)
            if is_like and used <= room and len(group) < _MOST_INPUTS[0]:
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def _window(audio: Sequence[Samples], language: str | None) -> Window:
    """The inputs at one level, since the model passes over speech that is much fainter than the rest."""
    joined = np.zeros(sum(map(len, audio)) + _GAP * (len(audio) - 1), np.float32)
    spans = []
    start = 0
    for samples in audio:
        spans.append((start, start + len(samples)))
        joined[start : start + len(samples)] = samples * (_PEAK / max(1e-4, np.abs(samples).max()))
        start += len(samples) + _GAP
    return Window(joined, spans, language)


def _divide(hearing: Hearing, window: Window, inputs: Sequence[ModelInput]) -> list[Transcript]:
    """The transcript of each input. It is empty if a word could be its neighbour's."""
    empty = Transcript(text="", language=hearing.language)
    if not hearing.words:
        return [empty] * len(inputs)
    # A first word also listens to the gap before it, which says nothing of whose it is.
    is_audio = np.zeros_like(hearing.words[0].attention)
    for start, end in window.spans:
        is_audio[start // FRAME : ceil_div(end, FRAME)] = 1
    words = [word._replace(attention=word.attention * is_audio) for word in hearing.words]
    borders = [start - _GAP // 2 for start, _ in window.spans[1:]]
    edges = [0, *word_breaks(words, borders, len(window.samples)), len(words)]
    transcripts = []
    for model_input, (start, _), (first, stop) in zip(
        inputs, window.spans, pairwise(edges), strict=True
    ):
        if first is None or stop is None or first >= stop:
            transcripts.append(empty)
            continue
        pauses = [start + time_ms * MODEL_RATE // 1000 for time_ms in model_input.pauses_ms]
        breaks = word_breaks(words[first:stop], pauses, len(window.samples))
        transcripts.append(_transcript(words[first:stop], breaks, hearing))
    return transcripts


def _transcript(words: Sequence[Word], breaks: list[int | None], hearing: Hearing) -> Transcript:
    def text_of(first: int, stop: int) -> str:
        text = "".join(word.text for word in words[first:stop])
        return in_its_script(text.strip(), hearing.language)

    sure_breaks = [(phrase, word) for phrase, word in enumerate(breaks, 1) if word is not None]
    edges = [(0, 0), *sure_breaks, (len(breaks) + 1, len(words))]
    parts = tuple(
        Part(phrases=stop_phrase - first_phrase, text=text_of(first, stop))
        for (first_phrase, first), (stop_phrase, stop) in pairwise(edges)
    )
    scores = [score for word in words for score in word.log_probabilities]
    return Transcript(
        text=text_of(0, len(words)),
        language=hearing.language,
        confidence=round(math.exp(sum(scores) / len(scores)), 3),
        no_speech=round(hearing.no_speech, 3),
        parts=parts if breaks else (),
    )


def word_breaks(words: Sequence[Word], pauses: Sequence[int], length: int) -> list[int | None]:
    """For each pause in a window of `length` samples, how many words come before it.

    It is None where another number is nearly as likely.
    """
    attention = np.array([word.attention[: ceil_div(length, FRAME)] for word in words])
    totals = attention.sum(axis=1) + 1e-9
    priors = [_PUNCTUATION_ODDS if _ENDS_WITH_A_MARK.search(word.text) else 1 for word in words]
    log_priors = np.log([1, *priors[:-1], 1])
    breaks: list[int | None] = []
    reached = 0
    for position in pauses:
        before = (attention[:, : position // FRAME].sum(axis=1) + 5e-10) / totals
        before = before.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
        log_odds = np.cumsum([0, *np.log(before / (1 - before))]) + log_priors
        second, best = np.argsort(log_odds)[-2:]
        if best >= reached and log_odds[best] - log_odds[second] >= math.log(_SURE_ODDS):
            reached = int(best)
            breaks.append(reached)
        else:
            breaks.append(None)
    return breaks

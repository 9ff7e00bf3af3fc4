"""Who speaks when in one recording. A phrase has one voice, or is left out whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from audionorm.core.segmentation import Segmentation, Turn, VoiceSpan
from audionorm.models.voices.activity import SpeakerActivity
from audionorm.models.voices.grouping import (
    CLEAR_SECONDS,
    OTHER_VOICE,
    SAME_VOICE,
    Embedding,
    Group,
    find_voices,
    unit,
)
from audionorm.models.voices.phrases import Phrase, Times

_WINDOW_SECONDS = 1.2
"""A phrase is embedded in windows of about this length, so that a second voice in it shows."""

_FAINT_SECONDS = 0.3
"""The embedding of a shorter sound says nothing."""

_LEAST_CLEAR_SHARE = 0.2
"""With less of its speech in long phrases, a recording is a list of words, and is one voice."""

_MAY_BE_CHANGE = 0.3
_CONTEXT_MS = 1000
_CLOSE_MS = 700
_RUNS_ON_MS = 300
_FEW_WORDS_SECONDS = 1.5

Embed = Callable[[Sequence[Times]], list[Embedding]]


@dataclass
class _Judged:
    """A phrase, and what is known about it so far."""

    phrase: Phrase
    embeddings: NDArray[np.float32]
    """One for each window."""

    is_mixed: bool
    nearest: int = 0
    cosine: float = 0.0
    voice: int | None = None

    @property
    def is_faint(self) -> bool:
        return self.phrase.seconds < _FAINT_SECONDS

    @property
    def group(self) -> Group:
        return Group(unit(self.embeddings.mean(axis=0)), self.phrase.seconds)


def find_turns(phrases: Sequence[Phrase], activity: SpeakerActivity, embed: Embed) -> Segmentation:
    """The turns of a recording, and its voices. `embed` gives the embeddings of some spans."""
    if not phrases:
        return Segmentation(turns=())
    embeddings = iter(embed([window for phrase in phrases for window in _windows(phrase)]))
    judged = []
    for phrase in phrases:
        of_windows = np.array(list(islice(embeddings, len(_windows(phrase)))))
        judged.append(_Judged(phrase, of_windows, activity.is_mixed(phrase.start, phrase.end)))

    _widen_mixed(judged)

    groups = [group for item in judged for group in _samples_of_one_voice(item, activity)]
    if all(group.seconds < CLEAR_SECONDS for group in groups):  # Scraps would make a poor voice.
        groups = [item.group for item in judged]
    clear = [group for group in groups if group.seconds >= CLEAR_SECONDS]
    is_word_list = _seconds(clear) < _LEAST_CLEAR_SHARE * _seconds(groups)
    voices = [Group.of(groups)] if is_word_list else find_voices(clear)
    centres = np.array([voice.centre for voice in voices])
    for item in judged:
        _compare(item, centres, is_word_list=is_word_list)
    _follow_neighbours(judged, activity)
    return Segmentation(
        turns=tuple(_turns(judged)),
        voices=tuple(voice.stored() for voice in voices),
        voice_spans=tuple(span for item in judged for span in _voice_spans(item, centres)),
        overlaps=tuple(activity.overlaps()),
    )


def _windows(phrase: Phrase) -> list[Times]:
    number = max(1, round(phrase.seconds / _WINDOW_SECONDS))
    return list(pairwise(np.linspace(phrase.start, phrase.end, number + 1, dtype=int).tolist()))


def _seconds(groups: Iterable[Group]) -> float:
    return sum(group.seconds for group in groups)


def _widen_mixed(judged: Sequence[_Judged]) -> None:
    """An overlap is often found late, or lost early. So a few words that run on from it go with it."""
    beside_mixed = [
        item
        for before, after in pairwise(judged)
        for item, neighbour in ((before, after), (after, before))
        if neighbour.is_mixed and after.phrase.start - before.phrase.end < _RUNS_ON_MS
    ]
    for item in beside_mixed:
        item.is_mixed |= item.phrase.seconds < _FEW_WORDS_SECONDS


def _samples_of_one_voice(item: _Judged, activity: SpeakerActivity) -> Iterator[Group]:
    """A phrase, or those windows of a mixed one in which a voice is alone. Some never have a phrase."""
    if not item.is_mixed:
        yield item.group
        return
    for (start, end), embedding in zip(_windows(item.phrase), item.embeddings, strict=True):
        if not activity.is_mixed(start, end):
            yield Group(embedding, (end - start) / 1000)


def _compare(item: _Judged, centres: NDArray[np.float32], *, is_word_list: bool) -> None:
    """Give a phrase the nearest voice, and look for another in each of its windows."""
    cosines = centres @ item.group.mean
    item.nearest, item.cosine = int(cosines.argmax()), float(cosines.max())
    if not is_word_list and (item.cosine < SAME_VOICE or item.is_faint):
        return
    item.voice = item.nearest
    if len(item.embeddings) > 1:
        of_windows = item.embeddings @ centres.T
        is_nearer_another = of_windows.argmax(axis=1) != item.voice
        item.is_mixed |= bool((is_nearer_another | (of_windows[:, item.voice] < OTHER_VOICE)).any())


def _follow_neighbours(judged: Sequence[_Judged], activity: SpeakerActivity) -> None:
    """A short phrase has the voice of one close by, if neither model speaks against that."""
    for known, item in [*pairwise(judged), *pairwise(reversed(judged))]:
        if known.voice is None or known.is_mixed or known.is_faint or item.voice is not None:
            continue
        before, after = sorted((known.phrase, item.phrase))
        fits = item.nearest == known.voice and item.cosine >= OTHER_VOICE
        if after.start - before.end > _CLOSE_MS or not (fits or item.is_faint):
            continue
        start = max(before.start, before.end - _CONTEXT_MS)
        if activity.change_share(start, min(after.end, after.start + _CONTEXT_MS)) < _MAY_BE_CHANGE:
            item.voice = known.voice


def _turns(judged: Sequence[_Judged]) -> Iterator[Turn]:
    """Phrases of one voice, with only short pauses between them, make a turn."""
    runs = [[judged[0]]]
    for before, after in pairwise(judged):
        is_clean = not (before.is_mixed or after.is_mixed)
        if (
            is_clean
            and before.voice == after.voice
            and before.phrase.room[1] == after.phrase.room[0]
        ):
            runs[-1].append(after)
        else:
            runs.append([after])
    for run in runs:
        first = run[0]
        reason = "other_voice" if first.voice is None else None
        yield Turn(
            start=first.phrase.room[0],
            end=run[-1].phrase.room[1],
            voice=first.voice,
            reason="overlap" if first.is_mixed else reason,
        )


def _voice_spans(item: _Judged, centres: NDArray[np.float32]) -> Iterator[VoiceSpan]:
    """What can be said about the voice in a phrase. Sound that is unclear has no span."""
    if item.voice is not None and not item.is_mixed:
        yield VoiceSpan(item.phrase.start, item.phrase.end, item.voice, round(item.cosine, 3))
        return
    for (start, end), cosines in zip(
        _windows(item.phrase), item.embeddings @ centres.T, strict=True
    ):
        cosine = round(float(cosines.max()), 3)
        if cosine >= SAME_VOICE:
            yield VoiceSpan(start, end, int(cosines.argmax()), cosine)
        elif cosine < OTHER_VOICE and end - start >= 1000 * CLEAR_SECONDS:
            yield VoiceSpan(start, end, None, cosine)

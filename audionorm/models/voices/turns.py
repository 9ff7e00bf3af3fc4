"""Who speaks when in one recording. A phrase has one voice, or is left out whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from audionorm.core.records import Segmentation, Turn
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

_MOST_OVERLAP_SECONDS = 0.1
_IS_CHANGE = 0.5
_MAY_BE_CHANGE = 0.3
_CONTEXT_MS = 1000
_CLOSE_MS = 700

Embed = Callable[[Sequence[Times]], list[Embedding]]


@dataclass
class _Judged:
    """A phrase, and what is known about it so far."""

    phrase: Phrase
    embeddings: NDArray[np.float32]
    """One for each window."""

    mixed_seconds: float
    """How long a second voice is heard in it."""

    nearest: int = 0
    cosine: float = 0.0
    voice: int | None = None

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
        judged.append(_Judged(phrase, of_windows, _mixed_seconds(phrase, activity)))

    groups = [item.group for item in judged if not item.mixed_seconds]
    groups = groups or [item.group for item in judged]
    clear = [group for group in groups if group.seconds >= CLEAR_SECONDS]
    is_word_list = _seconds(clear) < _LEAST_CLEAR_SHARE * _seconds(groups)
    voices = [Group.of(groups)] if is_word_list else find_voices(clear)
    centres = np.array([voice.centre for voice in voices])
    for item in judged:
        _compare(item, centres, least_cosine=-1 if is_word_list else SAME_VOICE)
    _follow_neighbours(judged, activity)
    return Segmentation(
        turns=tuple(_turns(judged)), voices=tuple(voice.stored() for voice in voices)
    )


def _windows(phrase: Phrase) -> list[Times]:
    number = max(1, round(phrase.seconds / _WINDOW_SECONDS))
    return list(pairwise(np.linspace(phrase.start, phrase.end, number + 1, dtype=int).tolist()))


def _seconds(groups: Iterable[Group]) -> float:
    return sum(group.seconds for group in groups)


def _mixed_seconds(phrase: Phrase, activity: SpeakerActivity) -> float:
    seconds = activity.overlap_seconds(phrase.start, phrase.end)
    if activity.change_share(phrase.start, phrase.end) > _IS_CHANGE:
        return max(seconds, min(phrase.seconds / 2, _WINDOW_SECONDS))
    return seconds if seconds > _MOST_OVERLAP_SECONDS else 0.0


def _compare(item: _Judged, centres: NDArray[np.float32], least_cosine: float) -> None:
    """Give a phrase the nearest voice, and look for another in each of its windows."""
    cosines = centres @ item.group.mean
    item.nearest, item.cosine = int(cosines.argmax()), float(cosines.max())
    if item.cosine < least_cosine:
        return
    item.voice = item.nearest
    if len(item.embeddings) > 1:
        of_windows = item.embeddings @ centres.T
        with_voice, with_nearest = of_windows[:, item.voice], of_windows.max(axis=1)
        is_another = (with_nearest > with_voice) & (with_nearest >= SAME_VOICE)
        strangers = int(np.count_nonzero(is_another | (with_voice < OTHER_VOICE)))
        item.mixed_seconds = max(item.mixed_seconds, strangers * _WINDOW_SECONDS)


def _follow_neighbours(judged: Sequence[_Judged], activity: SpeakerActivity) -> None:
    """A short phrase has the voice of one close by, if neither model speaks against that."""
    for known, item in [*pairwise(judged), *pairwise(reversed(judged))]:
        if known.voice is None or known.mixed_seconds or item.voice is not None:
            continue
        before, after = sorted((known.phrase, item.phrase))
        fits = item.nearest == known.voice and item.cosine >= OTHER_VOICE
        if after.start - before.end > _CLOSE_MS or not (
            fits or item.phrase.seconds < _FAINT_SECONDS
        ):
            continue
        start = max(before.start, before.end - _CONTEXT_MS)
        if activity.change_share(start, min(after.end, after.start + _CONTEXT_MS)) < _MAY_BE_CHANGE:
            item.voice = known.voice


def _turns(judged: Sequence[_Judged]) -> Iterator[Turn]:
    """Phrases of one voice, with only short pauses between them, make a turn."""
    runs = [[judged[0]]]
    for before, after in pairwise(judged):
        is_clean = not (before.mixed_seconds or after.mixed_seconds)
        if (
            is_clean
            and before.voice == after.voice
            and before.phrase.room[1] == after.phrase.room[0]
        ):
            runs[-1].append(after)
        else:
            runs.append([after])
    for run in runs:
        reason = "other_voice" if run[0].voice is None else None
        yield Turn(
            start=run[0].phrase.room[0],
            end=run[-1].phrase.room[1],
            voice=run[0].voice,
            reason="overlap" if run[0].mixed_seconds else reason,
            mixed_seconds=round(run[0].mixed_seconds, 2),
            phrases=tuple((*item.phrase[:2], round(item.cosine, 3)) for item in run),
        )

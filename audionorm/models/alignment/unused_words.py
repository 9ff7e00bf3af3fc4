"""The words of a long text that no clip holds: those that were lost, and those that nobody read."""

import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count, some
from audionorm.core.records import LabelledClip, Source
from audionorm.core.texts import spoken_letters

_BRISK_LETTERS_A_SECOND = 25


class _Passage(NamedTuple):
    text: str
    words: int
    may_be_spoken: bool


class LongTextUse:
    """Add each recording of one text, with its clips."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._words_in_clips: set[int] = set()
        self._spare_seconds = Counter[int]()
        """By the word at a clip's edge, the speech beside that edge which is in no clip."""

        self._seconds_without_place = 0
        """The speech of the recordings in which none of the text was found."""

    def add(self, source: Source, clips: Sequence[LabelledClip]) -> None:
        speech = source.segmentation.speech if source.segmentation else None
        edge_word, edge_ms = None, 0
        for clip in clips:
            if clip.words:
                self._words_in_clips.update(range(*clip.words))
                seconds = _speech_seconds(speech, edge_ms, 1000 * clip.start // clip.rate)
                for word in {edge_word, clip.words[0]}:
                    if word is not None:
                        self._spare_seconds[word] += seconds
                edge_word, edge_ms = clip.words[1], 1000 * clip.end // clip.rate
        seconds = _speech_seconds(speech, edge_ms, 2**40)
        if edge_word is None:
            self._seconds_without_place += seconds
        else:
            self._spare_seconds[edge_word] += seconds

    def findings(self, path: str) -> Iterator[Finding]:
        """A warning for each passage that lies where speech was left out."""
        for passage in self._unused:
            if passage.may_be_spoken:
                message = f"No clip holds {passage.text[:120]!r} ({count(passage.words, 'word')})."
                fix = "If they are spoken, check that the text is just what is said there."
                yield warning("unused_metadata", path, message, fix)

    def notes(self, path: str) -> Iterator[str]:
        unread = [passage for passage in self._unused if not passage.may_be_spoken]
        if unread:
            words = count(sum(passage.words for passage in unread), "word")
            starts = some([repr(passage.text[:30]) for passage in unread], 2)
            yield f"{words} of {path} not read in the audio: {starts}"

    @cached_property
    def _unused(self) -> list[_Passage]:
        return list(self._unused_passages())

    def _unused_passages(self) -> Iterator[_Passage]:
        from audionorm.models.alignment.reference_text import reference_text

        reference = reference_text(self._text, None)
        for is_in_a_clip, run in groupby(range(len(reference)), self._words_in_clips.__contains__):
            if not is_in_a_clip:
                words = list(run)
                first, stop = words[0], words[-1] + 1
                passage = reference.text_of(first, stop)
                seconds = self._spare_seconds[first] + self._spare_seconds[stop]
                room = _BRISK_LETTERS_A_SECOND * (seconds + self._seconds_without_place)
                yield _Passage(passage, len(words), spoken_letters(passage) <= room)


def _speech_seconds(speech: Sequence[tuple[int, int]] | None, start_ms: int, end_ms: int) -> int:
    """The speech between two times, to the nearest second. If none was looked for, all may be."""
    if speech is None:
        return max(0, end_ms - start_ms) // 1000
    first = bisect.bisect_right(speech, start_ms, key=lambda times: times[1])
    stop = bisect.bisect_left(speech, end_ms, key=lambda times: times[0])
    total_ms = sum(min(end, end_ms) - max(start, start_ms) for start, end in speech[first:stop])
    return max(0, round(total_ms / 1000 + 0.2))

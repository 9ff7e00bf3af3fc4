"""The voices of many recordings, by speaker, and the voice that some audio has."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import Segment
from audionorm.core.segmentation import Segmentation, StoredVoice, VoiceSpan
from audionorm.models.voices.grouping import (
    CLEAR_SECONDS,
    OTHER_VOICE,
    SAME_VOICE,
    Group,
    find_voices,
)

NO_SPEAKER = ""

_LEAST_VOICE_SECONDS = 4
"""A group with less speech may be a laugh or a shout. It is left out, and gets no name."""

_MOST_MIXED_SECONDS = 0.5
"""A clip is lost whole, so it takes more than a phrase does."""

_SAME_SPEAKER = 0.75
_FOREVER = 2**62


class Excerpt(NamedTuple):
    """A part of a recording whose voices were found. Times are in milliseconds."""

    known: Segmentation
    speaker: str = NO_SPEAKER
    start: int = 0
    end: int = _FOREVER

    @classmethod
    def of_row(cls, known: Segmentation, speaker: str, row: Segment) -> "Excerpt":
        """The part that a cue or a row of a list covers. One without times covers all."""
        start = round(1000 * (row.start or 0))
        has_end = row.start is not None and row.end is not None
        return cls(known, speaker, start, round(1000 * (row.end or 0)) if has_end else _FOREVER)


class Identity(NamedTuple):
    voice: int | None
    """Its position among its speaker's voices, so 0 is the main one. None is an unknown voice."""

    match: float
    """About its cosine with the main voice. Where no speaker is given, with its own, if it has one."""

    is_mixed: bool = False


class _Sample(Record, frozen=True):
    speaker: str
    voice: StoredVoice


class VoiceIndex:
    """Groups the voices that each speaker's excerpts hold."""

    def __init__(self, excerpts: Iterable[Excerpt]) -> None:
        samples = Table(_Sample)
        for excerpt in excerpts:
            for voice, seconds in _seconds_by_voice(excerpt).items():
                stored = None if voice is None else excerpt.known.voices[voice]
                if stored and stored.seconds >= CLEAR_SECONDS:
                    sample = _Sample(excerpt.speaker, StoredVoice(stored.mean, seconds))
                    samples.add(excerpt.speaker, sample)
        self.voices: dict[str, list[Group]] = {}
        """By speaker, the one with the most speech first."""

        self._centres = {}
        for speaker, group in groupby(samples, lambda sample: sample.speaker):
            voices = find_voices(Group.from_stored(sample.voice) for sample in group)
            self._centres[speaker] = np.array([voice.centre for voice in voices])
            others = [voice for voice in voices[1:] if voice.seconds >= _LEAST_VOICE_SECONDS]
            self.voices[speaker] = [voices[0], *others]

    def nearest(self, speaker: str, voice: StoredVoice) -> Identity | None:
        """Which of a speaker's voices one of a recording is, or None if it is too short to tell."""
        if speaker not in self.voices or voice.seconds < CLEAR_SECONDS:
            return None
        cosines = self._centres[speaker] @ Group.from_stored(voice).centre
        index, known = int(cosines.argmax()), len(self.voices[speaker])
        if index < known and cosines[index] >= SAME_VOICE:
            return Identity(index, float(cosines[index if speaker == NO_SPEAKER else 0]))
        return Identity(None, float(cosines[0]))

    def identify(self, excerpt: Excerpt) -> Identity | None:
        """The voice that an excerpt has most of, or None if it has too little speech to tell."""
        seconds = _seconds_by_voice(excerpt)
        if not seconds:
            return None
        main = max(seconds, key=lambda voice: seconds[voice])
        if main is None:
            return Identity(None, 0.0)
        identity = self.nearest(excerpt.speaker, excerpt.known.voices[main])
        if identity is None:
            return None
        others = [voice for voice in seconds if voice != main]
        mixed_seconds = sum(
            seconds[voice] for voice in others if self._is_another(excerpt, voice, identity)
        )
        mixed_seconds += _overlap_seconds(excerpt)
        spans = [span for span in _spans(excerpt) if span.voice == main]
        weights = [_inside(excerpt, span.start, span.end) for span in spans]
        cosine = float(np.average([span.cosine for span in spans], weights=weights))
        is_mixed = mixed_seconds >= _MOST_MIXED_SECONDS
        return Identity(identity.voice, round(identity.match * cosine, 3), is_mixed)

    def _is_another(self, excerpt: Excerpt, voice: int | None, main: Identity) -> bool:
        """Whether a second voice of a recording is surely not the same person, heard less well."""
        if voice is None:
            return True
        stored = excerpt.known.voices[voice]
        identity = self.nearest(excerpt.speaker, stored)
        if identity and identity.voice not in (None, main.voice):
            return True
        cosine = Group.from_stored(stored).centre @ self._centres[excerpt.speaker][main.voice or 0]
        return bool(
            cosine < np.interp(stored.seconds, (CLEAR_SECONDS, 3), (OTHER_VOICE, SAME_VOICE))
        )

    def same_voices(
        self, speakers: Collection[str], others: Collection[str]
    ) -> Iterator[tuple[str, str]]:
        """Each of `speakers` whose main voice is that of one of `others`, with that one."""
        names = sorted(name for name in others if name in self.voices)
        if not names:
            return
        centres = np.array([self._centres[name][0] for name in names])
        for speaker in sorted(name for name in speakers if name in self.voices):
            cosines = centres @ self._centres[speaker][0]
            if cosines.max() >= _SAME_SPEAKER:
                yield speaker, names[int(cosines.argmax())]


def _seconds_by_voice(excerpt: Excerpt) -> dict[int | None, float]:
    seconds = defaultdict[int | None, float](float)
    for span in _spans(excerpt):
        seconds[span.voice] += _inside(excerpt, span.start, span.end)
    return seconds


def _spans(excerpt: Excerpt) -> Sequence[VoiceSpan]:
    spans = excerpt.known.voice_spans
    first = bisect_right(spans, excerpt.start, key=lambda span: span.end)
    stop = bisect_left(spans, excerpt.end, key=lambda span: span.start)
    return spans[first:stop] if excerpt.start < excerpt.end else ()


def _overlap_seconds(excerpt: Excerpt) -> float:
    overlaps = excerpt.known.overlaps
    first = bisect_right(overlaps, excerpt.start, key=lambda times: times[1])
    stop = bisect_left(overlaps, excerpt.end, key=lambda times: times[0])
    return sum(_inside(excerpt, start, end) for start, end in overlaps[first:stop])


def _inside(excerpt: Excerpt, start: int, end: int) -> float:
    """The seconds of a span that lie in an excerpt."""
    return (min(end, excerpt.end) - max(start, excerpt.start)) / 1000

"""The voices of many recordings, by speaker, and the voice that some audio has."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from audionorm.core.index import Table
from audionorm.core.records import Record, Segment, Segmentation, StoredVoice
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
            for voice, (seconds, _) in _speech_by_voice(excerpt)[0].items():
                stored = excerpt.known.voices[voice]
                if stored.seconds >= CLEAR_SECONDS:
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
        speech, mixed_seconds = _speech_by_voice(excerpt)
        if not speech:
            return None
        main = max(speech, key=lambda voice: speech[voice])
        identity = self.nearest(excerpt.speaker, excerpt.known.voices[main])
        if identity is None:
            return None
        centre = self._centres[excerpt.speaker][identity.voice or 0]
        for voice in speech.keys() - {main}:
            other = Group.from_stored(excerpt.known.voices[voice])
            least = np.interp(other.seconds, (CLEAR_SECONDS, 3), (OTHER_VOICE, SAME_VOICE))
            second = self.nearest(excerpt.speaker, excerpt.known.voices[voice])
            is_known_other = second and second.voice not in (None, identity.voice)
            if is_known_other or other.centre @ centre < least:
                mixed_seconds += speech[voice][0]
        seconds, weighted_cosines = speech[main]
        match = round(identity.match * weighted_cosines / seconds, 3)
        return Identity(identity.voice, match, mixed_seconds >= _MOST_MIXED_SECONDS)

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


def _speech_by_voice(excerpt: Excerpt) -> tuple[dict[int, tuple[float, float]], float]:
    """For each voice, its seconds and the sum of their cosines. Then the seconds of two voices."""
    speech = defaultdict[int, tuple[float, float]](lambda: (0.0, 0.0))
    mixed_seconds = 0.0
    known = excerpt.known
    first, last = max(0, known.turn_at(excerpt.start)), known.turn_at(excerpt.end)
    for turn in (known.turns or ())[first : last + 1]:
        for start, end, cosine in turn.phrases:
            inside_ms = min(end, excerpt.end) - max(start, excerpt.start)
            if inside_ms <= 0:
                continue
            mixed_seconds += turn.mixed_seconds * inside_ms / (end - start)
            if turn.voice is not None:
                seconds, cosines = speech[turn.voice]
                speech[turn.voice] = seconds + inside_ms / 1000, cosines + cosine * inside_ms / 1000
    return speech, mixed_seconds

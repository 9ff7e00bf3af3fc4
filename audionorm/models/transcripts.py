"""What Whisper writes, and whether it can be trusted."""

import re

from audionorm.core.markup import find_markup
from audionorm.core.record import Record
from audionorm.core.texts import check_text_rate

_MOST_NO_SPEECH = 0.55
_LEAST_CONFIDENCE = 0.45
_LOOP = re.compile(r"(\w.{1,60}?)(?:\W*\1){3,}", re.IGNORECASE)


class Part(Record, frozen=True, kw_only=True):
    """The words of some phrases in a row, which cannot be divided among them with certainty."""

    phrases: int
    text: str


class Transcript(Record, frozen=True, kw_only=True):
    text: str
    language: str
    confidence: float = 0.0
    """The geometric mean of the probabilities of its tokens."""

    no_speech: float = 0.0
    """The probability that the audio holds no speech."""

    parts: tuple[Part, ...] = ()
    """The text, divided at the pauses of its input, if that has any."""


def is_trusted(transcript: Transcript, seconds: float) -> bool:
    """Whether a text may reach a list. Whisper invents words for music, and falls into loops."""
    if transcript.no_speech > _MOST_NO_SPEECH or transcript.confidence < _LEAST_CONFIDENCE:
        return False
    if not transcript.parts and is_invented(transcript.text):  # Parts are judged one by one.
        return False
    return not check_text_rate("", transcript.text, seconds)


def is_invented(text: str) -> bool:
    """Whether a text has no words, describes a sound, or loops."""
    return bool(not re.search(r"\w", text) or find_markup(text) or _LOOP.search(text))

"""What is asked about a clip's audio, and the answer. An answer is stored under its question's key."""

import hashlib
from typing import Literal

from audionorm.types import Record

Kind = Literal["snr", "activity", "recognize", "force"]

LONGEST_SECONDS = 30
"""Whisper hears no more at once, and wav2vec2's memory grows with the square of the length."""

_VERSION = 1
"""To be raised when the same question would get another answer."""


class Question(Record, frozen=True, kw_only=True):
    """`audio` is a hash of the samples in the file at `path`."""

    kind: Kind
    audio: str
    path: str
    seconds: float
    model: str = ""
    language: str | None = None
    """For `recognize`. With None, it is detected."""

    spell_numbers: bool = False
    text: str = ""
    """For `force`: the text that the audio is held against."""

    @property
    def size(self) -> int:
        """Its share of the work: the milliseconds of its audio."""
        return round(1000 * self.seconds)

    @property
    def key(self) -> str:
        asked = (
            _VERSION,
            self.kind,
            self.audio,
            self.model,
            self.language,
            self.spell_numbers,
            self.text,
        )
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:32]


class Answer(Record, frozen=True, kw_only=True):
    """Each kind of question fills in its own fields. A file that cannot be read gets none."""

    key: str = ""
    snr_db: float | None = None
    speech_share: float | None = None
    heard: str | None = None
    language: str | None = None
    confidence: float = 0.0
    """The geometric mean of the probabilities of the tokens that were heard."""

    no_speech: float = 0.0
    gap: float | None = None
    """How much less likely the text is than what was heard, as a logarithm, over the worst 0.5 s."""


class Batch(Record, frozen=True, kw_only=True):
    """Questions of one kind, for one model."""

    questions: tuple[Question, ...]

    @property
    def size(self) -> int:
        return sum(question.size for question in self.questions)

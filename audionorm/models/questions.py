"""What is asked about some audio, and the answer. An answer is stored under its question's key."""

import hashlib
from typing import Literal

from msgspec.structs import replace

from audionorm.audio import ChunkOptions, DecodeOptions
from audionorm.core.records import AudioRef, Record, changed_fields

Kind = Literal["snr", "fingerprint", "survey", "activity", "recognize", "force"]
MODEL_RATE = 16000
LONGEST_SECONDS = 30
"""Whisper hears no more at once, and wav2vec2's memory grows with the square of the length."""

_VERSION = 2
"""To be raised when the same question would get another answer."""


class Reading(Record, frozen=True, kw_only=True):
    """How a file becomes mono samples. With `seconds`, only about so many are read."""

    decode: DecodeOptions = DecodeOptions()
    downmix: int | str = "auto"
    seconds: int = 0


class Question(Record, frozen=True, kw_only=True):
    """`audio` is a hash of the samples in the file at `path`. For a survey, it names the file."""

    kind: Kind
    audio: str
    path: str
    seconds: float
    stored: AudioRef | None = None
    """The file at `path`, which has to be given if that is a URL or leads through an archive."""

    reading: Reading = Reading()
    part: tuple[int, int] | None = None
    """The start and the end of what is to be heard, in milliseconds."""

    model: str = ""
    language: str | None = None
    """For `recognize`. With None, it is detected."""

    spell_numbers: bool = False
    text: str = ""
    """For `force`: the text that the audio is held against."""

    phrases: ChunkOptions | None = None
    """For `survey`: how to cut the source into phrases, in samples at the models' rate."""

    @property
    def size(self) -> int:
        """Its share of the work: the milliseconds of its audio."""
        return round(1000 * self.seconds)

    @property
    def file(self) -> AudioRef:
        return self.stored or AudioRef(path=self.path)

    @property
    def key(self) -> str:
        heard = _VERSION, self.kind, self.audio, changed_fields(self.reading), self.part
        phrases = self.phrases and changed_fields(self.phrases)
        options = self.model, self.language, self.spell_numbers, self.text, phrases
        return hashlib.sha256(repr((heard, options)).encode()).hexdigest()[:32]


class Answer(Record, frozen=True, kw_only=True):
    """Each kind of question fills in its own fields. A file that cannot be read gets none."""

    key: str = ""
    snr_db: float | None = None
    fingerprint: bytes | None = None
    speech_share: float | None = None
    heard: str | None = None
    language: str | None = None
    confidence: float = 0.0
    """The geometric mean of the probabilities of the tokens that were heard."""

    no_speech: float = 0.0
    gap: float | None = None
    """How much less likely the text is than what was heard, as a logarithm, over the worst 0.5 s."""

    audio: str | None = None
    speech: tuple[tuple[int, int], ...] | None = None
    phrases: tuple[tuple[int, int], ...] = ()
    """A survey gives a hash of the samples, and times in milliseconds."""


class Batch(Record, frozen=True, kw_only=True):
    """Questions of one kind, for one model."""

    questions: tuple[Question, ...]

    @property
    def size(self) -> int:
        return sum(question.size for question in self.questions)

    @property
    def files(self) -> list[AudioRef]:
        return [question.file for question in self.questions]

    def with_files(self, files: tuple[AudioRef, ...]) -> "Batch":
        pairs = zip(self.questions, files, strict=True)
        return Batch(questions=tuple(replace(question, stored=file) for question, file in pairs))

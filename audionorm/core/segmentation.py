"""What models find in a source before it is cut: its speech, its voices and its sentences."""

from bisect import bisect_right

from audionorm.core.record import Record


class AlignedSpan(Record, frozen=True, kw_only=True):
    """Samples `start` to `end` of a reading, and the range of its text's words that they hold."""

    start: int
    end: int
    words: tuple[int, int] | None = None
    forced: bool = False
    text: str | None = None
    language: str | None = None
    """In place of `words`, what was recognized in a recording that had no text."""

    segment: int | None = None
    """If the text is that of subtitles, the position of the one that it starts in."""

    sentences: tuple[tuple[int, int, str], ...] = ()
    """If it is a window that several cuts were packed into, the start, end and text of each."""

    reason: str | None = None
    """Why it is left out."""


class Turn(Record, frozen=True, kw_only=True):
    """Phrases of one voice in a row, with the pauses around them. Times are in milliseconds."""

    start: int
    end: int
    voice: int | None = None
    """The position of its voice among those of its recording."""

    reason: str | None = None
    """Why it is left out: its voice is unknown, or is not alone."""

    def in_samples(self, rate: int, total: int) -> tuple[int, int]:
        """Its start and its end, in a recording of `total` samples."""
        return min(total, self.start * rate // 1000), min(total, self.end * rate // 1000)


class VoiceSpan(Record, frozen=True, array_like=True):
    """A phrase of one voice, or a part of a phrase that has several. Times are in milliseconds."""

    start: int
    end: int
    voice: int | None
    """None if it is unlike all of its recording's voices."""

    cosine: float


class StoredVoice(Record, frozen=True):
    """The mean of a voice's embeddings, and the length of the speech that they are of."""

    mean: bytes
    seconds: float


class Segmentation(Record, frozen=True, kw_only=True):
    """What models found in a source before it was cut."""

    speech: tuple[tuple[int, int], ...] | None = None
    """The start and the end of each stretch of speech, in milliseconds."""

    phrases: tuple[tuple[int, int], ...] = ()
    """Likewise, the sounds between the pauses of a reading, until they are joined into `cuts`."""

    audio_sha256: str = ""
    """A hash of the samples that the phrases were found in."""

    cuts: tuple[AlignedSpan, ...] | None = None
    language: str | None = None

    turns: tuple[Turn, ...] | None = None
    """If voices were told apart, each clip lies within a turn."""

    voices: tuple[StoredVoice, ...] = ()
    voice_spans: tuple[VoiceSpan, ...] = ()
    overlaps: tuple[tuple[int, int], ...] = ()
    """Where two voices surely sound at once. By these three, any clip of the source can be judged."""

    @property
    def weight(self) -> int:
        times = len(self.speech or ()) + len(self.phrases) + len(self.voice_spans)
        spans = len(self.cuts or ()) + len(self.turns or ())
        return 1 + times // 20 + spans // 4 + len(self.voices) // 2

    def turn_of(self, start: int, end: int, *, rate: int = 1000) -> int:
        """The position of the turn that holds the middle of a span of samples or milliseconds."""
        middle_ms = 500 * (start + end) // rate
        return bisect_right(self.turns or (), middle_ms, key=lambda turn: turn.start) - 1

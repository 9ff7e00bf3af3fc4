"""A unit of work, and what lists, subtitles and corrections say about it."""

from decimal import Decimal
from typing import Any, NamedTuple

from msgspec.structs import replace

from audionorm.core.record import Record
from audionorm.core.records.files import AudioRef
from audionorm.core.segmentation import Segmentation


class Segment(Record, frozen=True, kw_only=True):
    """A piece of text, such as a subtitle or a row of a list. Without times, it covers its audio."""

    text: str | None = None
    """What is spoken."""

    labels: tuple[str, ...] = ()
    """Its classes."""

    caption: str | None = None
    """A description of the sound. If there are several, `extra["captions"]` has them all."""

    speaker: str | None = None
    start: Decimal | None = None
    end: Decimal | None = None
    """Times are in seconds. An `end` alone is the length that a list gives for a whole file."""

    starts_turn: bool = False
    """Whether a caption marks it as another speaker's than the one before."""

    text_share: float | None = None
    """If it may be packed into a window with its neighbours, the share of one that its text takes."""

    starts_window: bool = False
    """Whether it may not be packed with the one before."""

    channel: int | None = None
    language: str | None = None
    split: str | None = None
    """The split that its corpus puts it in."""

    group: str | None = None
    """Sources of one group stay on one side of a split, as two microphones of one take must."""

    extra: dict[str, Any] = {}
    text_source: str = "list"
    """The times of `cues` are approximate."""

    audio: str = ""
    """The audio, as the list names it."""

    file: str = ""
    line: int | None = None
    """Where the text was read."""

    cleaned: bool = False
    """Whether the text is in the trainer's own symbols."""


class SubtitleTrack(Record, frozen=True, kw_only=True):
    """A track inside a video. One of pictures has no `events`."""

    codec: str
    language: str | None = None
    title: str = ""
    events: list[tuple[int, int, str]] | None = None
    """The start and the end of each, in milliseconds, and its text."""


class SubtitleTracks(Record, frozen=True, kw_only=True):
    """The subtitle tracks of a file, and the language of the audio track that is read."""

    tracks: tuple[SubtitleTrack, ...] = ()
    audio_language: str | None = None


class Cut(NamedTuple):
    """Samples `start` to `end` of a resampled source, which the user has asked for as a clip."""

    start: int
    end: int
    channel: int | None


class Source(Record, frozen=True, kw_only=True):
    """One unit of work, and what is known about it before it is decoded."""

    files: tuple[AudioRef, ...]
    """One recording, or one for each role of a pair."""

    mode: str = "none"
    """How it is cut: a value of `chunk.mode`."""

    segments: tuple[Segment, ...] = ()
    """What it is cut by, in time order."""

    whole: Segment = Segment()
    """What is known about all of it: a transcript, and the labels that its clips inherit."""

    events: tuple[Segment, ...] = ()
    """Labels with a start and an end, which do not decide where it is cut."""

    aligns: bool = False
    """Whether its clips are to find their words in its transcript."""

    segmentation: Segmentation | None = None
    cuts: tuple[Cut, ...] = ()
    """The clips to make besides those that `mode` gives."""

    corpus_speaker: str | None = None
    """The speaker that its place in a corpus shows."""

    speaker: str | None = None
    drop_reason: str | None = None
    message: str | None = None
    """A source with a `drop_reason` is not decoded. The message gives the details."""

    def with_files(self, files: tuple[AudioRef, ...]) -> "Source":
        return replace(self, files=files)

    @property
    def weight(self) -> int:
        return 1 + (len(self.segments) + len(self.events)) // 2

    @property
    def name(self) -> str:
        return self.files[0].name

    @property
    def path(self) -> str:
        return self.files[0].path

    @property
    def input(self) -> int:
        return self.files[0].input

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes that its lists give to it or to any of its parts."""
        if not (self.segments or self.events):
            return self.whole.labels
        rows = (self.whole, *self.segments, *self.events)
        return tuple(dict.fromkeys(label for row in rows for label in row.labels))

    @property
    def channels(self) -> list[int | None]:
        """The channels that its segments name. None is the mix of all."""
        named = {segment.channel for segment in self.segments}
        return (
            sorted(named, key=lambda channel: -1 if channel is None else channel)
            if named
            else [None]
        )

    @property
    def size(self) -> int:
        files = self.files
        return files[0].size if len(files) == 1 else sum([file.size for file in files])

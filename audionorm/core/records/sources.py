"""A source, which is one unit of work, and the texts, labels and cuts that belong to it."""

from decimal import Decimal
from typing import Any, NamedTuple

from msgspec.structs import replace

from audionorm.core.record import Record
from audionorm.core.records.files import AudioRef
from audionorm.core.segmentation import Segmentation


class Segment(Record, frozen=True, kw_only=True):
    """A text with its labels, such as a subtitle or a row of a list.

    A segment without times is about the whole audio file.
    """

    text: str | None = None
    """What is spoken."""

    labels: tuple[str, ...] = ()
    """The classes of the sound, such as `dog`."""

    caption: str | None = None
    """A description of the sound. If there are several, `extra["captions"]` has them all."""

    speaker: str | None = None
    start: Decimal | None = None
    end: Decimal | None = None
    """Both are in seconds. If there is only an `end`, it is the duration of the whole file."""

    starts_turn: bool = False
    """Whether the subtitle marks a change of speaker here."""

    text_share: float | None = None
    """The share of a Whisper window that its text fills. With None, it is not packed."""

    starts_window: bool = False
    """Whether it must start a new window, and not join the segment before it."""

    channel: int | None = None
    language: str | None = None
    split: str | None = None
    """The split that its corpus puts it in."""

    group: str | None = None
    """Sources with the same group go to the same split, such as two microphones of one take."""

    extra: dict[str, Any] = {}
    text_source: str = "list"
    """One of `TEXT_SOURCES`. With `cues`, the text is a subtitle, and its times are approximate."""

    audio: str = ""
    """The audio file's name, as it is written in the list."""

    file: str = ""
    line: int | None = None
    """The file and the line that the text was read from."""

    cleaned: bool = False
    """Whether the text is in the trainer's own symbols."""


class SubtitleTrack(Record, frozen=True, kw_only=True):
    """A subtitle track inside a video. If its subtitles are pictures, it has no `events`."""

    codec: str
    language: str | None = None
    title: str = ""
    events: list[tuple[int, int, str]] | None = None
    """The start, the end and the text of each subtitle. Times are in milliseconds."""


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
    """How the source is cut. This is a value of `chunk.mode`."""

    segments: tuple[Segment, ...] = ()
    """The subtitles or timed rows at which it is cut, in time order."""

    whole: Segment = Segment()
    """The transcript of the whole source, and the labels that its clips inherit."""

    events: tuple[Segment, ...] = ()
    """Labels with a start and an end, which do not decide where it is cut."""

    aligns: bool = False
    """Whether its transcript is aligned with the audio, to give each clip its words."""

    segmentation: Segmentation | None = None
    cuts: tuple[Cut, ...] = ()
    """The clips that the user's corrections ask for, besides those that `mode` gives."""

    corpus_speaker: str | None = None
    """The speaker according to its path in a known corpus."""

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
        """The channels that its segments name. None stands for the mix of all channels."""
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

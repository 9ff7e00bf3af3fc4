"""The records that pass between the stages, from a file to its clips."""

import os
import stat
from decimal import Decimal
from typing import Any, BinaryIO, NamedTuple

from msgspec.structs import replace

from audionorm.core.errors import DecodeError
from audionorm.core.record import Record
from audionorm.core.rows import Event
from audionorm.core.segmentation import Segmentation
from audionorm.core.stored import Stored

_LOSSLESS = (
    "pcm_s",
    "pcm_u",
    "pcm_f",
    "flac",
    "alac",
    "wavpack",
    "tta",
    "tak",
    "ape",
    "shorten",
    "truehd",
    "mlp",
    "wmalossless",
)


class Root(Record, frozen=True, kw_only=True):
    """An input folder or file. `prefix` goes in front of its files' names, and `origin` is its id."""

    path: str
    prefix: str = ""
    origin: str = ""
    pattern: str = ""
    """For a role of `pairs`, the glob that its files match."""


class AudioRef(Record, frozen=True, kw_only=True):
    """Where audio is. Decoders read it through `open`, so it need not be a local file."""

    path: str
    name: str = ""
    """Its path under the input, which is `source` in the manifest."""

    size: int = 0
    origin: str = ""
    """The id of the input folder that it lies in, which stays the same when that is moved."""

    input: int = 0
    """The position of its input among those of this run."""

    version: str = "0:0"
    """If it changes, the file is read again. For a file on a disk, its size and modification time."""

    stamp: str = ""
    """With `version`, it proves that the bytes are the same. It is empty where `version` is a hash."""

    stored: Stored | None = None
    """Where the bytes are, if `path` is a URL or leads through an archive."""

    fault: tuple[str, str] | None = None
    """The reason and the message, if the search already shows that it cannot be read."""

    @property
    def files(self) -> tuple["AudioRef"]:
        """Itself. Every kind of work names the files that it reads."""
        return (self,)

    def with_files(self, files: tuple["AudioRef", ...]) -> "AudioRef":
        return files[0]

    @property
    def local_path(self) -> str | None:
        """The path for libraries and programs that open files themselves, if there is one."""
        return None if self.stored else self.path

    def open(self) -> BinaryIO:
        """The bytes, as a file object that can seek. Raises DecodeError."""
        if self.fault:
            raise DecodeError(*self.fault)
        try:
            if self.stored:
                return self.stored.open(self.size)
            mode = os.stat(self.path).st_mode
            if stat.S_ISDIR(mode):
                raise DecodeError("unreadable", "it is a folder that cannot be searched")
            if not stat.S_ISREG(mode):
                raise DecodeError("unreadable", "it is not a regular file")
            return open(self.path, "rb")
        except OSError as cause:
            why = "it is a link to nothing" if os.path.islink(self.path) else cause.strerror
            raise DecodeError("unreadable", f"it cannot be opened ({why})") from None


class AudioInfo(Record, frozen=True, kw_only=True):
    """What a file holds. `layout` names the channels' positions, where they are known."""

    codec: str
    sample_rate: int
    channels: int
    container: str | None = None
    decoder: str | None = None
    sample_format: str | None = None
    layout: tuple[str, ...] = ()
    num_frames: int = 0
    exact: bool = False
    """Whether the frames were counted by decoding, and not taken from the header."""

    flags: tuple[str, ...] = ()
    damage: str | None = None
    """What is wrong with a file that was salvaged."""

    header_fault: str | None = None
    """What is wrong with the header of a file that we can read, and that strict readers cannot."""

    downmix: str | None = None
    fingerprint: str | None = None
    checksum: str | None = None
    """Both are equal for equal audio, whatever its container. The fingerprint is of a spread of the
    samples, and the checksum of all. A migrated result may have no checksum."""

    content: str | None = None
    """A hash of all channels as decoded. Unlike those two, no rate or mix of the output changes it."""

    constant: bool = False

    # Only `inspect_file` measures these.
    peak_db: float | None = None
    trailing_zeros: int = 0
    bandwidth_hz: int | None = None

    @property
    def lossless(self) -> bool:
        """Whether the codec keeps samples and length as they were."""
        return self.codec.startswith(_LOSSLESS)

    @property
    def seconds(self) -> float:
        return self.num_frames / self.sample_rate


class Failure(Record, frozen=True, kw_only=True):
    """Why a file could not be read whole. `role` is its position among a source's files."""

    reason: str
    message: str
    role: int = 0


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


class Stretch(Record, frozen=True, kw_only=True):
    """A span of some channels of a recording, whatever its file is called. See core/stretches.py."""

    recordings: tuple[str, ...] = ()
    """The hashes that the recording is known by, the best first. A dry run has none."""

    channels: tuple[int, ...] = ()
    start_ms: int = 0
    end_ms: int = 0
    leeway_ms: tuple[int, int] = (0, 0)
    """How far it could reach before and after that, and hold no more words."""


class ClipFile(Record, frozen=True, kw_only=True):
    """The file of one role of a clip."""

    path: str
    sha256: str
    size: int


class Clip(Record, frozen=True, kw_only=True):
    """Samples `start` to `end` of a resampled source, followed by `pad` zeros, as a journal has it."""

    id: str
    start: int
    end: int
    pad: int = 0
    files: tuple[ClipFile, ...] = ()
    gain_db: float = 0.0
    peak_db: float = 0.0
    rms_db: float = 0.0
    flags: tuple[str, ...] = ()
    segment: int | None = None
    joined: int = 0
    """The position, among the source's segments, of its first, and how many more it holds."""

    channel: int | None = None
    """The one that it is of, with `channels: split` or if its segment names one."""

    leeway_ms: tuple[int, int] | None = None
    """The silence that was left out before and after it. A migrated result does not have it."""

    is_mended: bool = False
    """Whether it was made only because the user's `cuts` ask for it."""

    @property
    def num_samples(self) -> int:
        return self.end - self.start + self.pad


class LabelledClip(Clip, frozen=True, kw_only=True):
    """A clip with its labels. Every run sets them anew, so the journals do not hold them."""

    rate: int
    source: str
    group: str
    input: int = 0
    """The name and the input of its source's group, or of the one that its source duplicates."""

    stretch: Stretch = Stretch()
    text: str | None = None
    text_source: str | None = None
    words: tuple[int, int] | None = None
    """The range of words that it holds, of the long text that its source is aligned with."""

    recognized_text: str | None = None
    """What a model recognized when it checked the text."""

    cleaned: bool = False
    labels: tuple[str, ...] = ()
    caption: str | None = None
    events: tuple[Event, ...] = ()
    speaker: str | None = None
    voice: int | None = None
    """If the input gives it no speaker, the position of its voice among those of the run."""

    language: str | None = None
    extra: dict[str, Any] = {}
    scores: dict[str, float] = {}
    split: str | None = None
    """The split that `split.assign` gives it, and with it the rest of its group."""

    own_split: str | None = None
    """The split that its corpus or a correction holds it in, whatever its group's is."""

    confirmed: bool = False
    """Whether the user has typed its text or chosen to keep it, for the span that it has now."""

    is_accepted: bool = False
    """Whether the user has chosen to keep it or has mended it, which overrules the filters."""

    corrected: tuple[str, ...] = ()
    """The keys of the corrections that hold for it. With `cuts`, other clips have replaced it."""

    doubts: tuple[str, ...] = ()
    """The flags that keep it out of the trainer's lists until the user has seen to it."""

    drop_reason: str | None = None
    can_accept: bool = False
    """Whether a correction could overrule its `drop_reason`."""

    @property
    def seconds(self) -> float:
        return self.num_samples / self.rate


class SourceResult(Record, frozen=True, kw_only=True):
    """What processing a source gave: clips, or a failure. It is one row of a journal."""

    infos: tuple[AudioInfo, ...] = ()
    clips: tuple[Clip, ...] = ()
    unused: dict[str, int] = {}
    """The samples that are in no clip, by reason."""

    failure: Failure | None = None
    cuts: tuple[Cut, ...] = ()

    # What it was made from and with. The store sets these.
    source: str = ""
    partners: tuple[str, ...] = ()
    origin: str = ""
    """The id of the input folder of each file, joined."""

    version: str = ""
    stamp: str = ""
    decoders: str = ""
    """The stamps of its files and the versions of their decoders, when they last gave this audio."""

    was_held: bool = False
    """Whether it has been out of the dataset since its clips were last checked."""

    generation: int = 0
    """Only migrations read it: release 2 numbered the readings of a source, from 1."""

    replaced: bool = False
    """In a migrated result, whether the source's name has ever stood for other audio."""

    recipe: str = ""
    limits: tuple[int, int] | None = None
    """The recipe's shortest and longest clip, where they only decide which clips are kept."""

    resampler: str = ""

    @property
    def weight(self) -> int:
        return 1 + len(self.clips) // 2

    def paths(self) -> list[str]:
        """The path of every file that it owns."""
        return [file.path for clip in self.clips for file in clip.files]

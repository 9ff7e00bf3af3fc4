"""The clips that a source gave, as journals hold them and with their labels."""

from typing import Any

from audionorm.core.record import Record
from audionorm.core.records.files import AudioInfo, Failure
from audionorm.core.records.sources import Cut
from audionorm.core.rows import Event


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

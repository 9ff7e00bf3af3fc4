"""What `attach_metadata` needs to know of the target, and what it returns beside the sources."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.records import Source
from audionorm.metadata.clip_rows import ClipRows
from audionorm.metadata.inventory import Inventory
from audionorm.metadata.speakers import SpeakerNames

_A_LONG_TEXT = "A text that no clip could hold. " * 1000


class ChunkMode(Protocol):
    def __call__(self, *, timed: str | None, text: str | None) -> str:
        """How to cut a source with this text. `timed` is `segments` or `cues`, if it has such times."""


@dataclass(frozen=True, kw_only=True)
class TargetOptions:
    """What the trainer wants of one input's metadata."""

    chunk_mode: ChunkMode
    needs_text: bool
    """If so, audio is cut by its subtitles without being asked to."""

    learns_voices: bool = False
    """If not, it does no harm that several people count as one speaker."""

    needs_labels: bool = False
    """If so, words that could be spoken or be classes are classes."""

    takes_captions: bool = False
    """If so, a short text of a whole recording describes its sound."""

    speaker_names: Sequence[str] = ()
    """The names in the trainer's own config, in the order of their ids."""

    @property
    def aligns_long_texts(self) -> bool:
        return self.chunk_mode(timed=None, text=_A_LONG_TEXT) == "align"


@dataclass(kw_only=True)
class InputMetadata:
    """What was learned from the input's text files, other than what the sources hold."""

    findings: list[Finding] = field(default_factory=list)
    inventory: Inventory = field(default_factory=Inventory)
    """The files that were read, and those that look like metadata and were not."""

    clip_rows: ClipRows = field(default_factory=ClipRows)
    """The rows of lists that name clips of this output."""

    corrections: ClipRows = field(default_factory=ClipRows)
    drops: ClipRows = field(default_factory=ClipRows)
    """The lines of `drop_list`."""

    list_formats: dict[str, str] = field(default_factory=dict)
    """The format of each list that was used, other than a corpus's own, by its path."""

    speakers: dict[int, SpeakerNames] = field(default_factory=dict)
    """The rules for speakers' names, by the position of the input."""

    assigned_splits: Table[str] = field(default_factory=lambda: Table(str))
    """The splits that `split.assign` gives each source, by its path."""

    inputs_with_texts: set[int] = field(default_factory=set)
    """The inputs that have some texts or should have, and are not transcribed."""

    any_aligned: bool = False
    """Whether any source has a long text whose words are to be found in its audio."""

    def assigned_split(self, source: Source) -> str | None:
        """The first split that `split.assign` gives a source."""
        splits = self.assigned_splits.get(source.path, 1)
        return splits[0] if splits else None

    @property
    def any_typed_text(self) -> bool:
        """Whether a row gives a clip a text. Its audio may lie under any name by now."""
        return self.clip_rows.any_text or self.corrections.any_text

    def has_clip_rows(self, source: Source) -> bool:
        """Whether a list or a correction names a clip of a source."""
        name = source.name
        return self.clip_rows.names_clips_of(name) or self.corrections.names_clips_of(name)

    def lacks_text(self, source: Source) -> bool:
        """Whether no file gives a source or its clips a text, in an input where one is expected."""
        if source.input not in self.inputs_with_texts or source.segments or source.whole.text:
            return False
        return source.drop_reason in (None, "no_text") and not self.has_clip_rows(source)

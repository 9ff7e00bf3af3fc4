"""What the rules are told."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from audionorm.records import ClipRow


class Audio(NamedTuple):
    """A file as a trainer would meet it."""

    path: str
    size: int
    samples: int
    rate: int
    container: str | None = "wav"
    codec: str | None = "pcm_s16le"
    sample_format: str | None = "int16"
    channels: int = 1
    peak_db: float | None = None
    constant: bool = False


class Line(NamedTuple):
    """The text of an item, where it was read, and whether it is in the trainer's own symbols."""

    path: str
    line: int | None
    text: str
    cleaned: bool


@dataclass
class Census:
    """A set as a whole. It counts the items that the trainer would be given."""

    path: str
    splits: Counter[str] = field(default_factory=Counter)
    anchors: int = 0
    """The training items for which `Profile.is_anchor` holds."""

    unlisted: int = 0
    voices: Counter[str | None] = field(default_factory=Counter)
    speakers: Mapping[str, int] = field(default_factory=dict)
    source_samples: Counter[int] = field(default_factory=Counter)
    """How many sources have each length. Empty in an audit."""

    audited: bool = False
    """Someone else's files, which are taken as one split unless lists say otherwise."""

    cleaned: bool = False

    @property
    def clips(self) -> int:
        """The items of all splits."""
        return self.splits.total()


class Listing(NamedTuple):
    """What a trainer's lists are made from. `rows` can be gone through several times."""

    rows: Iterable[ClipRow]
    prefix: str
    """The output folder as the trainer will see it, ending in a slash."""

    census: Census

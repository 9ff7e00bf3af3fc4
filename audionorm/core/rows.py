"""The rows of manifest.jsonl and sources.jsonl."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict

import msgspec

SPLITS = ("train", "val", "test")
TEXT_SOURCES = ("list", "cues", "aligned", "recognized", "corrected")


class Row(msgspec.Struct, frozen=True, gc=False):
    """A record whose fields can be read as `row.id` or as `row["id"]`."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.__struct_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def to_dict(self) -> dict[str, Any]:
        """The record as it is written in JSON."""
        return dict(msgspec.json.decode(msgspec.json.encode(self)))


class Event(TypedDict):
    """A label that holds for a part of a clip. The times are in seconds from the clip's start."""

    label: str
    start: float
    end: float


class ClipRow(Row, frozen=True, omit_defaults=True, kw_only=True):
    """A row of manifest.jsonl. `paths` and `sha256s` are set when clips come in pairs."""

    id: str
    path: str
    sample_rate: int
    num_samples: int
    duration: float
    source: str
    start_sample: int
    pad_samples: int
    gain_db: float
    peak_db: float
    rms_db: float
    sha256: str
    split: str
    speaker: str | None
    text: str | None
    flags: tuple[str, ...]
    paths: dict[str, str] | None = None
    sha256s: dict[str, str] | None = None
    language: str | None
    text_source: str | None
    extra: dict[str, Any]
    scores: dict[str, float]
    channels: int
    sample_format: str
    labels: tuple[str, ...]
    caption: str | None
    events: tuple[Event, ...]
    doubts: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash(self.id)

    # With these it is a mapping, from which pandas makes a table.

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def keys(self) -> list[str]:
        """The names of its fields. Only the row of a pair has `paths` and `sha256s`."""
        absent = () if self.paths else ("paths", "sha256s")
        return [name for name in self.__struct_fields__ if name not in absent]

    def values(self) -> list[Any]:
        return [self[name] for name in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(name, self[name]) for name in self]

    def get(self, name: str, default: Any = None) -> Any:
        return dict(self).get(name, default)

    def files(self) -> list[tuple[str, str]]:
        """The (path, sha256) of each file of the row."""
        if self.paths and self.sha256s:
            return [(path, self.sha256s.get(role, "")) for role, path in self.paths.items()]
        return [(self.path, self.sha256)]


Mapping.register(ClipRow)


def labels_in_use(rows: Iterable[ClipRow]) -> list[str]:
    """Of `language` and `text_source`, those that tell something about these rows."""
    is_used = {
        "language": any(row.language for row in rows),
        "text_source": any(row.text_source not in (None, "list") for row in rows),
    }
    return [name for name, used in is_used.items() if used]


class SourceRow(Row, frozen=True, kw_only=True):
    """A row of sources.jsonl, with null for what was not measured."""

    source: str
    status: str
    reason: str | None = None
    message: str | None = None
    codec: str | None = None
    decoder: str | None = None
    downmix: str | None = None
    source_rate: int | None = None
    channels: int | None = None
    source_samples: int | None = None
    total_samples: int | None = None
    kept_samples: int | None = None
    unused: dict[str, int] | None = None
    clips: int = 0
    flags: tuple[str, ...] = ()
    source_hex: str | msgspec.UnsetType = msgspec.UNSET

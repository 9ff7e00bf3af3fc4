"""What formats are given, and what they return."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, BinaryIO, Literal, NamedTuple

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import command, one_field
from audionorm.core.ids import raw_bytes
from audionorm.core.index import Table
from audionorm.core.input_paths import is_url
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.metadata import is_known_header
from audionorm.store import Output, format_of
from audionorm.targets.settings import Settings, recorded_settings
from audionorm.targets.target import Target

_RESERVED = (
    "extra",
    "num_samples",
    "sample_rate",
    "sampling_rate",
    "label",
    "labels",
    "caption",
    "events",
)
_AUDIO_COLUMNS = ("file_name", "file_names")


class File(NamedTuple):
    """A file of the export: a clip's path in the output, a few bytes, or a function that writes it."""

    name: str
    content: str | bytes | Callable[[BinaryIO], object]


def text_file(name: str, lines: Iterable[str]) -> File:
    """A file with these lines."""
    return File(name, lambda file: file.writelines(raw_bytes(line + "\n") for line in lines))


def extension(row: ClipRow) -> str:
    """`.wav` or `.flac`."""
    return os.path.splitext(row.path)[1]


def audio_name(row: ClipRow) -> str:
    """A clip's path in an export that keeps all audio in one folder."""
    return f"audio/{row.id}{extension(row)}"


def partner_files(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each role of a pair but the first, its file's name in an export, and its clip."""
    partners = list((row.paths or {}).items())[1:]
    return {role: (f"{row.id}.{role}{extension(row)}", path) for role, path in partners}


class Rows:
    """Rows that are read again each time that they are gone through, so that memory stays flat."""

    def __init__(self, read: Callable[[], Iterable[ClipRow]]) -> None:
        self._read = read
        self._length: int | None = None

    def __iter__(self) -> Iterator[ClipRow]:
        return iter(self._read())

    def __len__(self) -> int:
        if self._length is None:
            self._length = sum(1 for _ in self._read())
        return self._length

    def where(self, test: Callable[[ClipRow], object]) -> "Rows":
        return Rows(lambda: filter(test, self))

    def changed(self, change: Callable[[ClipRow], ClipRow]) -> "Rows":
        return Rows(lambda: map(change, self))

    def sorted_by(self, key: Callable[[ClipRow], str]) -> "Rows":
        table = Table(ClipRow)
        for row in self:
            table.add(key(row), row)
        return Rows(lambda: table)

    def in_split(self, split: str) -> "Rows":
        return self.where(lambda row: row.split == split)

    def by_split(self) -> dict[str, "Rows"]:
        """The rows of each split that has any."""
        present = {row.split for row in self}
        return {split: self.in_split(split) for split in SPLITS if split in present}


def shards(rows: Rows, most_bytes: int, most_rows: int | None = None) -> list[Iterator[ClipRow]]:
    """The rows in parts, by their size as WAV. The parts share one pass, so read them in order."""
    lengths, size = [0], 0
    for row in rows:
        if size >= most_bytes or lengths[-1] == most_rows:
            lengths.append(0)
            size = 0
        lengths[-1] += 1
        size += format_of(row).frame_bytes * row.num_samples * len(row.files())
    shared = iter(rows)
    return [islice(shared, length) for length in lengths]


@dataclass
class Export:
    """A finished dataset, and the absolute path or the URL of the folder that it goes to."""

    output: Output
    rows: Rows
    folder: str
    kind: str
    fields: Mapping[str, str] = field(default_factory=dict)
    """Our name for each key that the user wants in a row."""

    findings: list[Finding] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """How many of the output's clips are not among `rows`, by reason."""

    trainer: Target | None = None
    """The trainer, for a format that is a profile."""

    notes: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)

    @cached_property
    def settings(self) -> Settings:
        """Those of the output's last run."""
        return recorded_settings(self.output.info())

    @cached_property
    def first(self) -> ClipRow:
        return next(iter(self.rows))

    def require_plain(
        self, trainer: str, *, mono: bool = True, sample_formats: tuple[str, ...] = ()
    ) -> None:
        """Report the formats that a trainer cannot read. It always needs one rate."""
        first, needs = self.first, {}
        if mono and first.channels != 1:
            needs["channels"] = "channels: mono"
        if sample_formats and first.sample_format not in sample_formats:
            needs["sample_format"] = f"sample_format: {' or '.join(sample_formats)}"
        if any(row.sample_rate != first.sample_rate for row in self.rows):
            needs["sample_rate"] = "one sample_rate"
        fix = "Run normalize with that, and export again."
        for code, setting in needs.items():
            self.findings.append(error(code, self.output.root, f"{trainer} needs {setting}.", fix))

    def leave_out(self, reasons: Mapping[str, str]) -> None:
        """Take clips out of `rows`, given the reason for each id."""
        for reason in reasons.values():
            self.left_out[reason] = self.left_out.get(reason, 0) + 1
        if reasons:
            self.rows = self.rows.where(lambda row: row.id not in reasons)

    def then_run(self, sentence: str, *words: object) -> None:
        """Set the toolkit's next command, and the sentence that leads to it."""
        self.next_steps = [sentence, command(*words)]

    def absolute(self, name: str) -> str:
        """The path that a file of the export will have."""
        if not self.folder.isprintable():
            raise ConfigError(
                f"This format lists paths, and {self.folder!r} cannot stand in a list. Give another folder."
            )
        if is_url(self.folder):
            return f"{self.folder}/{name}"
        return os.path.join(self.folder, *name.split("/"))


@dataclass(frozen=True)
class Format:
    """A function from a dataset to the files of a folder, and what those can hold.

    selection.py applies the properties. Each function keeps held-out clips out of its training list.
    """

    files: Callable[[Export], Iterable[File]]
    screen: Callable[[Export], None] = lambda export: None
    """Leaves out the clips that break its toolkit's own rules."""

    text: Literal["required", "all_or_none", "optional", "unused"] = "unused"
    """With `all_or_none`, its loaders take a missing text for an empty one."""

    holds_labels: bool = True
    """False if it is audio alone, which an error about texts or speakers leaves right."""

    holds_speakers: bool = True
    """False if its trainers learn all clips as one voice."""

    holds_pairs: bool = False


def wav_files(rows: Iterable[ClipRow], folder: str) -> Iterator[File]:
    """Each row's clip as `<folder>/<id>.wav`."""
    return (File(f"{folder}/{row.id}.wav", row.path) for row in rows)


def flat_columns(extra: Mapping[str, Any]) -> dict[str, Any]:
    """`extra` as keys beside a format's own. A name that would be taken for one of those gets a prefix."""

    def is_taken(name: str) -> bool:
        return is_known_header(name) or name in _RESERVED or name.endswith(_AUDIO_COLUMNS)

    return {EXTRA + name if is_taken(name) else name: value for name, value in extra.items()}


def sound_labels(row: ClipRow) -> dict[str, Any]:
    """Those of `labels`, `caption` and `events` that a row has."""
    return {name: row[name] for name in ("labels", "caption", "events") if row[name]}


def plain_text(row: ClipRow) -> str:
    """A row's text, for a list that is split at pipes and line breaks."""
    return one_field(row.text or "")

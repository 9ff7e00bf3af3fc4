"""What formats are given, and what they return."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from audionorm.config.conditions import EXTRA
from audionorm.errors import ConfigError
from audionorm.findings import Finding, error, warning
from audionorm.formatting import command, count, one_field
from audionorm.ids import raw_bytes
from audionorm.metadata.lists.columns import is_known_header
from audionorm.rows import SPLITS, ClipRow
from audionorm.store.output import Output


class File(NamedTuple):
    """A file of the export: a clip, by its path in the output, or a function that writes it."""

    name: str
    content: str | Callable[[BinaryIO], object]


def text_file(name: str, lines: Iterable[str]) -> File:
    """A file with these lines."""
    return File(name, lambda file: file.writelines(raw_bytes(line + "\n") for line in lines))


def extension(row: ClipRow) -> str:
    """`.wav` or `.flac`."""
    return os.path.splitext(row.path)[1]


@dataclass
class Export:
    """A finished dataset, and the absolute path of the folder that it goes to."""

    output: Output
    rows: list[ClipRow]
    folder: str
    kind: str
    findings: list[Finding] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rows the format has no place for, by reason."""

    next_steps: list[str] = field(default_factory=list)
    has_all_roles: bool = False
    """A format sets this if it holds every role of a pair."""

    @property
    def first(self) -> ClipRow:
        return next(iter(self.rows))

    def require_plain(self, trainer: str, *, mono: bool = True, int16: bool = False) -> None:
        """Report the formats that a trainer cannot read. It always needs one rate."""
        first = self.first
        for code, is_wrong, wanted in (
            ("channels", mono and first.channels != 1, "channels: mono"),
            ("sample_format", int16 and first.sample_format != "int16", "sample_format: int16"),
            (
                "sample_rate",
                any(at.sample_rate != first.sample_rate for at in self.rows),
                "one sample_rate",
            ),
        ):
            if is_wrong:
                message, fix = (
                    f"{trainer} needs {wanted}.",
                    "Run normalize with that, and export again.",
                )
                self.findings.append(error(code, self.output.root, message, fix))

    def by_split(self) -> dict[str, list[ClipRow]]:
        """The rows of each split that has any."""
        splits = {split: [row for row in self.rows if row.split == split] for split in SPLITS}
        return {split: rows for split, rows in splits.items() if rows}

    def transcribed(self) -> list[ClipRow]:
        """The rows with text, for a format that needs it."""
        rows = [row for row in self.rows if row.text]
        if not rows:
            raise ConfigError(
                "This format needs transcripts, and no clip has one. Set text.file, and run "
                "normalize again."
            )
        if lacking := len(self.rows) - len(rows):
            self.left_out["no_text"] = lacking
            message = f"{count(lacking, 'clip')} without text cannot be in this format."
            self.findings.append(
                warning("no_text", self.output.root, message, "Give them text with text.file.")
            )
        return rows

    def then_run(self, sentence: str, *words: object) -> None:
        """Set the toolkit's next command, and the sentence that leads to it."""
        self.next_steps = [sentence, command(*words)]

    def absolute(self, name: str) -> str:
        """The path that a file of the export will have."""
        if not self.folder.isprintable():
            raise ConfigError(
                f"This format lists paths, and {self.folder!r} cannot stand in a list. Give another folder."
            )
        return os.path.join(self.folder, *name.split("/"))


def wav_files(rows: Iterable[ClipRow], folder: str) -> Iterator[File]:
    """Each row's clip as `<folder>/<id>.wav`."""
    return (File(f"{folder}/{row.id}.wav", row.path) for row in rows)


def flat_columns(extra: Mapping[str, Any]) -> dict[str, Any]:
    """`extra` as keys beside a format's own. A name that would be taken for one of those gets a prefix."""

    def is_taken(name: str) -> bool:
        return (
            is_known_header(name) or name in ("extra", "num_samples") or name.endswith("file_name")
        )

    return {EXTRA + name if is_taken(name) else name: value for name, value in extra.items()}


def plain_text(row: ClipRow) -> str:
    """A row's text, for a list that is split at pipes and line breaks."""
    return one_field(row.text or "")

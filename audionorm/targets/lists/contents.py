"""What a trainer gets from a list."""

import codecs
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.core.text_files import opened, read_bytes, read_lines

Locate = Callable[[str], str]
"""Maps a path as the trainer sees it to the path on this machine."""


@dataclass
class TrainerList:
    """A list as its trainer reads it. Each row's `audio` is the absolute path of a file."""

    rows: Spool[Segment] = field(default_factory=Spool)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    absent: list[Segment] = field(default_factory=list)
    """The rows whose file does not exist."""

    unread: list[Finding] = field(default_factory=list)
    """Those of the findings whose line gave no row."""

    columns: tuple[str, ...] = ()
    """What its fields were taken for, if they have an order."""

    has_header: bool = False

    def add_row(self, row: Segment, audio: str) -> None:
        if os.path.isfile(audio):
            self.rows.append(replace(row, audio=audio))
            return
        self.absent.append(replace(row, audio=audio))
        message = f"This file does not exist, and line {row.line} of {row.file} names it."
        fix = "Fix the path, or remove the row."
        self.findings.append(error("missing", audio, message, fix, row.line))

    def add_bad_row(self, path: str, line: int | None, message: str, fix: str) -> None:
        self.findings.append(error("bad_row", path, message, fix, line))

    def add_blank_row(self, path: str, line: int, trainer: str) -> None:
        message = f"The row is blank. {trainer} dies with an error that names no row."
        self.add_bad_row(path, line, message, "Remove it.")


def trainer_lines(
    path: str, encoding: str, trainer: str, findings: list[Finding], *, takes_bom: bool = False
) -> Sequence[str]:
    """All lines of a list, blank ones too. `findings` gets an error unless it is plain UTF-8."""
    with opened(path) as file:
        head = file.read(200)
        file.seek(0)
        line = _first_not_utf8(file)
    has_mark = head.startswith(codecs.BOM_UTF8)
    if line or (has_mark and not takes_bom) or b"\0" in head:
        problem = "It starts with a byte-order mark" if has_mark else "It is not UTF-8"
        fix = "Save it as UTF-8 without a byte-order mark."
        message = f"{problem}, which {trainer} cannot read."
        findings.append(error("bad_row", path, message, fix, line or 1))
    try:
        return read_lines(path, encoding)
    except ConfigError:
        text = read_bytes(path).decode(errors="replace").replace("\r\n", "\n")
        return text.removesuffix("\n").split("\n")


def _first_not_utf8(lines: Iterable[bytes]) -> int | None:
    for number, line in enumerate(lines, 1):
        try:
            line.decode()
        except UnicodeDecodeError:
            return number
    return None

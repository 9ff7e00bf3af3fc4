"""The shape of a trainer's list, and writing rows in it."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.records import Record
from audionorm.core.text_files import opened, read_bytes, read_lines


class ListFormat(Record, frozen=True, kw_only=True):
    """Rows of fields between pipes. `columns` are by the names that `text.columns` takes."""

    columns: tuple[str, ...]
    header: tuple[str, ...] = ()
    """The trainer's name for each column, if the list starts with those. The first two are needed."""

    quoted: bool = False
    """Whether it is read as CSV."""

    paths: tuple[str, ...] = ("{}",)
    """Where the trainer looks for a row's audio, under its folder of audio."""

    absolute: bool = False
    """Whether the trainer has no such folder, and refuses a relative path."""

    by_file_name: bool = False
    """Whether it looks only for the last part of a path, once it is given a folder."""

    beside: bool = False
    """Whether its folder of audio is the list's own, and an absolute path must lie in there."""

    takes_bom: bool = False
    takes_blank_lines: bool = False

    @property
    def shape(self) -> str:
        return "|".join(self.header or self.columns).replace("skip", "text")

    def split(self, line: str) -> list[str]:
        """A line's fields. After a quote that is not closed, the last ends with a line break."""
        if self.quoted and '"' in line and len(line) < csv.field_size_limit():
            return next(csv.reader([line + "\n"], delimiter="|"))
        return line.strip().split("|")

    def lines(self, rows: Iterable[Mapping[str, str]]) -> Iterator[str]:
        """The lines of a list. No value may hold a pipe or a line break."""
        if self.header:
            yield "|".join(self.header)
        for row in rows:
            fields = (row[column] for column in self.columns)
            yield "|".join(map(quoted, fields) if self.quoted else fields)

    def is_header(self, fields: Sequence[str]) -> bool:
        return bool(self.header) and {*self.header[:2]} <= {field.strip() for field in fields}


def quoted(field: str) -> str:
    """A field of a list that is read as CSV."""
    return '"' + field.replace('"', '""') + '"' if '"' in field else field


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

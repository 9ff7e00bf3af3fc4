"""The shape of a trainer's list, and writing rows in it."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from audionorm.core.record import Record


class RowFormat(Record, frozen=True, kw_only=True):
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

    relative_to_list: bool = False
    """Whether its folder of audio is the list's own, and an absolute path must lie in there."""

    suffix: str = ""
    """What each path must end in, whatever kind of file it stands for."""

    audio_folder: str = ""
    """Its folder of audio, if that is always this one beside the list."""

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

    def lines(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
        """The lines of a list. No value may hold a pipe or a line break."""
        if self.header:
            yield "|".join(self.header)
        for row in rows:
            fields = (row[column] for column in self.columns)
            yield "|".join(map(_quoted, fields) if self.quoted else fields)

    def is_header(self, fields: Sequence[str]) -> bool:
        return bool(self.header) and {*self.header[:2]} <= {field.strip() for field in fields}

    def columns_under(self, header: Sequence[str]) -> tuple[str, ...]:
        """Our names for the columns of a list that starts with this header."""
        ours = dict(zip(self.header, self.columns, strict=True))
        return tuple(ours.get(name.strip(), "skip") for name in header)


class JsonFormat(RowFormat, frozen=True, kw_only=True):
    """A JSON object on each line. `header` holds its keys, and `json_format` makes one."""

    optional: tuple[str, ...] = ()
    """The keys that we write, and that the trainer does without."""

    @property
    def path_key(self) -> str:
        return self.header[self.columns.index("path")]

    def lines(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
        for row in rows:
            values = (row[column] for column in self.columns)
            yield json.dumps(dict(zip(self.header, values, strict=True)), ensure_ascii=False)

    def is_header(self, fields: Sequence[str]) -> bool:
        return False


def json_format(keys: Mapping[str, str], **traits: Any) -> JsonFormat:
    """JSON lines, given our name for each of the trainer's keys."""
    return JsonFormat(header=tuple(keys), columns=tuple(keys.values()), **traits)


def _quoted(field: str) -> str:
    """A field of a list that is read as CSV."""
    return '"' + field.replace('"', '""') + '"' if '"' in field else field

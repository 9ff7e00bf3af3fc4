"""The selection tables of Raven, which BirdNET writes too. Each selection is a labelled stretch."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.lists.listing import Lines, ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import without_filler
from audionorm.metadata.lists.records import split_records
from audionorm.metadata.lists.rows import bad_row, make_row, without_point
from audionorm.metadata.times import parse_seconds

_START, _END, _OFFSET = "begin time (s)", "end time (s)", "file offset (s)"
_FILE_COLUMNS = ("begin path", "begin file")
_PLACE_COLUMNS = ("selection", "view", "channel", "end path", "end file", *_FILE_COLUMNS)
_LABEL_COLUMNS = (
    "common name",
    "species",
    "species code",
    "label",
    "class",
    "annotation",
    "call type",
    "sound type",
    "category",
    "tags",
)
"""Best first."""

_Selection = tuple[int, dict[str, str]]
"""A row's number, and its cells by their headers in lower case."""


def find_header(head: Sequence[str]) -> str | None:
    """The header of a selection table, among a file's first lines. A title may come before it."""
    lines = map(_plain, head[:10])
    return next((line for line in lines if _START in line and _END in line), None)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def names_files(header: str) -> bool:
    return any(column in header for column in _FILE_COLUMNS)


def _is_table_of_files(file: ListFile) -> bool:
    return names_files(find_header(file.head) or "")


def _read(file: ListFile) -> Listing:
    """A table that names no file is about the recording that it is named for."""
    recording = re.sub(
        r"(?i)(\.table\.\d+|\.birdnet)?(\.selections?)?(\.table)?\.\w+$", "", file.name
    )
    return Listing(rows=read_selections(file.path, file.lines, recording), has_header=True)


def read_selections(path: str, lines: Lines, recording: str) -> Rows:
    """Raises ConfigError for a table whose times cannot be placed."""
    selections = list(_selections(path, lines))
    files = {_file_of(cells) for _, cells in selections}
    if len(files) > 1 and not all(_OFFSET in cells for _, cells in selections):
        raise ConfigError(
            f"{path} is about several files, and Raven's times run on from one to the next. In "
            "Raven, add the measurement File Offset (s), and save the table again."
        )
    label_column = _label_column([cells for _, cells in selections])
    return (_row(path, selection, label_column, recording) for selection in selections)


def _selections(path: str, lines: Lines) -> Iterator[_Selection]:
    """Raven lists a selection once for each view of it."""
    header_line = find_header([line for _, line in lines[:10]])
    if header_line is None:
        raise ConfigError(f"{path} lacks Raven's columns Begin Time (s) and End Time (s).")
    mark = max("\t,;", key=header_line.count)
    header: list[str] = []
    seen = set()
    for number, values in split_records(without_filler(lines), mark):
        names = list(map(_plain, values))
        if _START in names:
            header = names
        elif header and any(values):
            cells = dict(zip(header, values + [""] * len(header), strict=False))
            key = tuple(
                _plain(cells.get(name, "")) for name in ("selection", "channel", _START, _END)
            )
            if "selection" not in cells or (key, _file_of(cells)) not in seen:
                seen.add((key, _file_of(cells)))
                yield number, cells


def _file_of(cells: dict[str, str]) -> str:
    return next((cells[name] for name in _FILE_COLUMNS if cells.get(name)), "")


def _label_column(rows: list[dict[str, str]]) -> str | None:
    """One that is named for classes, or else the first of the user's own that holds words."""
    headers = list(rows[0]) if rows else []
    own = [name for name in headers if _is_annotation(name) and not re.match("note|comment", name)]
    named = (name for name in _LABEL_COLUMNS if any(row.get(name) for row in rows))
    with_words = (name for name in own if any(row.get(name, "")[:1].isalpha() for row in rows))
    return next(named, None) or next(with_words, None)


def _is_annotation(header: str) -> bool:
    """Raven's measurements give their unit."""
    return bool(header) and header not in _PLACE_COLUMNS and not header.endswith(")")


def _row(
    path: str, selection: _Selection, label_column: str | None, recording: str
) -> Segment | Finding:
    number, cells = selection
    if cells.get("end file") and cells.get("begin file") not in (None, cells["end file"]):
        problem = "it runs from one file into the next"
        return bad_row(path, number, problem, "Make a selection in each.")
    try:
        start, end = parse_seconds(cells.get(_START, "")), parse_seconds(cells.get(_END, ""))
        offset = parse_seconds(cells[_OFFSET]) if _OFFSET in cells else start
    except ValueError as cause:
        return bad_row(path, number, str(cause), "Give times in seconds.")
    channel = without_point(_plain(cells.get("channel", "")))
    values: dict[str, Any] = {
        "path": _file_of(cells) or recording,
        "start": f"{offset:f}",
        "end": f"{offset + end - start:f}",
        "channel": int(channel) - 1 if re.fullmatch(r"[1-9]\d?", channel) else None,
        "labels": cells.get(label_column or ""),
    }
    for name, value in cells.items():
        if name and name not in (*_PLACE_COLUMNS, _START, _END, _OFFSET, label_column):
            values[EXTRA + re.sub(r"\W+", "_", name).strip("_")] = value
    return make_row(path, number, values)


RAVEN = ListFormat(read=_read, recognizes=_is_table_of_files)

"""The selection tables of Raven, which BirdNET writes too. Each selection is a labelled stretch."""

import re
from collections.abc import Iterator
from typing import Any

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.lists.columns import plain_header
from audionorm.metadata.lists.listing import Lines, ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import Header, find_header, first_lines
from audionorm.metadata.lists.records import named_records
from audionorm.metadata.lists.rows import bad_row, make_row, without_point
from audionorm.metadata.times import parse_seconds

_START, _END, _OFFSET = "begin_time", "end_time", "file_offset"
_FILE_COLUMNS = ("begin_path", "begin_file")
_PLACE_COLUMNS = ("selection", "view", "channel", "end_path", "end_file", *_FILE_COLUMNS)
_LABEL_COLUMNS = (
    "common_name species species_code label class annotation call_type sound_type category tags"
)
"""Best first."""

_Selection = tuple[int, dict[str, str]]
"""A row's number, and its cells by `plain_header` of their columns."""


def raven_header(lines: Lines) -> Header | None:
    return find_header(lines, _is_header)


def _is_header(cells: list[str]) -> bool:
    """Other tables have these words too, but not with their unit."""
    with_units = [cell for cell in cells if cell.strip().endswith((")", "\uff09"))]
    return {_START, _END} <= set(map(plain_header, with_units))


def names_files(header: Header) -> bool:
    return any(plain_header(cell) in _FILE_COLUMNS for cell in header.cells)


def _is_table_of_files(file: ListFile) -> bool:
    header = raven_header(first_lines("\n".join(line[:5000] for line in file.head[:10])))
    return header is not None and names_files(header)


def _read(file: ListFile) -> Listing:
    """A table that names no file is about the recording that it is named for."""
    recording = re.sub(
        r"(?i)(\.table\.\d+|\.birdnet)?(\.selections?)?(\.table)?\.\w+$", "", file.name
    )
    return Listing(rows=read_selections(file.path, file.lines, recording))


def read_selections(path: str, lines: Lines, recording: str) -> Rows:
    """Raises ConfigError for a table whose times cannot be placed."""
    header = raven_header(lines)
    if header is None:
        raise ConfigError(f"{path} lacks Raven's columns Begin Time (s) and End Time (s).")
    selections = list(_selections(lines, header))
    files = {_file_of(cells) for _, cells in selections}
    if len(files) > 1 and not all(_OFFSET in cells for _, cells in selections):
        raise ConfigError(
            f"{path} is about several files, and Raven's times run on from one to the next. In "
            "Raven, add the measurement File Offset (s), and save the table again."
        )
    label_column = _label_column(header, [cells for _, cells in selections])
    return (_row(path, selection, label_column, recording) for selection in selections)


def _selections(lines: Lines, header: Header) -> Iterator[_Selection]:
    """Raven lists a selection once for each view of it."""
    seen = set()
    for number, cells in named_records(lines, header):
        place = [cells.get(name, "") for name in ("selection", "channel", _START, _END)]
        key = (_file_of(cells), *map(without_point, place))
        if "selection" not in cells or key not in seen:
            seen.add(key)
            yield number, cells


def _file_of(cells: dict[str, str]) -> str:
    return next((cells[name] for name in _FILE_COLUMNS if cells.get(name)), "")


def _label_column(header: Header, rows: list[dict[str, str]]) -> str | None:
    """One that is named for classes, or else the first of the user's own that holds words."""
    annotations = [plain_header(cell) for cell in header.cells if _is_annotation(cell)]
    named = (name for name in _LABEL_COLUMNS.split() if any(row.get(name) for row in rows))
    with_words = (name for name in annotations if any(row[name][:1].isalpha() for row in rows))
    return next(named, None) or next(with_words, None)


def _is_annotation(heading: str) -> bool:
    """Raven's measurements give their unit."""
    name = plain_header(heading)
    is_remark = re.match("note|comment|remark", name)
    return bool(name) and name not in _PLACE_COLUMNS and not (is_remark or heading.endswith(")"))


def _row(
    path: str, selection: _Selection, label_column: str | None, recording: str
) -> Segment | Finding:
    number, cells = selection
    if cells.get("end_file") and cells.get("begin_file") not in (None, cells["end_file"]):
        problem = "it runs from one file into the next"
        return bad_row(path, number, problem, "Make a selection in each.")
    try:
        start, end = parse_seconds(cells.get(_START, "")), parse_seconds(cells.get(_END, ""))
        offset = parse_seconds(cells[_OFFSET]) if _OFFSET in cells else start
    except ValueError as cause:
        return bad_row(path, number, str(cause), "Give times in seconds.")
    channel = without_point(cells.get("channel", ""))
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

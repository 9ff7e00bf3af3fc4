"""CSV and TSV with a header, as spreadsheets and Common Voice write them."""

import csv
from collections.abc import Iterator, Sequence

from audionorm.findings import Finding
from audionorm.ids import split_extension
from audionorm.metadata.columns import bad_row, find_columns, text_row
from audionorm.types import Segment

_TITLE_ROWS = 10
_LINES_IN_A_CELL = 20


def read_table(file: str, lines: Sequence[tuple[int, str]]) -> Iterator[Segment | Finding] | None:
    """The rows under the header, or None if no header names a path and a text or speaker."""
    for at, (_, line) in enumerate(lines[:_TITLE_ROWS]):
        for mark in "\t,;|":
            header = strict_fields(line, mark) or line.split(mark)
            columns = find_columns(header)
            if "path" in columns and len(columns) > 1:
                return _rows(file, lines[at + 1 :], mark, header, columns)
    return None


def strict_fields(text: str, mark: str, *, keep_spaces: bool = False) -> list[str] | None:
    """The cells of one record, or None if its quotes are not CSV's."""
    if '"' not in text:
        return text.split(mark)
    try:
        return next(
            csv.reader([text], delimiter=mark, strict=True, skipinitialspace=not keep_spaces)
        )
    except csv.Error:
        return None


def _is_row(fields: list[str], opener: list[str], width: int, path: int) -> bool:
    """Whether a line names audio as the line that left a quote open does."""
    if len(fields) < width:
        return False
    extension = split_extension(opener[path])[1] if path < len(opener) else ""
    return fields[path].endswith(extension) if extension else not set(fields[path]) & set(' "')


def _record(
    lines: Sequence[tuple[int, str]], at: int, mark: str, width: int, path: int
) -> tuple[list[str], int]:
    """The fields of the record at `at`, and how many lines it takes.

    A quote that is left open takes in later lines only while they are not rows in their own
    right: `csv.reader` alone would merge rows after a stray quote.
    """
    text = lines[at][1]
    if fields := strict_fields(text, mark):
        return fields, 1
    for taken, (_, line) in enumerate(lines[at + 1 : at + _LINES_IN_A_CELL], 2):
        if _is_row(line.split(mark), lines[at][1].split(mark), width, path):
            break
        text += "\n" + line
        if (fields := strict_fields(text, mark)) and len(fields) == width:
            return fields, taken
    return lines[at][1].split(mark), 1


def _rows(
    file: str,
    lines: Sequence[tuple[int, str]],
    mark: str,
    header: list[str],
    columns: dict[str, int],
) -> Iterator[Segment | Finding]:
    width, at = len(header), 0
    while at < len(lines):
        number = lines[at][0]
        fields, taken = _record(lines, at, mark, width, columns["path"])
        at += taken
        if fields == header or not any(field.strip() for field in fields):
            continue
        if any(field.strip() for field in fields[width:]) or len(fields) <= columns["path"]:
            problem = f"it has {len(fields)} fields, and the header has {width}"
            yield bad_row(file, number, problem, f"Put quotes around a text that holds {mark!r}.")
            continue
        cells = {name: fields[index] for name, index in columns.items() if index < len(fields)}
        yield text_row(file, number, cells["path"], cells.get("speaker"), cells.get("text"))

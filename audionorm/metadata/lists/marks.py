"""Decide what separates the columns of a plain-text list, and find its header."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.spool import Spool
from audionorm.metadata.lists.columns import (
    is_known_header,
    label_positions,
    name_columns,
    plain_header,
)
from audionorm.metadata.lists.listing import Lines, ListFile

MARKS = {"tsv": "\t", "pipes": "|", "csv": ",", "semicolons": ";"}
KEYED_MARKS = {
    "colons": re.compile(r"[:\uff1a]+(?![\\/])"),
    "spaces": re.compile(r"\s+(?:(?:[-=]{1,2}>?|[:\u2013\u2014\u2192])\s+)?"),
}
"""The marks of formats in which a row is an id and a text, and the text may hold the mark."""

_FIRST_CELL_AND_MARK = re.compile(r"[^\t|]*([\t|])")
_ID_AND_MARK = re.compile(r'"?[^\s,;:"\d_]*[\d_][^\s,;:"]*"?(?: *([,;:])| )')
_FILLER = re.compile(r"sep=.|[|,;\s]*|\|[-:| ]+|(?:#|//) .*|```\w*\s*")
_TITLE_ROWS = 10
_HEAD_CHARACTERS = 5000
_SAMPLE = 12
_SAMPLED_FROM = 2000


class Header(NamedTuple):
    """A header's position among the lines, the mark between its cells, and those."""

    position: int
    mark: str
    cells: list[str]


def csv_cells(text: str, mark: str, *, keep_spaces: bool = False) -> list[str] | None:
    """The cells of one record, or None if its quotes are not CSV's."""
    if '"' not in text:
        return text.split(mark)
    try:
        reader = csv.reader([text], delimiter=mark, strict=True, skipinitialspace=not keep_spaces)
        return next(reader)
    except csv.Error:
        return None


def is_filler(line: str) -> bool:
    """Whether a line is a comment, or what a spreadsheet writes for an empty row."""
    return _FILLER.fullmatch(line) is not None


def without_filler(lines: Lines) -> Lines:
    return Spool((number, line) for number, line in lines if not is_filler(line))


def _cells(line: str, mark: str) -> list[str]:
    return csv_cells(line, mark) or line.split(mark)


def first_lines(text: str) -> Lines:
    """Enough of a text's lines that are not blank to find its header in."""
    lines = enumerate(text[:_HEAD_CHARACTERS].split("\n"), 1)
    return [(number, line) for number, line in lines if line.strip()]


def find_header(lines: Lines, is_header: Callable[[list[str]], bool]) -> Header | None:
    """The first line that is a header with any of the `MARKS`. Titles may stand above it."""
    for position, (_, line) in enumerate(lines[:_TITLE_ROWS]):
        for mark in MARKS.values():
            if mark in line and is_header(cells := _cells(line, mark)):
                return _header(position, mark, cells)
    return None


def _header(position: int, mark: str, cells: list[str]) -> Header:
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:  # A spreadsheet pads it to the widest row.
        cells.pop()
    return Header(position, mark, cells)


def has_header(lines: Lines) -> bool:
    return find_header(lines, _names_two_columns) is not None


def _names_two_columns(cells: list[str]) -> bool:
    """A sentence may hold such words too. A space follows its commas, and it has other words."""
    known = set(map(plain_header, filter(is_known_header, cells)))
    if not known:
        return False
    count = len(known) + len(label_positions(cells))
    has_spaces = any(cell.startswith(" ") or cell.endswith((".", "!")) for cell in cells)
    return count > 1 and not (has_spaces and count < len(cells))


def known_header(file: ListFile, mark: str) -> Header | None:
    """The line that names the columns with words that we know, or that the settings give."""
    for position, (_, line) in enumerate(file.lines[:_TITLE_ROWS]):
        cells = _cells(line, mark)
        if _is_header(file, cells):
            below = without_filler(file.lines[position + 1 : position + 1 + _SAMPLE])
            if sum(mark in row for _, row in below) >= len(below) / 2:
                return _header(position, mark, cells)
        if len(cells) > 1 and any(map(file.names_audio, cells)):
            return None  # The rows have begun.
    return None


def _is_header(file: ListFile, cells: list[str]) -> bool:
    if len(cells) < 2 or not any(map(str.strip, cells)):
        return False
    if file.headers:
        return set(map(plain_header, file.headers.values())) <= set(map(plain_header, cells))
    columns = set(name_columns(cells, {}))
    if not (columns & {"path", "text", "caption", "end", "end_ms"} or _names_classes(cells)):
        return False
    # A sentence can hold "audio, text," too. Its line then starts with a file, or ends as one does.
    first_word = re.split(r"[\s:]", cells[0].strip())[0]
    is_row = any(map(file.names_audio, [first_word, *cells])) and not _count_up(cells)
    return not is_row and not any(re.search(r"[\t|]|[.!]$", cell.strip()) for cell in cells)


def _count_up(cells: list[str]) -> bool:
    """The features of a table may be headed 1, 2, 3, as its recordings are named."""
    return [cell.strip() for cell in cells[:3]] in (["0", "1", "2"], ["1", "2", "3"])


def _names_classes(cells: list[str]) -> bool:
    """A row whose audio is absent may have a class such as `sound`. Its name has a digit."""
    return bool(label_positions(cells)) and (
        _count_up(cells) or not any(re.search(r"\d\d", cell) for cell in cells)
    )


def guess_plain_format(file: ListFile) -> str | None:
    """The format of a list that is not JSON: by its header, its audio, or else its marks."""
    for name, mark in MARKS.items():
        if known_header(file, mark):
            return name
    if has_names_above_texts(file):
        return "colons"
    lines = [line.strip(" ") for _, line in without_filler(file.lines[:_SAMPLED_FROM])]
    lines = lines[:: max(1, len(lines) // _SAMPLE)]
    return _by_first_cells(file, lines) or _by_any_cells(file, lines) or _by_marks(lines)


def lone_name(line: str) -> str | None:
    """The audio file that a line such as `a.wav`, `a.wav:` or `[a.wav]` names, with nothing more."""
    match = re.fullmatch(r"\[?([^\s|,;:\[\]]+)\]?:?", line.strip())
    return match[1] if match and has_audio_extension(match[1]) else None


def has_names_above_texts(file: ListFile) -> bool:
    """Whether a file starts with names of audio on lines of their own, and other lines under each."""
    are_names = [lone_name(line) is not None for line in file.head]
    return are_names[:2] == [True, False] and 1 < sum(are_names) <= len(are_names) / 2


def _rows_that_start_with_audio(file: ListFile, lines: list[str], name: str) -> int:
    mark = KEYED_MARKS.get(name) or re.compile(re.escape(MARKS[name]))
    if name == "spaces" and all(line.startswith('"') for line in lines):
        mark = re.compile('" +')
    rows = [mark.split(line, maxsplit=1) for line in lines]
    return sum(file.names_audio(cells[0]) for cells in rows if len(cells) > 1)


def _by_first_cells(file: ListFile, lines: list[str]) -> str | None:
    """The format in which the first cell of most rows names audio."""
    for name in (*MARKS, *KEYED_MARKS):
        if _rows_that_start_with_audio(file, lines, name) > len(lines) / 2:
            return name
    return None


def _by_any_cells(file: ListFile, lines: list[str]) -> str | None:
    """The format in which the most rows name audio, if a third of them do."""
    counts = Counter[str]()
    for name, mark in MARKS.items():
        rows = (_cells(line, mark) for line in lines if mark in line)
        counts[name] = sum(any(map(file.names_audio, cells)) for cells in rows)
    for name in KEYED_MARKS:
        counts[name] = _rows_that_start_with_audio(file, lines, name)
    best, count = counts.most_common(1)[0]
    return best if lines and 3 * count >= len(lines) else None


def _by_marks(lines: list[str]) -> str | None:
    """The format whose mark ends the first cell of most rows. Tabs and pipes are seldom text."""
    names = {mark: name for name, mark in MARKS.items()} | {":": "colons", None: "spaces"}
    for pattern, min_share in ((_FIRST_CELL_AND_MARK, 1 / 3), (_ID_AND_MARK, 2 / 3)):
        votes = Counter(match[1] for line in lines if (match := pattern.match(line)))
        for mark, count in votes.most_common(1):
            if count >= min_share * len(lines):
                return names[mark]
    return None

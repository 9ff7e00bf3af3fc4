"""Lists of an id and a text, which may hold the mark between them: `id text` and `id:text`."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.spool import Spool
from audionorm.metadata.lists.cells import columns_of, has_codes, has_digits
from audionorm.metadata.lists.columns import is_known_header
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing
from audionorm.metadata.lists.marks import (
    KEYED_MARKS,
    has_names_above_texts,
    lone_name,
    without_filler,
)
from audionorm.metadata.lists.records import without_spreadsheet_cells
from audionorm.metadata.lists.table import TableReader

_TIMES = re.compile(r"(?:\S+\s+){0,2}\d+\.\d+\s+\d+\.\d+(?:\s.*)?")
_QUOTED = re.compile(r'"([^"]+)" +"(.*)"')
_WITH_ORIGIN = re.compile(r"(\S+) \[[\d.]+-[\d.]+\]: *(.*)")
"""As in IEMOCAP, the times say where a file was cut from."""

_SAMPLE = 200
_FEW_ROWS = 4


def _read(file: ListFile, mark: re.Pattern[str]) -> Listing:
    width = len(file.positions) or 2
    lines = without_filler(without_spreadsheet_cells(file.lines, " "))
    if not file.positions and mark is KEYED_MARKS["spaces"]:
        width = _width(file, [line for _, line in lines[:_SAMPLE]])
        mark = mark if width == 2 else re.compile(r"\s+")
    records = Spool((number, _cells(line.strip(), mark, width)) for number, line in lines)
    if has_names_above_texts(file):
        records = Spool(_pairs_of_lines(file))
    if records and all(map(is_known_header, records[0][1])):
        records = Spool(islice(records, 1, None))
    if len(records) > 1 and all(re.fullmatch('"[^"]*"', cells[-1].strip()) for _, cells in records):
        records = Spool((line, [*cells[:-1], cells[-1].strip(' "')]) for line, cells in records)
    sample = records[:_SAMPLE]
    texts = [cells[-1] for _, cells in sample]
    times = [text for text in texts if _TIMES.fullmatch(text)]
    if width == 2 and not file.positions and len(times) > len(texts) / 2:
        raise ConfigError(
            f"{file.path} can be read in more than one way: its rows hold times where a text should "
            "be. Set text.format: stm, or text.columns, for example to [path, start, end, text]."
        )
    table = TableReader(file, None, [cells for _, cells in sample if len(cells) == width], width)
    for column in columns_of([cells for _, cells in sample], width)[1:-1]:
        if _are_initials(column.values) and not file.positions:  # M and F are not two speakers.
            table.names[column.position] = f"{EXTRA}column {column.position + 1}"
    has_spaces = mark is KEYED_MARKS["spaces"] and all(" " in text for text in texts)
    if has_spaces and table.names[-1] == "labels" and not file.positions:
        raise ConfigError(
            f"{file.path} can be read in more than one way: the words after each name may be one "
            "label, or several columns. Set text.columns, for example to [path, labels, skip]."
        )
    return Listing(rows=table.rows(records), columns=table.describe())


def _pairs_of_lines(file: ListFile) -> Iterator[tuple[int, list[str]]]:
    """The records of a list in which each name has one line under it."""
    lines = iter(file.lines)
    for number, line in lines:
        name, (_, words) = lone_name(line), next(lines, (0, ""))
        if not name or lone_name(words) or re.match(r"\s*[\w ]{1,20}:", words):
            raise ConfigError(
                f"{file.path}, line {number}: this name has several lines, keys or nothing under it, "
                "and such a list is not read. Write the rows as path|text."
            )
        yield number, [name, words.strip()]


def _cells(line: str, mark: re.Pattern[str], width: int) -> list[str]:
    if width == 2 and (match := _QUOTED.fullmatch(line) or _WITH_ORIGIN.fullmatch(line)):
        return list(match.groups())
    return mark.split(line, width - 1)


def _width(file: ListFile, lines: list[str]) -> int:
    """More than two, if all rows start with several codes, as `id path duration text` does."""
    if any(_QUOTED.fullmatch(line.strip()) for line in lines):
        return 2
    rows = [line.split() for line in lines]
    width = 2
    for position, words in enumerate(zip(*rows, strict=False), 1):
        are_fractions = len(rows) > 2 and all(re.fullmatch(r"\d+\.\d+", word) for word in words)
        are_codes = all(has_codes(word) or has_digits(word) or "." in word[:-1] for word in words)
        are_initials = len(rows) > _FEW_ROWS and _are_initials(words)
        if not (are_codes or are_initials) and position > 1:
            break
        if position > 1 and (are_fractions or are_initials or width > 2 or _are_names(file, words)):
            width = position + 1
    return min(width, max(2, *map(len, rows))) if rows else 2


def _are_initials(words: Sequence[str]) -> bool:
    """Whether a few capitals recur, as M and F do. `A` and `I` alone may start sentences."""
    letters = set(words)
    are_capitals = all(re.fullmatch("[A-Z]", letter) for letter in letters)
    return are_capitals and 2 * len(letters) < len(words) and not letters <= {"A", "I"}


def _are_names(file: ListFile, words: Sequence[str]) -> bool:
    return any(file.names_audio(word) and not word.isdecimal() for word in words)


COLONS = ListFormat(read=partial(_read, mark=KEYED_MARKS["colons"]))
SPACES = ListFormat(read=partial(_read, mark=KEYED_MARKS["spaces"]))

"""Split the lines of a delimited list into cells, whether its quotes are CSV's or text."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise

from audionorm.audio import has_audio_extension
from audionorm.core.spool import Spool
from audionorm.core.text_files import unquoted
from audionorm.metadata.lists.columns import plain_header
from audionorm.metadata.lists.listing import Lines
from audionorm.metadata.lists.marks import Header, csv_cells, without_filler

Record = tuple[int, list[str]]
"""A line's number, and its cells."""

_SAMPLE = 2000
_ENOUGH_ROWS = 5
"""If so many texts all stand in quotes, their writer put them there."""

_LINES_IN_A_CELL = 20
_UNIT = re.compile(r"(?i)[(\[]?(-|m?s|m?secs?|(milli)?seconds|samples|k?hz|db|bytes|%)[)\]]?")
_TOTAL = re.compile(r"(?i)((grand )?totals?|summe|gesamt|итого|合计|合計|합계):?")


def lines_under(lines: Lines, header: Header) -> Lines:
    return without_filler(Spool(islice(lines, header.position + 1, None)))


def data_records(
    records: Iterable[Record],
    header: list[str] | None,
    names_audio: Callable[[str], bool] = has_audio_extension,
) -> Iterator[Record]:
    """Leave out empty rows, a row of units at the top, totals at the end, and the header again."""
    filled = (record for record in records if any(record[1]))
    for position, (record, following) in enumerate(pairwise(chain(filled, [None]))):
        if record is None or (header and record[1][: len(header)] == header):
            continue
        if position == 0 or following is None:
            first, *others = cells = list(filter(None, record[1]))
            is_units = position == 0 and all(map(_UNIT.fullmatch, cells))
            is_total = _TOTAL.fullmatch(first) and not any(cell[0].isalpha() for cell in others)
            if (is_units or is_total) and not names_audio(first):
                continue
        yield record


def named_records(lines: Lines, header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    """The cells of each row under a header, by `plain_header` of their columns."""
    names = list(map(plain_header, header.cells))
    records = split_records(lines_under(lines, header), header.mark)
    for number, cells in data_records(records, header.cells):
        yield number, dict(zip(names, cells + [""] * len(names), strict=False))


def without_spreadsheet_cells(lines: Lines, mark: str) -> Lines:
    """Undo a spreadsheet that took each line for one cell, or split it at commas or semicolons."""
    for other in ",;".replace(mark, ""):
        padded_or_quoted = re.compile(f'^"|[.!?{other}]{other}$')
        if any(padded_or_quoted.search(line) for _, line in lines[:_SAMPLE]):
            rows = Spool(csv_cells(line, other, keep_spaces=True) or [] for _, line in lines)
            if len(set(map(len, rows))) == 1 and rows[0]:
                return Spool(
                    (number, other.join(row).rstrip(other))
                    for (number, _), row in zip(lines, rows, strict=True)
                )
    return Spool((number, unquoted(line)) for number, line in lines)


def _quotes_are_text(lines: Lines, mark: str) -> bool:
    """Whether a list has a cell in quotes, and nothing shows that a CSV writer put them there."""
    if mark in ",;":
        return False
    rows = [[cell.strip() for cell in line.split(mark)] for _, line in lines[:_SAMPLE]]
    quoted = [cell for row in rows for cell in row if unquoted(cell) != cell]
    if any('""' in cell for cell in quoted) or any(unquoted(row[0]) != row[0] for row in rows):
        return False
    if len(rows) >= _ENOUGH_ROWS and all(unquoted(row[-1]) != row[-1] for row in rows):
        return False
    # Excel quotes a cell of a tab-separated file if it holds a comma.
    with_commas = [cell for row in rows for cell in row if "," in cell]
    return bool(quoted) and not (mark == "\t" and quoted == with_commas)


def split_records(lines: Lines, mark: str, *, quotes_are_text: bool = False) -> Iterator[Record]:
    """The cells of each record. Doubled quotes are CSV's, even with `quotes_are_text`."""
    quotes_are_text = quotes_are_text or _quotes_are_text(lines, mark)
    index = 0
    while index < len(lines):
        number, line = lines[index]
        line = line.strip(" " if mark == "\t" else " \t")
        cells, lines_taken = None, 1
        if not quotes_are_text:
            cells = csv_cells(line, mark)
            if cells is None:
                cells, lines_taken = _over_several_lines(lines, index, mark)
        if cells is None:
            stripped = (cell.strip() for cell in line.split(mark))
            cells = [unquoted(cell) if '""' in cell else cell for cell in stripped]
        yield number, [cell.strip() for cell in cells]
        index += lines_taken


def _over_several_lines(lines: Lines, index: int, mark: str) -> tuple[list[str] | None, int]:
    """A record with a line break in a cell, and how many lines it takes.

    A quote that is left open takes in later lines only while they are not rows in their own
    right: `csv.reader` alone would merge rows after a stray quote.
    """
    _, text = lines[index]
    first_cells = text.split(mark)
    for lines_taken, (_, line) in enumerate(lines[index + 1 : index + _LINES_IN_A_CELL], 2):
        if _is_row(line.split(mark), first_cells, mark):
            break
        text += "\n" + line
        if cells := csv_cells(text, mark):
            return cells, lines_taken
    return None, 1


def _is_row(cells: list[str], opener: list[str], mark: str) -> bool:
    """Whether a line names audio as the line that left a quote open does."""
    if len(cells) < 2:
        return False
    if any(has_audio_extension(cell.strip()) for cell in opener):
        return any(has_audio_extension(cell.strip()) for cell in cells)
    if mark in "\t|":
        return '"' not in cells[0]
    return not set(cells[0]) & set(' "') and not cells[1].startswith(" ")

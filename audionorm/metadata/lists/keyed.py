"""Lists of an id and a text, which may hold the mark between them: `id text` and `id:text`."""

import re
from functools import partial
from itertools import islice

from audionorm.core.errors import ConfigError
from audionorm.core.spool import Spool
from audionorm.metadata.lists.columns import is_known_header
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing
from audionorm.metadata.lists.marks import KEYED_MARKS, without_filler
from audionorm.metadata.lists.records import without_spreadsheet_cells
from audionorm.metadata.lists.table import TableReader

_TIMES = re.compile(r"(?:\S+\s+){0,2}\d+\.\d+\s+\d+\.\d+(?:\s.*)?")
_SAMPLE = 200


def keyed_format(name: str) -> ListFormat:
    """The format for one of the `KEYED_MARKS`."""
    return ListFormat(read=partial(_read, mark=KEYED_MARKS[name]))


def _read(file: ListFile, mark: re.Pattern[str]) -> Listing:
    width = len(file.positions) or 2
    lines = without_filler(without_spreadsheet_cells(file.lines, " "))
    if not file.positions and mark is KEYED_MARKS["spaces"]:
        width = _width_of_codes([line for _, line in lines[:_SAMPLE]]) or width
    records = Spool((number, mark.split(line.strip(), width - 1)) for number, line in lines)
    if records and all(map(is_known_header, records[0][1])):
        records = Spool(islice(records, 1, None))
    sample = records[:_SAMPLE]
    texts = [cells[-1] for _, cells in sample]
    times = [text for text in texts if _TIMES.fullmatch(text)]
    if width == 2 and not file.positions and len(times) > len(texts) / 2:
        raise ConfigError(
            f"{file.path} can be read in more than one way: its rows hold times where a text should "
            "be. Set text.format: stm, or text.columns, for example to [path, start, end, text]."
        )
    table = TableReader(file, None, [cells for _, cells in sample if len(cells) == width], width)
    return Listing(rows=table.rows(records), columns=table.describe())


def _width_of_codes(lines: list[str]) -> int | None:
    """The number of columns, if each row has as many words, and a later column is all fractions."""
    rows = [line.split() for line in lines]
    if len(rows) < 3 or len(set(map(len, rows))) > 1:
        return None
    columns = list(zip(*rows, strict=True))[1:]
    has_fractions = any(all(re.fullmatch(r"\d+\.\d+", cell) for cell in cells) for cells in columns)
    return len(rows[0]) if has_fractions else None

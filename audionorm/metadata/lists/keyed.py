"""Lists of an id and a text: `id text`, `id:text`, and Festival's `( id "text" )`."""

import re
from itertools import islice

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.metadata.lists.columns import is_known_header
from audionorm.metadata.lists.listing import ListFile, Listing
from audionorm.metadata.lists.marks import FESTIVAL, KEYED, without_filler
from audionorm.metadata.lists.records import without_spreadsheet_cells
from audionorm.metadata.lists.rows import bad_row, make_row

_TIMES = re.compile(r"(?:\S+\s+){0,2}\d+\.\d+\s+\d+\.\d+(?:\s.*)?|\d+\.\d+")


def read_keyed(file: ListFile, name: str) -> Listing:
    """The rows of a list in one of the `KEYED` formats."""
    names, pattern = file.positions or ("path", "text"), KEYED[name]
    lines = without_filler(without_spreadsheet_cells(file.lines, " "))
    records = Spool((at, pattern.split(line.strip(), len(names) - 1)) for at, line in lines)
    if records and all(map(is_known_header, records[0][1])):
        records = Spool(islice(records, 1, None))
    timed = sum(bool(_TIMES.fullmatch(cells[-1])) for _, cells in records[:100])
    if not file.positions and 2 * timed > len(records[:100]):
        raise ConfigError(
            f"{file.path} can be read in more than one way: its rows hold times where a text should "
            "be. Set text.format: stm, or text.columns, for example to [path, start, end, text]."
        )
    rows = (make_row(file.path, at, zip(names, cells, strict=False)) for at, cells in records)
    return Listing(rows=rows, columns=names)


def read_festival(file: ListFile) -> Listing:
    """The prompts of CMU ARCTIC and other Festvox voices."""

    def row(number: int, line: str) -> Segment | Finding:
        if match := FESTIVAL.fullmatch(line.strip()):
            text = match[2].replace('\\"', '"')
            return make_row(file.path, number, [("path", match[1]), ("text", text)])
        return bad_row(file.path, number, "it has no id and text", 'Write it as ( id "text" ).')

    return Listing(rows=(row(number, line) for number, line in file.lines))

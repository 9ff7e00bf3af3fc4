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
from audionorm.metadata.lists.rows import make_row

_TIMES = re.compile(r"(?:\S+\s+){0,2}\d+\.\d+\s+\d+\.\d+(?:\s.*)?|\d+\.\d+")
_SAMPLE = 100


def keyed_format(name: str) -> ListFormat:
    """The format for one of the `KEYED_MARKS`."""
    return ListFormat(read=partial(_read, mark=KEYED_MARKS[name]))


def _read(file: ListFile, mark: re.Pattern[str]) -> Listing:
    names = file.positions or ("path", "text")
    lines = without_filler(without_spreadsheet_cells(file.lines, " "))
    records = Spool((number, mark.split(line.strip(), len(names) - 1)) for number, line in lines)
    if records and all(map(is_known_header, records[0][1])):
        records = Spool(islice(records, 1, None))
    texts = [cells[-1] for _, cells in records[:_SAMPLE]]
    times = [text for text in texts if _TIMES.fullmatch(text)]
    if not file.positions and len(times) > len(texts) / 2:
        raise ConfigError(
            f"{file.path} can be read in more than one way: its rows hold times where a text should "
            "be. Set text.format: stm, or text.columns, for example to [path, start, end, text]."
        )
    rows = (
        make_row(file.path, number, zip(names, cells, strict=False)) for number, cells in records
    )
    return Listing(rows=rows, columns=names)

"""Lists whose columns are split by tabs, pipes, commas or semicolons, with a header or none."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice

from audionorm.core import limits
from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.metadata.lists.columns import name_columns, plain_header
from audionorm.metadata.lists.guess import (
    AmbiguousError,
    guess_columns,
    guess_text_column,
    path_position,
)
from audionorm.metadata.lists.listing import Lines, ListFile, ListFormat, Listing
from audionorm.metadata.lists.marks import MARKS, find_header, without_filler
from audionorm.metadata.lists.records import Record, split_records, without_spreadsheet_cells
from audionorm.metadata.lists.rows import bad_row, make_row
from audionorm.metadata.times import is_time

_SAMPLE = 2000
_BY_POSITION = "set text.columns, for example to [path, text] or [path, speaker, text]"
_BY_HEADER = "name the columns, as in text.columns: {path: HEADER, text: HEADER}"
_LIKE_A_FILE = re.compile(r"[\d./]")
_LATER_COMMAS = re.compile(r'(?! )(?!")(?:[^,]|,(?= |\d{3}|,*$))*')
"""The rest of a row that was typed, not saved as CSV: its commas are those of a sentence."""


def delimited_format(name: str) -> ListFormat:
    """The format for one of the `MARKS`."""
    return ListFormat(read=partial(_read, mark=MARKS[name]))


def _read(file: ListFile, mark: str) -> Listing:
    """The rows of a list. Raises ConfigError if its columns can be read in several ways."""
    header, lines = _header_and_body(file, mark)
    records = split_records(lines, mark, quotes_are_text=_has_no_quoting(file, header, mark))
    sample = list(islice(records, _SAMPLE))
    if max(_usual_width(cells for _, cells in sample), len(header or ())) > limits.MAX_COLUMNS:
        raise ConfigError(
            f"{file.path} has over {limits.MAX_COLUMNS:,} columns. Check that it is a list."
        )
    is_typed = mark == "," and _was_typed(lines, len(header) if header else 2)
    if file.positions:
        names = list(file.positions)
    elif is_typed and not header:
        names = ["path", "text"]
    else:
        if not header:
            header, sample = _unknown_header(file, sample)
        names = _column_names(file, header, [cells for _, cells in sample])
    body: Iterable[Record] = chain(sample, records)
    if names[-1] == "text" and (file.positions or is_typed):
        body = _with_rest(body, len(names), lines, mark)
    rows = (
        _row(file.path, (number, cells), names, mark, has_header=bool(header))
        for number, cells in body
        if any(cells) and cells[: len(names)] != header
    )
    return Listing(rows=rows, columns=_shown(names, header), has_header=bool(header))


def _header_and_body(file: ListFile, mark: str) -> tuple[list[str] | None, Lines]:
    """The cells of a header in words that we know, if there is one, and the lines of the rows."""
    if header := find_header(file, mark):
        cells = header.cells
        while not cells[-1].strip():  # A spreadsheet pads it to the widest row.
            cells.pop()
        return cells, without_filler(Spool(islice(file.lines, header.position + 1, None)))
    if file.headers:
        wanted = ", ".join(map(repr, file.headers.values()))
        raise ConfigError(
            f"{file.path} has no header with {wanted}, which text.columns names. Its first line is "
            f"{file.lines[0][1][:80]!r}."
        )
    return None, without_filler(without_spreadsheet_cells(file.lines, mark))


def _has_no_quoting(file: ListFile, header: list[str] | None, mark: str) -> bool:
    """Corpora write quotes as they are. A spreadsheet that saves such a list again doubles them."""
    is_common_voice = "client_id" in (header or ())
    if mark != "\t" or not (file.quotes_are_text or is_common_voice):
        return False
    return not any('\t"""' in line for line in file.all_lines)


def _by_position(rows: list[list[str]]) -> str:
    """The remedy, with an example that has as many columns as the list."""
    example = ", ".join(["path", "text", *["skip"] * (_usual_width(rows) - 2)])
    return f"give each column its meaning, as in text.columns: [{example}]"


def _was_typed(lines: Lines, width: int) -> bool:
    """Whether the last of so many columns holds commas, and no quotes around them."""
    sample = [line for _, line in lines[:_SAMPLE]]
    if any('"' in line.partition(",")[0] for line in sample):
        return False
    rests = [line.split(",", width - 1)[-1] for line in sample]
    return any(", " in rest for rest in rests) and all(map(_LATER_COMMAS.fullmatch, rests))


def _with_rest(records: Iterable[Record], width: int, lines: Lines, mark: str) -> Iterable[Record]:
    """Records whose last column takes all that is left of the line, marks included."""
    unread = iter(lines)
    for number, cells in records:
        line = next(line for line_number, line in unread if line_number == number)
        rest = line.split(mark, width - 1)[-1]
        if any(cells[width:]) and '"' not in line.removesuffix(rest):
            cells = [*cells[: width - 1], rest.rstrip(f"{mark} ")]
        yield number, cells


def _usual_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(len(cells) for cells in rows if any(cells[1:]))
    return min(widths, key=lambda width: (-widths[width], width), default=2)


def _unknown_header(file: ListFile, sample: list[Record]) -> tuple[list[str] | None, list[Record]]:
    """A header in words that we do not know, if a list starts with one, and the records below it."""
    rows = [cells for _, cells in sample]
    with_audio = (index for index, row in enumerate(rows[:10]) if any(map(file.names_audio, row)))
    first = next(with_audio, 0)
    if first and _is_header_of(file, rows[first - 1], rows[first]):
        return rows[first - 1], sample[first:]
    return None, sample


def _is_header_of(file: ListFile, cells: list[str], first_row: list[str]) -> bool:
    if len(cells) < len(first_row) or len(list(filter(None, cells))) < 2:
        return False
    if any(cell.count(" ") >= 4 or re.search(r"^\d|[.!。]$", cell) for cell in cells):
        return False
    # A row whose audio is absent looks like the next: it has digits or an extension where that has.
    path = next(position for position, cell in enumerate(first_row) if file.names_audio(cell))
    return bool(_LIKE_A_FILE.search(first_row[path])) and not _LIKE_A_FILE.search(cells[path])


def _column_names(file: ListFile, header: list[str] | None, rows: list[list[str]]) -> list[str]:
    """Our name for each column. Raises ConfigError if there are several readings."""
    try:
        if header:
            return _names_by_header(file, header, rows)
        width = _usual_width(rows)
        usual_rows = [cells for cells in rows if len(cells) == width]
        return guess_columns(usual_rows, width, path_position(file, usual_rows, width))
    except AmbiguousError as doubt:
        remedy = _BY_HEADER if header else _by_position(rows)
        raise ConfigError(
            f"{file.path} can be read in more than one way: {doubt}. To say which, {remedy}."
        ) from None


def _names_by_header(file: ListFile, header: list[str], rows: list[list[str]]) -> list[str]:
    names = name_columns(header, file.headers)
    for name in ("start", "end"):  # Such headers also stand over dates and languages.
        if rows and name in names and name not in file.headers:
            position = names.index(name)
            if not any(map(is_time, _cells_at(position, rows[:50]))):
                names[position] = EXTRA + header[position]
    if "path" not in names:
        names[path_position(file, rows, len(header))] = "path"
    elif "path" not in file.headers:
        by_header = names.index("path")
        if plain_header(header[by_header]).endswith("id"):  # It may only number the rows.
            by_content = path_position(file, rows, len(header))
            if any(map(file.names_audio, _cells_at(by_content, rows[:3]))):
                names[by_header] = EXTRA + header[by_header]
                names[by_content] = "path"
    if "text" not in names and (text := guess_text_column(rows, names)) is not None:
        names[text] = "text"
    return names


def _cells_at(position: int, rows: list[list[str]]) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _shown(names: Sequence[str], header: Sequence[str] | None) -> list[str]:
    """The columns as the summary gives them, with the headers that are not our own words."""
    if not header or len(header) != len(names):
        return list(names)
    return [
        name if name == cell else f"{name} = {cell}"
        for name, cell in zip(names, header, strict=True)
        if name.isalpha() and name != "skip"
    ]


def _row(
    file: str, record: Record, names: Sequence[str], mark: str, *, has_header: bool
) -> Segment | Finding:
    number, cells = record
    # A spreadsheet leaves out the empty cells at the end. LJSpeech's third column may be absent.
    needed = 1 + max(names.index(name) for name in names if name != "skip")
    is_short = len(cells) < needed and not has_header and (any(cells[1:]) or len(cells) == 1)
    if any(cells[len(names) :]) or is_short:
        fix = f"Put quotes around a text that holds {mark!r}."
        if not has_header:
            fix = f"Fix the row, or {_BY_POSITION}."
        problem = f"it has {len(cells)} fields, and the list is read as {', '.join(names)}"
        return bad_row(file, number, problem, fix)
    return make_row(file, number, zip(names, cells, strict=False))

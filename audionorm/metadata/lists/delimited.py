"""Lists whose columns are split by tabs, pipes, commas or semicolons, with a header or none."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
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
from audionorm.metadata.lists.listing import Lines, ListFile, Listing
from audionorm.metadata.lists.marks import find_header, without_filler
from audionorm.metadata.lists.records import Record, split_records, without_spreadsheet_cells
from audionorm.metadata.lists.rows import bad_row, make_row
from audionorm.metadata.times import is_time

_SAMPLE = 2000
_BY_POSITION = "set text.columns, for example to [path, text] or [path, speaker, text]"
_BY_HEADER = "name the columns, as in text.columns: {path: HEADER, text: HEADER}"
_LATER_COMMAS = re.compile(r'(?! )(?!")(?:[^,]|,(?= |\d{3}|,*$))*')
"""The rest of a row that was typed, not saved as CSV: its commas are those of a sentence."""


def read_delimited(file: ListFile, mark: str) -> Listing:
    """The rows of a list. Raises ConfigError if its columns can be read in several ways."""
    header, lines = None, file.lines
    if found := find_header(file, mark):
        header, lines = found.cells, Spool(islice(lines, found.position + 1, None))
        while not header[-1].strip():  # A spreadsheet pads it to the widest row.
            header.pop()
    elif file.headers:
        wanted = ", ".join(map(repr, file.headers.values()))
        raise ConfigError(
            f"{file.path} has no header with {wanted}, which text.columns names. Its first line is "
            f"{lines[0][1][:80]!r}."
        )
    else:
        lines = without_spreadsheet_cells(lines, mark)
    lines = without_filler(lines)
    is_common_voice = "client_id" in (header or ())
    was_saved_again = any('\t"""' in line for line in file.all_lines)  # Spreadsheets double quotes.
    plain = mark == "\t" and (file.quotes_are_text or is_common_voice) and not was_saved_again
    records = split_records(lines, mark, plain=plain)
    sample = list(islice(records, _SAMPLE))
    if max(_usual_width(cells for _, cells in sample), len(header or ())) > limits.MAX_COLUMNS:
        raise ConfigError(
            f"{file.path} has over {limits.MAX_COLUMNS:,} columns. Check that it is a list."
        )
    is_typed = mark == "," and _was_typed(lines, len(header) if header else 2)
    takes_rest = bool(file.positions) or is_typed
    try:
        if file.positions:
            names = list(file.positions)
        elif is_typed and not header:
            names = ["path", "text"]
        else:
            header, sample = (header, sample) if header else _unknown_header(file, sample)
            names = _names(file, header, [cells for _, cells in sample])
    except AmbiguousError as doubt:
        raise ConfigError(
            f"{file.path} can be read in more than one way: {doubt}. To say which, "
            f"{_BY_HEADER if header else _by_position([cells for _, cells in sample])}."
        ) from None
    if takes_rest and names[-1] == "text":
        body: Iterable[Record] = _with_rest(chain(sample, records), len(names), lines, mark)
    else:
        body = chain(sample, records)
    rows = (
        _row(file.path, record, names, mark, has_header=bool(header))
        for record in body
        if record[1][: len(names)] != header and any(record[1])
    )
    return Listing(rows=rows, columns=_shown(names, header), has_header=bool(header))


def _by_position(rows: list[list[str]]) -> str:
    """The remedy, with an example that has as many columns as the list."""
    example = ", ".join(["path", "text", *["skip"] * (_usual_width(rows) - 2)])
    return f"give each column its meaning, as in text.columns: [{example}]"


def _was_typed(lines: Lines, width: int) -> bool:
    """Whether the last of so many columns holds commas, and no quotes around them."""
    rests = [
        line.split(",", width - 1)[-1]
        for _, line in lines[:_SAMPLE]
        if '"' not in line.split(",")[0]
    ]
    is_whole = len(rests) == len(lines[:_SAMPLE])
    return (
        is_whole
        and any(", " in rest for rest in rests)
        and all(map(_LATER_COMMAS.fullmatch, rests))
    )


def _with_rest(records: Iterable[Record], width: int, lines: Lines, mark: str) -> Iterable[Record]:
    """Records whose last column takes all that is left of the line, marks included."""
    unread = iter(lines)
    for number, cells in records:
        line = next(line for at, line in unread if at == number)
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
    first = next((at for at, row in enumerate(rows[:10]) if any(map(file.names_audio, row))), 0)
    above = rows[first - 1] if first else []
    is_header = sum(map(bool, above)) > 1 and all(
        cell.count(" ") < 4 and not re.search(r"^\d|[.!。]$", cell) for cell in above
    )
    # A row whose audio is absent looks like the next: it has digits or an extension where that has.
    if is_header and len(above) >= len(rows[first]):
        at = next(at for at, cell in enumerate(rows[first]) if file.names_audio(cell))
        if re.search(r"[\d./]", rows[first][at]) and not re.search(r"[\d./]", above[at]):
            return above, sample[first:]
    return None, sample


def _names(file: ListFile, header: list[str] | None, rows: list[list[str]]) -> list[str]:
    if header is None:
        width = _usual_width(rows)
        rows = [cells for cells in rows if len(cells) == width]
        return guess_columns(rows, width, path_position(file, rows, width))
    names = name_columns(header, file.headers)
    for name in ("start", "end"):  # Such headers also stand over dates and languages.
        at = names.index(name) if name in names and name not in file.headers else None
        if at is not None and rows and not any(is_time(row[at]) for row in rows[:50] if row[at:]):
            names[at] = EXTRA + header[at]
    path_header = plain_header(header[names.index("path")]) if "path" in names else "id"
    if path_header.endswith("id") and "path" not in file.headers:  # It may only number the rows.
        found = path_position(file, rows, len(header))
        if "path" not in names or any(
            file.names_audio(row[found]) for row in rows[:3] if row[found:]
        ):
            names = [
                f"{EXTRA}{header[at]}" if old == "path" else old for at, old in enumerate(names)
            ]
            names[found] = "path"
    if "text" not in names and (text := guess_text_column(rows, names)) is not None:
        names[text] = "text"
    return names


def _shown(names: Sequence[str], header: Sequence[str] | None) -> list[str]:
    """The columns as the summary gives them, with the headers that are not our own words."""
    if not header or len(header) != len(names):
        return list(names)
    ours = [(name, cell) for name, cell in zip(names, header, strict=True) if name.isalpha()]
    return [name if name == cell else f"{name} = {cell}" for name, cell in ours if name != "skip"]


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

"""Lists whose columns are split by tabs, pipes, commas or semicolons, with a header or none."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from audionorm.core import limits
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.metadata.lists.listing import Lines, ListFile, ListFormat, Listing
from audionorm.metadata.lists.marks import MARKS, known_header, without_filler
from audionorm.metadata.lists.records import (
    Record,
    data_records,
    lines_under,
    split_records,
    without_spreadsheet_cells,
)
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.lists.table import TableReader

_SAMPLE = 2000
_BY_POSITION = "set text.columns, for example to [path, text] or [path, speaker, text]"
_LIKE_A_FILE = re.compile(r"[\d./]")
_LATER_COMMAS = re.compile(r'(?! )(?!")(?:[^,]|,(?= |\d{3}|,*$))*')
"""The rest of a row that was typed, not saved as CSV: its commas are those of a sentence."""


def _read(file: ListFile, mark: str) -> Listing:
    """The rows of a list. Raises ConfigError if its columns can be read in several ways."""
    header, lines = _header_and_body(file, mark)
    records = split_records(lines, mark, quotes_are_text=_has_no_quoting(file, header, mark))
    records = data_records(records, header, file.names_audio)
    sample = list(islice(records, _SAMPLE))
    if max(_usual_width(cells for _, cells in sample), len(header or ())) > limits.MAX_COLUMNS:
        raise ConfigError(
            f"{file.path} has over {limits.MAX_COLUMNS:,} columns. If it is a list, keep only its "
            "names, texts and labels."
        )
    is_typed = mark == "," and _was_typed(lines, len(header) if header else 2)
    if not (header or is_typed or file.positions):
        header, sample = _unknown_header(file, sample)
    width = len(file.positions or header or ()) or _usual_width(cells for _, cells in sample)
    if is_typed and not (header or file.positions):
        width = 2
    body: Iterable[Record] = chain(sample, records)
    if is_typed and not header:
        sample = list(_with_rest(sample, width, lines, mark))
    rows = [cells for _, cells in sample if header or len(cells) == width]
    table = TableReader(file, header, rows, width)
    if table.names[-1] in ("text", "caption") and (file.positions or is_typed):
        body = _with_rest(body, width, lines, mark)
    checked = (_checked(table, record, mark) for record in _rejoined(table, body))
    return Listing(rows=table.rows(checked), columns=table.describe())


def _header_and_body(file: ListFile, mark: str) -> tuple[list[str] | None, Lines]:
    """The cells of a header in words that we know, if there is one, and the lines of the rows."""
    if header := known_header(file, mark):
        return header.cells, lines_under(file.lines, header)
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
    has_quoted_header = header and file.head[0].startswith('"')
    return not (has_quoted_header or any('\t"""' in line for line in file.all_lines))


def _was_typed(lines: Lines, width: int) -> bool:
    """Whether the last of so many columns holds commas, and no quotes around them."""
    sample = [line for _, line in lines[:_SAMPLE]]
    if any('"' in line.partition(",")[0] for line in sample):
        return False
    rests = [line.split(",", width - 1)[-1] for line in sample]
    if 2 * sum(rest.startswith(" ") for rest in rests) < len(rests):  # A few are slips.
        rests = [rest.lstrip(" ") for rest in rests]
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
    for above in reversed(range(first)):  # The audio of the first rows may be absent.
        if _is_header_of(file, rows[above], rows[first]):
            return rows[above], list(data_records(sample[above + 1 :], rows[above]))
    return None, sample


def _is_header_of(file: ListFile, cells: list[str], first_row: list[str]) -> bool:
    if len(cells) < len(first_row) or len(list(filter(None, cells))) < 2:
        return False
    if any(cell.count(" ") >= 4 or re.search(r"^\d|[.!。]$", cell) for cell in cells):
        return False
    # A row whose audio is absent looks like the next: it has digits or an extension where that has.
    path = next(position for position, cell in enumerate(first_row) if file.names_audio(cell))
    return bool(_LIKE_A_FILE.search(first_row[path])) and not _LIKE_A_FILE.search(cells[path])


def _rejoined(table: TableReader, records: Iterable[Record]) -> Iterator[Record | Finding]:
    """Records, with those put together again that a bare line break in their text has divided."""
    previous: Record | None = None
    for record in records:
        if not (previous and _continues(table.file, table.names, previous[1], record[1])):
            if previous:
                yield previous
            previous = record
        elif len(record[1]) > 1:
            (number, first), (_, second) = previous, record
            previous = number, [*first[:-1], f"{first[-1]} {second[0]}", *second[1:]]
        else:
            problem = "the next line may be the rest of its text"
            yield bad_row(
                table.file.path, previous[0], problem, "Join the two, or delete that line."
            )
            previous = None
    if previous:
        yield previous


def _continues(file: ListFile, names: Sequence[str], first: list[str], second: list[str]) -> bool:
    if len(first) + len(second) - 1 != len(names) or not second or not first:
        return False
    if names[len(first) - 1] != "text" or any(map(file.names_audio, second)):
        return False
    # A lone cell may be a remark, or a row with another mark.
    starts_in_sentence = re.match(r"[^\W\d_]+\b(?![.|/])", second[0]) and second[0][0].islower()
    return len(second) > 1 or bool(starts_in_sentence and first[-1][-1:] not in ".!?")


def _checked(table: TableReader, record: Record | Finding, mark: str) -> Record | Finding:
    """A record, unless it has too many cells or too few."""
    if isinstance(record, Finding):
        return record
    number, cells = record
    names = table.names
    # A spreadsheet leaves out the empty cells at the end. LJSpeech's third column may be absent.
    needed = 1 + max(names.index(name) for name in names if name != "skip")
    is_short = len(cells) < needed and not table.header and (any(cells[1:]) or len(cells) == 1)
    if not (any(cells[len(names) :]) or is_short):
        return record
    if names[-1] == "labels" and not is_short and mark == "\t":  # Each further cell is a label.
        return number, [*cells[: len(names) - 1], ";".join(cells[len(names) - 1 :])]
    fix = f"Put quotes around a text that holds {mark!r}."
    if not table.header:
        fix = f"Fix the row, or {_BY_POSITION}."
    problem = f"it has {len(cells)} fields, and the list is read as {', '.join(names)}"
    return bad_row(table.file.path, number, problem, fix)


TSV = ListFormat(read=partial(_read, mark=MARKS["tsv"]))
PIPES = ListFormat(read=partial(_read, mark=MARKS["pipes"]))
CSV = ListFormat(read=partial(_read, mark=MARKS["csv"]))
SEMICOLONS = ListFormat(read=partial(_read, mark=MARKS["semicolons"]))

"""Lists without a header: `path|text`, `path|speaker|text`, LJSpeech's and GPT-SoVITS's."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from audionorm.errors import ConfigError
from audionorm.findings import Finding
from audionorm.metadata.columns import bad_row, text_row
from audionorm.metadata.tables import strict_fields
from audionorm.text_files import unquoted
from audionorm.types import Segment

_SET_COLUMNS = "set text.columns, for example to [path, text] or [path, speaker, text]"
_FILLER = re.compile(r"sep=.|[|,;\s]*")
_SPLIT_AT_COMMAS = re.compile(r'^"[^"]*\||[,.!?],$')
_LANGUAGE = re.compile(r"[A-Za-z_-]{0,12}")
_SENTENCE_END = re.compile(r"[.!?,;。！？、…\"”]$")  # noqa: RUF001


def read_pipes(
    file: str, lines: Sequence[tuple[int, str]], given: Sequence[str] = ()
) -> Iterator[Segment | Finding] | None:
    """The rows of a list split by pipes or tabs, or None if it has neither."""
    mark = next((mark for mark in "|\t" if any(mark in line for _, line in lines[:100])), None)
    if mark is None:
        return None
    lines = [(number, line) for number, line in _rejoined(lines) if not _FILLER.fullmatch(line)]
    columns = given or _guess_columns([_fields(line, mark) for _, line in lines[:2000]])
    if not columns:
        raise ConfigError(
            f"{file}, line {lines[0][0]}: its columns are of no known list: {_SET_COLUMNS}."
        )
    return (_row(file, number, line, mark, columns, bool(given)) for number, line in lines)


def _rejoined(lines: Sequence[tuple[int, str]]) -> Sequence[tuple[int, str]]:
    """Undo a spreadsheet that split a pipe list at its commas, and padded and quoted the cells."""
    if not any(_SPLIT_AT_COMMAS.search(line) for _, line in lines[:2000]):
        return lines
    rows = [strict_fields(line, ",", keep_spaces=True) or [] for _, line in lines]
    if len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return lines
    return [
        (number, ",".join(row).rstrip(",")) for (number, _), row in zip(lines, rows, strict=True)
    ]


def _fields(line: str, mark: str) -> list[str]:
    """Split a row. Quotes are text, unless a spreadsheet or a CSV writer put them there."""
    line = line.strip(" ")
    if mark == "|":
        line = line.strip("\t")
    fields = [field.strip() for field in unquoted(line).split(mark)]
    all_quoted = fields[0].startswith('"')
    return [unquoted(field) if all_quoted or '""' in field else field for field in fields]


def _guess_columns(rows: list[list[str]]) -> tuple[str, ...]:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = min(widths, key=lambda n: (-widths[n], n), default=2)
    rows = [row for row in rows if len(row) == width]
    if width > 2 and not any(row[-1] for row in rows) and any(_is_text(row[-2]) for row in rows):
        shorter = _guess_columns([row[:-1] for row in rows])  # A trailing separator.
        return (*shorter, "skip") if shorter else ()
    if width == 2:
        return ("path", "text")
    if width == 3:
        texts = sum(row[1] == row[2] or _is_text(row[1]) for row in rows)
        repeats = len({row[1] for row in rows}) * 2 <= len({row[2] for row in rows})
        if texts * 2 > len(rows) and not repeats:
            return ("path", "text", "text")
        return ("path", "speaker", "text")
    if width == 4 and 2 * sum(bool(_LANGUAGE.fullmatch(row[2])) for row in rows) > len(rows):
        return ("path", "speaker", "skip", "text")
    return ()


def _is_text(field: str) -> bool:
    return field.count(" ") > 2 or bool(_SENTENCE_END.search(field))


def _row(
    file: str, number: int, line: str, mark: str, columns: Sequence[str], given: bool
) -> Segment | Finding:
    fields = _fields(line, mark)
    width = len(columns)
    while len(fields) > width and not fields[-1]:
        fields.pop()
    if given and columns[-1] == "text" and len(fields) > width:
        fields[width - 1 :] = [mark.join(fields[width - 1 :])]
    if len(fields) == width - 1 > 1 and columns[-1] in ("skip", columns[-2]):
        fields.append("")  # LJSpeech's third column may be absent.
    if len(fields) != width or not fields[columns.index("path")]:
        problem = f"it has {len(fields)} fields, and the list is read as {'|'.join(columns)}"
        return bad_row(file, number, problem, f"Fix the row, or {_SET_COLUMNS}.")
    cells = {column: field for column, field in zip(columns, fields, strict=True) if field}
    return text_row(file, number, cells["path"], cells.get("speaker"), cells.get("text"))

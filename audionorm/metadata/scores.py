"""The setting `scores.file`: a table of the user's own scores, by clip id."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import clip_name
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.rows import ClipRow
from audionorm.metadata.lists.json_lists import json_objects
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.marks import MARKS, without_filler
from audionorm.metadata.lists.records import data_records, split_records
from audionorm.metadata.lists.workbook import is_workbook, workbook_text

_FORMAT = "Give it a header such as `id,mos`, and a row for each clip of manifest.jsonl."
_NO_VALUE = ("", "none", "nan", "na", "n/a", "null")


class ScoreRow(Record, frozen=True):
    line: int
    scores: dict[str, float]


@dataclass
class UserScores:
    """The rows of the table by clip id, and the names of its scores."""

    rows: Table[ScoreRow] = field(default_factory=lambda: Table(ScoreRow))
    names: set[str] = field(default_factory=set)


def read_scores(file: ListFile) -> UserScores:
    """Every column of numbers is a score, unless the manifest has it too. Raises ConfigError."""
    table = UserScores()
    not_numbers: dict[str, tuple[int, str]] = {}
    for line, cells in _records(file):
        clip = next(filter(None, (clip_name(str(cell)) for cell in cells.values())), None)
        if clip is None:
            raise ConfigError(f"{file.path}, line {line}: no cell is a clip's id. {_FORMAT}")
        scores = {}
        for name, cell in cells.items():
            text = str(cell).strip()
            if not name or name in ClipRow.__struct_fields__ or text.lower() in _NO_VALUE:
                continue
            if (score := _number(text)) is None:
                not_numbers.setdefault(name, (line, text))
            else:
                scores[name] = score
        _refuse_other_scores(file.path, line, scores, table.rows.get(clip))
        table.rows.add(clip, ScoreRow(line, scores))
        table.names.update(scores)

    for name in sorted(table.names & not_numbers.keys()):
        line, text = not_numbers[name]
        problem = f"{name} is {text[:40]!r}. Give a number, or leave the cell empty."
        raise ConfigError(f"{file.path}, line {line}: {problem}")
    if not table.names:
        raise ConfigError(f"{file.path} has no column of scores. {_FORMAT}")
    return table


def _records(file: ListFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The cells of each row by header, from JSON lines or from a table with any of the `MARKS`."""
    if is_workbook(file):
        file.all_lines = workbook_text(file).split("\n")
    if not file.head:
        return
    if file.head[0].startswith("{"):
        for line, fields in json_objects(file):
            if isinstance(fields, Finding):
                raise ConfigError(f"{file.path}, line {line}: {fields.message} {fields.fix}")
            yield line, fields
        return
    lines = without_filler(file.lines)
    mark = max(MARKS.values(), key="".join(line for _, line in lines[:1]).count)
    records = data_records(split_records(lines, mark), None)
    _, header = next(records, (0, list[str]()))
    if any(map(clip_name, header)):
        raise ConfigError(f"{file.path} has no header. {_FORMAT}")
    for line, cells in records:
        if any(cells[len(header) :]):
            problem = f"it has {len(cells)} cells, and the header {len(header)}"
            raise ConfigError(f"{file.path}, line {line}: {problem}. Write decimals with a point.")
        yield line, dict(zip(header, cells, strict=False))


def _number(text: str) -> float | None:
    """A spreadsheet may write a decimal comma."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _refuse_other_scores(
    path: str, line: int, scores: dict[str, float], earlier_rows: Sequence[ScoreRow]
) -> None:
    for earlier in earlier_rows:
        if any(earlier.scores.get(name, score) != score for name, score in scores.items()):
            problem = f"line {earlier.line} gives the same clip another score"
            raise ConfigError(f"{path}, line {line}: {problem}. Keep one of the rows.")

"""The setting `scores.file`: a table of the user's own scores, by clip id."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from audionorm.core.errors import ConfigError
from audionorm.core.ids import clip_name
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.rows import ClipRow
from audionorm.metadata.lists.listing import ListFile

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
    from audionorm.metadata.lists.named_cells import cells_by_header

    table = UserScores()
    not_numbers: dict[str, tuple[int, str]] = {}
    for line, cells in cells_by_header(file, _FORMAT):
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

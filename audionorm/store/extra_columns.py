"""The rows' `extra` and `scores` as columns of one type each, as tables and batches need."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from audionorm.core.rows import ClipRow

_INT64_LIMIT = 2**63


class ExtraColumns:
    """A column is of numbers or booleans if every row has one. Any other is text, with "" for none."""

    def __init__(self, rows: Iterable[ClipRow]) -> None:
        value_types: dict[str, Counter[type]] = defaultdict(Counter)
        row_count = 0
        for row in rows:
            row_count += 1
            for name, value in row.extra.items():
                is_huge = isinstance(value, int) and abs(value) >= _INT64_LIMIT
                value_types[name][str if is_huge else type(value)] += 1
        self._types = {
            name: _column_type(value_types[name], row_count) for name in sorted(value_types)
        }

    def __bool__(self) -> bool:
        return bool(self._types)

    def of(self, row: ClipRow) -> dict[str, Any]:
        """A row's value in every column."""
        return {
            name: _converted(row.extra.get(name, ""), column_type)
            for name, column_type in self._types.items()
        }


def common_scores(rows: Iterable[ClipRow]) -> list[str]:
    """The names of the scores that every row has, in the first row's order."""
    remaining = iter(rows)
    first = next(remaining, None)
    names = [] if first is None else list(first.scores)
    for row in remaining:
        names = [name for name in names if name in row.scores]
        if not names:
            break
    return names


def _column_type(value_types: Counter[type], row_count: int) -> type:
    if value_types.total() < row_count:
        return str
    types = set(value_types)
    if types in ({bool}, {int}):
        return types.pop()
    return float if types <= {int, float} else str


def _converted(value: Any, column_type: type) -> Any:
    if column_type is str and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return column_type(value)

"""The rows' `extra` and `scores` as columns of one type each, as tables and batches need."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from audionorm.core.rows import ClipRow


class ExtraColumns:
    """A column is of numbers or booleans if every row has one. Any other is text, with "" for none."""

    def __init__(self, rows: Iterable[ClipRow]) -> None:
        seen, count = defaultdict[str, Counter[type]](Counter), 0
        for row in rows:
            count += 1
            for name, value in row.extra.items():
                seen[name][type(value)] += 1
        self._types = {name: _type_for(kinds, count) for name, kinds in sorted(seen.items())}

    def __bool__(self) -> bool:
        return bool(self._types)

    def of(self, row: ClipRow) -> dict[str, Any]:
        return {name: _as(kind, row.extra.get(name, "")) for name, kind in self._types.items()}


def common_scores(rows: Iterable[ClipRow]) -> list[str]:
    """The scores that every row has."""
    names = next((list(row.scores) for row in rows), [])
    return [name for name in names if all(name in row.scores for row in rows)]


def _type_for(kinds: Counter[type], rows: int) -> type:
    for kind, fitting in ((bool, {bool}), (int, {int}), (float, {int, float})):
        if kinds.total() == rows and kinds.keys() <= fitting:
            return kind
    return str


def _as(kind: type, value: Any) -> Any:
    if kind is str and not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return kind(value)

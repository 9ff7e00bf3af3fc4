"""The rows as a table, in which a column has one type in every split."""

from typing import Any

from audionorm.core.rows import ClipRow, labels_in_use
from audionorm.store import ExtraColumns, common_scores
from audionorm.targets.exporters.parts import Rows, flat_columns, sound_labels

EVENT_TYPES = {"label": "string", "start": "float64", "end": "float64"}
VALUE_TYPES = {str: "string", bool: "bool", int: "int64", float: "float64"}


class Columns:
    """No cell is null. If each clip has one label, there are `classes` and the column `label`."""

    def __init__(self, rows: Rows) -> None:
        self._texts = ["speaker", *labels_in_use(rows)]
        if any(row.text for row in rows):
            self._texts.insert(0, "text")
        in_use = {name for row in rows for name in sound_labels(row)}
        if "caption" in in_use:
            self._texts.append("caption")
        self.lists = [name for name in ("labels", "events") if name in in_use]
        self.classes: list[str] = []
        if all(len(row.labels) == 1 for row in rows):
            self.classes = sorted({row.labels[0] for row in rows})
        self._extra, self._scores = ExtraColumns(rows), common_scores(rows)

    def cells(self, row: ClipRow) -> dict[str, Any]:
        cells: dict[str, Any] = {"id": row.id} | {name: row[name] or "" for name in self._texts}
        if self.classes:
            cells["label"] = row.labels[0]
        cells |= {name: list(row[name]) for name in self.lists}
        cells["num_samples"] = row.num_samples
        cells |= {f"scores.{name}": float(row.scores[name]) for name in self._scores}
        return cells | flat_columns(self._extra.of(row))

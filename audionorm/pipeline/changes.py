"""What a run changes in the set that the last run published."""

from collections.abc import Iterable

from audionorm.core.rows import ClipRow
from audionorm.dataset import Dataset
from audionorm.store import ManifestRows, Output


def changes_since_last_run(output: Output, dataset: Dataset) -> dict[str, int]:
    """Call it before the dataset is published."""
    published = ManifestRows(output)
    if next(iter(published), None) is None:
        return count_changes((), ()) | {"added": len(dataset.clips)}
    return count_changes(published, dataset)


def count_changes(before: Iterable[ClipRow], after: Iterable[ClipRow]) -> dict[str, int]:
    """The clips that were added, removed, corrected and moved to another split.

    Both sets are sorted by id. A clip whose audio has changed has another id.
    """
    changes = {"added": 0, "removed": 0, "corrected": 0, "moved": 0}
    old_rows = iter(before)
    old = next(old_rows, None)
    for new in after:
        while old and old.id < new.id:
            changes["removed"] += 1
            old = next(old_rows, None)
        if old is None or old.id != new.id:
            changes["added"] += 1
            continue
        if _words(old) != _words(new):
            changes["corrected"] += 1
        if old.split != new.split:
            changes["moved"] += 1
        old = next(old_rows, None)
    if old:
        changes["removed"] += 1 + sum(1 for _ in old_rows)
    return changes


def _words(row: ClipRow) -> tuple[object, ...]:
    """All that a trainer is told about a clip, and whether it is held back."""
    return row.text, row.speaker, row.language, row.labels, row.caption, row.events, row.doubts

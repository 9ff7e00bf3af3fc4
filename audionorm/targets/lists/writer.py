"""Write a trainer's lists."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from audionorm.core.ids import split_extension
from audionorm.core.languages import language_code
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.spool import Spool
from audionorm.store import LISTS
from audionorm.targets.lists.formats import JsonFormat, RowFormat
from audionorm.targets.lists.spec import Files, Lists
from audionorm.targets.stats import DatasetStats

if TYPE_CHECKING:
    from audionorm.targets.target import Target

UNNAMED_SPEAKER = "unknown"
UNTRANSCRIBED = "untranscribed"
"""The stem of the list that users type missing texts into."""


def is_untranscribed_list(name: str) -> bool:
    """Whether a file under filelists/ is the list for missing texts, or a later copy of it."""
    return name.startswith(UNTRANSCRIBED) and name.endswith(".txt")


def write_lists(
    target: "Target", lists: Lists, rows: Iterable[ClipRow], prefix: str, stats: DatasetStats
) -> Files:
    """The list of each split, the list for missing texts, and the trainer's other files."""
    files: Files = {}
    if lists.write:
        files = lists.write(target, rows, prefix, stats)
    elif list_format := lists.format_to_write(target, stats):
        cells_by_split = _cells(target, lists, list_format, rows, prefix, stats)
        for split, cells in cells_by_split.items():
            files[target.name_of_list(split)] = list_format.lines(cells)
    if target.links and (sidecar := target.links.sidecar):
        for name, row in target.linked_clips(rows, stats):
            content = (sidecar.content or _listed_text)(target, row)
            files[split_extension(name)[0] + sidecar.suffix] = [content]
    if stats.untranscribed:
        files[f"{UNTRANSCRIBED}.txt"] = (f"{prefix}{row.path}|" for row in rows if row.text is None)
    if lists.other_files:
        files |= lists.other_files(target, stats)
    return files


def listed_splits(target: "Target", stats: DatasetStats) -> list[str]:
    """The splits that get a list. One that the trainer needs is written even if it is empty."""
    needed = ("train", "val") if target.limits_at(None).min_val else ("train",)
    return [split for split in SPLITS if stats.splits[split] or split in needed]


def _listed_text(target: "Target", row: ClipRow) -> str:
    return target.list_text(row.text or "", row.language)


def _prefix_for(list_format: RowFormat, absolute_prefix: str, *, exported: bool) -> str:
    """What stands before a clip's path. An export can be moved, unless its trainer forbids that."""
    if isinstance(list_format, JsonFormat):
        return absolute_prefix
    if exported and not (list_format.absolute or list_format.by_file_name):
        return ""
    return "../" if list_format.relative_to_list else absolute_prefix


def _paths(
    target: "Target",
    list_format: RowFormat,
    rows: Iterable[ClipRow],
    prefix: str,
    stats: DatasetStats,
) -> Iterator[tuple[str, ClipRow]]:
    """Each listed clip, and its path as the list gives it."""
    prefix = _prefix_for(list_format, prefix, exported=stats.exported)
    if not (target.links and target.links.has_every_clip):
        return ((prefix + row.path, row) for row in rows if target.is_listed(row))
    links = target.linked_clips(rows, stats)
    if list_format.audio_folder:
        return ((name.removeprefix(f"{list_format.audio_folder}/"), row) for name, row in links)
    folder = prefix if stats.exported else f"{prefix}{LISTS}/"
    return ((folder + name, row) for name, row in links)


def _cells(
    target: "Target",
    lists: Lists,
    list_format: RowFormat,
    rows: Iterable[ClipRow],
    prefix: str,
    stats: DatasetStats,
) -> dict[str, Spool[dict[str, Any]]]:
    """The cells of each row, by split, from one pass over the rows."""
    reference = prefix + stats.reference.path if stats.reference else ""
    by_split = {split: Spool[dict[str, Any]]() for split in listed_splits(target, stats)}
    for path, row in _paths(target, list_format, rows, prefix, stats):
        if row.split in by_split:
            cells = {
                "path": path,
                "text": _listed_text(target, row),
                "speaker": target.list_speaker(row.speaker, stats.speaker_ids),
                "language": language_code(row.language) or "",
                "duration": row.duration,
                "sample_rate": row.sample_rate,
                "reference": reference,
                **{column: make(target, row) for column, make in lists.cells.items()},
            }
            by_split[row.split].append(cells)
    return by_split

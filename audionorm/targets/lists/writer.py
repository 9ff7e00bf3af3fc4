"""Write a trainer's lists."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from audionorm.core.rows import SPLITS, ClipRow
from audionorm.targets.lists.formats import RowFormat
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
        prefix = _prefix_for(list_format, prefix, exported=stats.exported)
        for split in SPLITS:
            if stats.splits[split] or split == "train" or (split == "val" and lists.reads_val):
                fields = _fields(target, rows, split, prefix, stats)
                files[target.name_of_list(split)] = list_format.lines(fields)
    if stats.untranscribed:
        files[f"{UNTRANSCRIBED}.txt"] = (f"{prefix}{row.path}|" for row in rows if row.text is None)
    if lists.other_files:
        files |= lists.other_files(target, stats)
    return files


def _prefix_for(list_format: RowFormat, absolute_prefix: str, *, exported: bool) -> str:
    """What stands before a clip's path. An export can be moved, unless its trainer forbids that."""
    if exported and not (list_format.absolute or list_format.by_file_name):
        return ""
    return "../" if list_format.relative_to_list else absolute_prefix


def _fields(
    target: "Target", rows: Iterable[ClipRow], split: str, prefix: str, stats: DatasetStats
) -> Iterator[dict[str, str]]:
    for row in rows:
        if row.split == split and target.is_listed(row):
            yield {
                "path": prefix + row.path,
                "text": target.list_text(row.text or "", row.language),
                "speaker": target.list_speaker(row.speaker, stats.speaker_ids),
                "language": row.language or "",
            }

"""Find what a trainer has made from earlier contents of a set."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import some
from audionorm.targets.target import Target


def check_cache_folders(
    target: Target, lists: Sequence[str], audio: Iterable[str]
) -> Iterator[Finding]:
    """Judge the folder `trainer.cache`, or else the folders beside an audited set's lists."""
    cache_folder = getattr(target.trainer, "cache", None)
    if cache_folder and not os.path.isdir(cache_folder):
        raise ConfigError(
            f"trainer.cache is {cache_folder}, which is no folder. Give the trainer's."
        )
    pattern = target.caches.in_folder
    if pattern is None:
        return
    folders = [cache_folder] if cache_folder else _folders_beside(lists)
    for folder in folders:
        if newer := _changed_since_cached(folder, pattern, [*lists, *audio]):
            message = (
                f"{target.title} made its {pattern} here before {some(newer, 1)} changed, and will "
                "train on the old contents."
            )
            fix = "Delete them, or give the trainer a new folder."
            yield error("stale_cache", folder, message, fix)


def _folders_beside(lists: Sequence[str]) -> list[str]:
    """The folders that hold the lists, and the folders in those."""
    parents = list(dict.fromkeys(map(os.path.dirname, lists)))
    children = [entry.path for parent in parents for entry in os.scandir(parent) if entry.is_dir()]
    return parents + children


def _changed_since_cached(folder: str, pattern: str, paths: Iterable[str]) -> list[str]:
    cached = filter(os.path.exists, glob.iglob(os.path.join(glob.escape(folder), pattern)))
    oldest = min(map(os.path.getmtime, cached), default=None)
    if oldest is None:
        return []
    return [path for path in paths if os.path.exists(path) and os.path.getmtime(path) > oldest]

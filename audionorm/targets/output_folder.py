"""The rules on what lies in an output beside its clips: strays, and the trainer's caches."""

import os
from collections.abc import Iterable, Iterator

from audionorm.core.findings import Finding, error, warning
from audionorm.core.index import Table
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.store import CLIPS, Output, PathSet
from audionorm.targets.profiles.base import Profile


def _entries(output: Output, folder: str, *, deep: bool) -> Iterator[str]:
    try:
        with os.scandir(output.path(folder)) as listing:
            for entry in listing:
                if deep and entry.is_dir(follow_symlinks=False):
                    yield from _entries(output, f"{folder}/{entry.name}", deep=deep)
                else:
                    yield f"{folder}/{entry.name}"
    except FileNotFoundError:
        return


def check_output_folder(
    output: Output, profile: Profile, rows: Iterable[ClipRow], present: int | None = None
) -> Iterator[Finding]:
    """All these rules. `present` is the number of our files, if they are all known to be there."""
    for split in SPLITS:
        yield from profile.check_cache(output.path(f"filelists/{split}.txt"))
    deep, suffix = not profile.loads_every_entry, profile.cache_suffix
    if present is not None and present == sum(1 for _ in _entries(output, CLIPS, deep=deep)):
        return
    ours, others, cached, fix = PathSet(rows), Table(str), Table(bool), "Move or delete it."
    for path in _entries(output, CLIPS, deep=deep):
        if path not in ours:
            others.add(path, path)
    for path in others:
        if suffix and path.endswith(suffix) and (clip := f"{path[: -len(suffix)]}.wav") in ours:
            cached.add(clip, True)
        elif deep:
            yield warning("stray_file", output.path(path), "It is not in the manifest.", fix)
        else:
            message = (
                "It is not in the manifest, and the trainer loads all of this folder as clips."
            )
            yield error("stray_file", output.path(path), message, fix)
    if cached:
        for row in rows:
            if row.path in cached:
                yield from profile.check_cache(output.path(row.path), row.num_samples)

"""Check what lies in an output beside its clips: stray files, and the trainer's caches."""

import os
from collections.abc import Iterable, Iterator

from audionorm.core.findings import Finding, error, warning
from audionorm.core.index import Table
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.store import CLIPS, LISTS, Output, PathSet
from audionorm.targets.caches import check_clip_cache, check_list_cache
from audionorm.targets.target import Target


def check_output_folder(
    output: Output, target: Target, rows: Iterable[ClipRow], present: int | None = None
) -> Iterator[Finding]:
    """Judge the files that are not ours. `present` counts ours, if all are known to be there."""
    for split in SPLITS:
        yield from check_list_cache(target, output.path(f"{LISTS}/{target.name_of_list(split)}"))
    recursive = not target.loader.loads_every_entry
    if present is not None and present == sum(1 for _ in _entries(output, CLIPS, recursive)):
        return

    ours, others = PathSet(rows), Table(str)
    for path in _entries(output, CLIPS, recursive):
        if path not in ours:
            others.add(path, path)
    suffix, cached_clips = target.caches.clip_suffix, Table(bool)
    for path in others:
        if (
            suffix
            and path.endswith(suffix)
            and (clip := f"{path.removesuffix(suffix)}.wav") in ours
        ):
            cached_clips.add(clip, True)
        else:
            yield _stray_file(output.path(path), target)
    if cached_clips:
        for row in rows:
            if row.path in cached_clips:
                yield from check_clip_cache(target, output.path(row.path), row.num_samples)


def _stray_file(path: str, target: Target) -> Finding:
    if target.loader.loads_every_entry:
        message = "It is not in the manifest, and the trainer loads all of this folder as clips."
        return error("stray_file", path, message, "Move or delete it.")
    return warning("stray_file", path, "It is not in the manifest.", "Move or delete it.")


def _entries(output: Output, folder: str, recursive: bool) -> Iterator[str]:
    try:
        with os.scandir(output.path(folder)) as listing:
            for entry in listing:
                if recursive and entry.is_dir(follow_symlinks=False):
                    yield from _entries(output, f"{folder}/{entry.name}", recursive)
                else:
                    yield f"{folder}/{entry.name}"
    except FileNotFoundError:
        return

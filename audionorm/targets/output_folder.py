"""Check what lies in an output beside its clips: stray files, and the trainer's caches."""

import os
from collections.abc import Iterable, Iterator

from audionorm.audio import EXTENSIONS
from audionorm.core.findings import Finding, error, warning
from audionorm.core.index import Table
from audionorm.core.rows import SPLITS, ClipRow
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.store import CLIPS, LISTS, Output, PathSet
from audionorm.targets.links import check_links
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target


def check_output_folder(
    output: Output, target: Target, rows: Iterable[ClipRow], present: int | None = None
) -> Iterator[Finding]:
    """Judge the files that are not ours. `present` counts ours, if all are known to be there."""
    for split in SPLITS:
        yield from target.caches.check_list(output.path(f"{LISTS}/{target.name_of_list(split)}"))
    if target.links:
        yield from check_links(output, target.linked_clips(rows, _speaker_stats(output, rows)))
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
                yield from target.caches.check_clip(target, output.path(row.path), row.num_samples)


def _speaker_stats(output: Output, rows: Iterable[ClipRow]) -> DatasetStats:
    stats = DatasetStats(path=output.root, speaker_ids=read_speaker_ids(output.path(SPEAKERS)))
    stats.clips_by_speaker.update(row.speaker for row in rows)
    return stats


def _stray_file(path: str, target: Target) -> Finding:
    is_audio = os.path.splitext(path)[1].lower() in EXTENSIONS
    if target.loader.loads_every_entry or (target.loader.takes_whole_folder and is_audio):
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

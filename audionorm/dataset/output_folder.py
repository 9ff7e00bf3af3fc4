"""The rules on what lies in an output beside its clips: lists, strays, and the trainer's caches."""

import os
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from audionorm.findings import Finding, error, warning
from audionorm.formatting import count
from audionorm.ids import as_text
from audionorm.profiles.base import Profile, is_template
from audionorm.rows import SPLITS, ClipRow
from audionorm.store.filelists import Filelists
from audionorm.store.manifest import REMAKE
from audionorm.store.output import CLIPS, Output
from audionorm.text_files import read_bytes

REPATH = "Run `audionorm normalize` with this output, which writes them again without decoding."
_CLIP_PATH = re.compile(
    rf"/({CLIPS}/(?:(?!{CLIPS}/)[\w-]+/){{0,3}}?[a-z0-9_-]+-\d{{9}}-[0-9a-f]{{8}}\.\w+)"
)


class PathSet:
    """The paths of a manifest, in eight bytes each."""

    def __init__(self, rows: Iterable[ClipRow]) -> None:
        hashes = array("q", (hash(path) for row in rows for path, _ in row.files()))
        self._hashes = np.sort(np.asarray(hashes, np.int64))

    def __contains__(self, path: str) -> bool:
        at = int(self._hashes.searchsorted(hash(path)))
        return at < len(self._hashes) and bool(self._hashes[at] == hash(path))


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


def _check_lists(output: Output, profile: Profile) -> Iterator[Finding]:
    """The errors for a list that has gone, and for an edited one that names clips which have."""
    for name, edited in Filelists(output).names().items():
        path = output.path(name)
        if is_template(name.removeprefix("filelists/"), profile.template):
            continue
        if not os.path.isfile(path):
            yield error("missing", path, "The trainer's list is not on disk.", REMAKE)
        elif edited:
            named = _CLIP_PATH.findall(read_bytes(path).decode(errors="replace"))
            if dead := [clip for clip in named if not os.path.exists(output.path(clip))]:
                gone = f"{count(len(dead), 'clip')} that no longer exist, such as {dead[0]}"
                fix = "Carry your edits over to the .new list, and rename that."
                yield error("missing", path, f"This edited list names {gone}.", fix)


def moved_from(output: Output, description: Mapping[str, Any]) -> str | None:
    """Where the lists say that the output is, if that is no longer so."""
    settings = description.get("settings", {})
    was = settings.get("output")
    if not was or settings.get("path_prefix") or not Filelists(output).names():
        return None
    same = as_text(os.path.realpath(was)) == as_text(os.path.realpath(output.root))
    return None if same else str(was)


def check_output_folder(
    output: Output, profile: Profile, rows: Iterable[ClipRow], present: int | None = None
) -> Iterator[Finding]:
    """All these rules. `present` is the number of our files, if they are all known to be there."""
    yield from _check_lists(output, profile)
    for split in SPLITS:
        yield from profile.check_cache(output.path(f"filelists/{split}.txt"))
    deep, suffix = not profile.loads_every_entry, profile.cache_suffix
    if present is not None and present == sum(1 for _ in _entries(output, CLIPS, deep=deep)):
        return
    ours, cached, fix = PathSet(rows), set(), "Move or delete it."
    for path in sorted(path for path in _entries(output, CLIPS, deep=deep) if path not in ours):
        if suffix and path.endswith(suffix) and (clip := f"{path[: -len(suffix)]}.wav") in ours:
            cached.add(clip)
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

"""The rules on what lies in an output beside our own files: strays, and the trainer's caches."""

import os
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from audionorm.lengths import WAV_HEADER_BYTES
from audionorm.names import as_text
from audionorm.phrases import count
from audionorm.profiles.facts import Audio
from audionorm.profiles.generic import Profile
from audionorm.records import SPLITS, ClipRow, Finding, error, warning
from audionorm.store.manifest import REMAKE
from audionorm.store.output import CLIPS, Output
from audionorm.store.owned import OwnedLists
from audionorm.text.encoding import read_bytes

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
    """A list that has gone, or one that the user has edited and that names clips which have."""
    for name, edited in OwnedLists(output).names().items():
        path = output.path(name)
        if profile.is_form(name.removeprefix("filelists/")):
            continue
        if not os.path.isfile(path):
            yield error("missing", path, "The trainer's list is not on disk.", REMAKE)
        elif edited:
            named = _CLIP_PATH.findall(read_bytes(path).decode(errors="replace"))
            if dead := [clip for clip in named if not os.path.exists(output.path(clip))]:
                message = (
                    f"This edited list names {count(len(dead), 'clip')} that no longer exist, "
                    f"such as {dead[0]}."
                )
                yield error(
                    "missing",
                    path,
                    message,
                    "Carry your edits over to the .new list, and rename that.",
                )


def moved_from(output: Output, description: Mapping[str, Any]) -> str | None:
    """Where the lists say that the output is, if that is no longer so."""
    settings = description.get("settings", {})
    was = settings.get("output")
    if not was or settings.get("path_prefix") or not OwnedLists(output).names():
        return None
    return (
        None
        if as_text(os.path.realpath(was)) == as_text(os.path.realpath(output.root))
        else str(was)
    )


def check_surroundings(
    output: Output, profile: Profile, rows: Iterable[ClipRow], present: int | None = None
) -> Iterator[Finding]:
    """`present` is the number of our files, if they are all known to be there."""
    yield from _check_lists(output, profile)
    for split in SPLITS:
        yield from profile.check_list(output.path(f"filelists/{split}.txt"))
    deep = not profile.loads_every_entry
    if present is not None and present == sum(1 for _ in _entries(output, CLIPS, deep=deep)):
        return
    ours, cached = PathSet(rows), set()
    for path in sorted(path for path in _entries(output, CLIPS, deep=deep) if path not in ours):
        if (clip := profile.cache_of(path)) and clip in ours:
            cached.add(clip)
        elif deep:
            yield warning(
                "stray_file", output.path(path), "It is not in the manifest.", "Move or delete it."
            )
        else:
            message = (
                "It is not in the manifest, and the trainer loads everything in this folder as a "
                "clip."
            )
            yield error("stray_file", output.path(path), message, "Move or delete it.")
    for row in rows if cached else ():
        if row.path in cached:
            size = WAV_HEADER_BYTES + 2 * row.num_samples
            audio = Audio(output.path(row.path), size, row.num_samples, row.sample_rate)
            yield from profile.check_cache(audio, named_by_content=True)

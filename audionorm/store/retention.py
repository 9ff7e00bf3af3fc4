"""The one place that decides whether a clip is deleted."""

import os
from collections.abc import Container, Iterable, Iterator
from enum import Enum

from audionorm.core import files
from audionorm.core.records import SourceResult
from audionorm.store.output import CLIPS, HELD, Output


class Fate(Enum):
    """What becomes of the clips of a result that is not, or no longer, the current one."""

    STAY = "They are in the manifest, and stay where they are."
    HOLD = "They may be all that is left of their source, and wait among the held clips."
    DELETE = "They can be made again, or the user has asked for this."


def fate_of(
    old: SourceResult, current: SourceResult | None, listed: Container[str], *, prune: bool
) -> Fate:
    """Without `prune`, clips are deleted only when the same audio has been read again.

    A source has no `current` result when it is gone, excluded, hidden or left out undecoded.
    `listed` holds the paths in the manifest.
    """
    only_old = set(old.paths()).difference(current.paths() if current else ())
    if any(path in listed for path in only_old):
        return Fate.STAY
    if prune or not only_old:
        return Fate.DELETE
    if current is None or current.failure or current.origin != old.origin:
        return Fate.HOLD
    if current.version == old.version:
        return Fate.DELETE
    if is_other_audio(old, current):
        return Fate.HOLD
    salvaged = any(info.damage for info in current.infos)
    return Fate.DELETE if current.generation > old.generation and not salvaged else Fate.HOLD


def is_other_audio(old: SourceResult, new: SourceResult) -> bool:
    """Whether two whole readings under one name are known to be of different recordings."""
    if (old.version, old.origin) == (new.version, new.origin):
        return False
    for one, other in zip(old.infos, new.infos, strict=False):
        if one.damage or other.damage:
            return False
        checksums = {one.checksum, other.checksum} - {None}
        hashes_differ = one.fingerprint != other.fingerprint or len(checksums) > 1
        # The hashes also change with the rate and the downmix.
        if one.num_frames != other.num_frames or (hashes_differ and old.recipe == new.recipe):
            return True
    return False


def is_clip_path(path: str) -> bool:
    """Whether a recorded path lies where clips do. No other is ever moved or deleted."""
    return files.is_inside(path) and path.startswith((f"{CLIPS}/", f"{HELD}/"))


def held_path(path: str) -> str:
    return HELD + path.removeprefix(CLIPS) if path.startswith(CLIPS) else path


def held_files(output: Output) -> Iterator[str]:
    """Every held file, also those whose record was lost."""
    for folder, _, names in os.walk(output.path(HELD)):
        below = os.path.relpath(folder, output.root).replace(os.sep, "/")
        yield from (f"{below}/{name}" for name in names)


def delete_clips(output: Output, paths: Iterable[str]) -> None:
    """Delete clips, and the folders that they leave empty."""
    for path in filter(is_clip_path, paths):
        files.remove(output.path(path))
        top, _, below = path.partition("/")
        files.remove_empty_parents(output.path(top), below)

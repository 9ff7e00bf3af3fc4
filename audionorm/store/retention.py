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
    return Fate.DELETE if is_same_audio(old, current) else Fate.HOLD


def is_same_audio(old: SourceResult, new: SourceResult) -> bool:
    """Whether two readings under one name are proven to be of one recording."""
    if (old.version, old.stamp, old.origin) == (new.version, new.stamp, new.origin):
        return True
    if not old.infos or len(old.infos) != len(new.infos):
        return False
    for one, other in zip(old.infos, new.infos, strict=True):
        if not one.content or one.content != other.content:
            return False
        # Only the checksum covers every sample, but it changes with the rate and the mix.
        if old.recipe == new.recipe and one.checksum not in (None, other.checksum):
            return False
    return True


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

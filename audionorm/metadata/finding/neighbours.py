"""The files around an input folder. A dataset's lists often lie outside the folder of its audio."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.files import is_above
from audionorm.core.input_paths import is_url
from audionorm.metadata.finding import hints
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord

_MAX_ENTRIES = 64
"""A folder with more is taken for a place where many things are kept, and not for one dataset."""

_MAX_LEVELS = 4
_MAX_DEPTH = 3
_FEW_SOUNDS = 3
_SURVEYED = 200
_MAX_COMPARED = 10_000


class Neighbour(NamedTuple):
    """A folder beside the way to the input, with a sample of its files, or else the loose files."""

    folder: str | None
    files: list[str]
    has_audio: bool = False


class Level(NamedTuple):
    """A folder above an input."""

    path: str
    input_name: str
    is_beside: bool
    """Whether it holds the input, directly or within folders such as `wavs`."""

    is_in_project: bool

    @property
    def holds_dataset(self) -> bool:
        """Whether the input is called `wavs` or the like, so that all beside it belongs to it."""
        return self.is_beside and hints.is_audio_folder(self.input_name)


class Surroundings(NamedTuple):
    """What lies in one level, apart from the input and from any rival."""

    neighbours: list[Neighbour]
    has_audio: bool
    has_rival: bool
    """Whether other audio there has mostly the same names, so that a bare name could mean either."""


def levels_above(root: str) -> list[Level]:
    """The folders from an input's parent up to the top of its project, and one more.

    The top of a project has a README, a .git, or a folder such as `audio` on the way to the input.
    A folder just above the project joins it if its child is called `data` or the like.
    """
    levels: list[Level] = []
    input_name = os.path.basename(root)
    is_beside = is_in_project = True
    while len(levels) < _MAX_LEVELS and (parent := os.path.dirname(root)) != root:
        child = os.path.basename(root)
        is_beside = is_beside and (not levels or hints.is_audio_folder(child))
        if not (os.path.isdir(parent) or (is_beside and hints.is_audio_folder(child))):
            break
        if not is_beside and os.path.lexists(os.path.join(root, ".git")):
            break
        is_in_project = is_in_project and (not levels or hints.is_part_of_a_project(child))
        marks = (os.path.join(parent, name) for name in (".git", "README.md"))
        if child.lower() in AUDIO_FOLDERS or any(map(os.path.lexists, marks)):
            levels = [level._replace(is_in_project=True) for level in levels]
            is_in_project = True
        levels.append(Level(parent, input_name, is_beside, is_in_project))
        root = parent
    return levels[: 1 + sum(level.is_in_project for level in levels)]


def survey(files: GroupFiles, level: Level, is_known_audio: Callable[[str], bool]) -> Surroundings:
    """Nothing is taken from a crowded folder, unless it holds `wavs` or the like, nor from our own."""
    limit = None if level.holds_dataset else _MAX_ENTRIES + 1
    names = sorted(islice(files.fs.listdir(level.path), limit))
    output = files.config.output or ""
    is_our_export = EXPORT_RECORD in names and ExportRecord(level.path).is_from(output)
    if len(names) == limit or PRIVATE in names or is_our_export:
        return Surroundings([], has_audio=False, has_rival=False)
    is_crowded = len(names) > _MAX_ENTRIES or level.path == os.path.expanduser("~")
    may_enter = not (is_crowded or is_url(level.path))
    loose_files, folders = [], []
    for name in names:
        path = os.path.join(level.path, name)
        if name.startswith(".") or any(is_above(path, root.path) for root in files.run.roots):
            continue
        if has_audio_extension(name) or not files.fs.isdir(path):
            loose_files.append(path)
        elif may_enter and (level.is_in_project or _is_just_for_lists(name)):
            folders.append(path)

    loose_audio, others = _audio_and_others(loose_files)
    neighbours = [Neighbour(None, others)]
    has_audio = bool(loose_audio)
    has_rival = any(map(is_known_audio, loose_audio))
    for folder in folders:
        sample = list(islice(files_under(folder, in_order=False), _SURVEYED))
        audio, others = _audio_and_others(sample)
        has_audio |= bool(audio)
        if any(map(is_known_audio, audio)) and _is_rival(folder, files, is_known_audio):
            has_rival = True
        elif others and (level.is_beside or not _is_another_dataset(folder, audio)):
            neighbours.append(Neighbour(folder, sorted(others), has_audio=bool(audio)))
    return Surroundings(neighbours, has_audio, has_rival)


def _is_just_for_lists(name: str) -> bool:
    """`transcripts` is. Outside the project, `subtitle_editor` is more likely another project."""
    return name.isalpha() and hints.is_metadata_folder(name)


def _audio_and_others(paths: list[str]) -> tuple[list[str], list[str]]:
    audio = [path for path in paths if has_audio_extension(path)]
    return audio, [path for path in paths if not has_audio_extension(path)]


def _is_another_dataset(folder: str, audio: list[str]) -> bool:
    return len(audio) > _FEW_SOUNDS and not hints.is_metadata_folder(os.path.basename(folder))


def _is_rival(folder: str, files: GroupFiles, is_known_audio: Callable[[str], bool]) -> bool:
    """Whether most names of a folder's audio are the input's, or most of the input's are there."""
    paths = list(islice(files_under(folder, in_order=False), _MAX_COMPARED))
    audio, _ = _audio_and_others(paths)
    shared = sum(map(is_known_audio, audio))
    return len(paths) == _MAX_COMPARED or 2 * shared >= min(len(audio), files.audio_count)


def files_under(folder: str, *, in_order: bool = True, depth: int = 1) -> Iterator[str]:
    """The files of a local folder, to a small depth. What audionorm wrote is passed over."""
    if any(os.path.lexists(os.path.join(folder, mark)) for mark in (PRIVATE, EXPORT_RECORD)):
        return
    subfolders = []
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name) if in_order else scan
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    subfolders.append(entry.path)
                elif entry.is_file():
                    yield entry.path
    except OSError:
        return
    if depth < _MAX_DEPTH:
        for subfolder in sorted(subfolders)[: None if in_order else _MAX_ENTRIES]:
            yield from files_under(subfolder, in_order=in_order, depth=depth + 1)

"""The files around an input folder. A dataset's lists often lie beside the folder of its audio."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.files import is_above
from audionorm.core.ids import stem
from audionorm.core.input_paths import is_url
from audionorm.metadata.finding.hints import (
    is_audio_folder,
    is_metadata_folder,
    is_part_of_a_project,
)
from audionorm.metadata.group_files import GroupFiles
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord

_MAX_ENTRIES = 64
"""A folder with more is taken for a place where many things are kept, and not for one dataset."""

_MAX_DEPTH = 3
_SURVEYED = 200
_MAX_COMPARED = 10_000


class Surroundings(NamedTuple):
    """What lies beside one input."""

    parent: str
    files: list[str]
    folders: list[str]
    """Those that hold no audio."""

    mixed_folders: list[str]
    """Those that are named as folders of lists are, such as `data`, and that hold other audio."""

    other_audio: list[str]
    """Some names of the audio that is beside the input, and not in it."""

    def shares_names(self, is_known_audio: Callable[[str], bool]) -> bool:
        """Whether a bare name in a list here could mean other audio than the input's."""
        return any(map(is_known_audio, self.other_audio))

    def files_above_other_audio(self, is_known_audio: Callable[[str], bool]) -> Iterator[str]:
        """The files at the top of each mixed folder whose audio lies deeper, and has other names."""
        for folder in self.mixed_folders:
            top_files = list(islice(files_under(folder, depth=_MAX_DEPTH), _MAX_ENTRIES))
            if not top_files or any(map(has_audio_extension, top_files)):
                continue
            paths = list(islice(files_under(folder, in_order=False), _MAX_COMPARED))
            names = (stem(path) for path in paths if has_audio_extension(path))
            if len(paths) < _MAX_COMPARED and not any(map(is_known_audio, names)):
                yield from top_files


def surroundings_of(files: GroupFiles, root: str) -> Iterator[Surroundings]:
    """The parent of an input and, if that is a folder such as `audio`, its parent too."""
    parent, name = os.path.split(root)
    if not (os.path.isdir(parent) or is_audio_folder(name)) or parent == root:
        return
    limit = None if is_audio_folder(name) else _MAX_ENTRIES + 1
    names = sorted(islice(files.fs.listdir(parent), limit))
    is_our_export = EXPORT_RECORD in names and ExportRecord(parent).is_from(
        files.config.output or ""
    )
    if len(names) != limit and PRIVATE not in names and not is_our_export:
        yield _survey(files, parent, names)
    if is_audio_folder(os.path.basename(parent)):
        yield from surroundings_of(files, parent)


def _survey(files: GroupFiles, parent: str, names: list[str]) -> Surroundings:
    surroundings = Surroundings(parent, [], [], [], [])
    inputs = [root.path for root in files.run.roots]
    may_enter = len(names) <= _MAX_ENTRIES and parent != os.path.expanduser("~")
    for name in names:
        path = os.path.join(parent, name)
        if name.startswith(".") or any(is_above(path, root) for root in inputs):
            continue
        if has_audio_extension(name):
            surroundings.other_audio.append(name)
        elif not files.fs.isdir(path):
            surroundings.files.append(path)
        elif may_enter and not is_url(path):
            sample = list(islice(files_under(path, in_order=False), _SURVEYED))
            audio = [os.path.basename(file) for file in sample if has_audio_extension(file)]
            surroundings.other_audio.extend(audio)
            if sample and not audio:
                surroundings.folders.append(path)
            elif audio and is_metadata_folder(name):
                surroundings.mixed_folders.append(path)
    return surroundings


def files_further_out(
    files: GroupFiles, root: str, is_known_audio: Callable[[str], bool]
) -> Iterator[tuple[str, str, bool]]:
    """The files in all local folders beside an input, and beside a parent such as `data`.

    Each comes with its path from there, and with whether its rows must name the audio's folder.
    That is so for the loose files one folder higher, and where other audio has the input's names.
    The files in a folder that holds such audio are about that audio, and are left out.
    """
    has_namesakes = is_too_far = False
    while (parent := os.path.dirname(root)) != root and os.path.isdir(parent):
        names = sorted(islice(files.fs.listdir(parent), _MAX_ENTRIES + 1))
        is_ours = PRIVATE in names or EXPORT_RECORD in names
        if is_ours or len(names) > _MAX_ENTRIES or parent == os.path.expanduser("~"):
            return
        paths: list[str] = []
        for name in names:
            path = os.path.join(parent, name)
            if name.startswith(".") or any(is_above(path, root.path) for root in files.run.roots):
                continue
            sample = [path]
            if not os.path.isfile(path):
                if is_too_far:
                    continue
                sample = list(islice(files_under(path, in_order=False), _SURVEYED))
            audio = [file for file in sample if has_audio_extension(file)]
            if any(is_known_audio(stem(file)) for file in audio):
                has_namesakes = True
            else:
                paths += sorted(set(sample).difference(audio))[:_MAX_ENTRIES]
        for path in paths:
            yield path, os.path.relpath(path, parent), has_namesakes or is_too_far
        if is_too_far:
            return
        is_too_far = not is_part_of_a_project(os.path.basename(parent))
        root = parent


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

"""An input that holds no audio of its own: a list, a folder of manifests, or one of our outputs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from audionorm.core import input_paths
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Root
from audionorm.inputs import InputFileSystem
from audionorm.metadata.found_lists import find_lists, locate_audio
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.store import MANIFEST, Output


def lists_of_input(
    fs: InputFileSystem, root: Root, files: Iterable[AudioRef], corpus: str
) -> list[str]:
    """The lists that stand for an input. `files` are those in it."""
    if fs.home(root.path) != root.path:
        return [] if input_paths.is_archive(root.path) else [root.path]
    if (output := Output(root.path)).exists():
        if unfinished := output.incomplete():
            raise ConfigError(f"The input {root.path} is an incomplete output. {unfinished.fix}")
        return [output.path(MANIFEST)]
    return list(find_lists(fs, files, corpus))


def listed_audio(
    fs: InputFileSystem, root: Root, lists: Iterable[str], config: Config
) -> Iterator[AudioRef]:
    """The files that some lists name, called by their way from the input. Rows are reported later."""
    seen, text, faults = Table(bool), config.text, list[Finding]()
    for path in lists:
        file = ListFile(
            path=path, fs=fs, encoding=text.encoding, format=text.format, columns=text.columns
        )
        try:
            rows = open_list(file).rows
        except ConfigError:
            if path == root.path:
                raise
            continue
        for row in rows:
            if isinstance(row, Finding):
                faults.append(row)
            elif f"{path}\0{row.audio}" not in seen:
                seen.add(f"{path}\0{row.audio}", True)
                if found := locate_audio(fs, row):
                    yield fs.file_at(found, _name(found, fs.home(root.path)))
    if faults and not seen:
        raise ConfigError(
            f"{faults[0].path}, line {faults[0].line}: {faults[0].message} {faults[0].fix}"
        )


def _name(path: str, home: str) -> str:
    with suppress(ValueError):  # On Windows, no relative path leads to another drive.
        path = os.path.relpath(path, home)
    return path.replace(os.sep, "/")

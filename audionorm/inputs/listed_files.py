"""The files and folders that have been listed so far, in archives and at URLs."""

import os

from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import AudioRef


class ListedFile(Record, frozen=True):
    file: AudioRef
    is_audio: bool


class ListedFiles:
    """Each table is by path. An archive counts as a folder too."""

    def __init__(self) -> None:
        self.files = Table(ListedFile)
        self.folders = Table(bool)
        self.children = Table(str)
        """The names in each folder."""

        self.containers = Table(bool)
        """The archives and the remote folders that have been listed."""

        self.archive_sizes: dict[str, int] = {}
        """The listed archives that lie in no other archive."""

        self.must_fetch = False
        """Whether there is any audio that a worker cannot open by itself."""

    def names_in(self, folder: str) -> list[str]:
        return list(dict.fromkeys(self.children.get(folder)))

    def is_plain_folder(self, path: str) -> bool:
        return path in self.folders and path not in self.archive_sizes

    def add_file(self, file: AudioRef, top: str, *, is_audio: bool) -> None:
        folder, _, name = file.path.rpartition(os.sep)
        self.add_folder(folder, top)
        self.children.add(folder, name)
        self.files.add(file.path, ListedFile(file, is_audio))

    def add_folder(self, folder: str, top: str) -> None:
        """Add a folder, and those above it as far as `top`."""
        while folder not in self.folders:
            self.folders.add(folder, True)
            if folder == top:
                return
            folder, _, name = folder.rpartition(os.sep)
            self.children.add(folder, name)

"""List the folders at URLs, and keep copies of the text files in them."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO

from audionorm.core import files
from audionorm.core.errors import DecodeError, writing_temporary
from audionorm.core.input_paths import is_archive
from audionorm.core.records import AudioRef
from audionorm.core.stored import Stored
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.inputs.input_cache import CacheEntry, InputCache
from audionorm.inputs.kinds import kind_by_content, kind_by_name, may_be_text
from audionorm.inputs.listed_files import ListedFile, ListedFiles
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord

_SMALL_TEXT_BYTES = 2**20


class RemoteFolders:
    """Adds what it lists to `listed`. `roots` and `cache` are as in `InputFileSystem`."""

    def __init__(self, listed: ListedFiles, cache: InputCache, roots: Sequence[str]) -> None:
        self._listed = listed
        self._cache = cache
        self._roots = roots
        self._export_records: dict[str, AudioRef] = {}
        """By folder."""

    def list_folder(self, folder: str) -> None:
        self._add_folder(folder, self._entries_of(folder))

    def _entries_of(self, folder: str) -> list[remote.RemoteEntry] | None:
        try:
            return remote.entries_of(folder)
        except remote.DeniedError:
            if any((folder + os.sep).startswith(root + os.sep) for root in self._roots):
                raise
            return None  # A corpus's lists are looked for above the input, too.

    def _add_folder(self, folder: str, entries: list[remote.RemoteEntry] | None) -> None:
        self._listed.containers.add(folder, True)
        if entries is None:
            return
        self._listed.add_folder(folder, folder)
        for entry in entries:
            path = folder + os.sep + entry.name
            if not entry.name:
                fault = "unreadable", "keys with // cannot be read: give them single slashes"
                self._listed.add_file(
                    AudioRef(path=f"{path}(no name)", fault=fault), folder, is_audio=True
                )
            elif entry.version is None:
                self._listed.children.add(folder, entry.name)
                self._listed.folders.add(path, True)
            elif entry.name == EXPORT_RECORD:
                self._export_records[folder] = AudioRef(path=path, size=entry.size)
            elif not entry.name.startswith(EXPORT_RECORD):
                self.add_file(path, entry)

    def add_file(self, url: str, entry: remote.RemoteEntry) -> None:
        name = remote.slashed(url)
        is_audio, fault = kind_by_name(name) or kind_by_content(name, None)
        file = AudioRef(
            path=url, size=entry.size, version=str(entry.version), stored=Stored(url), fault=fault
        )
        self._listed.must_fetch = True
        self._listed.add_file(file, url.rpartition(os.sep)[0], is_audio=is_audio)

    def is_output(self, folder: str) -> bool:
        return folder in self._listed.containers and PRIVATE in self._listed.names_in(folder)

    def export_record(self, folder: str) -> ExportRecord | None:
        """A copy of the record of the export in a remote folder, if there is one."""
        file = self._export_records.get(folder)
        if file is None:
            return None
        record = ExportRecord(os.path.join(self._cache.temporary(), files.unique()))
        with remote.open_file(file.path, file.size) as original, writing_temporary():
            os.mkdir(os.path.dirname(record.path))
            with open(record.path, "wb") as copy:
                shutil.copyfileobj(original, copy)
        return record

    def list_tree(self, root: str) -> None:
        """List a remote folder a level at a time, and download its small texts, many at once."""
        level = [root]
        while level:
            unlisted = [folder for folder in level if folder not in self._listed.containers]
            listings = in_order(self._entries_of, unlisted, remote.CONNECTIONS)
            for folder, entries in zip(unlisted, listings, strict=True):
                self._add_folder(folder, entries)
            level = [folder for folder in level if folder == root or not self.is_output(folder)]
            subfolders, texts = [], []
            for path in self._paths_in(level):
                if self._listed.is_plain_folder(path):
                    subfolders.append(path)
                if (node := self._listed.files.last(path)) and _is_small_text(node):
                    texts.append(node.file)
            list(in_order(self.download, texts, remote.CONNECTIONS))
            level = subfolders

    def _paths_in(self, folders: Iterable[str]) -> Iterator[str]:
        for folder in folders:
            for name in self._listed.names_in(folder):
                if name != PRIVATE:
                    yield folder + os.sep + name

    def download(self, file: AudioRef) -> CacheEntry | DecodeError:
        def write(copy: BinaryIO) -> None:
            with remote.open_file(file.path, file.size) as original:
                shutil.copyfileobj(original, copy)

        return cached_or_fault(self._cache, (file.path, file.version), write)


def cached_or_fault(
    cache: InputCache, key: object, write: Callable[[BinaryIO], None]
) -> CacheEntry | DecodeError:
    """The cache's entry, or the fault of the file that it would be made from."""
    try:
        return cache.entry(key, write)
    except DecodeError as fault:
        return fault
    except remote.BadKeyError as fault:
        return DecodeError("unreadable", fault.problem)


def _is_small_text(listed: ListedFile) -> bool:
    path = listed.file.path
    if listed.is_audio or listed.file.fault or is_archive(path):
        return False
    return may_be_text(path) and listed.file.size <= _SMALL_TEXT_BYTES

"""The members of archives and the files at URLs, as one tree. Each is listed when first needed."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, cast

from msgspec.structs import replace

from audionorm.audio import has_audio_extension
from audionorm.core.errors import DecodeError
from audionorm.core.ids import hash64
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_archive, is_url
from audionorm.core.records import AudioRef, Record
from audionorm.core.stored import Stored
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.inputs.input_cache import InputCache
from audionorm.inputs.kinds import is_resource_fork, may_be_text
from audionorm.inputs.local_files import local_file
from audionorm.store import EXPORT_RECORD, PRIVATE

log = logging.getLogger(__name__)
_SMALL_TEXT_BYTES = 2**20


class _File(Record, frozen=True):
    file: AudioRef
    is_audio: bool


class InputTree:
    def __init__(self, roots: Iterable[str], cache: InputCache, encoding: str) -> None:
        self.cache, self.encoding, self.roots = cache, encoding, [*roots]
        self.must_fetch = False
        self._files, self._children, self._folders = Table(_File), Table(str), Table(bool)
        self._listed, self._faults = Table(bool), dict[str, _File]()
        self.outer_sizes: dict[str, int] = {}

    def file(self, path: str) -> AudioRef | None:
        self._reach(os.path.dirname(path))
        if is_url(path) and path in self.roots and path not in self._files:
            self._list_root(path)
        found = self._files.last(path)
        return found.file if found else None

    def names(self, folder: str) -> list[str] | None:
        self._reach(folder)
        return list(dict.fromkeys(self._children.get(folder))) if folder in self._folders else None

    def open(self, file: AudioRef) -> BinaryIO:
        """A file that is read as text."""
        stored = file.stored
        if stored and stored.offset is None and not file.fault:
            if stored.steps:
                raise DecodeError("unreadable", "it is not a text file, or is too large for one")
            path, _ = self._download(file)
            file = replace(file, stored=Stored(path, offset=0))
        return file.open()

    def walk(self, root: str) -> Iterator[tuple[AudioRef, bool]]:
        """Each file under an archive or a folder of the tree, by its name from there."""
        self._reach(root)
        if is_url(root):
            self._list_below(root)
        if fault := self._faults.get(root):
            yield replace(fault.file, name=""), True
        folders = [("", root)]
        while folders:
            prefix, folder = folders.pop()
            for name in dict.fromkeys(self._children.get(folder)):
                path = folder + os.sep + name
                if found := self._files.last(path):
                    yield replace(found.file, name=prefix + name), found.is_audio
                is_remote_archive = path in self.outer_sizes
                if path in self._folders and name != PRIVATE and not is_remote_archive:
                    folders.append((f"{prefix}{name}/", path))

    def list_archives(self, archives: Iterable[AudioRef]) -> None:
        """List several at once. Unpacking and waiting both free the GIL."""
        new = [file for file in archives if file.path not in self._listed]
        listings = in_order(self._listing, new, 4) if len(new) > 1 else map(self._listing, new)
        for file, listing in zip(new, listings, strict=True):
            self._add_members(file, listing)

    def _reach(self, folder: str) -> None:
        """List the outermost archive on a path, or else the remote folder."""
        for match in ARCHIVE_IN_PATH.finditer(folder):
            path = folder[: match.end()]
            if path in self.outer_sizes:
                return
            if is_archive(path) and (archive := self._archive_at(path)):
                self.list_archives([archive])
                return
        if is_url(folder) and folder.partition("://")[2].strip("./") and folder not in self._listed:
            self._add_entries(folder, self._entries_of(folder))

    def _archive_at(self, path: str) -> AudioRef | None:
        if stored := self.file(path):
            return stored
        return local_file(path) if os.path.isfile(path) else None

    def _add_folder(self, folder: str, top: str) -> None:
        while folder not in self._folders:
            self._folders.add(folder, True)
            if folder == top:
                return
            folder, _, name = folder.rpartition(os.sep)
            self._children.add(folder, name)

    def _add_file(self, file: AudioRef, is_audio: bool, top: str) -> None:
        folder, _, name = file.path.rpartition(os.sep)
        self._add_folder(folder, top)
        self._children.add(folder, name)
        self._files.add(file.path, _File(file, is_audio))

    # Archives

    def open_outer(self, path: str) -> BinaryIO:
        if is_url(path):
            return cast(BinaryIO, remote.RemoteFile(path, self.outer_sizes[path]))
        return open(path, "rb")

    def _listing(self, archive: AudioRef) -> tuple[str, int] | DecodeError:
        from audionorm.inputs.archives.members import Lister

        def write(out: BinaryIO) -> None:
            log.info("Listing %s.", archive.path)
            with self.open_outer(archive.path) if archive.stored else archive.open() as file:
                lister = Lister(out, archive.size, self.encoding)
                lister.write(file, archive.path, is_local=not archive.stored)

        self.outer_sizes[archive.path] = archive.size
        try:
            return self.cache.entry((archive.path, archive.version, self.encoding), write)
        except DecodeError as fault:
            return fault

    def _add_members(self, archive: AudioRef, listing: tuple[str, int] | DecodeError) -> None:
        from audionorm.inputs.archives.members import read_listing

        top, stamp = archive.path, f"{hash64(archive.version):x}"
        self._listed.add(top, True)
        self._add_folder(top, top)
        if isinstance(listing, DecodeError):
            self._faults[top] = _File(
                replace(archive, fault=(listing.reason, listing.message)), True
            )
            return
        with open(listing[0], "rb") as rows:
            for member, text_start in read_listing(rows, listing[1]):
                name, zipped = _text(member.name), member.zipped
                fault = member.fault and (member.fault[0], _text(member.fault[1]))
                if not name:
                    self._faults[top] = _File(replace(archive, fault=fault, stored=None), True)
                    continue
                stored = Stored(top, member.steps, member.offset, zipped)
                file = AudioRef(
                    path=top + os.sep + name.replace("/", os.sep), size=member.size, fault=fault,
                    # Shards often give all their members one time, so that says nothing of a change.
                    version=f"{member.size}:{f'{zipped.crc:x}' if zipped else stamp}",
                    stored=Stored(listing[0], offset=text_start) if member.has_text else stored,
                )  # fmt: skip
                self.must_fetch |= member.is_audio and member.offset is None
                self._add_file(file, member.is_audio, top)

    # URLs

    def _entries_of(self, folder: str) -> list[remote.Listed] | None:
        try:
            return remote.entries_of(folder)
        except remote.DeniedError:
            if any((folder + os.sep).startswith(root + os.sep) for root in self.roots):
                raise
            return None  # A corpus's lists are looked for above the input, too.

    def _add_entries(self, folder: str, entries: list[remote.Listed] | None) -> None:
        self._listed.add(folder, True)
        if entries is not None:
            self._add_folder(folder, folder)
        for entry in entries or ():
            if not entry.name:
                fault = "unreadable", "keys with // cannot be read: give them single slashes"
                self._add_file(
                    AudioRef(path=f"{folder}{os.sep}(no name)", fault=fault), True, folder
                )
            elif entry.version is None:
                self._children.add(folder, entry.name)
                self._folders.add(folder + os.sep + entry.name, True)
            elif not entry.name.startswith(EXPORT_RECORD):
                self._add_remote(folder + os.sep + entry.name, entry)

    def _add_remote(self, url: str, entry: remote.Listed) -> None:
        file = AudioRef(path=url, size=entry.size, version=str(entry.version), stored=Stored(url))
        is_audio = has_audio_extension(entry.name) and not is_resource_fork(remote.slashed(url))
        self.must_fetch = True
        self._add_file(file, is_audio, url.rpartition(os.sep)[0])

    def _list_root(self, url: str) -> None:
        """An input may be one file, in a folder that cannot be listed."""
        if url not in self._folders and (entry := remote.look_at(url)) and entry.version:
            self._add_remote(url, entry)

    def _list_below(self, root: str) -> None:
        """List a remote folder a level at a time, and download its small texts, many at once."""
        level = [root] if not any(map(root.startswith, self.outer_sizes)) else []
        while level:
            new = [folder for folder in level if folder not in self._listed]
            listings = in_order(self._entries_of, new, remote.CONNECTIONS)
            for folder, entries in zip(new, listings, strict=True):
                self._add_entries(folder, entries)
            paths = (
                folder + os.sep + name
                for folder in level
                for name in dict.fromkeys(self._children.get(folder))
                if name != PRIVATE
            )
            below, texts = [], []
            for path in paths:
                if path in self._folders and path not in self.outer_sizes:
                    below.append(path)
                found = self._files.last(path)
                if found and not (found.is_audio or is_archive(path)) and may_be_text(path):
                    texts += [found.file] if found.file.size <= _SMALL_TEXT_BYTES else []
            list(in_order(self._download, texts, remote.CONNECTIONS))
            level = below

    def _download(self, file: AudioRef) -> tuple[str, int]:
        write = partial(shutil.copyfileobj, remote.RemoteFile(file.path, file.size))
        return self.cache.entry((file.path, file.version), write)


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")

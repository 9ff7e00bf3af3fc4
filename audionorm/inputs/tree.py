"""The members of archives and the files at URLs, as one tree. Each is listed when first needed."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, BinaryIO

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
from audionorm.inputs.input_cache import CacheEntry, InputCache
from audionorm.inputs.kinds import is_resource_fork, may_be_text
from audionorm.inputs.local_files import local_file
from audionorm.store import EXPORT_RECORD, PRIVATE

if TYPE_CHECKING:
    from audionorm.inputs.archives.listing import Member

log = logging.getLogger(__name__)

_SMALL_TEXT_BYTES = 2**20
_LISTING_THREADS = 4


class _Node(Record, frozen=True):
    file: AudioRef
    is_audio: bool


class InputTree:
    """`roots`, `cache` and `encoding` are as in `InputFileSystem`."""

    def __init__(self, roots: Iterable[str], cache: InputCache, encoding: str) -> None:
        self.roots = list(roots)
        self.encoding = encoding
        self.must_fetch = False
        """Whether it has any audio that a worker cannot open by itself."""

        self._cache = cache
        self._files = Table(_Node)
        self._folders = Table(bool)
        self._children = Table(str)
        self._listed = Table(bool)
        self._archive_sizes: dict[str, int] = {}
        """The listed archives that lie in no other archive."""

        self._damaged_archives: dict[str, AudioRef] = {}

    def file(self, path: str) -> AudioRef | None:
        """The member or the remote file at a path."""
        self._ensure_listed(os.path.dirname(path))
        if is_url(path) and path in self.roots and path not in self._files:
            self._add_remote_root(path)
        node = self._files.last(path)
        return node.file if node else None

    def names(self, folder: str) -> list[str] | None:
        """The entries of a folder or an archive, or None if it is neither."""
        self._ensure_listed(folder)
        return self._names_in(folder) if folder in self._folders else None

    def open_text(self, file: AudioRef) -> BinaryIO:
        """Open a file of the tree that is not audio. Raises DecodeError."""
        stored = file.stored
        if stored and stored.offset is None and not file.fault:
            if stored.steps:
                raise DecodeError("unreadable", "it is not a text file, or is too large for one")
            file = replace(file, stored=Stored(self._download(file).path, offset=0))
        return file.open()

    def walk(self, root: str) -> Iterator[tuple[AudioRef, bool]]:
        """Each file under an archive or a folder, by its name from there, and whether it is audio.

        A damaged archive comes first, with no name. It counts as audio, so that it fails as such.
        """
        self._ensure_listed(root)
        if is_url(root) and not root.startswith(tuple(self._archive_sizes)):
            self._list_remote_tree(root)
        if damaged := self._damaged_archives.get(root):
            yield replace(damaged, name=""), True
        folders = [("", root)]
        while folders:
            prefix, folder = folders.pop()
            for name in self._names_in(folder):
                path = folder + os.sep + name
                if node := self._files.last(path):
                    yield replace(node.file, name=prefix + name), node.is_audio
                if name != PRIVATE and self._is_plain_folder(path):
                    folders.append((f"{prefix}{name}/", path))

    def _names_in(self, folder: str) -> list[str]:
        return list(dict.fromkeys(self._children.get(folder)))

    def _is_plain_folder(self, path: str) -> bool:
        return path in self._folders and path not in self._archive_sizes

    def _ensure_listed(self, folder: str) -> None:
        """List the outermost archive on a path, or else the remote folder."""
        for match in ARCHIVE_IN_PATH.finditer(folder):
            path = folder[: match.end()]
            if path in self._archive_sizes:
                return
            if is_archive(path) and (archive := self._archive_at(path)):
                self.list_archives([archive])
                return
        names_a_bucket = folder.partition("://")[2].strip("./")
        if is_url(folder) and names_a_bucket and folder not in self._listed:
            self._add_remote_folder(folder, self._list_remote_folder(folder))

    def _add_file(self, file: AudioRef, top: str, *, is_audio: bool) -> None:
        folder, _, name = file.path.rpartition(os.sep)
        self._add_folder(folder, top)
        self._children.add(folder, name)
        self._files.add(file.path, _Node(file, is_audio))

    def _add_folder(self, folder: str, top: str) -> None:
        """Add a folder, and those above it as far as `top`."""
        while folder not in self._folders:
            self._folders.add(folder, True)
            if folder == top:
                return
            folder, _, name = folder.rpartition(os.sep)
            self._children.add(folder, name)

    # Archives. Their readers are imported when the first one is met.

    def list_archives(self, archives: Iterable[AudioRef]) -> None:
        """List several at once. Unpacking and waiting both free the GIL."""
        unlisted = [archive for archive in archives if archive.path not in self._listed]
        listings: Iterable[CacheEntry | DecodeError]
        if len(unlisted) > 1:
            listings = in_order(self._list_archive, unlisted, _LISTING_THREADS)
        else:
            listings = map(self._list_archive, unlisted)
        for archive, listing in zip(unlisted, listings, strict=True):
            self._add_archive(archive, listing)

    def open_archive(self, path: str) -> BinaryIO:
        """Open a listed archive that lies in no other."""
        if is_url(path):
            return remote.open_file(path, self._archive_sizes[path])
        return open(path, "rb")

    def _archive_at(self, path: str) -> AudioRef | None:
        if stored := self.file(path):
            return stored
        return local_file(path) if os.path.isfile(path) else None

    def _list_archive(self, archive: AudioRef) -> CacheEntry | DecodeError:
        from audionorm.inputs.archives.listing import write_listing

        def write(listing: BinaryIO) -> None:
            log.info("Listing %s.", archive.path)
            with self.open_archive(archive.path) if archive.stored else archive.open() as file:
                write_listing(listing, file, archive, self.encoding)

        self._archive_sizes[archive.path] = archive.size
        try:
            return self._cache.entry((archive.path, archive.version, self.encoding), write)
        except DecodeError as fault:
            return fault

    def _add_archive(self, archive: AudioRef, listing: CacheEntry | DecodeError) -> None:
        from audionorm.inputs.archives.listing import read_listing

        top = archive.path
        self._listed.add(top, True)
        self._add_folder(top, top)
        if isinstance(listing, DecodeError):
            self._damaged_archives[top] = replace(archive, fault=(listing.reason, listing.message))
            return
        stamp = f"{hash64(archive.version):x}"
        with open(listing.path, "rb") as rows:
            for member, text_offset in read_listing(rows, listing.length):
                if not member.name:
                    fault = member.decoded_fault()
                    self._damaged_archives[top] = replace(archive, fault=fault, stored=None)
                    continue
                if member.has_text:
                    stored = Stored(listing.path, offset=text_offset)
                else:
                    stored = Stored(top, member.steps, member.offset, member.zipped)
                if member.is_audio and member.offset is None:
                    self.must_fetch = True
                file = _member_file(member, top, stamp, stored)
                self._add_file(file, top, is_audio=member.is_audio)

    # URLs

    def _list_remote_folder(self, folder: str) -> list[remote.RemoteEntry] | None:
        try:
            return remote.entries_of(folder)
        except remote.DeniedError:
            if any((folder + os.sep).startswith(root + os.sep) for root in self.roots):
                raise
            return None  # A corpus's lists are looked for above the input, too.

    def _add_remote_folder(self, folder: str, entries: list[remote.RemoteEntry] | None) -> None:
        self._listed.add(folder, True)
        if entries is None:
            return
        self._add_folder(folder, folder)
        for entry in entries:
            path = folder + os.sep + entry.name
            if not entry.name:
                fault = "unreadable", "keys with // cannot be read: give them single slashes"
                self._add_file(
                    AudioRef(path=f"{path}(no name)", fault=fault), folder, is_audio=True
                )
            elif entry.version is None:
                self._children.add(folder, entry.name)
                self._folders.add(path, True)
            elif not entry.name.startswith(EXPORT_RECORD):
                self._add_remote_file(path, entry)

    def _add_remote_file(self, url: str, entry: remote.RemoteEntry) -> None:
        file = AudioRef(path=url, size=entry.size, version=str(entry.version), stored=Stored(url))
        is_audio = has_audio_extension(entry.name) and not is_resource_fork(remote.slashed(url))
        self.must_fetch = True
        self._add_file(file, url.rpartition(os.sep)[0], is_audio=is_audio)

    def _add_remote_root(self, url: str) -> None:
        """An input may be one file, in a folder that cannot be listed."""
        if url not in self._folders and (entry := remote.look_at(url)) and entry.version:
            self._add_remote_file(url, entry)

    def _list_remote_tree(self, root: str) -> None:
        """List a remote folder a level at a time, and download its small texts, many at once."""
        level = [root]
        while level:
            unlisted = [folder for folder in level if folder not in self._listed]
            listings = in_order(self._list_remote_folder, unlisted, remote.CONNECTIONS)
            for folder, entries in zip(unlisted, listings, strict=True):
                self._add_remote_folder(folder, entries)
            subfolders, texts = [], []
            for path in self._paths_in(level):
                if self._is_plain_folder(path):
                    subfolders.append(path)
                if (node := self._files.last(path)) and _is_small_text(node):
                    texts.append(node.file)
            list(in_order(self._download, texts, remote.CONNECTIONS))
            level = subfolders

    def _paths_in(self, folders: Iterable[str]) -> Iterator[str]:
        for folder in folders:
            for name in self._names_in(folder):
                if name != PRIVATE:
                    yield folder + os.sep + name

    def _download(self, file: AudioRef) -> CacheEntry:
        def write(copy: BinaryIO) -> None:
            with remote.open_file(file.path, file.size) as original:
                shutil.copyfileobj(original, copy)

        return self._cache.entry((file.path, file.version), write)


def _member_file(member: "Member", archive_path: str, stamp: str, stored: Stored) -> AudioRef:
    """`stamp` changes with the archive. Shards often give all their members one time."""
    if member.zipped:
        stamp = f"{member.zipped.crc:x}"
    return AudioRef(
        path=archive_path + os.sep + member.decoded_name().replace("/", os.sep),
        size=member.size,
        version=f"{member.size}:{stamp}",
        stored=stored,
        fault=member.decoded_fault(),
    )


def _is_small_text(node: _Node) -> bool:
    path = node.file.path
    if node.is_audio or is_archive(path):
        return False
    return may_be_text(path) and node.file.size <= _SMALL_TEXT_BYTES

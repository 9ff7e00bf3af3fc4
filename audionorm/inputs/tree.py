"""The members of archives and the files at URLs, as one tree. Each is listed when first needed."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, BinaryIO

from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.errors import DecodeError, writing_temporary
from audionorm.core.ids import hash64
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_archive, is_url
from audionorm.core.record import Record
from audionorm.core.records import AudioRef
from audionorm.core.stored import Stored
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.inputs.input_cache import CacheEntry, InputCache
from audionorm.inputs.kinds import kind_by_content, kind_by_name, may_be_text
from audionorm.inputs.local_files import local_file
from audionorm.store import EXPORT_RECORD, PRIVATE, ExportRecord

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

        self.archives_with_outputs: set[str] = set()
        """The listed archives that hold an output or an export."""

        self._cache = cache
        self._files = Table(_Node)
        self._folders = Table(bool)
        self._children = Table(str)
        self._listed = Table(bool)
        self._asked: set[str] = set()
        self._archive_sizes: dict[str, int] = {}
        """The listed archives that lie in no other archive."""

        self._damaged_archives: dict[str, AudioRef] = {}
        self._audio_bytes = Counter[str]()
        self._export_records: dict[str, AudioRef] = {}
        """By remote folder."""

    def file(self, path: str) -> AudioRef | None:
        """The member or the remote file at a path."""
        self._ensure_listed(os.path.dirname(path))
        if is_url(path) and path not in self._files and self._may_be_given_file(path):
            self._add_given_file(path)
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
            copy = self._download(file)
            if isinstance(copy, DecodeError):
                raise copy
            file = replace(file, stored=Stored(copy.path, offset=0))
        return file.open()

    def walk(self, root: str, output: str | None = None) -> Iterator[tuple[AudioRef, bool]]:
        """Each file under an archive or a folder, by its name from there, and whether it is audio.

        A damaged archive comes first, with no name. It counts as audio, so that it fails as such.
        At a URL, outputs and exports are passed over as `search` says.
        """
        self._ensure_listed(root)
        if is_url(root) and not root.startswith(tuple(self._archive_sizes)):
            self._list_remote_tree(root)
        if damaged := self._damaged_archives.get(root):
            yield replace(damaged, name=""), True
        folders = [("", root)]
        exported_states = Table(str)
        while folders:
            prefix, folder = folders.pop()
            if prefix and self._is_remote_output(folder):
                continue
            record = self._export_record(folder)
            if record and (prefix or (output and record.is_from(output))):
                for _, name, state in record:
                    exported_states.add(prefix + name, state)
            for name in self._names_in(folder):
                path = folder + os.sep + name
                node = self._files.last(path)
                if node and not _was_exported(node.file, exported_states.get(prefix + name)):
                    yield replace(node.file, name=prefix + name), node.is_audio
                if name != PRIVATE and self._is_plain_folder(path):
                    folders.append((f"{prefix}{name}/", path))

    def read_start(self, file: AudioRef, length: int) -> bytes | None:
        """The first bytes of any file or member, or None if it cannot be read."""
        from audionorm.inputs.archives.entry import ArchiveError, unpacking
        from audionorm.inputs.archives.reading import Cursor

        stored = file.stored
        with suppress(ArchiveError, DecodeError, remote.BadKeyError), unpacking():
            if stored and stored.steps:
                archive = self.open_archive(stored.file)
                with closing(Cursor(archive, stored.file, self.encoding)) as cursor:
                    return cursor.open(stored.steps, file.path).read(length)
            is_remote = stored and stored.offset is None
            with remote.open_file(file.path, file.size) if is_remote else file.open() as stream:
                return stream.read(length)
        return None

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

    def audio_bytes(self, path: str) -> int | None:
        """The unpacked size of the audio in a listed archive, or None if the archive is damaged."""
        return None if path in self._damaged_archives else self._audio_bytes[path]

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
        return self._cached((archive.path, archive.version + archive.stamp, self.encoding), write)

    def _cached(self, key: object, write: Callable[[BinaryIO], None]) -> CacheEntry | DecodeError:
        """The cache's entry, or the fault of the file that it would be made from."""
        try:
            return self._cache.entry(key, write)
        except DecodeError as fault:
            return fault
        except remote.BadKeyError as fault:
            return DecodeError("unreadable", fault.problem)

    def _add_archive(self, archive: AudioRef, listing: CacheEntry | DecodeError) -> None:
        from audionorm.inputs.archives.listing import read_listing

        top = archive.path
        self._listed.add(top, True)
        self._add_folder(top, top)
        if isinstance(listing, DecodeError):
            self._damaged_archives[top] = replace(archive, fault=(listing.reason, listing.message))
            return
        with open(listing.path, "rb") as rows:
            for member, text_offset in read_listing(rows, listing.length):
                if not member.name:
                    fault = member.decoded_fault()
                    size = member.size or archive.size
                    self._damaged_archives[top] = replace(
                        archive, size=size, fault=fault, stored=None
                    )
                    continue
                if PRIVATE.encode() in member.name:  # An export's record starts with it too.
                    self.archives_with_outputs.add(top)
                if member.is_audio:
                    self._audio_bytes[top] += member.size
                if member.has_text:
                    stored = Stored(listing.path, offset=text_offset)
                else:
                    stored = Stored(top, member.steps, member.offset, member.zipped)
                if member.is_audio and member.offset is None:
                    self.must_fetch = True
                file = _member_file(member, archive, stored)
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
            elif entry.name == EXPORT_RECORD:
                self._export_records[folder] = AudioRef(path=path, size=entry.size)
            elif not entry.name.startswith(EXPORT_RECORD):
                self._add_remote_file(path, entry)

    def _add_remote_file(self, url: str, entry: remote.RemoteEntry) -> None:
        name = remote.slashed(url)
        is_audio, fault = kind_by_name(name) or kind_by_content(name, None)
        file = AudioRef(
            path=url, size=entry.size, version=str(entry.version), stored=Stored(url), fault=fault
        )
        self.must_fetch = True
        self._add_file(file, url.rpartition(os.sep)[0], is_audio=is_audio)

    def _is_remote_output(self, folder: str) -> bool:
        return folder in self._listed and PRIVATE in self._names_in(folder)

    def _export_record(self, folder: str) -> ExportRecord | None:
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

    def _may_be_given_file(self, url: str) -> bool:
        """Whether a URL is an input, or the archive that an input lies in."""
        if url in self._folders or url in self._asked:
            return False
        return url in self.roots or (
            is_archive(url) and any(root.startswith(url + os.sep) for root in self.roots)
        )

    def _add_given_file(self, url: str) -> None:
        """An input may be one file, in a folder that cannot be listed."""
        self._asked.add(url)
        try:
            entry = remote.look_at(url)
        except remote.DeniedError:
            # One who may only list a folder is refused when asking for a file of its name.
            if not is_archive(url) and self.names(url):
                return
            raise
        if entry and entry.version:
            self._add_remote_file(url, entry)

    def _list_remote_tree(self, root: str) -> None:
        """List a remote folder a level at a time, and download its small texts, many at once."""
        level = [root]
        while level:
            unlisted = [folder for folder in level if folder not in self._listed]
            listings = in_order(self._list_remote_folder, unlisted, remote.CONNECTIONS)
            for folder, entries in zip(unlisted, listings, strict=True):
                self._add_remote_folder(folder, entries)
            level = [
                folder for folder in level if folder == root or not self._is_remote_output(folder)
            ]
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

    def _download(self, file: AudioRef) -> CacheEntry | DecodeError:
        def write(copy: BinaryIO) -> None:
            with remote.open_file(file.path, file.size) as original:
                shutil.copyfileobj(original, copy)

        return self._cached((file.path, file.version), write)


def _member_file(member: "Member", archive: AudioRef, stored: Stored) -> AudioRef:
    """Only a zip has checksums. Other members change with their archive: shards give all one time."""
    version = member.zipped.crc if member.zipped else hash64(archive.version)
    return AudioRef(
        path=archive.path + os.sep + member.decoded_name().replace("/", os.sep),
        size=member.size,
        version=f"{member.size}:{version:x}",
        stamp="" if member.zipped else archive.stamp,
        stored=stored,
        fault=member.decoded_fault(),
    )


def _was_exported(file: AudioRef, states: list[str]) -> bool:
    """Only sizes are compared, since an export may have been made in a folder and then uploaded.

    A state with no size is that of an upload that has not ended.
    """
    sizes = [state.partition(":")[0] for state in states]
    return any(size == str(file.size) or not size.isdecimal() for size in sizes)


def _is_small_text(node: _Node) -> bool:
    path = node.file.path
    if node.is_audio or node.file.fault or is_archive(path):
        return False
    return may_be_text(path) and node.file.size <= _SMALL_TEXT_BYTES

"""The members of archives and the files at URLs, as one tree. Each is listed when first needed."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, BinaryIO

from msgspec.structs import replace

from audionorm.core.errors import DecodeError
from audionorm.core.ids import hash64
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_archive, is_url
from audionorm.core.records import AudioRef
from audionorm.core.stored import Stored
from audionorm.core.threads import in_order
from audionorm.inputs import remote
from audionorm.inputs.input_cache import CacheEntry, InputCache
from audionorm.inputs.listed_files import ListedFiles
from audionorm.inputs.local_files import local_file
from audionorm.inputs.remote_folders import RemoteFolders, cached_or_fault
from audionorm.store import PRIVATE

if TYPE_CHECKING:
    from audionorm.inputs.archives.listing import Member

log = logging.getLogger(__name__)

_LISTING_THREADS = 4


class InputTree:
    """`roots`, `cache` and `encoding` are as in `InputFileSystem`."""

    def __init__(self, roots: Iterable[str], cache: InputCache, encoding: str) -> None:
        self.roots = list(roots)
        self.encoding = encoding
        self.archives_with_outputs: set[str] = set()
        """The listed archives that hold an output or an export."""

        self._cache = cache
        self._listed = ListedFiles()
        self._remote = RemoteFolders(self._listed, cache, self.roots)
        self._asked: set[str] = set()
        self._damaged_archives: dict[str, AudioRef] = {}
        self._audio_bytes = Counter[str]()

    @property
    def must_fetch(self) -> bool:
        """Whether it has any audio that a worker cannot open by itself."""
        return self._listed.must_fetch

    def file(self, path: str) -> AudioRef | None:
        """The member or the remote file at a path."""
        self._ensure_listed(os.path.dirname(path))
        if is_url(path) and path not in self._listed.files and self._may_be_given_file(path):
            self._add_given_file(path)
        node = self._listed.files.last(path)
        return node.file if node else None

    def names(self, folder: str) -> list[str] | None:
        """The entries of a folder or an archive, or None if it is neither."""
        self._ensure_listed(folder)
        return self._listed.names_in(folder) if folder in self._listed.folders else None

    def open_text(self, file: AudioRef) -> BinaryIO:
        """Open a file of the tree that is not audio. Raises DecodeError."""
        stored = file.stored
        if stored and stored.offset is None and not file.fault:
            if stored.steps:
                raise DecodeError("unreadable", "it is not a text file, or is too large for one")
            copy = self._remote.download(file)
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
        if is_url(root) and not root.startswith(tuple(self._listed.archive_sizes)):
            self._remote.list_tree(root)
        if damaged := self._damaged_archives.get(root):
            yield replace(damaged, name=""), True
        folders = [("", root)]
        exported_states = Table(str)
        while folders:
            prefix, folder = folders.pop()
            if prefix and self._remote.is_output(folder):
                continue
            record = self._remote.export_record(folder)
            if record and (prefix or (output and record.is_from(output))):
                for _, name, state in record:
                    exported_states.add(prefix + name, state)
            for name in self._listed.names_in(folder):
                path = folder + os.sep + name
                node = self._listed.files.last(path)
                if node and not _was_exported(node.file, exported_states.get(prefix + name)):
                    yield replace(node.file, name=prefix + name), node.is_audio
                if name != PRIVATE and self._listed.is_plain_folder(path):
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

    def _ensure_listed(self, folder: str) -> None:
        """List the outermost archive on a path, or else the remote folder."""
        for match in ARCHIVE_IN_PATH.finditer(folder):
            path = folder[: match.end()]
            if path in self._listed.archive_sizes:
                return
            if is_archive(path) and (archive := self._archive_at(path)):
                self.list_archives([archive])
                return
        names_a_bucket = folder.partition("://")[2].strip("./")
        if is_url(folder) and names_a_bucket and folder not in self._listed.containers:
            self._remote.list_folder(folder)

    def _may_be_given_file(self, url: str) -> bool:
        """Whether a URL is an input, or the archive that an input lies in."""
        if url in self._listed.folders or url in self._asked:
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
            self._remote.add_file(url, entry)

    # Archives. Their readers are imported when the first one is met.

    def list_archives(self, archives: Iterable[AudioRef]) -> None:
        """List several at once. Unpacking and waiting both free the GIL."""
        unlisted = [archive for archive in archives if archive.path not in self._listed.containers]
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
            return remote.open_file(path, self._listed.archive_sizes[path])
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

        self._listed.archive_sizes[archive.path] = archive.size
        return cached_or_fault(
            self._cache, (archive.path, archive.version + archive.stamp, self.encoding), write
        )

    def _add_archive(self, archive: AudioRef, listing: CacheEntry | DecodeError) -> None:
        from audionorm.inputs.archives.listing import read_listing

        top = archive.path
        self._listed.containers.add(top, True)
        self._listed.add_folder(top, top)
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
                    self._listed.must_fetch = True
                file = _member_file(member, archive, stored)
                self._listed.add_file(file, top, is_audio=member.is_audio)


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

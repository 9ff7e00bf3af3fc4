"""List an archive, and the archives inside it, in one pass.

A listing is a row for each member. The bytes of a text file follow its row, so that reading
metadata unpacks nothing again.
"""

import io
import re
import shutil
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import msgspec
from msgspec.structs import replace

from audionorm.audio import has_audio_extension, pointer_kind, unsupported_kind
from audionorm.core import limits
from audionorm.core.input_paths import is_archive
from audionorm.core.records import AudioRef
from audionorm.core.stored import Zipped
from audionorm.inputs.archives.entry import ArchiveError, Entry, LimitError, unpacking
from audionorm.inputs.archives.reading import entries_of, open_seekable
from audionorm.inputs.kinds import (
    HEAD_BYTES,
    is_resource_fork,
    kind_by_content,
    kind_by_name,
    may_be_text,
)

_SIGNATURE_BYTES = 256
_LENGTH_BYTES = 4
_LEAST_COST_BYTES = 2**11
"""What an empty member counts as, so that millions of them are past the limit too."""


class Member(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A row of a listing. The row for an archive's own fault has that archive's name, or none.

    Its texts are bytes, since a name need not be valid Unicode.
    """

    name: bytes
    steps: tuple[int, ...] = ()
    size: int = 0
    is_audio: bool = False
    offset: int | None = None
    zipped: Zipped | None = None
    fault: tuple[str, bytes] | None = None
    has_text: bool = False
    """Whether its bytes follow it in the listing."""

    def decoded_name(self) -> str:
        return _decode(self.name)

    def decoded_fault(self) -> tuple[str, str] | None:
        if self.fault is None:
            return None
        reason, message = self.fault
        return reason, _decode(message)


def write_listing(listing: BinaryIO, file: BinaryIO, archive: AudioRef, encoding: str) -> None:
    """List `archive`, which is open as `file`. One that is past a limit gets only a row for that."""
    writer = _ListingWriter(listing, limits.most_unpacked(archive.size), encoding)
    place = _Place(name="", steps=(), offset=None if archive.stored else 0)
    try:
        writer.add_archive(file, archive.path, place)
    except LimitError as cause:
        writer.rewind(0)
        writer.add_row(Member(b"", is_audio=True, fault=("limit", _encode(str(cause)))))


def read_listing(listing: BinaryIO, length: int) -> Iterator[tuple[Member, int]]:
    """Each member, and where its text would start."""
    decoder = msgspec.msgpack.Decoder(Member)
    while listing.tell() < length:
        row_length = int.from_bytes(listing.read(_LENGTH_BYTES))
        member = decoder.decode(listing.read(row_length))
        yield member, listing.tell()
        if member.has_text:
            listing.seek(member.size, io.SEEK_CUR)


class _Place(NamedTuple):
    """Where an archive or a member is in the outermost archive."""

    name: str
    steps: tuple[int, ...]
    offset: int | None
    """Where it starts in the outermost file, if a worker can read it there."""

    def name_of(self, member_name: str) -> str:
        return f"{self.name}/{member_name}" if self.name else member_name

    def of_entry(self, entry: Entry, step: int) -> "_Place":
        offset = None
        if self.offset is not None and entry.offset is not None:
            offset = self.offset + entry.offset
        return _Place(self.name_of(entry.name), (*self.steps, step), offset)


class _ListingWriter:
    def __init__(self, listing: BinaryIO, max_unpacked_bytes: int, encoding: str) -> None:
        self._listing = listing
        self._bytes_left = max_unpacked_bytes
        self._encoding = encoding

    def rewind(self, position: int) -> None:
        """Take back the rows from a position on."""
        self._listing.seek(position)
        self._listing.truncate()

    def add_row(self, member: Member) -> None:
        row = msgspec.msgpack.encode(member)
        self._listing.write(len(row).to_bytes(_LENGTH_BYTES) + row)

    def add_archive(self, file: BinaryIO, name: str, place: _Place) -> None:
        start = self._listing.tell()
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        if fault := _fault_of_kind(head := file.read(_SIGNATURE_BYTES)):
            pointed_size = re.search(rb"^size (\d{1,15})$", head, re.MULTILINE)
            self._add_fault(place.name, int(pointed_size[1]) if pointed_size else size, *fault)
            return
        file.seek(0)
        listed_bytes = 0
        try:
            for step, entry in enumerate(entries_of(file, name, self._encoding)):
                self._count(entry, place.name_of(entry.name))
                listed_bytes += entry.size
                if entry.name:
                    self._add_entry(file, entry, place.of_entry(entry, step))
        except ArchiveError as error:
            if error.spoils_all:
                self.rewind(start)
            elif cut_member := error.cut_member:
                member_name = place.name_of(cut_member)
                _check_name(member_name)
                is_audio = has_audio_extension(cut_member)
                message = "its archive ends in it"
                self._add_fault(member_name, 0, "unreadable", message, is_audio=is_audio)
            self._add_fault(place.name, max(size, listed_bytes), "unreadable", str(error))

    def _count(self, entry: Entry, name: str) -> None:
        """Raises LimitError if a member takes the archive past a limit."""
        _check_name(name)
        folder_bytes = name.count("/") * len(name)  # The path of each folder above it is kept.
        self._bytes_left -= max(entry.size, folder_bytes, _LEAST_COST_BYTES)
        if self._bytes_left < 0:
            raise LimitError(limits.TOO_MUCH_UNPACKED)

    def _add_entry(self, file: BinaryIO, entry: Entry, place: _Place) -> None:
        name = place.name
        is_audio = entry.is_audio or (has_audio_extension(name) and not is_resource_fork(name))
        member = Member(
            _encode(name), place.steps, entry.size, is_audio, place.offset, entry.zipped
        )
        start = self._listing.tell()
        try:
            if entry.fault:
                raise ArchiveError(entry.fault)
            if is_audio or is_resource_fork(name):
                self.add_row(member)
            elif is_archive(name):
                self._add_inner_archive(file, entry, place)
            else:
                self._add_by_content(member, entry)
        except ArchiveError as fault:
            self.rewind(start)
            is_audio = is_audio or is_archive(name)
            self._add_fault(name, entry.size, "unreadable", str(fault), is_audio=is_audio)

    def _add_inner_archive(self, file: BinaryIO, entry: Entry, place: _Place) -> None:
        if len(place.steps) == limits.MAX_ARCHIVE_DEPTH:
            raise LimitError(limits.TOO_DEEP)
        if entry.zipped:
            place = place._replace(offset=None)
        with open_seekable(entry, file) as inner:
            self.add_archive(inner, place.name, place)

    def _add_by_content(self, member: Member, entry: Entry) -> None:
        """Add a member that may be audio without the extension, or metadata."""
        is_text = may_be_text(entry.name) and entry.size <= limits.MAX_LIST_BYTES
        kind = kind_by_name(entry.name)
        if kind and not is_text:
            self.add_row(member)
            return
        with unpacking():
            stream = entry.open()
            head = stream.read(HEAD_BYTES)
            is_audio, fault = kind or kind_by_content(entry.name, head)
            if fault:
                self._add_fault(member.decoded_name(), entry.size, *fault, is_audio=is_audio)
                return
            has_text = is_text and not is_audio
            self.add_row(replace(member, is_audio=is_audio, has_text=has_text))
            if has_text:
                end = self._listing.tell() + entry.size
                self._listing.write(head)
                shutil.copyfileobj(stream, self._listing)
                if self._listing.tell() != end:
                    raise ArchiveError("it is shorter than its header says")

    def _add_fault(
        self, name: str, size: int, reason: str, message: str, *, is_audio: bool = True
    ) -> None:
        """`size` is about what is lost with it."""
        fault = reason, _encode(message)
        self.add_row(Member(_encode(name), size=size, is_audio=is_audio, fault=fault))


def _fault_of_kind(head: bytes) -> tuple[str, str] | None:
    """The reason and the message, if what is named as an archive is something else."""
    if problem := pointer_kind(head):
        return "unreadable", problem
    if problem := unsupported_kind("", head):
        return "unsupported", problem
    return None


def _check_name(name: str) -> None:
    if len(name) > limits.MAX_MEMBER_CHARACTERS or name.count("/") > limits.MAX_MEMBER_DEPTH:
        raise LimitError(
            f"the name of its member {name[:40]}... is past the limit of "
            f"{limits.MAX_MEMBER_DEPTH} folders or {limits.MAX_MEMBER_CHARACTERS:,} characters"
        )


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")

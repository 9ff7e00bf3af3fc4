"""List an archive and those inside it in one pass, and find the listed members again in another."""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import BinaryIO, cast

import msgspec
from msgspec.structs import replace

from audionorm.audio import has_audio_extension, identify
from audionorm.core import limits
from audionorm.core.errors import RunError, load
from audionorm.core.extras import require_extra
from audionorm.core.input_paths import is_archive, is_parquet
from audionorm.core.slices import Slice
from audionorm.core.stored import Zipped, spooled
from audionorm.inputs.archives.entry import ArchiveError, Entry, unpacking
from audionorm.inputs.archives.tars import tar_entries
from audionorm.inputs.archives.zips import ZIP_START, zip_entries
from audionorm.inputs.kinds import is_resource_fork, may_be_audio, may_be_text

_HEAD_BYTES = 2**14
_LEAST_COST_BYTES = 2**11
"""What an empty member counts as, so that millions of them are past the limit too."""


class Member(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A row of a listing. The row for an archive's own fault has that archive's name, or none."""

    name: bytes
    steps: tuple[int, ...] = ()
    size: int = 0
    is_audio: bool = False
    offset: int | None = None
    zipped: Zipped | None = None
    fault: tuple[str, bytes] | None = None
    has_text: bool = False
    """Whether its bytes follow it in the listing, so that reading metadata unpacks nothing again."""


class _LimitError(Exception):
    pass


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def entries_of(file: BinaryIO, name: str, encoding: str) -> Iterator[Entry]:
    """Content decides between tar and zip, since browsers unpack and people rename."""
    if is_parquet(name):
        require_extra("parquet", name)
        read: Callable[..., Iterator[Entry]] = load(f"{__package__}.parquet:parquet_entries")
    else:
        read = zip_entries if file.read(4) in (ZIP_START, b"PK\5\6") else tar_entries
    file.seek(0)
    return read(file, encoding)


def _opened_to_seek(entry: Entry, file: BinaryIO) -> BinaryIO:
    if entry.offset is not None and not entry.zipped:
        return cast(BinaryIO, Slice(file, entry.offset, entry.offset + entry.size))
    with unpacking():
        return spooled(entry.open())


class Lister:
    """Writes the listing of an archive of `size` bytes to `out`."""

    def __init__(self, out: BinaryIO, size: int, encoding: str) -> None:
        self._out, self._encoding, self._room = out, encoding, limits.most_unpacked(size)

    def write(self, file: BinaryIO, name: str, *, is_local: bool) -> None:
        try:
            self._archive(file, name, "", (), 0 if is_local else None)
        except _LimitError as cause:
            self._rewind(0)
            self._add(Member(b"", is_audio=True, fault=("limit", _bytes(str(cause)))))

    def _rewind(self, position: int) -> None:
        self._out.truncate(self._out.seek(position))

    def _add(self, member: Member) -> None:
        row = msgspec.msgpack.encode(member)
        self._out.write(len(row).to_bytes(4) + row)

    def _add_fault(self, name: str, message: object, *, is_audio: bool = True) -> None:
        fault = "unreadable", _bytes(str(message))
        self._add(Member(_bytes(name), is_audio=is_audio, fault=fault))

    def _archive(
        self, file: BinaryIO, name: str, prefix: str, steps: tuple[int, ...], base: int | None
    ) -> None:
        """`base` is where it starts in the outermost file, if it lies there as it is."""
        start = self._out.tell()
        try:
            for step, entry in enumerate(entries_of(file, name, self._encoding)):
                self._room -= max(entry.size, _LEAST_COST_BYTES)
                if self._room < 0:
                    raise _LimitError(limits.TOO_MUCH_UNPACKED)
                if entry.name:
                    self._entry(file, entry, prefix + entry.name, (*steps, step), base)
        except ArchiveError as fault:
            if fault.spoils:
                self._rewind(start)
            elif fault.inside:
                is_audio = has_audio_extension(fault.inside)
                self._add_fault(prefix + fault.inside, "its archive ends in it", is_audio=is_audio)
            self._add_fault(prefix[:-1], fault)

    def _entry(
        self, file: BinaryIO, entry: Entry, name: str, steps: tuple[int, ...], base: int | None
    ) -> None:
        is_audio = entry.is_audio or (has_audio_extension(name) and not is_resource_fork(name))
        offset = None if base is None or entry.offset is None else base + entry.offset
        member = Member(_bytes(name), steps, entry.size, is_audio, offset, entry.zipped)
        start = self._out.tell()
        try:
            if entry.fault:
                raise ArchiveError(entry.fault)
            if is_audio or is_resource_fork(name):
                self._add(member)
            elif not is_archive(name):
                self._other(member, entry)
            elif len(steps) == limits.MAX_ARCHIVE_DEPTH:
                raise _LimitError(limits.TOO_DEEP)
            else:
                with _opened_to_seek(entry, file) as inner:
                    self._archive(inner, name, f"{name}/", steps, None if entry.zipped else offset)
        except ArchiveError as fault:
            self._rewind(start)
            self._add_fault(name, fault, is_audio=is_audio or is_archive(name))

    def _other(self, member: Member, entry: Entry) -> None:
        """A member that may be audio by its content, or metadata."""
        is_text = may_be_text(entry.name) and entry.size <= limits.MAX_LIST_BYTES
        if not (is_text or may_be_audio(entry.name)):
            self._add(member)
            return
        with unpacking():
            stream = entry.open()
            head = stream.read(_HEAD_BYTES)
            is_audio = may_be_audio(entry.name) and identify(io.BytesIO(head))[0] is not None
            self._add(replace(member, is_audio=is_audio, has_text=is_text and not is_audio))
            if is_text and not is_audio:
                end = self._out.tell() + entry.size
                self._out.write(head)
                shutil.copyfileobj(stream, self._out)
                if self._out.tell() != end:
                    raise ArchiveError("it is shorter than its header says")


def read_listing(file: BinaryIO, end: int) -> Iterator[tuple[Member, int]]:
    """Each member, and where its text would start."""
    decoder = msgspec.msgpack.Decoder(Member)
    while file.tell() < end:
        member = decoder.decode(file.read(int.from_bytes(file.read(4))))
        yield member, file.tell()
        if member.has_text:
            file.seek(member.size, 1)


class Cursor(ExitStack):
    """A pass over an archive, which it closes. Members must be asked for in their order."""

    def __init__(self, file: BinaryIO, name: str, encoding: str) -> None:
        super().__init__()
        self._file, self._encoding = self.enter_context(file), encoding
        self._entries = enumerate(entries_of(file, name, encoding))
        self._inner: Cursor | None = None
        self.callback(self._leave_inner)
        self.steps: tuple[int, ...] = (-1,)

    def _leave_inner(self) -> None:
        if self._inner:
            self._inner.close()
        self._inner = None

    def open(self, steps: tuple[int, ...], path: str) -> BinaryIO:
        """`path` is that of the member as it was listed. Raises ArchiveError."""
        if steps[0] != self.steps[0]:
            self._leave_inner()
            self._entry = next((each for at, each in self._entries if at == steps[0]), None)
        self.steps, entry = steps, self._entry
        if not (entry and f"/{entry.name}/" in path.replace("\\", "/") + "/"):
            raise RunError(f"The archive of {path} has changed. Run the same command again.")
        if len(steps) == 1:
            return entry.open()
        if not self._inner:
            self._inner = Cursor(_opened_to_seek(entry, self._file), entry.name, self._encoding)
        return self._inner.open(steps[1:], path)

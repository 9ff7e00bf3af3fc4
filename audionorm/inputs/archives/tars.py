"""Tar, plain or compressed. It is read forwards only."""

import bz2
import gzip
import lzma
import re
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, cast

from audionorm.core import limits
from audionorm.core.ids import raw_bytes
from audionorm.core.stored import COPY_BYTES
from audionorm.inputs.archives.entry import (
    LINK_FAULT,
    ArchiveError,
    Entry,
    clean_name,
    decoded_name,
    unpacking,
)

_COMPRESSIONS: dict[bytes, Callable[[BinaryIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_MOST_PADDING_BYTES = 2**20


class _NoHeaderError(Exception):
    def __init__(self, *, is_end_of_file: bool) -> None:
        super().__init__()
        self.is_end_of_file = is_end_of_file


class _Header(tarfile.TarInfo):
    """tarfile takes a missing or damaged header for the archive's end, and trusts a header's size."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(tar)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except (tarfile.TarError, EOFError, ValueError, IndexError, RecursionError) as cause:
            raise _NoHeaderError(is_end_of_file=isinstance(cause, EOFError)) from None

    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        if self.size < 0 or (not self.isreg() and self.size > limits.MAX_TAR_HEADER_BYTES):
            raise _NoHeaderError(is_end_of_file=False)
        return super()._proc_member(tar)  # type: ignore[misc]


def tar_entries(file: BinaryIO, encoding: str) -> Iterator[Entry]:
    """A tar's members. Raises ArchiveError after the last whole one, if the tar is damaged."""
    stream = _decompressed(file)
    is_compressed = stream is not file
    last = None
    try:
        with unpacking():
            tar: Any = tarfile.TarFile(fileobj=stream, tarinfo=_Header, encoding="utf-8")
            while member := tar.next():
                tar.members.clear()  # Or it would hold millions.
                last = clean_name(decoded_name(raw_bytes(member.name), encoding))
                is_range = not (is_compressed or member.issparse())
                yield Entry(
                    name="" if member.isdir() else last,
                    size=member.size,
                    open=partial(tar.extractfile, member),
                    offset=member.offset_data if is_range else None,
                    fault=None if member.isreg() else LINK_FAULT,
                )
    except _NoHeaderError as cause:
        raise _header_fault(cause, last, is_compressed=is_compressed) from None
    except ArchiveError as fault:
        if fault.spoils_all:
            raise
        raise ArchiveError(f"it is cut off inside its member {last}", cut_member=last) from None
    _check_end(stream, last, is_compressed=is_compressed)


def _decompressed(file: BinaryIO) -> BinaryIO:
    head = file.read(16)
    file.seek(0)
    for signature, decompress in _COMPRESSIONS.items():
        if re.match(signature, head):
            return cast(BinaryIO, decompress(file))
    return file


def _header_fault(cause: _NoHeaderError, last: str | None, *, is_compressed: bool) -> ArchiveError:
    if last is None:
        return ArchiveError("it is not a tar or a zip, or it is one part of a split one")
    if is_compressed and not cause.is_end_of_file:
        # Damage to a compressed stream shows only some way on.
        return ArchiveError(f"it is damaged, at or before its member {last}", spoils_all=True)
    return ArchiveError(f"it is cut off or damaged after its member {last}")


def _check_end(stream: BinaryIO, last: str | None, *, is_compressed: bool) -> None:
    """Only zeros may follow the end. Reading them makes the decompressor compare its checksum."""
    with unpacking():
        for _ in range(_MOST_PADDING_BYTES // COPY_BYTES + 2):
            try:
                rest = stream.read(COPY_BYTES)
            except EOFError:
                raise ArchiveError(f"it is cut off after its member {last}") from None
            except gzip.BadGzipFile as cause:
                if not str(cause).startswith("Not a gzipped"):  # Such bytes follow the checksum.
                    raise
                return
            if not rest:
                return
            if rest.strip(b"\0"):
                raise ArchiveError(
                    f"more follows its end, after its member {last}, as when tars are joined: "
                    "unpack it with `tar -xi`",
                    spoils_all=is_compressed,
                )
    # A download manager makes the whole file first, so what has not arrived is zeros.
    raise ArchiveError(f"only zeros follow from inside its member {last}", cut_member=last)

"""Tar, plain or compressed. It is read forwards only."""

import bz2
import gzip
import lzma
import re
import tarfile
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from audionorm.core import limits
from audionorm.core.ids import raw_bytes
from audionorm.core.stored import COPY_BYTES
from audionorm.inputs.archives.entry import (
    LINK,
    ArchiveError,
    Entry,
    clean_name,
    decoded_name,
    unpacking,
)

_COMPRESSIONS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_MOST_PADDING_BYTES = 2**20


class _NoHeaderError(Exception):
    """Its argument says whether the archive simply ends there."""


class _Header(tarfile.TarInfo):
    """tarfile takes a missing or damaged header for the archive's end, and trusts a header's size."""

    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(tar)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except (tarfile.TarError, EOFError, ValueError, IndexError, RecursionError) as cause:
            raise _NoHeaderError(isinstance(cause, EOFError)) from None

    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        if self.size < 0 or (not self.isreg() and self.size > limits.MAX_TAR_HEADER_BYTES):
            raise _NoHeaderError(False)
        return super()._proc_member(tar)  # type: ignore[misc]


def tar_entries(file: BinaryIO, encoding: str) -> Iterator[Entry]:
    head, last = file.read(16), None
    file.seek(0)
    unpack = next((how for magic, how in _COMPRESSIONS.items() if re.match(magic, head)), None)
    stream = unpack(file) if unpack else file
    try:
        with unpacking():
            tar: Any = tarfile.TarFile(fileobj=stream, tarinfo=_Header, encoding="utf-8")
            while member := tar.next():
                tar.members.clear()
                last = clean_name(decoded_name(raw_bytes(member.name), encoding))
                is_range = not (unpack or member.issparse())
                yield Entry(
                    last if not member.isdir() else "", member.size, partial(tar.extractfile, member),
                    offset=member.offset_data if is_range else None,
                    fault=None if member.isreg() else LINK,
                )  # fmt: skip
    except _NoHeaderError as cause:
        if last is None:
            raise ArchiveError(
                "it is not a tar or a zip, or it is one part of a split one"
            ) from None
        if unpack and not cause.args[0]:  # Damage to a compressed stream shows only some way on.
            raise ArchiveError(
                f"it is damaged, at or before its member {last}", spoils=True
            ) from None
        raise ArchiveError(f"it is cut off or damaged after its member {last}") from None
    except ArchiveError as fault:
        if fault.spoils:
            raise
        raise ArchiveError(f"it is cut off inside its member {last}", inside=last) from None
    _check_end(stream, last, is_compressed=bool(unpack))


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
                    spoils=is_compressed,
                )
    # A download manager makes the whole file first, so what has not arrived is zeros.
    raise ArchiveError(f"only zeros follow from inside its member {last}", inside=last)

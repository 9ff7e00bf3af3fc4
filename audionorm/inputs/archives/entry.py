"""What the reader of each kind of archive gives."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from audionorm.core.stored import Zipped

LINK_FAULT = "it is a link or a device, and those are not followed inside archives"


class Entry(NamedTuple):
    """A member. `open` works until the next one is asked for. A folder's entry has no name."""

    name: str
    size: int
    open: Callable[[], BinaryIO]
    offset: int | None = None
    zipped: Zipped | None = None
    """As in `Stored`, from the start of this archive."""

    fault: str | None = None
    """Why it cannot be read."""

    is_audio: bool = False
    """Whether it is known to be, whatever its name."""


class ArchiveError(Exception):
    """An archive cannot be read any further."""

    def __init__(
        self, message: str, *, spoils_all: bool = False, cut_member: str | None = None
    ) -> None:
        super().__init__(message)
        self.spoils_all = spoils_all
        """Whether the members so far cannot be trusted either."""

        self.cut_member = cut_member
        """The member in which the archive ends."""


class LimitError(Exception):
    """An archive is past a limit, so none of it is read."""


@contextmanager
def unpacking() -> Iterator[None]:
    """Turn what the libraries raise for bad data into ArchiveError. A disk's errors have a number."""
    try:
        yield
    except (EOFError, tarfile.TarError) as cause:
        raise ArchiveError(str(cause)) from None
    except (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as cause:
        if getattr(cause, "errno", None):
            raise
        raise ArchiveError(f"it cannot be unpacked ({cause})", spoils_all=True) from None


def clean_name(name: str) -> str:
    """A relative name with `/`. It is only ever a name, and never becomes a path on a disk."""
    parts = name.replace("\\", "/").replace("\0", "").split("/")
    return "/".join("__" if part == ".." else part for part in parts if part not in ("", "."))


def decoded_name(raw: bytes, encoding: str) -> str:
    """Archives do not record the encoding of their names, so `text.encoding` applies to them too."""
    try:
        return raw.decode()
    except UnicodeError:
        return raw.decode(encoding, "surrogateescape")

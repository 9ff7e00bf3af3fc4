"""Files at URLs, through fsspec. Every fault on the way is a RunError, so no source is blamed."""

import os
import time
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

from audionorm.core.errors import ConfigError, RunError
from audionorm.core.extras import install_advice, require_extra
from audionorm.core.ids import hash64

R = TypeVar("R")

CONNECTIONS = 16
_BLOCK_BYTES = 2**23
_PAUSES_SECONDS = (0.5, 2)
_VERSION_KEYS = ("ETag", "etag", "generation", "blob_id", "mtime", "LastModified", "updated")


class DeniedError(RunError):
    """The credentials are absent or wrong, or do not allow this."""


class RemoteEntry(NamedTuple):
    """An entry of a remote folder. A folder has no `version`. Keys with `//` lie in one with no name."""

    name: str
    size: int
    version: str | None


def slashed(url: str) -> str:
    """A URL as its storage knows it. Our paths have backslashes on Windows."""
    return url.replace(os.sep, "/")


def _file_system(url: str) -> tuple[Any, str]:
    require_extra("cloud", url)
    import fsspec

    try:
        return fsspec.core.url_to_fs(slashed(url), use_listings_cache=False)  # type: ignore[no-any-return]
    except ImportError as cause:
        remedy = install_advice("cloud") if url.startswith("s3") else "Install what it names"
        raise RunError(f"{url} cannot be opened: {cause}. {remedy}.") from None
    except ValueError as cause:
        raise ConfigError(f"{url} cannot be opened: {cause}. Check its start.") from None


def _attempt(url: str, action: Callable[[], R]) -> R:
    """Try three times. Only FileNotFoundError is left to the caller."""
    pauses = iter(_PAUSES_SECONDS)
    while True:
        try:
            return action()
        except (FileNotFoundError, NotADirectoryError):
            raise FileNotFoundError(url) from None
        except Exception as cause:  # Each storage's library has exceptions of its own.
            if isinstance(cause, PermissionError) or "Credential" in type(cause).__name__:
                raise DeniedError(
                    f"Access to {url} was refused ({cause}). Check the credentials, and run the same "
                    "command. For a public S3 bucket, set FSSPEC_S3_ANON=true."
                ) from cause
            if (pause := next(pauses, None)) is None:
                raise RunError(
                    f"The connection to {url} failed ({cause or type(cause).__name__}). Run the "
                    "same command to carry on."
                ) from cause
            time.sleep(pause)


def _entry(info: dict[str, Any]) -> RemoteEntry:
    name = info["name"].rstrip("/").rpartition("/")[2]
    size = info.get("size") or 0
    if info["type"] == "directory":
        return RemoteEntry(name, 0, None)
    stamp = next((info[key] for key in _VERSION_KEYS if key in info), "")
    return RemoteEntry(name, size, f"{size}:{hash64(str(stamp)):x}")


def look_at(url: str) -> RemoteEntry | None:
    """The file or folder at a URL, if there is one."""
    system, path = _file_system(url)
    try:
        return _entry(_attempt(url, lambda: system.info(path)))
    except FileNotFoundError:
        return None


def entries_of(url: str) -> list[RemoteEntry] | None:
    """What a folder holds, or None if it is no folder."""
    system, path = _file_system(url)
    try:
        infos = _attempt(url, lambda: system.ls(path, detail=True))
    except FileNotFoundError:
        return None
    # A file lists itself, and so does the empty object by which a console marks a folder.
    entries = [_entry(info) for info in infos if info["name"].rstrip("/") != path.rstrip("/")]
    if any(info["name"] == f"{path}/" and info["type"] == "directory" for info in infos):
        entries.append(RemoteEntry("", 0, None))
    is_file = not entries and any(info["name"] == path for info in infos)
    return None if is_file else sorted(entries, key=lambda entry: entry.name)


def open_file(url: str, size: int) -> BinaryIO:
    """A remote file that can seek. It is read a range at a time, so a retry repeats little."""
    ranges = _CheckedRanges(url, size)
    from fsspec.spec import AbstractBufferedFile

    # A small file is asked for whole, since some servers give no ranges.
    cache_type = "all" if 0 < size <= _BLOCK_BYTES else "readahead"
    file = AbstractBufferedFile(
        ranges, ranges.path, block_size=_BLOCK_BYTES, cache_type=cache_type, size=size
    )
    return cast(BinaryIO, file)


class _CheckedRanges:
    """The part of a file system that fsspec's file reads through, with our retries and errors."""

    def __init__(self, url: str, size: int) -> None:
        self._url = url
        self._size = size
        self._system, self.path = _file_system(url)

    def cat_file(self, path: str, start: int, end: int) -> bytes:
        bounds = {} if end - start == self._size else {"start": start, "end": end}
        try:
            data: bytes = _attempt(self._url, lambda: self._system.cat_file(path, **bounds))
        except FileNotFoundError:
            data = b""
        if len(data) != end - start:
            raise RunError(f"{self._url} changed while it was read. Run the same command again.")
        return data


def upload(path: str, url: str) -> None:
    system, target = _file_system(url)

    def put() -> None:
        if getattr(system, "local_file", False):
            system.makedirs(target.rpartition("/")[0], exist_ok=True)
        system.put_file(path, target)

    try:
        _attempt(url, put)
    except FileNotFoundError:
        raise RunError(f"Cannot write {url}. Check that its bucket exists.") from None


def delete(url: str) -> None:
    system, path = _file_system(url)
    _attempt(url, lambda: system.rm_file(path))

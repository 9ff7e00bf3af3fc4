"""Files at URLs, through fsspec. Every fault on the way is a RunError, so no source is blamed."""

import io
import os
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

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


class Listed(NamedTuple):
    """An entry of a remote folder. A folder has no `version`. Keys with `//` lie in one with no name."""

    name: str
    size: int
    version: str | None


def slashed(url: str) -> str:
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


def _listed(info: dict[str, Any]) -> Listed:
    name, size = info["name"].rstrip("/").rpartition("/")[2], info.get("size") or 0
    if info["type"] == "directory":
        return Listed(name, 0, None)
    stamp = next((info[key] for key in _VERSION_KEYS if key in info), "")
    return Listed(name, size, f"{size}:{hash64(str(stamp)):x}")


def look_at(url: str) -> Listed | None:
    system, path = _file_system(url)
    try:
        return _listed(_attempt(url, lambda: system.info(path)))
    except FileNotFoundError:
        return None


def entries_of(url: str) -> list[Listed] | None:
    """What a folder holds, or None if it is no folder."""
    system, path = _file_system(url)
    try:
        infos = _attempt(url, lambda: system.ls(path, detail=True))
    except FileNotFoundError:
        return None
    # A file lists itself, and so does the empty object by which a console marks a folder.
    entries = [_listed(info) for info in infos if info["name"].rstrip("/") != path.rstrip("/")]
    if any(info["name"] == f"{path}/" and info["type"] == "directory" for info in infos):
        entries.append(Listed("", 0, None))
    is_file = not entries and any(info["name"] == path for info in infos)
    return None if is_file else sorted(entries, key=lambda each: each.name)


class RemoteFile(io.RawIOBase):
    """A remote file that can seek. It asks for a range at a time, so a retry repeats little."""

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._at = url, size, 0
        self._system, self._path = _file_system(url)
        self._start, self._block = 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        if (position := offset + (0, self._at, self._size)[whence]) < 0:
            raise OSError("it is too short")
        self._at = position
        return position

    def tell(self) -> int:
        return self._at

    def readinto(self, buffer: Any) -> int:
        room, filled = memoryview(buffer).cast("B"), 0
        while filled < len(room) and self._at < self._size:
            if not 0 <= self._at - self._start < len(self._block):
                self._download()
            data = memoryview(self._block)[self._at - self._start :][: len(room) - filled]
            room[filled : filled + len(data)] = data
            filled, self._at = filled + len(data), self._at + len(data)
        return filled

    def _download(self) -> None:
        start = self._at // _BLOCK_BYTES * _BLOCK_BYTES
        end = min(self._size, start + _BLOCK_BYTES)
        wanted = {} if end - start == self._size else {"start": start, "end": end}
        try:
            block = _attempt(self._url, lambda: self._system.cat_file(self._path, **wanted))
        except FileNotFoundError:
            block = b""
        if len(block) != end - start:
            raise RunError(f"{self._url} changed while it was read. Run the same command again.")
        self._start, self._block = start, block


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

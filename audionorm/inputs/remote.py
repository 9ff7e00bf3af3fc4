"""Files at URLs, through fsspec. Every fault on the way is a RunError, so no source is blamed.

The exception is `BadKeyError`: the storage works, and one file in it cannot be read.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast
from urllib.parse import quote, unquote

from audionorm.core.errors import ConfigError, RunError
from audionorm.core.extras import install_advice, require_extra
from audionorm.core.ids import hash64
from audionorm.core.stored import COPY_BYTES, spooled
from audionorm.core.threads import in_order

R = TypeVar("R")

CONNECTIONS = 16
_BLOCK_BYTES = 2**23
_PAUSES_SECONDS = (0.5, 2)
_LISTING_SECONDS = 30
_VERSION_KEYS = (
    "ETag",
    "etag",
    "generation",
    "blob_id",
    "mtime",
    "LastModified",
    "Last-Modified",
    "updated",
)


class DeniedError(RunError):
    """The credentials are absent or wrong, or the storage does not allow this."""


class BadKeyError(RunError):
    """One file cannot be read, for a reason of its own."""

    def __init__(self, url: str, problem: str) -> None:
        super().__init__(f"Cannot read {url}: {problem}.")
        self.problem = problem


class RemoteEntry(NamedTuple):
    """An entry of a remote folder. A folder has no `version`. Keys with `//` lie in one with no name."""

    name: str
    size: int
    version: str | None


def slashed(url: str) -> str:
    """A URL as its storage knows it. Our paths have backslashes on Windows."""
    return url.replace(os.sep, "/")


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def _file_system(url: str) -> tuple[Any, str]:
    """The storage of a URL, and the path in it."""
    require_extra("cloud", url)
    import fsspec

    address = quote(slashed(url), safe=":/%[]") if _is_web(url) else slashed(url)
    try:
        # fsspec takes :: for a chain of file systems, and a key may hold it.
        start = "/".join(address.split("/")[:3]) if "::" in address else address
        system, _ = fsspec.core.url_to_fs(start, use_listings_cache=False)
        return system, system._strip_protocol(address)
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
        except RunError:
            raise
        except Exception as cause:  # Each storage's library has exceptions of its own.
            _raise_if_lasting(url, cause)
            if (pause := next(pauses, None)) is None:
                raise RunError(
                    f"The connection to {url} failed ({cause or type(cause).__name__}). Run the "
                    "same command to carry on."
                ) from cause
            time.sleep(pause)


def _raise_if_lasting(url: str, cause: BaseException) -> None:
    """Raise the error for a fault that a second try would meet again."""
    if _is_web(url) and isinstance(cause, FileNotFoundError) and cause.__cause__:
        cause = cause.__cause__  # fsspec calls every fault of a web server a missing file.
    status = getattr(cause, "status", None)
    if isinstance(cause, FileNotFoundError | NotADirectoryError) or status in (404, 410):
        raise FileNotFoundError(url) from None
    if "InvalidObjectState" in repr(cause.__cause__):
        raise BadKeyError(url, "it is in cold storage, such as Glacier: restore it") from cause
    is_refusal = isinstance(cause, PermissionError) or "Credential" in type(cause).__name__
    if is_refusal or status in (401, 403):
        hint = " For a public S3 bucket, set FSSPEC_S3_ANON=true." if url.startswith("s3") else ""
        raise DeniedError(
            f"Access to {url} was refused ({cause}). Check the credentials, and run the same "
            f"command.{hint}"
        ) from cause
    if isinstance(cause, NotImplementedError | ValueError) or status in (400, 405):
        raise DeniedError(f"The storage does not give {url} ({cause}). Check the URL.") from cause


def _entry(info: dict[str, Any]) -> RemoteEntry:
    name = info["name"].rstrip("/").rpartition("/")[2]
    if info["type"] == "directory":
        return RemoteEntry(name, 0, None)
    size = info.get("size") or 0
    stamp = next((info[key] for key in _VERSION_KEYS if key in info), "")
    return RemoteEntry(name, size, f"{size}:{hash64(str(stamp)):x}")


def look_at(url: str) -> RemoteEntry | None:
    """The file or folder at a URL, if there is one."""
    system, path = _file_system(url)
    try:
        info = _attempt(url, lambda: system.info(path))
        # A page is taken for a folder, unless it stands in for a file, as a login does.
        is_named_as_folder = info.get("url", "").endswith("/") or "." not in os.path.basename(url)
        if _is_web(url) and info.get("mimetype") == "text/html" and is_named_as_folder:
            info["type"] = "directory"
        if info["type"] == "file" and info.get("size") is None:
            info["size"] = _attempt(url, partial(_count_bytes, system, path))
    except FileNotFoundError:
        return None
    return _entry(info)._replace(name=os.path.basename(url))


def _count_bytes(system: Any, path: str) -> int:
    with system.open(path, block_size=0) as stream:
        return sum(map(len, iter(partial(stream.read, COPY_BYTES), b"")))


def entries_of(url: str) -> list[RemoteEntry] | None:
    """What a folder holds, or None if it is no folder."""
    system, path = _file_system(url)
    try:
        infos = _attempt(url, lambda: system.ls(path, detail=True))
    except FileNotFoundError:
        return None
    if _is_web(url):
        return _linked_entries(url, [info["name"].removeprefix(f"{path}/") for info in infos])
    # A file lists itself, and so does the empty object by which a console marks a folder.
    entries = [_entry(info) for info in infos if info["name"].rstrip("/") != path.rstrip("/")]
    if any(info["name"] == f"{path}/" and info["type"] == "directory" for info in infos):
        entries.append(RemoteEntry("", 0, None))
    is_file = not entries and any(info["name"] == path for info in infos)
    return None if is_file else sorted(entries, key=lambda entry: entry.name)


def _linked_entries(url: str, links: list[str]) -> list[RemoteEntry] | None:
    """The entries that a web server's index links to. It gives no sizes, so each is asked for."""

    def entry_of(link: str) -> RemoteEntry:
        name = unquote(link.rstrip("/"))
        if link.endswith("/"):
            return RemoteEntry(name, 0, None)
        with suppress(DeniedError):
            if entry := look_at(url + os.sep + name):
                return entry
        return RemoteEntry(name, 1, "1:0")  # It fails by name when it is read.

    children = {link.removeprefix("./") for link in links}
    children = {link for link in children if _is_link_to_child(link)}
    return list(in_order(entry_of, sorted(children), CONNECTIONS)) or None


def _is_link_to_child(link: str) -> bool:
    name = unquote(link).rstrip("/")
    is_other_link = "?" in link or "#" in link or link.startswith("mailto:")
    return name not in ("", ".", "..") and "/" not in name and not is_other_link


def open_file(url: str, size: int) -> BinaryIO:
    """A remote file that can seek. It is read a range at a time, so a retry repeats little."""
    ranges = _CheckedRanges(url, size)
    if size > _BLOCK_BYTES and _is_web(url) and not ranges.are_given():
        return ranges.whole_copy()
    from fsspec.spec import AbstractBufferedFile

    # A small file is asked for whole, which every server can do.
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
        data: bytes = self._read(lambda: self._system.cat_file(path, **bounds))
        self._check_length(len(data), end - start)
        return data

    def are_given(self) -> bool:
        """Whether a web server gives ranges. If it does not, little is downloaded to learn that."""

        def read_second_byte() -> bool:
            with self._system.open(self.path, size=self._size, cache_type="none") as file:
                try:
                    file.seek(1)
                    file.read(1)
                except ValueError:
                    return False
            return True

        return self._read(read_second_byte)

    def whole_copy(self) -> BinaryIO:
        """The file, downloaded from its start into the temporary folder."""

        def download() -> BinaryIO:
            with self._system.open(self.path, block_size=0) as stream:
                return spooled(stream)

        copy = self._read(download)
        self._check_length(copy.seek(0, os.SEEK_END), self._size)
        copy.seek(0)
        return copy

    def _read(self, action: Callable[[], R]) -> R:
        """A file is to blame for a refusal only if its folder can still be listed, and lists it."""
        try:
            return _attempt(self._url, action)
        except (DeniedError, FileNotFoundError) as cause:
            folder, _, name = self._url.rpartition(os.sep)
            is_denied = isinstance(cause, DeniedError)
            if name in _recent_names(folder, int(time.monotonic() / _LISTING_SECONDS)):
                problem = "access to it is refused" if is_denied else "it is listed, but not found"
                raise BadKeyError(self._url, problem) from cause
            raise cause if is_denied else self._changed() from None

    def _check_length(self, length: int, expected: int) -> None:
        if length != expected:
            raise self._changed()

    def _changed(self) -> RunError:
        return RunError(f"{self._url} changed while it was read. Run the same command again.")


@lru_cache(maxsize=CONNECTIONS)
def _recent_names(folder: str, period: int) -> frozenset[str]:
    """A folder is listed once in each period, however many of its files fail."""
    return frozenset(entry.name for entry in entries_of(folder) or ())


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

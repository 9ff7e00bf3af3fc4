"""Paths of input, which may be URLs or lead through archives. These functions stand in for `os`."""

import os
import re
import stat
from collections.abc import Iterator
from contextvars import ContextVar
from typing import BinaryIO, Protocol

from audionorm.core.errors import ConfigError, DecodeError
from audionorm.core.records import AudioRef

_ARCHIVE = r"\.(?:tar(?:\.(?:gz|bz2|xz))?|tgz|tbz2?|txz|zip|parquet)"
ARCHIVE_IN_PATH = re.compile(rf"{_ARCHIVE}(?=[/\\]|$)", re.IGNORECASE)
_ARCHIVE_NAME = re.compile(rf"(?:^|[/\\])(?!\._)[^/\\]*{_ARCHIVE}$", re.IGNORECASE)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


class Tree(Protocol):
    """The files that have no path of their own on a disk."""

    def file(self, path: str) -> AudioRef | None: ...

    def names(self, folder: str) -> list[str] | None: ...

    def open(self, file: AudioRef) -> BinaryIO: ...


current_tree = ContextVar[Tree | None]("current_tree", default=None)


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def is_archive(name: str) -> bool:
    return _ARCHIVE_NAME.search(name[-300:]) is not None


def is_parquet(name: str) -> bool:
    return name.lower().endswith(".parquet")


def checked_url(what: str, url: str) -> str:
    """A URL in the form of our paths. An output records its inputs, so it may hold no secret."""
    scheme, _, rest = url.partition("://")
    if "@" in rest.partition("/")[0] or re.search(r"\?.*=", rest):
        raise ConfigError(
            f"{what} is a {scheme} URL with a login or a query, which would be written to the "
            "output. Give credentials in the environment, such as AWS_ACCESS_KEY_ID."
        )
    if "::" in rest or not rest.strip("/"):
        raise ConfigError(f"{what} is {url}. Give one URL, such as s3://bucket/folder.")
    return f"{scheme.lower()}://{rest.rstrip('/').replace('/', os.sep)}"


def absolute(path: str) -> str:
    return checked_url("A path", path) if is_url(path) else os.path.abspath(path)


def normpath(path: str) -> str:
    if scheme := _URL.match(path):
        return scheme[0] + os.path.normpath(path[scheme.end() :])
    return os.path.normpath(path)


def realpath(path: str) -> str:
    return path if is_url(path) else os.path.realpath(path)


def _tree_for(path: str) -> Tree | None:
    tree = current_tree.get()
    return tree if tree and (is_url(path) or ARCHIVE_IN_PATH.search(path)) else None


def stored_file(path: str) -> AudioRef | None:
    """The member or the remote file at a path."""
    tree = _tree_for(path)
    return tree.file(normpath(path)) if tree else None


def stored_names(folder: str) -> list[str] | None:
    """The entries of an archive, of a folder in one, or of a remote folder."""
    tree = _tree_for(folder)
    return tree.names(normpath(folder)) if tree else None


def isfile(path: str) -> bool:
    return os.path.isfile(path) or stored_file(path) is not None


def isdir(path: str) -> bool:
    """An archive counts as a file."""
    return os.path.isdir(path) or (not isfile(path) and stored_names(path) is not None)


def exists(path: str) -> bool:
    return os.path.lexists(path) or isfile(path) or isdir(path)


def listdir(folder: str) -> Iterator[str]:
    """The entries of a folder, or none if it cannot be read."""
    try:
        with os.scandir(folder) as entries:
            yield from (entry.name for entry in entries)
    except OSError:
        yield from stored_names(folder) or []


def open_file(path: str) -> BinaryIO:
    """Raises OSError, or ConfigError for what is no regular file."""
    if (file := stored_file(path)) and (tree := current_tree.get()):
        try:
            return tree.open(file)
        except DecodeError as fault:
            raise ConfigError(f"Cannot read {path}: {fault.message}.") from None
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise ConfigError(f"{path} is not a regular file. Give the path of a text file.")
    return open(path, "rb")

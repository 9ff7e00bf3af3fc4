"""Paths of input, which may be URLs or lead through archives. `InputFileSystem` opens them."""

import os
import re

from audionorm.core.errors import ConfigError

_ARCHIVE = r"\.(?:tar(?:\.(?:gz|bz2|xz))?|tgz|tbz2?|txz|zip|parquet)"
ARCHIVE_IN_PATH = re.compile(rf"{_ARCHIVE}(?=[/\\]|$)", re.IGNORECASE)
_ARCHIVE_NAME = re.compile(rf"(?:^|[/\\])(?!\._)[^/\\]*{_ARCHIVE}$", re.IGNORECASE)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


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

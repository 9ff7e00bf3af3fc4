"""Paths of input, which may be URLs or lead through archives. `InputFileSystem` opens them."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable

from audionorm.core.errors import ConfigError
from audionorm.core.ids import match_key

# PyTorch's examples name a checkpoint model.pth.tar, and it is no tar.
_ARCHIVE = r"(?<!\.pth)\.(?:tar(?:\.(?:gz|bz2|xz))?|tgz|tbz2?|txz|zip|parquet|arrow)"
ARCHIVE_IN_PATH = re.compile(rf"{_ARCHIVE}(?=[/\\]|$)", re.IGNORECASE)
_ARCHIVE_NAME = re.compile(rf"(?:^|[/\\])(?!\._)[^/\\]*{_ARCHIVE}$", re.IGNORECASE)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_AZURE = ("abfs", "abfss", "az", "wasb", "wasbs")

PARQUET_LIST = "metadata.jsonl"
"""A parquet file appears as a folder, with a member for each row's audio, and this list."""

ROW_KEY = "parquet_row"
"""In that list, the key for the number of a row, which is also the name of its audio."""

OTHER_COLUMN = ".column"
"""The end of the name of an empty member, which stands for a column of audio that is not read."""


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def is_archive(name: str) -> bool:
    return _ARCHIVE_NAME.search(name[-300:]) is not None


def is_table(name: str) -> bool:
    """Whether an archive is one whose members are rows: parquet or Arrow."""
    return name.lower().endswith((".parquet", ".arrow"))


def checked_url(what: str, url: str) -> str:
    """A URL in the form of our paths. An output records its inputs, so it may hold no secret."""
    scheme, _, rest = url.partition("://")
    login = rest.partition("/")[0].rpartition("@")[0]
    is_container = scheme.lower() in _AZURE and ":" not in login  # As in abfss://container@account
    if (login and not is_container) or re.search(r"\?.*=", rest):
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


def glob_test(globs: Iterable[str]) -> Callable[[str], bool]:
    """Whether a relative path, or a folder above it, matches. `*` also crosses folders."""
    variants = set()
    for glob in map(match_key, globs):
        glob = glob.removeprefix("./").rstrip("/")
        for variant in (glob, glob.replace("**/", "")):
            variants |= {variant, f"{variant}/*"}
            if "/" not in variant:  # A bare name matches at any depth.
                variants |= {f"*/{variant}", f"*/{variant}/*"}
    if not variants:
        return lambda _: False
    pattern = re.compile("|".join(map(fnmatch.translate, variants)))
    return lambda relative: pattern.match(match_key(relative)) is not None

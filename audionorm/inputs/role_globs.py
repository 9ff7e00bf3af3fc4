"""A role of `pairs` that is given as a glob, such as `musdb/*/*/vocals.wav`."""

import glob
import os
import re
from collections.abc import Mapping
from functools import cache

from audionorm.core.errors import ConfigError
from audionorm.core.ids import match_key
from audionorm.core.input_paths import realpath

_WILDCARDS = {"**/": "((?:[^/]*/)*)", "**": "(.*)", "*": "([^/]*)", "?": "([^/])"}


def split_glob(path: str) -> tuple[str, str]:
    """The folder above the first wildcard, and the rest. A path that exists is no glob."""
    folder = path
    rest: list[str] = []
    while re.search(r"[*?]", folder) and not os.path.exists(folder):
        folder, name = os.path.split(folder)
        rest.insert(0, name)
    return folder, "/".join(rest)


@cache
def _pattern(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"(\*\*/?|[*?])", match_key(pattern))
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts), re.DOTALL)


def wildcards_of(pattern: str, name: str) -> str | None:
    """What a glob's wildcards stand for in a name, if it matches. Files with the same are partners."""
    match = _pattern(pattern).fullmatch(match_key(name))
    return "/".join(part.strip("/") for part in match.groups() if part) if match else None


def require_distinct(pairs: Mapping[str, str]) -> None:
    """Refuse two roles with the same folder or glob."""
    seen: dict[tuple[str, str], str] = {}
    for role, path in pairs.items():
        folder, pattern = split_glob(path)
        other = seen.setdefault((os.path.normcase(realpath(folder)), pattern), role)
        if other != role:
            example = os.path.join(glob.escape(folder), "*", f"{role}.wav")
            raise ConfigError(
                f"The roles {other} and {role} are both {path}, so each file would be its own partner. "
                f"Give each role a folder of its own, or a glob such as {example}."
            )

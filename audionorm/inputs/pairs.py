"""Match the files of the roles of pairs, such as noisy and clean speech."""

import re
from collections.abc import Iterable, Iterator, Sequence

from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import some
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.inputs.role_globs import wildcards_of

_LIKELY_KEYS = (r"([^/]+)$", r"_([^_/]+)$")
"""The stem, and the last field of the stem."""


def pair_up(
    files: Iterable[AudioRef], roles: Sequence[str], key: str | None, globs: Sequence[str] = ()
) -> Iterator[tuple[tuple[AudioRef, ...], Finding | None]]:
    """Each set with one file in each role, and each other file with the finding that says why.

    A file's name starts with its role. `globs` has the pattern of each input, or "".
    """
    groups = _group_by_key(files, key, globs)
    if _has_complete_set(groups, roles):
        fix_for_absent = "Add its partner, or remove it."
    else:
        fix_for_absent = _fix_for_no_match(files, roles)
    for name, unordered in groups.groups():
        members = sorted(unordered, key=lambda file: roles.index(_role(file)))
        present = list(map(_role, members))
        if present == list(roles):
            yield tuple(members), None
            continue
        absent = some([f"{role}/{name}" for role in roles if role not in present])
        for file in members:
            if absent:
                message = f"{file.name} has no partner {absent}."
                fix = fix_for_absent
            else:
                message = f"{some([member.name for member in members])} all have the key {name!r}."
                fix = "Remove one, or set pair_key."
            yield (file,), warning("pair_mismatch", file.path, message, fix)


def _group_by_key(
    files: Iterable[AudioRef], key: str | None, globs: Sequence[str] = ()
) -> Table[AudioRef]:
    pattern = re.compile(key) if key else None
    groups = Table(AudioRef)
    for file in files:
        glob = globs[file.input] if globs else ""
        groups.add(match_key(_key_of(file.name.partition("/")[2], pattern, glob)), file)
    return groups


def _key_of(name: str, pattern: re.Pattern[str] | None, glob: str) -> str:
    """What partners share: the match of `pair_key`, their glob's wildcards, or else their names."""
    base = split_extension(name)[0]
    if pattern and (match := pattern.search(base) or pattern.search(name)):
        return "/".join(match.groups("")) or match[0]
    if not glob:
        return base
    wildcards = wildcards_of(glob, name) or ""
    return split_extension(wildcards)[0] if glob.endswith("*") else wildcards


def _role(file: AudioRef) -> str:
    return file.name.partition("/")[0]


def _has_complete_set(groups: Table[AudioRef], roles: Sequence[str]) -> bool:
    return any(sorted(map(_role, members)) == sorted(roles) for _, members in groups.groups())


def _fix_for_no_match(files: Iterable[AudioRef], roles: Sequence[str]) -> str:
    for key in _LIKELY_KEYS:
        if _has_complete_set(_group_by_key(files, key), roles):
            return f"No names match at all, but they do with pair_key: '{key}'."
    return (
        "No names match at all: set pair_key to a regular expression for the part that they share."
    )

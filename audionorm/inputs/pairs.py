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


def _grouped(
    files: Iterable[AudioRef], key: str | None, globs: Sequence[str] = ()
) -> Table[AudioRef]:
    pattern, groups = re.compile(key) if key else None, Table(AudioRef)
    for file in files:
        relative = file.name.partition("/")[2]
        base = split_extension(relative)[0]
        if pattern and (match := pattern.search(base) or pattern.search(relative)):
            base = "/".join(part or "" for part in match.groups()) or match[0]
        elif globs and globs[file.input]:
            base = wildcards_of(globs[file.input], relative) or ""
            base = split_extension(base)[0] if globs[file.input].endswith("*") else base
        groups.add(match_key(base), file)
    return groups


def _role(file: AudioRef) -> str:
    return file.name.partition("/")[0]


def _any_whole(groups: Table[AudioRef], roles: Sequence[str]) -> bool:
    return any(sorted(map(_role, members)) == sorted(roles) for _, members in groups.groups())


def pair_up(
    files: Iterable[AudioRef], roles: Sequence[str], key: str | None, globs: Sequence[str] = ()
) -> Iterator[tuple[tuple[AudioRef, ...], Finding | None]]:
    """Each set with one file in each role, and each other file with the finding that says why.

    A file's name starts with its role. `globs` has the pattern of each input, or "".
    """
    groups, fix = _grouped(files, key, globs), "Add its partner, or remove it."
    if not _any_whole(groups, roles):
        fix = "No names match at all: set pair_key to a regular expression for the part that they share."
        if guess := next((k for k in _LIKELY_KEYS if _any_whole(_grouped(files, k), roles)), None):
            fix = f"No names match at all, but they do with pair_key: '{guess}'."
    for name, unordered in groups.groups():
        members = sorted(unordered, key=lambda file: roles.index(_role(file)))
        present = list(map(_role, members))
        if present == list(roles):
            yield tuple(members), None
            continue
        absent = some([f"{role}/{name}" for role in roles if role not in present])
        for file in members:
            message, remedy = f"{file.name} has no partner {absent}.", fix
            if not absent:
                message = f"{some([member.name for member in members])} all have the key {name!r}."
                remedy = "Remove one, or set pair_key."
            yield (file,), warning("pair_mismatch", file.path, message, remedy)

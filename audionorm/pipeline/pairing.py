"""Match the files of the paired profile's roles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from audionorm.names import folded, split_extension
from audionorm.phrases import some
from audionorm.work.job import InputFile

_LAST_FIELD = r"_([^_/]+)$"
_STEM = r"([^/]+)$"


class Unpaired(NamedTuple):
    """A file without its partners, and why."""

    file: InputFile
    message: str
    fix: str


def _grouped(files: Iterable[InputFile], key: str | None) -> dict[str, dict[str, list[InputFile]]]:
    pattern = re.compile(key) if key else None
    groups: dict[str, dict[str, list[InputFile]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        role, _, relative = file.name.partition("/")
        base = split_extension(relative)[0]
        if pattern and (match := pattern.search(base) or pattern.search(relative)):
            base = "/".join(part or "" for part in match.groups()) or match[0]
        groups[folded(base)][role].append(file)
    return groups


def _is_whole(group: dict[str, list[InputFile]], roles: Sequence[str]) -> bool:
    return all(len(group.get(role, ())) == 1 for role in roles)


def pair_up(
    files: Sequence[InputFile], roles: Sequence[str], key: str | None
) -> tuple[list[tuple[InputFile, ...]], list[Unpaired]]:
    """The sets with one file in each role, and the other files. Names start with the role."""
    groups = _grouped(files, key)
    sets = [
        tuple(group[role][0] for role in roles)
        for group in groups.values()
        if _is_whole(group, roles)
    ]
    fix = "Add its partner, or remove it."
    if not sets:
        fix = "No names match at all: set pair_key to a regular expression for the part that they share."
        for guess in (_STEM, _LAST_FIELD):
            if any(_is_whole(group, roles) for group in _grouped(files, guess).values()):
                fix = f"No names match at all, but they do with pair_key: '{guess}'."
                break
    others = []
    for name, group in groups.items():
        if not _is_whole(group, roles):
            members = [file for role in roles for file in group.get(role, ())]
            if absent := [f"{role}/{name}" for role in roles if not group.get(role)]:
                others += [
                    Unpaired(file, f"{file.name} has no partner {some(absent)}.", fix)
                    for file in members
                ]
            else:
                message = f"{some([file.name for file in members])} all have the key {name!r}."
                others += [
                    Unpaired(file, message, "Remove one, or set pair_key.") for file in members
                ]
    return sorted(sets), others

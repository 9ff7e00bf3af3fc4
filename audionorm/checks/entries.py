"""What an audit is about."""

from dataclasses import dataclass, field
from typing import NamedTuple

from audionorm.profiles.facts import Line
from audionorm.records import Finding


class Entry(NamedTuple):
    """An audio file of the dataset, and what a list says about it."""

    path: str
    size: int
    name: str
    """Its path under the folder that was given, after its role if it has one."""

    split: str = "train"
    speaker: str | None = None
    line: Line | None = None


@dataclass
class Collection:
    """The entries that the given paths lead to, and what was wrong on the way."""

    entries: list[Entry] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

"""Sort clips into the groups of the split: sources or speakers, with their duplicates."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from audionorm.config.schema import Config
from audionorm.errors import ConfigError
from audionorm.phrases import count
from audionorm.pipeline.discover import glob_test
from audionorm.pipeline.split import ANCHOR, Group, choose_split
from audionorm.profiles.generic import Profile
from audionorm.records import ClipRow, Finding, warning
from audionorm.text.encoding import read_names
from audionorm.text.lists import read_list
from audionorm.text.matching import Matcher
from audionorm.text.rows import TextRow
from audionorm.work.job import InputFile


class Member(NamedTuple):
    """A clip before its split is known. `original` is its source, or the one that it duplicates."""

    row: ClipRow
    original: str
    assigned: str | None
    size: int


def read_assignments(config: Config, files: list[InputFile]) -> dict[str, str]:
    """The split that `split.assign` gives each source, by its path."""
    assigned: dict[str, str] = {}
    for split, entries in config.split.assign.items():
        for entry in entries:
            if os.path.isabs(entry) and os.path.isfile(entry):
                paths = _listed(entry, config, files)
            else:
                matches = glob_test([entry])
                paths = [
                    f.path
                    for f in files
                    if matches(f.name) or (config.pairs and matches(f.name.partition("/")[2]))
                ]
            if not paths:
                raise ConfigError(
                    f"split.assign.{split} holds {entry!r}, which matches no source. Give a glob on "
                    f"names such as {files[0].name!r}, or the path of a list."
                )
            for path in paths:
                assigned.setdefault(path, split)
    return assigned


def _listed(path: str, config: Config, files: list[InputFile]) -> list[str]:
    """The sources that a list names: plain names, or the rows of any transcript list."""
    try:
        names = [
            row.path for row in read_list(path, config.text.encoding) if isinstance(row, TextRow)
        ]
    except ConfigError:
        names = [name for _, name in read_names(path, config.text.encoding)]
    matcher = Matcher([file.path for file in files], config.text.key)
    return [found for name in names for found in matcher.find(name, path)[0]]


class Splitter:
    """Gives each clip its split. `members` can be gone through several times."""

    def __init__(
        self, config: Config, profile: Profile, members: Iterable[Member], path: str
    ) -> None:
        self.findings: list[Finding] = []
        self._config, self._profile, self._members = config, profile, members
        self._by = config.split.by
        self._chosen: dict[str, str] = {}
        self._joined: dict[str, str] = {}
        self._own = profile.own_split(member.row.path for member in members)
        split, minimums = config.split, profile.split_minimums()
        if self._own is not None or not (split.val or split.test or split.assign or minimums[1]):
            return
        if self._by == "speaker":
            self._join_speakers()
        self._chosen, enough = choose_split(self._groups(), split, minimums)
        if not enough and self._by != "clip":
            groups, by, self._by = self._chosen, self._by, "clip"
            self._chosen, enough = choose_split(self._groups(), split, minimums)
            if not enough and len(self._chosen) <= len(groups):  # Nothing is gained by it.
                self._chosen, self._by = groups, by
            elif leaking := self._leaking(by):
                message = (
                    f"There are too few {by}s to split by, so clips were split: "
                    f"{count(leaking, by)} in training also in validation or test."
                )
                fix = f"Add {by}s, or set split.by: clip to accept it."
                self.findings.append(warning("leakage", path, message, fix))

    def _join_speakers(self) -> None:
        """Speakers who share a recording are one group."""
        duplicated = {
            member.original for member in self._members if "duplicate" in member.row.flags
        }
        first: dict[str, str] = {}
        for member in self._members:
            if (speaker := member.row.speaker) and member.original in duplicated:
                other = first.setdefault(self._name(member, "clip"), speaker)
                kept, *joining = sorted({self._root(speaker), self._root(other)})
                self._joined |= dict.fromkeys(joining, kept)

    def _root(self, speaker: str) -> str:
        while speaker in self._joined:
            speaker = self._joined[speaker]
        return speaker

    def _name(self, member: Member, by: str) -> str:
        if by == "clip":
            return f"{member.original}:{member.row.start_sample}"
        if by == "speaker" and member.row.speaker:
            return self._root(member.row.speaker)
        return member.original

    def _single(self, member: Member) -> Group:
        listed = self._profile.is_listed(member.row.text)
        tags = {}
        if listed and member.row.speaker and self._config.split.by != "speaker":
            tags[member.row.speaker] = 1
        if listed and self._profile.is_anchor(member.size):
            tags[ANCHOR] = 1
        return Group(self._name(member, self._by), int(listed), tags, member.assigned)

    def _groups(self) -> Callable[[], Iterable[Group]]:
        if self._by == "clip":
            return lambda: map(self._single, self._members)
        groups: dict[str, Group] = {}
        for new in map(self._single, self._members):
            if old := groups.get(new.name):
                tags = {**old.tags, **{tag: old.tags.get(tag, 0) + 1 for tag in new.tags}}
                new = Group(new.name, old.clips + new.clips, tags, old.assigned or new.assigned)
            groups[new.name] = new
        return groups.values

    def _leaking(self, by: str) -> int:
        splits: dict[str, set[str]] = defaultdict(set)
        for member in self._members:
            splits[self._name(member, by)].add(self.split_of(member))
        return sum(len(found) > 1 for found in splits.values())

    def split_of(self, member: Member) -> str:
        """`train`, `val` or `test`."""
        if self._own is not None:
            return self._own[member.row.path]
        if member.assigned or not self._chosen:
            return member.assigned or "train"
        return self._chosen.get(self._name(member, self._by), "train")

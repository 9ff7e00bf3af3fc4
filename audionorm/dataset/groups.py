"""Sort clips into the groups of the split: sources or speakers, with their duplicates."""

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio import OutputFormat
from audionorm.core.config.schema import Split
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.dataset.drawing import NEEDED_SIZE, Group, choose_split, least_clips
from audionorm.targets import Target


class Splitter:
    """The split of each clip. A clip that comes with a `split` keeps it."""

    def __init__(
        self, options: Split, target: Target, clips: Iterable[LabelledClip], path: str, min_val: int
    ) -> None:
        self.findings: list[Finding] = []
        self._options, self._clips = options, clips
        self._by = "source" if options.by == "auto" else options.by
        self._limits = replace(target.limits_at(None), min_val=min_val)
        self._needs_text = target.needs_text
        self._chosen: dict[str, str] = {}
        """The split of each group that is not plain training."""
        self._joined: dict[str, str] = {}
        """For a speaker who shares a recording with another, that other."""
        self._run_starts: dict[str, list[int]] = {}
        """For a source that is divided into runs of clips, the sample at which each starts."""
        self._settled: dict[str, str] = {}
        """The split of each source that keeps it while runs are chosen."""
        if options.val or options.test or options.assign or min_val:
            self._draw(path)

    def _draw(self, path: str) -> None:
        """Keep groups whole. If they are too few or too large, take runs of clips, or single clips."""
        if self._by == "speaker":
            self._join_speakers()
        enough = self._choose(self._options)
        shares = self._shares() if self._by == "source" else []
        poor_shares = [share for share in shares if share.uneven or share.short]
        if self._options.by == "auto" and self._choose_runs(poor_shares):
            return
        if enough or self._by == "clip":
            self.findings += [share.finding(path) for share in shares if share.uneven]
        else:
            self._choose_clips(path)

    def _choose_clips(self, path: str) -> None:
        """Choose single clips, unless that gains nothing over the groups that were chosen."""
        by, groups_chosen = self._by, self._chosen
        self._by = "clip"
        if not self._choose(self._options) and len(self._chosen) <= len(groups_chosen):
            self._by, self._chosen = by, groups_chosen
        elif leaking := self._count_leaking(by):
            message = (
                f"There are too few {by}s to split by, so clips were split: "
                f"{count(leaking, by)} in training also in validation or test."
            )
            fix = f"Add {by}s, or set split.by: clip to accept it."
            self.findings.append(warning("leakage", path, message, fix))

    @property
    def has_val(self) -> bool:
        return "val" in self._chosen.values()

    def split_of(self, clip: LabelledClip) -> str:
        """`train`, `val` or `test`."""
        if clip.split or not self._chosen:
            return clip.split or "train"
        return self._chosen.get(self._group_name(clip, self._by), "train")

    def _choose(self, options: Split) -> bool:
        """Choose groups for validation and test. Returns whether each split got enough."""
        self._parts = Table(Group)
        if self._by != "clip":
            singles = map(self._group_of_one, self._clips)
            for name, neighbours in groupby(singles, lambda group: group.name):
                self._parts.add(name, _joined(list(neighbours)))
        minimums = self._limits.min_train, self._limits.min_val
        self._chosen, enough = choose_split(self._groups, options, minimums)
        return enough

    def _groups(self) -> Iterator[Group]:
        if self._by == "clip":
            return map(self._group_of_one, self._clips)
        return (_joined(parts) for _, parts in self._parts.groups())

    def _shares(self) -> list["_Share"]:
        """What validation and test were to get, and what whole sources gave them."""
        assigned, drawn, largest = Counter[str](), Counter[str](), Counter[str]()
        for group in self._groups():
            split = self._chosen.get(group.name, "train")
            if group.assigned:
                assigned[split] += group.clips
            else:
                drawn[split] += group.clips
                largest[split] = max(largest[split], group.clips)
        total, shares = assigned.total() + drawn.total(), []
        for split, amount in (("val", self._options.val), ("test", self._options.test)):
            least = max(self._limits.min_val if split == "val" else 0, least_clips(amount))
            wanted = max(least, math.ceil(amount % 1 * total))
            uneven = drawn[split] > 2 * wanted and largest[split] > wanted
            got = assigned[split] + drawn[split]
            shares.append(_Share(split, wanted, got, total, uneven=uneven, short=got < least))
        return shares

    def _choose_runs(self, shares: list["_Share"]) -> bool:
        """Fill these splits again, from runs of neighbouring clips. Returns whether that worked."""
        if not shares:
            return False
        by_source, again = self._chosen, {share.split: share.wanted for share in shares}
        length = min(again.values())
        starts = {group.name: set[int]() for group in self._groups() if group.clips > length}
        for clip in self._clips:
            if clip.group in starts and self._is_listed(clip):
                starts[clip.group].add(clip.start)
        self._settled = {name: split for name, split in by_source.items() if split not in again}
        self._run_starts = {name: sorted(starts[name])[length::length] for name in starts}
        if self._choose(replace(self._options, val=again.get("val", 0), test=again.get("test", 0))):
            return True
        self._chosen, self._run_starts, self._settled = by_source, {}, {}
        return False

    def _is_listed(self, clip: LabelledClip) -> bool:
        return clip.text is not None or not self._needs_text

    def _join_speakers(self) -> None:
        """Make one group of the speakers who share a recording."""
        duplicated = {clip.group for clip in self._clips if "duplicate" in clip.flags}
        first: dict[str, str] = {}
        for clip in self._clips:
            if clip.speaker and clip.group in duplicated:
                other = first.setdefault(self._group_name(clip, "clip"), clip.speaker)
                kept, *joining = sorted({self._root(clip.speaker), self._root(other)})
                self._joined |= dict.fromkeys(joining, kept)

    def _root(self, speaker: str) -> str:
        while speaker in self._joined:
            speaker = self._joined[speaker]
        return speaker

    def _group_name(self, clip: LabelledClip, by: str) -> str:
        if by == "clip":
            return f"{clip.group}:{clip.start}"
        if by == "speaker" and clip.speaker:
            return self._root(clip.speaker)
        if clip.group in self._run_starts:
            return f"{clip.group}:{bisect.bisect(self._run_starts[clip.group], clip.start)}"
        return clip.group

    def _group_of_one(self, clip: LabelledClip) -> Group:
        listed, tags = self._is_listed(clip), {}
        if listed and clip.speaker and self._options.by != "speaker":
            tags[clip.speaker] = 1
        if listed and OutputFormat.file_size(clip.num_samples) in self._limits.needed_sizes:
            tags[NEEDED_SIZE] = 1
        assigned = clip.split or self._settled.get(clip.group)
        return Group(self._group_name(clip, self._by), int(listed), tags, assigned)

    def _count_leaking(self, by: str) -> int:
        splits = Table(str)
        for clip in self._clips:
            splits.add(self._group_name(clip, by), self.split_of(clip))
        return sum(len(set(names)) > 1 for _, names in splits.groups())


class _Share(NamedTuple):
    """The clips that a split should have, and has, of the `total`."""

    split: str
    wanted: int
    got: int
    total: int
    uneven: bool
    short: bool

    def finding(self, path: str) -> Finding:
        message = (
            f"The {self.split} split has {self.got} of {count(self.total, 'clip')}, where "
            f"{self.wanted} would do, because sources are kept whole."
        )
        fix = "Set split.by: auto, which takes a run of neighbouring clips from a source."
        return warning("uneven_split", path, message, fix)


def _joined(parts: list[Group]) -> Group:
    if len(parts) == 1:
        return parts[0]
    tags = Counter[str]()
    for part in parts:
        tags.update(part.tags)
    assigned = next((part.assigned for part in parts if part.assigned), None)
    return Group(parts[0].name, sum(part.clips for part in parts), dict(tags), assigned)

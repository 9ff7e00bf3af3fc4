"""Sort clips into the groups of the split, such as sources or speakers, and draw among them."""

import bisect
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio import OutputFormat
from audionorm.core.config.conditions import EXTRA
from audionorm.core.config.schema import Split
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import LabelledClip
from audionorm.core.split_names import held_out_first
from audionorm.dataset.splits.drawing import NEEDED_SIZE, NO_CLASS, Group, choose_split, least_clips
from audionorm.targets import Target

BY_PLACE = ("auto", "source", "clip")
"""The values of `split.by` that name no label."""


class Candidate(Record, frozen=True):
    """A clip that has no split of its own."""

    clip: LabelledClip
    fixed_split: str | None = None
    """The split that it is in whatever is drawn. It counts towards that split's share."""

    earlier_split: str | None = None
    """The split that its audio has been published in."""


def group_label(clip: LabelledClip, by: str) -> str | None:
    """A clip's value for a `split.by` that names a label: its speaker, its text or a column."""
    if by == "speaker":
        return clip.speaker
    if by == "text":
        return "".join(filter(str.isalnum, (clip.text or "").casefold())) or None
    value = clip.extra.get(by.removeprefix(EXTRA))
    return None if value in (None, "") else str(value)


class Share(NamedTuple):
    """The clips that a split should have and has, and the largest group that was drawn for it."""

    split: str
    least: int
    wanted: int
    assigned: int
    drawn: int
    largest_group: int

    @classmethod
    def asked(cls, split: str, amount: float, total: int, min_val: int) -> "Share":
        least = max(min_val if split == "val" else 0, least_clips(amount))
        return cls(split, least, max(least, math.ceil(amount % 1 * total)), 0, 0, 0)

    @property
    def clips(self) -> int:
        return self.assigned + self.drawn

    @property
    def is_uneven(self) -> bool:
        return self.drawn > 2 * self.wanted and self.largest_group > self.wanted


class Splitter:
    """The split of each candidate. Only the `open_splits` may take audio that has been in train."""

    def __init__(
        self,
        options: Split,
        target: Target,
        candidates: Iterable[Candidate],
        min_val: int,
        open_splits: Collection[str],
    ) -> None:
        self._options, self._target, self._candidates = options, target, candidates
        self._open_splits = open_splits
        self._by = "source" if options.by == "auto" else options.by
        self._limits = replace(target.limits_at(None), min_val=min_val)
        self._chosen: dict[str, str] = {}
        """The split of each group that is not plain training."""
        self._joined: dict[str, str] = {}
        """For a label that shares a recording with another, that other."""
        self._run_starts: dict[str, list[int]] = {}
        """For a source that is divided into runs of clips, the sample at which each starts."""
        self._settled: dict[str, str] = {}
        """The split of each source that keeps it while runs are chosen."""
        self._draw()

    def split_of(self, candidate: Candidate) -> str:
        """`train`, `val` or `test`."""
        if split := candidate.fixed_split or candidate.clip.split:
            return split
        return self._chosen.get(self._group_name(candidate.clip), "train")

    def _draw(self) -> None:
        """Keep groups whole. If sources are too few or too large, take runs of clips, or clips."""
        if self._by not in BY_PLACE:
            self._join_labels()
        enough = self._choose(self._options)
        if self._options.by == "auto" and self._choose_runs(self._poor_shares()):
            return
        if self._by == "source" and not enough:
            self._choose_clips()

    def _choose_clips(self) -> None:
        """Choose single clips, unless that gains nothing over the sources that were chosen."""
        sources_chosen, held_out = self._chosen, self._count_held_out()
        self._by = "clip"
        if not self._choose(self._options) and self._count_held_out() <= held_out:
            self._by, self._chosen = "source", sources_chosen

    def _count_held_out(self) -> int:
        return sum(self.split_of(candidate) != "train" for candidate in self._candidates)

    def _choose(self, options: Split) -> bool:
        """Choose groups for validation and test. Returns whether each split got enough."""
        parts = Table(Group)
        singles = (part for candidate in self._candidates for part in self._parts_of(candidate))
        for name, neighbours in groupby(singles, lambda group: group.name):
            parts.add(name, _joined(list(neighbours)))
        self._groups = Table(Group)
        for name, group_parts in parts.groups():
            self._groups.add(name, _following_earlier_split(_joined(group_parts)))
        minimums = self._limits.min_train, self._limits.min_val
        self._chosen, enough = choose_split(self._groups, options, minimums, self._open_splits)
        return enough

    def _poor_shares(self) -> list[Share]:
        """The splits to which whole sources gave far too many clips, or too few."""
        assigned, drawn, largest = Counter[str](), Counter[str](), Counter[str]()
        for group in self._groups:
            split = self._chosen.get(group.name, "train")
            if group.assigned:
                assigned[split] += group.clips
            else:
                drawn[split] += group.clips
                largest[split] = max(largest[split], group.clips)
        total, poor_shares = assigned.total() + drawn.total(), []
        for split, amount in (("val", self._options.val), ("test", self._options.test)):
            share = Share.asked(split, amount, total, self._limits.min_val)._replace(
                assigned=assigned[split], drawn=drawn[split], largest_group=largest[split]
            )
            lags = split not in self._open_splits and share.clips < share.wanted / 2
            if share.is_uneven or share.clips < share.least or lags:
                poor_shares.append(share)
        return poor_shares

    def _choose_runs(self, shares: list[Share]) -> bool:
        """Fill these splits again, from runs of neighbouring clips. Returns whether that worked."""
        if not shares:
            return False
        by_source, again = self._chosen, {share.split: share.wanted for share in shares}
        length = max(1, min(share.wanted - share.assigned for share in shares))
        starts = {group.name: set[int]() for group in self._groups if group.clips > length}
        for candidate in self._candidates:
            if candidate.clip.group in starts and self._target.is_listed(candidate.clip):
                starts[candidate.clip.group].add(candidate.clip.start)
        self._settled = {name: split for name, split in by_source.items() if split not in again}
        self._run_starts = {name: sorted(starts[name])[length::length] for name in starts}
        if self._choose(replace(self._options, val=again.get("val", 0), test=again.get("test", 0))):
            return True
        self._chosen, self._run_starts, self._settled = by_source, {}, {}
        return False

    def _join_labels(self) -> None:
        """Make one group of the speakers, or other labels, that share a recording."""
        duplicated = {
            candidate.clip.group
            for candidate in self._candidates
            if "duplicate" in candidate.clip.flags
        }
        if not duplicated:
            return
        first_labels: dict[tuple[str, int], str] = {}
        for candidate in self._candidates:
            clip = candidate.clip
            if clip.group in duplicated and (label := group_label(clip, self._by)):
                other = first_labels.setdefault((clip.group, clip.start), label)
                kept, *joining = sorted({self._root(label), self._root(other)})
                self._joined |= dict.fromkeys(joining, kept)

    def _root(self, label: str) -> str:
        while label in self._joined:
            label = self._joined[label]
        return label

    def _group_name(self, clip: LabelledClip) -> str:
        if self._by == "clip":
            return f"{clip.group}:{clip.start}"
        if self._by != "source" and (label := group_label(clip, self._by)):
            return self._root(label)
        if clip.group in self._run_starts:
            return f"{clip.group}:{bisect.bisect(self._run_starts[clip.group], clip.start)}"
        return clip.group

    def _parts_of(self, candidate: Candidate) -> Iterator[Group]:
        """A clip as a group of one. With a fixed split it stands apart, and leaves its group a note."""
        clip, name = candidate.clip, self._group_name(candidate.clip)
        clips, tags, classes = 0, {}, {}
        if self._target.is_listed(clip):
            clips, tags, classes = 1, self._tags_of(clip), dict.fromkeys(clip.labels, 1)
        if candidate.fixed_split:
            yield Group(name, 0, {}, earlier_split=candidate.earlier_split)
            yield Group(f"\0{clip.id}", clips, tags, candidate.fixed_split, classes)
            return
        assigned = clip.split or self._settled.get(clip.group)
        if self._by not in BY_PLACE and self._by != "text" and not group_label(clip, self._by):
            assigned = assigned or "train"  # It is reported, and drawn once its label is known.
        yield Group(name, clips, tags, assigned, classes, candidate.earlier_split)

    def _tags_of(self, clip: LabelledClip) -> dict[str, int]:
        """What training must keep a clip of. A classifier need not hear every speaker."""
        tags = {}
        learns_speakers = self._target.needs_text or not clip.labels
        if clip.speaker and learns_speakers and self._options.by in (*BY_PLACE, "text"):
            tags[clip.speaker] = 1
        if OutputFormat.file_size(clip.num_samples) in self._limits.needed_sizes:
            tags[NEEDED_SIZE] = 1
        return tags


def _joined(parts: list[Group]) -> Group:
    if len(parts) == 1:
        return parts[0]
    tags, classes = Counter[str](), Counter[str]()
    for part in parts:
        tags.update(part.tags)
        classes.update(part.class_counts)
    earlier_splits = {part.earlier_split for part in parts}
    return Group(
        name=parts[0].name,
        clips=sum(part.clips for part in parts),
        tags=dict(tags),
        assigned=next((part.assigned for part in parts if part.assigned), None),
        classes={} if classes.keys() == {NO_CLASS} else dict(+classes),
        earlier_split="train" if "train" in earlier_splits else held_out_first(earlier_splits),
    )


def _following_earlier_split(group: Group) -> Group:
    """New clips join their group in validation or test, unless a part of it has been in train."""
    if group.assigned or group.earlier_split in (None, "train"):
        return group
    return replace(group, assigned=group.earlier_split)

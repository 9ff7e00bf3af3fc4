"""Choose the groups that go to validation and test.

Each group's name is hashed to a point from 0 to 1. Validation takes points from the bottom and test
from the top. A first draw takes the points within its share. With classes, or when new audio joins
a split that exists, groups are taken in the same order until each class has its share.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from audionorm.core.config.schema import Split
from audionorm.core.ids import hash64
from audionorm.core.index import Table
from audionorm.core.record import Record

HELD_OUT = ("val", "test")
NEEDED_SIZE = "\0needed size"
"""A tag for the clips of which the profile needs one in training."""

NO_CLASS = ""
_SPARE_CANDIDATES = 10_000
_FEW_CLASSES = 20


class Group(Record, frozen=True):
    """Clips that stay together. Training must keep a clip of each tag: a speaker, or NEEDED_SIZE."""

    name: str
    clips: int
    tags: dict[str, int]
    assigned: str | None = None
    classes: dict[str, int] = {}
    """The clips of each class. A group that has none of any class may leave this empty."""

    earlier_split: str | None = None

    @property
    def class_counts(self) -> Mapping[str, int]:
        return self.classes or {NO_CLASS: self.clips}


class _Chooser:
    def __init__(
        self,
        groups: Iterable[Group],
        seed: int,
        least_train: int,
        open_splits: Collection[str],
    ) -> None:
        self._groups, self._seed, self._least_train = groups, seed, least_train
        self._open_splits = open_splits
        self.chosen: dict[str, str] = {}
        self.counts = Counter[str]()
        self._tags = Counter[str]()
        self._class_sizes = Counter[str]()
        self._class_counts = defaultdict[str, Counter[str]](Counter)
        for group in groups:
            split = group.assigned or "train"
            self.counts[split] += group.clips
            for name, clips in group.class_counts.items():
                self._class_sizes[name] += clips
                self._class_counts[split][name] += clips
            if group.assigned:
                self.chosen[group.name] = group.assigned
            if group.tags and split == "train":
                self._tags.update(group.tags)

    @property
    def has_classes(self) -> bool:
        return any(name != NO_CLASS for name in self._class_sizes)

    def _free_groups(self, split: str) -> Iterator[tuple[float, Group]]:
        """The groups that a split may take, each with its point."""
        for group in self._groups:
            if group.name in self.chosen:
                continue
            if group.earlier_split is None or split in self._open_splits:
                point = hash64(f"{self._seed}:{group.name}") / 2**64
                yield (point if split == "val" else 1 - point), group

    def _can_leave(self, group: Group) -> bool:
        return self.counts["train"] - group.clips >= self._least_train and all(
            self._tags[tag] > count for tag, count in group.tags.items()
        )

    def _leaves_every_class(self, group: Group) -> bool:
        in_train = self._class_counts["train"]
        return all(in_train[name] > clips for name, clips in group.class_counts.items())

    def _take(self, group: Group, split: str) -> None:
        self.chosen[group.name] = split
        self.counts.update({split: group.clips, "train": -group.clips})
        self._tags.subtract(group.tags)
        self._class_counts[split].update(group.class_counts)
        self._class_counts["train"].subtract(group.class_counts)

    def fill(self, split: str, share: float, least: int) -> None:
        """Take the groups under `share`, and then more in hash order until there are `least` clips."""
        if not share and self.counts[split] >= least:
            return
        most = int(1.1 * share * self.counts.total()) + least + len(self._tags) + _SPARE_CANDIDATES
        for point, group in heapq.nsmallest(most, self._free_groups(split), lambda pair: pair[0]):
            is_wanted = point < share or (group.clips and self.counts[split] < least)
            if is_wanted and self._can_leave(group):
                self._take(group, split)

    def balance(self, split: str, amount: float) -> None:
        """Take the groups that bring each class nearer to its share, the rarest classes first."""
        if not (amount and self.counts.total()):
            return
        wanted = _wanted_by_class(self._class_sizes, amount, self.counts.total())
        ranks = {name: rank for rank, name in enumerate(wanted)}
        queue = Table(Group)
        for point, group in self._free_groups(split):
            if group.clips:
                rank = min(ranks[name] for name in group.class_counts)
                queue.add(f"{rank:09d} {point:.17f}", group)
            elif point < amount < 1:  # Its clips wait for their texts.
                self.chosen[group.name] = split

        counts = self._class_counts[split]
        for group in queue:
            rarest = min(group.class_counts, key=ranks.__getitem__)
            has_room = 2 * (wanted[rarest] - counts[rarest]) >= group.class_counts[rarest]
            if has_room and _gain(group, wanted, counts) >= 0 and self._may_take(group):
                self._take(group, split)
        if missing := {name for name in wanted if name and wanted[name] and not counts[name]}:
            self._add_classes(missing, queue, split)

    def _may_take(self, group: Group) -> bool:
        is_free = group.name not in self.chosen
        return is_free and self._can_leave(group) and self._leaves_every_class(group)

    def _add_classes(self, missing: set[str], groups: Iterable[Group], split: str) -> None:
        """Give a split the smallest group of each class whose groups are all over its share."""
        candidates = [group for group in groups if not missing.isdisjoint(group.classes)]
        for group in sorted(candidates, key=lambda group: group.clips):
            if not missing.isdisjoint(group.classes) and self._may_take(group):
                self._take(group, split)
                missing.difference_update(group.classes)


def _wanted_by_class(sizes: Mapping[str, int], amount: float, total: int) -> dict[str, int]:
    """The clips of each class that a split should have, from the rarest class to the commonest.

    A rare class gets one clip, unless there are so many classes that the split would swell.
    """
    share = amount if amount < 1 else amount / total
    most_classes = max(_FEW_CLASSES, 2 * share * total) if amount < 1 else amount
    least = 1 if len(sizes) <= most_classes else 0
    wanted, owed = {}, 0.0
    for name in sorted(sizes, key=lambda name: (sizes[name], hash64(name))):
        exact = share * sizes[name]
        wanted[name] = max(least, math.floor(exact), min(round(owed + exact), math.ceil(exact)))
        owed += exact - wanted[name]
    return wanted


def _gain(group: Group, wanted: Mapping[str, int], counts: Mapping[str, int]) -> float:
    """How much a group would lower the sum of each class's squared error, relative to its share."""
    gain = 0.0
    for name, clips in group.class_counts.items():
        lack = wanted[name] - counts[name]
        gain += (lack**2 - (lack - clips) ** 2) / max(1, wanted[name])
    return gain


def least_clips(amount: float) -> int:
    """The fewest clips that meet `split.val` or `split.test`, which is a count or a share."""
    return max(int(amount), 1) if amount > 0 else 0


def choose_split(
    groups: Iterable[Group],
    split: Split,
    minimums: tuple[int, int],
    open_splits: Collection[str] = HELD_OUT,
) -> tuple[dict[str, str], bool]:
    """The split of each group that is not plain training, and whether every split got its least.

    `minimums` are the fewest clips that the trainer takes for training and for validation. Only the
    `open_splits` may take a group that has been in train. `groups` is gone through several times.
    """
    min_train, min_val = minimums
    chooser = _Chooser(groups, split.seed, min_train, open_splits)
    for name, amount in (("val", split.val), ("test", split.test)):
        if chooser.has_classes or name not in open_splits:
            chooser.balance(name, amount)
        else:
            chooser.fill(name, amount % 1, 0)
    least = {"val": max(min_val, least_clips(split.val)), "test": least_clips(split.test)}
    for name, count in least.items():
        chooser.fill(name, 0, count)
    return chooser.chosen, all(chooser.counts[name] >= count for name, count in least.items())

"""Choose the groups that go to validation and test.

Each group's name is hashed to a point from 0 to 1. Validation takes points from the bottom and
test from the top, so adding data, or changing one share, moves nothing else.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from audionorm.core.config.schema import Split
from audionorm.core.ids import hash64

NEEDED_SIZE = "\0needed size"
"""A tag for the clips of which the profile needs one in training."""

_SPARE_CANDIDATES = 10_000


class Group(NamedTuple):
    """Clips that stay together. Training must keep a clip of each tag: a speaker, or NEEDED_SIZE."""

    name: str
    clips: int
    tags: Mapping[str, int]
    assigned: str | None = None


class _Chooser:
    def __init__(
        self, groups: Callable[[], Iterable[Group]], split: Split, least_train: int
    ) -> None:
        self._groups, self._split, self._least_train = groups, split, least_train
        self.chosen: dict[str, str] = {}
        self.counts = Counter[str]()
        self._tags = Counter[str]()
        for group in groups():
            self.counts[group.assigned or "train"] += group.clips
            if group.assigned:
                self.chosen[group.name] = group.assigned
            if group.assigned in (None, "train"):
                self._tags.update(group.tags)

    def _point(self, group: Group, split: str) -> float:
        point = hash64(f"{self._split.seed}:{group.name}") / 2**64
        return point if split == "val" else 1 - point

    def _can_leave(self, group: Group) -> bool:
        return self.counts["train"] - group.clips >= self._least_train and all(
            self._tags[tag] > count for tag, count in group.tags.items()
        )

    def fill(self, split: str, share: float, least: int) -> None:
        """Take the groups under `share`, and then more in hash order until there are `least` clips."""
        if not share and self.counts[split] >= least:
            return
        free = (
            (self._point(group, split), group.name, index, group)
            for index, group in enumerate(self._groups())
            if group.name not in self.chosen
        )
        most = int(1.1 * share * self.counts.total()) + least + len(self._tags) + _SPARE_CANDIDATES
        for point, _, _, group in heapq.nsmallest(most, free):
            wanted = point < share or (group.clips and self.counts[split] < least)
            if self.chosen.get(group.name) == split or (wanted and self._can_leave(group)):
                self.chosen[group.name] = split
                self.counts.update({split: group.clips, "train": -group.clips})
                self._tags.subtract(group.tags)


def least_clips(amount: float) -> int:
    """The fewest clips that meet `split.val` or `split.test`, which is a count or a share."""
    return max(int(amount), 1) if amount > 0 else 0


def choose_split(
    groups: Callable[[], Iterable[Group]], split: Split, minimums: tuple[int, int]
) -> tuple[dict[str, str], bool]:
    """The split of each group that is not plain training, and whether every split got its least.

    `minimums` are the fewest clips that the trainer takes for training and for validation.
    """
    min_train, min_val = minimums
    chooser = _Chooser(groups, split, min_train)
    least = {"val": max(min_val, least_clips(split.val)), "test": least_clips(split.test)}
    chooser.fill("val", split.val % 1, 0)
    chooser.fill("test", split.test % 1, 0)
    for name, count in least.items():
        chooser.fill(name, 0, count)
    return chooser.chosen, all(chooser.counts[name] >= count for name, count in least.items())

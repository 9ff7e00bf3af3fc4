"""Sort clips into the groups of the split: sources or speakers, with their duplicates."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from audionorm.audio.output_format import OutputFormat
from audionorm.config.schema import Split
from audionorm.dataset.split import NEEDED_SIZE, Group, choose_split
from audionorm.findings import Finding, warning
from audionorm.formatting import count
from audionorm.profiles.base import Profile
from audionorm.store.index import Table
from audionorm.types import Clip


class Splitter:
    """The split of each clip. A clip that comes with a `split` keeps it."""

    def __init__(self, options: Split, profile: Profile, clips: Iterable[Clip], path: str) -> None:
        self.findings: list[Finding] = []
        self._options, self._clips, self._by = options, clips, options.by
        self._limits, self._needs_text = profile.limits(), profile.needs_text
        self._chosen: dict[str, str] = {}
        self._joined: dict[str, str] = {}
        self._own = profile.own_split(clip.id for clip in clips)
        wanted = options.val or options.test or options.assign or self._limits.min_val
        if self._own is not None or not wanted:
            return
        if self._by == "speaker":
            self._join_speakers()
        if self._choose() or self._by == "clip":
            return
        by_group, self._by = self._chosen, "clip"
        if not self._choose() and len(self._chosen) <= len(by_group):  # Nothing is gained by it.
            self._chosen, self._by = by_group, options.by
        elif leaking := self._count_leaking(options.by):
            message = (
                f"There are too few {options.by}s to split by, so clips were split: "
                f"{count(leaking, options.by)} in training also in validation or test."
            )
            fix = f"Add {options.by}s, or set split.by: clip to accept it."
            self.findings.append(warning("leakage", path, message, fix))

    def split_of(self, clip: Clip) -> str:
        """`train`, `val` or `test`."""
        if self._own is not None:
            return self._own[clip.id]
        if clip.split or not self._chosen:
            return clip.split or "train"
        return self._chosen.get(self._group_name(clip, self._by), "train")

    def _choose(self) -> bool:
        """Choose groups for validation and test. Returns whether each split got enough."""
        parts = Table(Group)
        if self._by != "clip":
            for name, neighbours in groupby(map(self._alone, self._clips), lambda one: one.name):
                parts.add(name, _joined(list(neighbours)))

        def groups() -> Iterator[Group]:
            if self._by == "clip":
                return map(self._alone, self._clips)
            return (_joined(group) for _, group in parts.groups())

        minimums = self._limits.min_train, self._limits.min_val
        self._chosen, enough = choose_split(groups, self._options, minimums)
        return enough

    def _join_speakers(self) -> None:
        """Make one group of the speakers who share a recording."""
        duplicated = {clip.original for clip in self._clips if "duplicate" in clip.flags}
        first: dict[str, str] = {}
        for clip in self._clips:
            if clip.speaker and clip.original in duplicated:
                other = first.setdefault(self._group_name(clip, "clip"), clip.speaker)
                kept, *joining = sorted({self._root(clip.speaker), self._root(other)})
                self._joined |= dict.fromkeys(joining, kept)

    def _root(self, speaker: str) -> str:
        while speaker in self._joined:
            speaker = self._joined[speaker]
        return speaker

    def _group_name(self, clip: Clip, by: str) -> str:
        if by == "clip":
            return f"{clip.original}:{clip.start}"
        if by == "speaker" and clip.speaker:
            return self._root(clip.speaker)
        return clip.original

    def _alone(self, clip: Clip) -> Group:
        listed, tags = clip.text is not None or not self._needs_text, {}
        if listed and clip.speaker and self._options.by != "speaker":
            tags[clip.speaker] = 1
        if listed and OutputFormat.file_size(clip.num_samples) in self._limits.needed_sizes:
            tags[NEEDED_SIZE] = 1
        return Group(self._group_name(clip, self._by), int(listed), tags, clip.split)

    def _count_leaking(self, by: str) -> int:
        splits = Table(str)
        for clip in self._clips:
            splits.add(self._group_name(clip, by), self.split_of(clip))
        return sum(len(set(found)) > 1 for _, found in splits.groups())


def _joined(parts: list[Group]) -> Group:
    if len(parts) == 1:
        return parts[0]
    tags = Counter[str]()
    for part in parts:
        tags.update(part.tags)
    assigned = next((part.assigned for part in parts if part.assigned), None)
    return Group(parts[0].name, sum(part.clips for part in parts), dict(tags), assigned)

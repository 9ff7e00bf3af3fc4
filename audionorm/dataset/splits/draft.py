"""The clips of a run as they stand before the split, gathered once to be gone through many times."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from audionorm.core.clip_set import ClipSet
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.dataset.splits.drawing import HELD_OUT
from audionorm.targets import Target


@dataclass
class Draft:
    """Iterating it gives all clips, also those that are left out."""

    kept: Table[LabelledClip] = field(default_factory=lambda: Table(LabelledClip))
    left_out: Table[LabelledClip] = field(default_factory=lambda: Table(LabelledClip))
    official: defaultdict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For each input, the held-out splits that its corpus has given clips."""

    _lengths_ms: Table[int] = field(default_factory=lambda: Table(int))

    def __iter__(self) -> Iterator[LabelledClip]:
        yield from self.kept
        yield from self.left_out

    @classmethod
    def of_clips(cls, clips: ClipSet, target: Target) -> "Draft":
        draft = cls()
        for entry in clips:
            if not (entry.clips and entry.result):
                continue
            source = entry.source
            official = {row.split for row in (source.whole, *source.segments)} & set(HELD_OUT)
            if entry.result.infos:
                length_ms = round(1000 * entry.result.infos[0].seconds)
                draft._lengths_ms.add(entry.clips[0].source, length_ms)
            for clip in entry.clips:
                if clip.drop_reason:
                    draft.left_out.add(clip.id, clip)
                    continue
                draft.kept.add(clip.id, clip)
                if clip.own_split and clip.own_split in official and target.is_listed(clip):
                    draft.official[source.input].add(clip.own_split)
        return draft

    def recording_ms(self, clip: LabelledClip) -> int:
        """The length of a clip's source."""
        return self._lengths_ms.last(clip.source) or 0

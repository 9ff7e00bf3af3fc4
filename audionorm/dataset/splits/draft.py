"""The clips of a run as they stand before the split, each with what the history says of it."""

from collections import defaultdict
from collections.abc import Iterator

from audionorm.core.clip_set import SourceClips
from audionorm.core.index import Table
from audionorm.core.records import LabelledClip
from audionorm.core.stretches import for_storage
from audionorm.dataset.splits.drawing import HELD_OUT
from audionorm.dataset.splits.history import Published, StretchIndex
from audionorm.dataset.splits.recall import DraftClip, Recall
from audionorm.targets import Target


class Draft:
    """`add` each source once. The tables are by the ids of the clips."""

    def __init__(self, recall: Recall, target: Target) -> None:
        self._recall, self._target = recall, target
        self.kept = Table(DraftClip)
        self.left_out = Table(DraftClip)
        self.official = defaultdict[int, set[str]](set)
        """For each input, the held-out splits that its corpus has given clips."""
        self.given = StretchIndex()
        """The audio of the kept clips that a corpus or a correction holds out."""

    def kept_clips(self) -> Iterator[LabelledClip]:
        return (drafted.clip for drafted in self.kept)

    def add(self, entry: SourceClips) -> SourceClips:
        """Gather a source's clips, and pass it on."""
        if not (entry.clips and entry.result):
            return entry
        source, infos = entry.source, entry.result.infos
        recording_ms = round(1000 * infos[0].seconds) if infos else 0
        official = {row.split for row in (source.whole, *source.segments)}
        for clip in entry.clips:
            drafted = self._recall.look_up(clip, recording_ms)
            if clip.drop_reason:
                self.left_out.add(clip.id, drafted)
                continue
            self.kept.add(clip.id, drafted)
            if clip.own_split in HELD_OUT:
                stretch = for_storage(drafted.stretch)
                self.given.add(Published(stretch=stretch, split=clip.own_split))
                if clip.own_split in official and self._target.is_listed(clip):
                    self.official[source.input].add(clip.own_split)
        return entry

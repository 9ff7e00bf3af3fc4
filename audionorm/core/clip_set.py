"""The value that passes between the steps after decoding: the clips of a run, by source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import LabelledClip, Source, SourceResult

ResultOf = Callable[[Source], SourceResult | None]
"""Gives a source's result. One that was not decoded has none."""


class SourceClips(Record, frozen=True):
    """A source and its labelled clips. A clip that is left out has a `drop_reason`."""

    source: Source
    clips: list[LabelledClip]
    result: SourceResult | None = None
    """None for a source that was not decoded."""

    findings: tuple[Finding, ...] = ()
    drop_reason: str | None = None
    """The reason that the filters give to all of its clips that the user has not dropped."""

    @property
    def weight(self) -> int:
        return self.source.weight + len(self.clips) // 2


@dataclass(frozen=True)
class ClipSet:
    """Iterating it gives every source with its clips.

    They are worked out again on each pass, so the set needs no memory for them.
    """

    sources: Table[Source]
    result_of: ResultOf
    clips_of: Callable[[Source], SourceClips]
    findings: tuple[Finding, ...] = ()
    """Those that are about the set, and not about one source."""

    def __iter__(self) -> Iterator[SourceClips]:
        return map(self.clips_of, self.sources)

    def get(self, name: str) -> SourceClips:
        return self.clips_of(self.sources.get(name)[0])

    def map(self, change: Callable[[SourceClips], SourceClips]) -> "ClipSet":
        """The set in which `change` is applied to each source that has clips."""

        def clips_of(source: Source) -> SourceClips:
            entry = self.clips_of(source)
            return change(entry) if entry.clips else entry

        return replace(self, clips_of=clips_of)

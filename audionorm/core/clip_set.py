"""The value that passes between the steps after decoding: the clips of a run, by source."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from audionorm.core.batches import batched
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


Change = Callable[[SourceClips], SourceClips]


class _StoredClips(Record, frozen=True):
    """A `SourceClips` without the source and the result, which have tables of their own."""

    clips: list[LabelledClip]
    findings: tuple[Finding, ...] = ()
    drop_reason: str | None = None

    @property
    def weight(self) -> int:
        return 1 + len(self.clips) // 2


@dataclass(frozen=True)
class ClipSet:
    """Iterating it gives every source with its clips.

    A step only says how each source changes, and a pass applies all steps so far. A step that
    makes a pass stores its outcome with `with_entries`, if that is cheaper than to repeat it.
    """

    sources: Table[Source]
    result_of: ResultOf
    first_entry: Callable[[Source], SourceClips]
    """Gives a source's entry as it is before the `changes`."""

    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Those that are about the set, and not about one source."""

    def __iter__(self) -> Iterator[SourceClips]:
        for batch in batched(self.sources):
            yield from self._entries(batch)

    def get(self, name: str) -> SourceClips:
        return self.clips_of(self.sources.get(name, 1)[0])

    def clips_of(self, source: Source) -> SourceClips:
        return self._entries([source])[0]

    def _entries(self, sources: list[Source]) -> list[SourceClips]:
        entries = list(map(self.first_entry, sources))
        for change in self.changes:
            entries = [change(entry) if entry.clips else entry for entry in entries]
        return entries

    def map(self, change: Change) -> "ClipSet":
        """The set in which `change` is applied to each source that has clips."""
        return replace(self, changes=(*self.changes, change))

    def with_entries(self, entries: Iterable[SourceClips]) -> "ClipSet":
        """The set that holds these entries. A source that has none has no clips."""
        table, result_of = Table(_StoredClips), self.result_of
        for entry in entries:
            stored = _StoredClips(entry.clips, entry.findings, entry.drop_reason)
            table.add(entry.source.name, stored)

        def stored_entry(source: Source) -> SourceClips:
            stored = table.last(source.name) or _StoredClips([])
            result = result_of(source)
            return SourceClips(source, stored.clips, result, stored.findings, stored.drop_reason)

        return replace(self, first_entry=stored_entry, changes=())

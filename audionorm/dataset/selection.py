"""Deduplicate and filter the clips of each source."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.findings import Finding
from audionorm.core.index import Table
from audionorm.core.records import Clip, Source, SourceResult
from audionorm.core.split_names import held_out_first
from audionorm.dataset.dedup import as_duplicates, duplicate_findings, find_originals
from audionorm.dataset.filters import Filters
from audionorm.dataset.plan import Plan
from audionorm.dataset.speaker_cap import clips_over_the_cap
from audionorm.models import ClipsOf
from audionorm.targets import Settings

ResultOf = Callable[[Source], SourceResult | None]


class Selected(NamedTuple):
    """A source's clips, of which those that are left out have a reason. One not decoded has none."""

    source: Source
    result: SourceResult | None
    clips: list[Clip]
    findings: list[Finding]
    checked: None = None


class Selection:
    """Iterating it gives every source of a plan."""

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        result_of: ResultOf,
        clips_of: ClipsOf,
        left_out: Table[str],
    ) -> None:
        """`left_out` gives some clips a reason, by id. It counts last, so no clip takes their place."""
        self._plan, self._result_of, self._clips_of = plan, result_of, clips_of
        self._drops_duplicates = settings.config.duplicates == "drop"
        self._filters = {
            at: Filters(
                profile=settings.of_input(at).profile, drops=plan.metadata.drops, metadata=metadata
            )
            for at, metadata in plan.metadata.items()
        }
        results = ((source, result_of(source)) for source in plan.sources)
        self._originals = find_originals(results, self._clips_alone, self._held_out)
        self._left_out, self._over_the_cap = Table(str), Table(bool)
        if any(metadata.config.speaker.max_seconds for metadata in plan.metadata.values()):
            self._over_the_cap = clips_over_the_cap(
                (clip for each in self for clip in each.clips), settings
            )
        self._left_out = left_out

    def __iter__(self) -> Iterator[Selected]:
        for source in self._plan.sources:
            result = self._result_of(source)
            findings: list[Finding] = []
            clips = self._clips(source, result, self._clips_of(source), findings) if result else []
            yield Selected(source, result, clips, findings)

    def _clips(
        self, source: Source, result: SourceResult, clips: list[Clip], findings: list[Finding]
    ) -> list[Clip]:
        reason = None
        if twin := self._originals.last(source.name):
            original = self._source(twin.name)
            clips = as_duplicates(clips, original)
            is_needed = self._held_out(source.name) not in (None, self._held_out(twin.name))
            reason = "duplicate" if self._drops_duplicates and not is_needed else None
            findings += duplicate_findings(
                source.path, twin.path, self._splits(source, original), dropped=bool(reason)
            )
        clips = self._filters[source.input].apply(source, result, clips, findings, reason)
        if self._over_the_cap or self._left_out:
            reasons = (
                "filtered" if clip.id in self._over_the_cap else self._left_out.last(clip.id)
                for clip in clips
            )
            pairs = zip(clips, reasons, strict=True)
            return [replace(clip, drop_reason=why) if why else clip for clip, why in pairs]
        return clips

    def _source(self, name: str) -> Source:
        return self._plan.sources.get(name)[0]

    def _clips_alone(self, name: str) -> list[Clip]:
        """A source's clips, as if it had no duplicate."""
        source = self._source(name)
        result = self._result_of(source) or SourceResult()
        clips = self._clips_of(source)
        return self._filters[source.input].apply(source, result, clips, [])

    def _given_split(self, source: Source) -> str | None:
        return self._plan.metadata.assigned_split(source) or _official_split(source)

    def _splits(self, one: Source, other: Source) -> tuple[str | None, str | None]:
        """The splits of twins. One follows the other to an assigned split, but not to an official one."""
        default = "train" if _official_split(one) or _official_split(other) else None
        return self._given_split(one) or default, self._given_split(other) or default

    def _held_out(self, name: str) -> str | None:
        """The split, if not train, that is given to a source. It counts when twins are dropped."""
        split = self._given_split(self._source(name)) if self._drops_duplicates else None
        return None if split == "train" else split


def _official_split(source: Source) -> str | None:
    return held_out_first(row.split for row in (source.whole, *source.segments))

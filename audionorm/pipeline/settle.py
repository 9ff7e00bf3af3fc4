"""Settle what depends on the whole set: duplicates, labels, speakers' ids, the split and the verdict.

Memory grows with the number of sources. Clips stream through a spool.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from audionorm.names import as_text, id_prefix
from audionorm.phrases import some
from audionorm.pipeline.grouping import Member, Splitter
from audionorm.pipeline.labels import Label, Labeller
from audionorm.pipeline.ledger import Ledger
from audionorm.pipeline.plan import Plan, Source
from audionorm.pipeline.sources import findings_of, rows_of, source_row
from audionorm.pipeline.speakers import SPEAKERS, Speakers, number_speakers
from audionorm.pipeline.tally import Tally
from audionorm.profiles.facts import Census
from audionorm.profiles.settings import Settings
from audionorm.records import ClipRow, Finding, SourceRow, warning
from audionorm.store.journal import StoredClip
from audionorm.store.spool import Spool


class Dataset:
    """The settled set. Iterating it gives the manifest's rows, sorted by id."""

    def __init__(
        self, settings: Settings, plan: Plan, labeller: Labeller, ledger: Ledger, *, dry: bool
    ) -> None:
        self._settings, self._config, self._plan = settings, settings.config, plan
        self._labeller, self._ledger, self._dry = labeller, ledger, dry
        self.census = Census(ledger.output.root, cleaned=True)
        self.tally = Tally(settings.profile)
        self.sources: list[SourceRow] = []
        self.findings: list[Finding] = []
        self.clips = 0
        self._samples = self._bytes = 0
        self._splits = Counter[str]()
        self._speakers = Counter[str | None]()
        self._members = Spool[Member](None if dry else ledger.scratch())

    def settle(self, assigned: Mapping[str, str], history: Mapping[str, int]) -> None:
        """Go through all sources, and judge the result."""
        self._gather(assigned)
        failed = {found.path for found in self.findings if found.code in ("unreadable", "damaged")}
        asked = (
            found
            for found in self._plan.findings
            if found.code != "no_text" or found.path not in failed
        )
        self.findings = [*asked, *self.findings, *self._labeller.unmatched()]
        profile, census = self._settings.profile, self.census
        self._splitter = Splitter(self._config, profile, self._members, census.path)
        for member in self._members:
            split = self._splitter.split_of(member)
            self._splits[split] += 1
            listed = profile.is_listed(member.row.text)
            profile.count_in(census, split, member.size, member.row.speaker, listed=listed)
        self._number_speakers(history)
        if self.clips:
            self.findings += [*profile.check_set(census), *self._splitter.findings]
            self.findings += self.tally.low_yields(census.path)
        else:
            self.findings.append(self.tally.no_clips(census.path))

    def __iter__(self) -> Iterator[ClipRow]:
        for member in self._members:
            split = self._splitter.split_of(member)
            yield member.row if split == "train" else replace(member.row, split=split)

    def close(self) -> None:
        """Delete the spool."""
        self._members.close()

    def totals(self) -> dict[str, Any]:
        """The totals of dataset.json."""
        return {
            **self.tally.totals(),
            "clips": self.clips,
            "clip_seconds": round(self._samples / self._config.sample_rate, 3),
            "clip_bytes": self._bytes,
            "splits": dict(sorted(self._splits.items())),
            "untranscribed": self.census.unlisted,
            "speakers": len(self._speakers.keys() - {None}),
        }

    def _originals(self) -> dict[str, Source]:
        """For each fingerprint, the source that is no duplicate: the first of the most usable."""
        twins: dict[str, list[Source]] = defaultdict(list)
        for source in self._plan.sources:
            if not source.dropped and (
                fingerprint := self._ledger.fingerprints.get(source.unit.key)
            ):
                twins[fingerprint].append(source)
        return {
            key: min(found, key=self._shortcomings)
            for key, found in twins.items()
            if len(found) > 1
        }

    def _shortcomings(self, source: Source) -> tuple[bool, bool]:
        labels = self._labeller.label_all(source, self._ledger[source.unit.key])[0]
        unusable = all(label.reason not in (None, "drop_list") for label in labels)
        return unusable, not any(label.text for label in labels)

    def _gather(self, assigned: Mapping[str, str]) -> None:
        originals = self._originals()
        # One source's prefix may begin with another's, so their ids can interleave.
        waiting: list[tuple[str, int, Member]] = []
        prefixed = [
            (id_prefix(source.unit.name), at) for at, source in enumerate(self._plan.sources)
        ]
        for prefix, at in sorted(prefixed):
            while waiting and waiting[0][0] < prefix:
                self._members.append(heapq.heappop(waiting)[2])
            source = self._plan.sources[at]
            for member in self._members_of(source, originals, assigned):
                self.clips += 1
                heapq.heappush(waiting, (member.row.id, self.clips, member))
        for *_, member in sorted(waiting):
            self._members.append(member)
        for file in self._plan.skipped:
            self.sources.append(source_row(file, "skipped"))
            self.tally.add(self.sources[-1], file.size)
        self.sources.sort(key=lambda row: row.source)

    def _members_of(
        self, source: Source, originals: Mapping[str, Source], assigned: Mapping[str, str]
    ) -> Iterator[Member]:
        unit = source.unit
        if source.dropped:
            self._count(
                source,
                [
                    source_row(file, "dropped", source.dropped, source.message)
                    for file in unit.files
                ],
            )
            return
        record = self._ledger[unit.key]
        original = originals.get(record.fingerprint or "", source) if record.clips else source
        duplicate = original is not source
        labels, faults = self._labeller.label_all(source, record, duplicate=duplicate)
        paths = [
            self._labeller.paths(clip, label.speaker, held=label.reason is not None)
            for clip, label in zip(record.clips, labels, strict=True)
        ]
        if not self._dry and paths != [clip.paths for clip in record.clips]:
            self._ledger.relocate(record, paths)
        self._count(source, list(rows_of(source, record, labels)))
        self.findings += [*findings_of(source, record, labels), *faults]
        if duplicate:
            self._note_duplicate(source, original, assigned)
        if record.clips:
            self.census.source_samples[record.files[0].samples or 0] += 1
        name, first = as_text(unit.name), as_text(original.unit.name)
        for clip, label, at in zip(record.clips, labels, paths, strict=True):
            if label.reason is None:
                yield Member(
                    self._row(name, clip, label, at),
                    first,
                    assigned.get(unit.files[0].path),
                    clip.sizes[0],
                )

    def _count(self, source: Source, rows: list[SourceRow]) -> None:
        self.sources += rows
        for role, (row, file) in enumerate(zip(rows, source.unit.files, strict=True)):
            self.tally.add(row, file.size, source.speaker, timed=role == 0)

    def _note_duplicate(
        self, source: Source, original: Source, assigned: Mapping[str, str]
    ) -> None:
        path, first = source.unit.files[0].path, original.unit.files[0].path
        dropping = self._config.duplicates == "drop"
        fix = "It was left out." if dropping else "Remove it, or set duplicates: drop."
        self.findings.append(
            warning("duplicate", path, f"It holds the same audio as {first}.", fix)
        )
        if not dropping and len({assigned.get(path), assigned.get(first)} - {None}) > 1:
            message = (
                f"split.assign puts it in {assigned[path]}, and its twin {first} in "
                f"{assigned[first]}."
            )
            self.findings.append(warning("leakage", path, message, "Set duplicates: drop."))

    def _row(self, source: str, clip: StoredClip, label: Label, paths: tuple[str, ...]) -> ClipRow:
        rate, roles = self._config.sample_rate, self._config.pairs
        length = clip.end - clip.start + clip.pad
        self._samples += length
        self._bytes += sum(clip.sizes)
        self._speakers[label.speaker] += 1
        self.census.cleaned &= label.cleaned or label.text is None
        return ClipRow(
            clip.id, paths[0], rate, length, length / rate, source, clip.start, clip.pad,
            clip.gain_db, clip.peak_db, clip.rms_db, clip.sha256s[0], "train", label.speaker,
            label.text, label.flags,
            dict(zip(roles, paths, strict=True)) if roles else None,
            dict(zip(roles, clip.sha256s, strict=True)) if roles else None,
        )  # fmt: skip

    def _number_speakers(self, history: Mapping[str, int]) -> None:
        names = [name for name in self._speakers if name]
        in_id_order = Speakers(self._settings).in_id_order
        ids = self.census.speakers = number_speakers(
            names, history, in_id_order, self._plan.listed_ids
        )
        if self._config.profile != "vits":
            return
        path = self._ledger.output.path(SPEAKERS)
        before, now = (max(found.values(), default=-1) + 1 for found in (history, ids))
        moved = [name for name, number in history.items() if ids.get(name) != number]
        if moved or 0 < before < now:
            change = (
                f"The ids of {some(moved)} have changed"
                if moved
                else f"n_speakers grows from {before} to {now}"
            )
            fix = "Train anew, or adapt the checkpoint's speaker embedding."
            self.findings.append(
                warning("speaker_id", path, f"{change}, so old checkpoints no longer fit.", fix)
            )

"""The store: each source's current result, and the moves that keep its clips in step with it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio import Job
from audionorm.core import files
from audionorm.core.clip_set import SourceClips
from audionorm.core.ids import name_of_key, source_key
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Source, SourceResult
from audionorm.store.clip_checks import ClipChecks
from audionorm.store.journal import Journal
from audionorm.store.layout import ClipLayout, with_paths
from audionorm.store.lock import WHOLE, scope_of
from audionorm.store.manifest import ManifestRows, PathSet
from audionorm.store.migration import was_made_without_stamp
from audionorm.store.named_clips import add_earlier_clips
from audionorm.store.output import CLIPS, Output
from audionorm.store.provenance import is_proven, is_same_work, unproven_results, with_provenance
from audionorm.store.recovery import lost_results
from audionorm.store.retention import (
    Fate,
    delete_clips,
    fate_of,
    held_files,
    held_path,
    is_clip_path,
)
from audionorm.store.shards import Receipt, clear_receipts, withdraw_receipt, write_receipt
from audionorm.store.verify_record import VerifyRecord


class StagedFile(NamedTuple):
    """A whole file in the staging folder."""

    path: str
    sha256: str


class Store:
    """The clips of an output. A clip is recorded first and moved second, so all are known as ours."""

    def __init__(
        self,
        output: Output,
        shard: tuple[int, int] | None,
        journal: Journal,
        jobs: Sequence[Job],
        layout: ClipLayout,
    ) -> None:
        self.output, self.job = output, jobs[0]
        self.jobs = jobs
        """By the position of an input. They differ only in how they read, cut and level."""
        self.was_whole = WHOLE not in output.unfinished()
        """Whether no earlier run may have left the manifest and lists half replaced."""
        self._shard, self._journal, self._layout = shard, journal, layout
        if not shard:
            journal.recover(list(lost_results(output, journal.index)))
        self._current = Table(SourceResult)
        self.any_cuts = False
        """Whether a current result has been made with the user's `cuts`."""
        self.held_sources: list[str] = []
        """After the clean-up, the sources whose earlier clips are held."""
        self._checks = ClipChecks(output)
        self._changing = False

    def begin_change(self) -> None:
        """Mark the output as incomplete, once. Every change to it starts with this."""
        if not self._changing:
            self.output.mark_unfinished(scope_of(self._shard))
            self._changing = True
            self._journal.append([])

    def scratch(self) -> str:
        """This run's staging folder."""
        os.makedirs(self.job.staging, exist_ok=True)
        return self.job.staging

    def stage(self, chunks: Iterable[bytes]) -> StagedFile:
        path = os.path.join(self.scratch(), files.unique())
        return StagedFile(path, files.write_new(path, chunks))

    def install(self, name: str, staged: StagedFile) -> None:
        """Move a staged file into the output, unless an equal one is there."""
        if files.sha256_of(self.output.path(name)) != staged.sha256:
            self.begin_change()
            files.move(staged.path, self.output.path(name))

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        self.install(name, self.stage(chunks))

    def withdraw_receipts(self) -> None:
        """Record that this shard is at work again, or that a plain run has overtaken all shards."""
        if self._shard:
            withdraw_receipt(self.output, self._shard)
        else:
            clear_receipts(self.output)

    def finish_shard(self, receipt: Receipt) -> None:
        """Record that this shard has finished. The output stays incomplete until the merge."""
        write_receipt(self.output, receipt, self.scratch())
        self.output.clear_staging(self._shard)
        self._checks.record(self._shard)

    def finish(self) -> None:
        """Mark the output as complete. What `verify` found before this run no longer holds."""
        VerifyRecord(self.output).clear()
        self.output.clear_staging()
        self._checks.record(None)
        self.output.mark_finished()

    def result(self, source: Source) -> SourceResult | None:
        """The current result of a source, once `reuse` or `commit` has given it one."""
        return self._current.last(source_key(source.name))

    def _make_current(self, result: SourceResult) -> None:
        self._current.add(result.source, result)
        self.any_cuts |= bool(result.cuts)

    def unproven_results(self, source: Source) -> list[SourceResult]:
        """The results that may be of a source's audio, as only decoding it can tell."""
        return unproven_results(self._journal.index.get(source_key(source.name)), source)

    def has_kept_its_audio(self, file: AudioRef) -> bool:
        """Whether a file is proven to hold the audio of a result that was made without a stamp."""
        source = Source(files=(file,))
        history = self._journal.index.get(source_key(file.name))
        return any(
            was_made_without_stamp(result) and is_proven(result, source) for result in history
        )

    def record(self, results: Sequence[SourceResult]) -> None:
        """Record what is now known of earlier results. Their clips stay as they are."""
        self._journal.append(results)

    def assume(self, results: Iterable[SourceResult]) -> None:
        """`record`, for this run alone."""
        for result in results:
            self._journal.index.add(result.source, result)

    def reuse(self, source: Source, *, failures: bool = False) -> bool:
        """Make an earlier result of the same work current, if its clips are intact.

        A source that failed is tried again, unless `failures` is true.
        """
        job = self.jobs[source.input]
        history = self._journal.index.get(source_key(source.name))
        for result in reversed(history):
            if result.failure and not failures:
                continue
            if not job.salvage and any(info.damage for info in result.infos):
                continue
            if not is_same_work(result, source, job.recipe):
                continue
            comes_back = result.was_held or result is not history[-1]
            if self._checks.are_intact(result, read_all=comes_back):
                self._make_current(replace(result, was_held=False))
                return True
        return False

    def failed_before(self, source: Source) -> bool:
        """Whether a source's last attempt failed."""
        latest = self._journal.index.last(source_key(source.name))
        return latest is not None and latest.failure is not None

    def history(self) -> Iterator[SourceResult]:
        """All results, current or not."""
        return iter(self._journal.index)

    def names_with_clips(self, is_known: Callable[[str], bool]) -> Iterator[str]:
        """The input files, of the sources that are not known, that have clips in the dataset."""
        for key in self._journal.index.keys():  # noqa: SIM118
            if is_known(name_of_key(key)):
                continue
            results = self._journal.index.get(key)
            paths = (path for result in results for path in result.paths())
            if any(path.startswith(CLIPS) and self._exists(path) for path in paths):
                partners = {partner for result in results for partner in result.partners}
                yield from map(name_of_key, [key, *partners])

    def _exists(self, path: str) -> bool:
        return os.path.exists(self.output.path(path))

    def commit(self, batch: Iterable[tuple[Source, SourceResult]]) -> None:
        """Record new results, then rename their clips from staging to their places."""
        fresh: list[SourceResult] = []
        moves: list[tuple[str, str]] = []
        overwriting: list[str] = []
        for source, staged in batch:
            clips = [
                with_paths(clip, self._layout.paths(clip.id, source.speaker))
                for clip in staged.clips
            ]
            recipe = self.jobs[source.input].recipe
            result = with_provenance(replace(staged, clips=tuple(clips)), source, recipe)
            history = self._journal.index.get(result.source)
            self._make_current(result)
            if result.failure and [result] == history[-1:]:
                continue  # It fails as it did before, which changes nothing.
            fresh.append(result)
            new_moves = list(zip(staged.paths(), result.paths(), strict=True))
            moves += new_moves
            if history:
                overwriting += [
                    staged_path for staged_path, path in new_moves if self._exists(path)
                ]
        if not fresh:
            return
        self.begin_change()
        self._journal.append(fresh)
        if overwriting:
            files.sync_all(overwriting)
        for staged_path, path in moves:
            files.move(staged_path, self.output.path(path))
        if self.job.durable:
            for folder in {path.rpartition("/")[0] for _, path in moves}:
                files.sync_folder(self.output.path(folder))

    def place(self, entry: SourceClips) -> SourceClips:
        """Put a source's clips where their labels say. Their old names stay until the clean-up."""
        paths = [
            self._layout.paths(clip.id, clip.speaker, held=bool(clip.drop_reason))
            for clip in entry.clips
        ]
        if entry.result is None:
            return entry
        if list(chain.from_iterable(paths)) != entry.result.paths():
            self._make_current(self._link(entry.result, paths))
        # On a second pass the result has moved already, and the clips may not have.
        if all(clip.files[0].path == new[0] for clip, new in zip(entry.clips, paths, strict=True)):
            return entry
        return replace(entry, clips=list(map(with_paths, entry.clips, paths)))

    def _link(
        self, result: SourceResult, paths: list[list[str]], *, was_held: bool = False
    ) -> SourceResult:
        clips = tuple(map(with_paths, result.clips, paths))
        moved = replace(result, clips=clips, was_held=was_held)
        if moved != result:
            self.begin_change()
            self._journal.append([moved])
        for old, new in zip(result.paths(), moved.paths(), strict=True):
            if old != new and is_clip_path(old) and self._exists(old):
                temporary = os.path.join(self.scratch(), files.unique())
                files.link_or_copy(self.output.path(old), temporary)
                files.move(temporary, self.output.path(new))
        return moved

    def clean_up(self, *, prune: bool) -> None:
        """Hold or delete the clips of earlier results, then forget those. The manifest is in place."""
        earlier, current_count = Table(SourceResult), 0
        for key, results in self._journal.index.groups():
            current = self._current.last(key)
            if current is not None:
                current_count += 1
            for result in results:
                if result != current:
                    earlier.add(key, result)

        listed, retained = PathSet(ManifestRows(self.output)), Table(SourceResult)
        unused, successors, forgotten = Table(str), Table(str), Table(SourceResult)
        for key, results in earlier.groups():
            current = self._current.last(key)
            left = self._retain(results, current, listed, prune=prune)
            for result in left:
                retained.add(key, result)
            remaining = [*left, current] if current else left
            in_use = _paths_of(remaining)
            if old_paths := _paths_of(results) - in_use:
                for result in _with_other_clips(results, remaining):
                    forgotten.add(key, result)
                for path in old_paths:
                    unused.add(path, path)
                for path in in_use:
                    successors.add(path, path)
        if unused:
            add_earlier_clips(self.output, forgotten)
            self._delete_replaced(unused, successors)
        if prune:
            self._delete_unrecorded(chain(retained, self._current))

        kept = chain(retained, (results[-1] for _, results in self._current.groups()))
        self._journal.compact(kept, len(retained) + current_count, self.scratch())

    def _retain(
        self,
        earlier: list[SourceResult],
        current: SourceResult | None,
        listed: PathSet,
        *,
        prune: bool,
    ) -> list[SourceResult]:
        """Carry out the fate of one source's earlier results. Returns those that are left."""
        retained: list[SourceResult] = []
        any_held = False
        latest_records = {result.clips: result for result in earlier}
        for result in latest_records.values():
            fate = fate_of(result, current, listed, prune=prune)
            if fate is Fate.DELETE:
                continue
            if fate is Fate.HOLD:
                held = [[held_path(file.path) for file in clip.files] for clip in result.clips]
                result = self._link(result, held, was_held=True)
            if any(map(self._exists, result.paths())) and result not in (*retained, current):
                retained.append(result)
                any_held |= fate is Fate.HOLD
        if any_held:
            self.held_sources.append(name_of_key(earlier[0].source))
        return retained

    def _delete_replaced(self, paths: Iterable[str], successors: Iterable[str]) -> None:
        """Delete clips, once the clips that follow them and their records are on the disk."""
        self.begin_change()
        files.sync_all(map(self.output.path, successors))
        self._journal.sync()
        delete_clips(self.output, paths)

    def _delete_unrecorded(self, results: Iterable[SourceResult]) -> None:
        recorded = Table(bool)
        for result in results:
            for path in result.paths():
                if not path.startswith(CLIPS):
                    recorded.add(path, True)
        unrecorded = [path for path in held_files(self.output) if path not in recorded]
        delete_clips(self.output, unrecorded)


def _paths_of(results: Iterable[SourceResult]) -> set[str]:
    return {path for result in results for path in result.paths()}


def _with_other_clips(
    results: Iterable[SourceResult], remaining: Iterable[SourceResult]
) -> list[SourceResult]:
    """The results that have a clip which none of `remaining` has."""
    ids = {clip.id for result in remaining for clip in result.clips}
    return [result for result in results if any(clip.id not in ids for clip in result.clips)]

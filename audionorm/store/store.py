"""The store: each source's current result, and the moves that keep its clips in step with it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from msgspec.structs import replace

from audionorm import files
from audionorm.ids import hash64, name_of_key, source_key
from audionorm.recipe import Job
from audionorm.store.corrupt_clips import mark_of, read_marks
from audionorm.store.index import Table
from audionorm.store.journal import Journal
from audionorm.store.layout import ClipLayout, at_paths
from audionorm.store.lock import WHOLE
from audionorm.store.output import CLIPS, HELD, Output
from audionorm.types import Clip, Source, SourceResult


class Store:
    """The clips of an output. A clip is recorded first and moved second, so all are known as ours."""

    def __init__(
        self, output: Output, scope: str, journal: Journal, job: Job, layout: ClipLayout
    ) -> None:
        self.output, self.job = output, job
        self.was_whole = WHOLE not in output.unfinished()
        """Whether no earlier run may have left the manifest and lists half replaced."""
        self._scope, self._journal, self._layout = scope, journal, layout
        self._current, self._spares = Table(SourceResult), Table(SourceResult)
        self._marks = read_marks(output)
        self._changing = False

    def begin_change(self) -> None:
        """Mark the output as incomplete, once. Every change to it starts with this."""
        if not self._changing:
            self.output.mark_unfinished(self._scope)
            self._changing = True

    def scratch(self) -> str:
        """This run's staging folder."""
        os.makedirs(self.job.staging, exist_ok=True)
        return self.job.staging

    def result(self, source: Source) -> SourceResult | None:
        """The current result of a source, once `reuse` or `commit` has given it one."""
        return self._current.last(source_key(source.name))

    def _make_current(self, result: SourceResult) -> None:
        self._current.add(result.source, result, 1 + len(result.clips) // 2)

    def _stamped(self, source: Source, result: SourceResult) -> SourceResult:
        return replace(
            result,
            source=source_key(source.name),
            partners=tuple([source_key(file.name) for file in source.files[1:]]),
            version=_version(source),
            recipe=self.job.recipe.id_for(source),
            resampler=self.job.recipe.resampler,
        )

    def reuse(self, source: Source, *, failures: bool = False) -> bool:
        """Make an earlier result of the same work current, if its clips are intact."""
        for result in reversed(self._journal.index.get(source_key(source.name))):
            damaged = any(info.damage for info in result.infos)
            allowed = (failures or not result.failure) and (self.job.salvage or not damaged)
            if allowed and result == self._stamped(source, result) and self._intact(result):
                self._make_current(result)
                return True
        return False

    def _intact(self, result: SourceResult) -> bool:
        try:
            for clip in result.clips:
                for file in clip.files:
                    status = os.stat(self.output.path(file.path))
                    marked = self._marks and mark_of(file.path, status) in self._marks
                    if marked or status.st_size != file.size:
                        return False
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def failed_before(self, source: Source) -> bool:
        """Whether a source's last attempt failed."""
        latest = self._journal.index.last(source_key(source.name))
        return latest is not None and latest.failure is not None

    def names_with_clips(self, is_known: Callable[[str], bool]) -> Iterator[str]:
        """The input files, of the sources that are not known, whose clips are on disk."""
        for key, results in self._journal.index.groups():
            paths = (self.output.path(path) for result in results for path in result.paths())
            if not is_known(name_of_key(key)) and any(map(os.path.exists, paths)):
                partners = {partner for result in results for partner in result.partners}
                yield from map(name_of_key, [key, *partners])

    def commit(self, batch: Iterable[tuple[Source, SourceResult]]) -> None:
        """Record new results, then rename their clips from staging to their places."""
        fresh, moves = [], list[tuple[str, str]]()
        for source, staged in batch:
            clips = [at_paths(c, self._layout.paths(c, source.speaker)) for c in staged.clips]
            result = self._stamped(source, replace(staged, clips=tuple(clips)))
            self._make_current(result)
            # A source that fails as it did before changes nothing.
            if not (result.failure and result == self._journal.index.last(result.source)):
                fresh.append(result)
                moves += zip(staged.paths(), result.paths(), strict=True)
        if not fresh:
            return
        self.begin_change()
        self._journal.append(fresh)
        for staged_path, path in moves:
            files.move(staged_path, self.output.path(path))
        if self.job.durable:
            for folder in {path.rpartition("/")[0] for _, path in moves}:
                files.sync_folder(self.output.path(folder))

    def place(self, result: SourceResult, labelled: Sequence[Clip]) -> Sequence[Clip]:
        """Put a result's clips where their labels say. Their old names stay until the clean-up."""
        paths = [self._layout.paths(clip, clip.speaker) for clip in labelled]
        if list(chain.from_iterable(paths)) == result.paths():
            return labelled
        self._make_current(self._link(result, paths))
        return list(map(at_paths, labelled, paths))

    def _link(self, result: SourceResult, paths: list[list[str]]) -> SourceResult:
        moved = replace(result, clips=tuple(map(at_paths, result.clips, paths)))
        if moved != result:
            self.begin_change()
            self._journal.append([moved])
        for old, new in zip(result.paths(), moved.paths(), strict=True):
            if old != new:
                temporary = os.path.join(self.scratch(), files.unique())
                files.link_or_copy(self.output.path(old), temporary)
                files.move(temporary, self.output.path(new))
        return moved

    def _hold_spare(self, key: str) -> None:
        """Keep the clips of a source that has become unreadable. They may be all that is left."""
        for result in reversed(self._journal.index.get(key)):
            if result.clips and self._intact(result):
                paths = [[_held(file.path) for file in clip.files] for clip in result.clips]
                self._spares.add(key, self._link(result, paths))
                return

    def superseded(self) -> Iterator[str]:
        """The files that only results other than the current ones own."""
        for key, results in self._journal.index.groups():
            current = self._current.last(key)
            if results != [current]:
                wanted = filter(None, [current, self._spares.last(key)])
                live = {path for result in wanted for path in result.paths()}
                for path in sorted({path for result in results for path in result.paths()} - live):
                    if files.is_inside(path) and path.startswith((f"{CLIPS}/", f"{HELD}/")):
                        yield path

    def delete(self, path: str) -> None:
        """Delete one of our clips, and the folders that it leaves empty."""
        self.begin_change()
        files.remove(self.output.path(path))
        top, _, below = path.partition("/")
        files.remove_empty_parents(self.output.path(top), below)

    def clean_up(self, *, prune: bool) -> None:
        """Delete old clips, then forget them. The new manifest must be in place."""
        count = 0
        for key, results in self._current.groups():
            count += 1
            if results[-1].failure and not prune:
                self._hold_spare(key)
        if len(self._journal.index) > count:
            for path in self.superseded():
                self.delete(path)
        kept = chain(self._spares, (results[-1] for _, results in self._current.groups()))
        self._journal.compact(kept, count + len(self._spares), self.scratch())


def _held(path: str) -> str:
    return HELD + path.removeprefix(CLIPS) if path.startswith(CLIPS) else path


def _version(source: Source) -> str:
    """A text that changes when a file does, or when another takes a partner's place."""
    version = source.files[0].version
    for file in source.files[1:]:
        # The parts in which the two paths differ stay the same when both are moved.
        parts = zip_longest(file.path.split(os.sep), source.path.split(os.sep), fillvalue="")
        own = "/".join(part for part, other in parts if part != other)
        version += f" {file.version}:{hash64(own):x}"
    return version

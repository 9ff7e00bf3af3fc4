"""Which record is current for each source, and the moves that keep its clips in step with it."""

import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from audionorm.store import files
from audionorm.store.journal import Entry, Journal, Record
from audionorm.store.lock import WHOLE
from audionorm.store.marks import mark_of, read_marks
from audionorm.store.output import CLIPS, HELD, Output
from audionorm.work.job import Unit

_CLIPS_IN_MEMORY = 50_000

Paths = Sequence[tuple[str, ...]]
"""For each clip of a record, the path of each role."""


class Ledger:
    """A clip is recorded first and moved second, so every file in clips/ is known to be ours."""

    def __init__(self, output: Output, scope: str, journal: Journal, *, durable: bool) -> None:
        self.output, self.scope, self.journal, self._durable = output, scope, journal, durable
        self.fingerprints: dict[str, str] = {}
        """Of the sources that have clips."""
        self.staging = output.private(f"staging/{scope}/{files.unique()}")
        self.was_whole = WHOLE not in output.unfinished()
        """Whether no earlier run may have left the manifest and lists half replaced."""
        self._current: dict[str, Entry] = {}
        self._failed: set[str] = set()
        self._spares: dict[str, Entry] = {}
        self._in_memory: dict[str, Record] = {}
        self._room = _CLIPS_IN_MEMORY
        self._marks = read_marks(output)
        self._changing = False

    def begin_change(self) -> None:
        """From here to `Output.mark_finished`, the output is incomplete."""
        if not self._changing:
            self.output.mark_unfinished(self.scope)
            self._changing = True

    def scratch(self) -> str:
        """This run's staging folder."""
        os.makedirs(self.staging, exist_ok=True)
        return self.staging

    def __getitem__(self, key: str) -> Record:
        return self._in_memory.get(key) or self.journal.read(self._current[key])

    def suppose(self, record: Record) -> None:
        """Take a record for current, in memory only."""
        self._in_memory[record.key] = record

    def _adopt(self, entry: Entry, record: Record) -> None:
        self._current[record.key] = entry
        if record.failed:
            self._failed.add(record.key)
        if record.clips and record.fingerprint:
            self.fingerprints[record.key] = record.fingerprint
        self._room -= 1 + len(record.clips)
        if self._room > 0 or record.key in self._in_memory:
            self._in_memory[record.key] = record

    def reuse(self, unit: Unit, recipe: str, *, salvage: bool, failures: bool) -> bool:
        """Adopt an earlier record of the same work, if its clips are intact."""
        stamp = unit.stamp
        for entry, record in self.journal.history(unit.key):
            if (record.stamp, record.recipe) != (stamp, recipe) or (record.failed and not failures):
                continue
            if not salvage and any("damaged" in file.flags for file in record.files):
                continue
            if self._intact(record):
                self._adopt(entry, record)
                return True
        return False

    def _intact(self, record: Record) -> bool:
        try:
            for clip in record.clips:
                for path, size in zip(clip.paths, clip.sizes, strict=True):
                    status = os.stat(self.output.path(path))
                    if status.st_size != size or (
                        self._marks and mark_of(path, status) in self._marks
                    ):
                        return False
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def failed_before(self, key: str) -> bool:
        """Whether a source's last attempt failed."""
        latest = next(self.journal.history(key), None)
        return latest is not None and latest[1].failed

    def has_clips(self, key: str) -> bool:
        """Whether any clip of a source is on disk."""
        records = (record for _, record in self.journal.history(key))
        return any(
            os.path.exists(self.output.path(at)) for record in records for at in record.paths()
        )

    def commit(self, staged: Sequence[tuple[Record, Paths]]) -> None:
        """Record new work, then rename its clips from staging to their places."""
        fresh = [(record, paths) for record, paths in staged if not self._failed_alike(record)]
        if not fresh:
            return
        self.begin_change()
        placed = [_at(record, paths) for record, paths in fresh]
        for entry, record in zip(self.journal.append(placed), placed, strict=True):
            self._adopt(entry, record)
        folders = set()
        for (before, _), after in zip(fresh, placed, strict=True):
            for source, target in zip(before.paths(), after.paths(), strict=True):
                files.move(source, self.output.path(target))
                folders.add(target.rpartition("/")[0])
        for folder in folders if self._durable else ():
            files.sync_folder(self.output.path(folder))

    def _failed_alike(self, record: Record) -> bool:
        """A source that fails as it did before changes nothing."""
        if (
            record.failed
            and (latest := next(self.journal.history(record.key), None))
            and latest[1] == record
        ):
            self._adopt(*latest)
            return True
        return False

    def relocate(self, record: Record, paths: Paths) -> None:
        """Give clips new places. They keep the old ones too, until the clean-up."""
        moved = _at(record, paths)
        self._adopt(self._link(record, moved), moved)

    def _link(self, record: Record, moved: Record) -> Entry:
        self.begin_change()
        (entry,) = self.journal.append([moved])
        for old, new in zip(record.paths(), moved.paths(), strict=True):
            if old != new:
                temporary = os.path.join(self.scratch(), files.unique())
                files.link_or_copy(self.output.path(old), temporary)
                files.move(temporary, self.output.path(new))
        return entry

    def _hold_spare(self, key: str) -> None:
        """The clips of a source that has become unreadable may be all that is left of it."""
        for entry, record in self.journal.history(key):
            if record.clips and self._intact(record):
                paths = [tuple(map(_held, clip.paths)) for clip in record.clips]
                moved = _at(record, paths)
                self._spares[key] = entry if moved == record else self._link(record, moved)
                return

    def superseded(self) -> Iterator[str]:
        """The files that only records other than the current ones own."""
        for key, entries in self.journal.entries.items():
            if entries != [self._current.get(key)]:
                wanted = (self._current.get(key), self._spares.get(key))
                live = [at for entry in wanted if entry for at in self.journal.read(entry).paths()]
                known = {path for _, record in self.journal.history(key) for path in record.paths()}
                for path in sorted(known.difference(live)):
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
        for key in () if prune else sorted(self._failed):
            self._hold_spare(key)
        for path in self.superseded():
            self.delete(path)
        self.journal.compact([*self._spares.values(), *self._current.values()], self.scratch())


def _held(path: str) -> str:
    return HELD + path.removeprefix(CLIPS) if path.startswith(CLIPS) else path


def _at(record: Record, paths: Paths) -> Record:
    clips = tuple(replace(clip, paths=at) for clip, at in zip(record.clips, paths, strict=True))
    return replace(record, clips=clips)

"""Give each source, or each clip that a list names, its row of text."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from audionorm.config.schema import Text
from audionorm.errors import ConfigError
from audionorm.files import is_above
from audionorm.findings import Finding, warning
from audionorm.formatting import some
from audionorm.ids import id_prefix, match_key, named_clip_key, prefix_of, stem
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.columns import bad_row, folder_of, missing_rows
from audionorm.metadata.formats import read_list, read_sidecar
from audionorm.metadata.match import PathMatcher
from audionorm.metadata.sidecars import SidecarIndex
from audionorm.sources.discover import InputFiles
from audionorm.sources.folder import search
from audionorm.store.index import Table
from audionorm.types import AudioRef, Record, Segment

_AUTODETECTED = "metadata.csv"


class _Match(Record, frozen=True, kw_only=True):
    """A row that names a file. `rank` is that of its list, and `fit` is from `PathMatcher.find`."""

    row: Segment
    rank: int
    fit: int

    def merit(self) -> tuple[bool, int, int]:
        return self.row.text is not None, self.rank, self.fit


class Transcripts:
    """The texts of an input. `text.file` ranks over a metadata.csv, and that over a sidecar.

    `typed` are the output's own lists, into which the user may have typed text.
    """

    def __init__(
        self, options: Text, inputs: InputFiles, homes: Iterable[str], typed: Sequence[str] = ()
    ) -> None:
        self.findings: list[Finding] = []
        self.clip_rows, self.sidecars = ClipMatcher(), SidecarIndex(options.suffix)
        self.any = False
        """Whether any text was found at all."""
        self._options, self._inputs, self._matches = options, inputs, Table(_Match)
        self._unmatched: list[Segment] = []
        self._matched_folders: set[tuple[str, str]] = set()
        for path in options.file:
            self._take(self._given(path), rank=1)
        lists = {os.path.join(home, _AUTODETECTED) for home in homes}
        lists |= {file.path for file in inputs.skipped if file.name.endswith("/" + _AUTODETECTED)}
        for found in filter(os.path.isfile, sorted(lists.difference(options.file))):
            self._take(self._autodetected(found), rank=0)
        for found in typed:
            if found not in options.file:
                rows = self._autodetected(found)
                self._take((row for row in rows if isinstance(row, Finding) or row.text), rank=1)
        fix = "Fix the path, unless that audio is left out. If names differ by a pattern, set text.key."
        self.findings += missing_rows(self._unmatched, self._matched_folders, fix)
        self.findings.sort(key=lambda finding: (finding.path, finding.line or 0))

    def _given(self, path: str) -> Iterator[Segment | Finding]:
        if not os.path.isdir(path):
            yield from read_list(path, self._options.encoding, self._options.columns)
            return
        for file, _ in search(path):
            for suffix in self.sidecars.suffixes:
                if match_key(file.name).endswith(suffix) and not stem(file.name).startswith("._"):
                    yield self._sidecar(file.path, file.name[: -len(suffix)] + ".wav")

    def _autodetected(self, path: str) -> Iterator[Segment | Finding]:
        """A metadata.csv may be about anything, so one that is no list does not stop the run."""
        try:
            return read_list(path, self._options.encoding, self._options.columns)
        except ConfigError as cause:
            return iter([unusable(path, cause)])

    def _sidecar(self, path: str, audio: str) -> Segment | Finding:
        try:
            return read_sidecar(path, audio, self._options.encoding)
        except ConfigError as cause:
            return unusable(path, cause)

    @cached_property
    def _id_prefixes(self) -> Table[bool]:
        prefixes = Table(bool)
        for file in self._inputs.audio:
            prefixes.add(id_prefix(file.name), True)
        return prefixes

    @cached_property
    def _matcher(self) -> PathMatcher:
        files = chain(self._inputs.audio, self._inputs.excluded)
        return PathMatcher((file.path for file in files), self._options.key)

    def _take(self, rows: Iterable[Segment | Finding], rank: int) -> None:
        for row in rows:
            if isinstance(row, Finding):
                self.findings.append(row)
                continue
            self.any = self.any or row.text is not None
            key = named_clip_key(row.audio)
            if not (key and prefix_of(key) in self._id_prefixes):
                self._match_file(row, rank)
            elif row.text or row.speaker:
                self.clip_rows.add(row)

    def _match_file(self, row: Segment, rank: int) -> None:
        paths, fit = self._matcher.find(row.audio, row.file)
        if rank == 0:  # A metadata.csv speaks of its own folder.
            paths = [path for path in paths if is_above(os.path.dirname(row.file), path)]
        # With a key, recordings in one folder may share a text, as VCTK's two microphones do.
        shared = self._options.key and len(set(map(os.path.dirname, paths[:100]))) == 1
        if not paths:
            self._unmatched.append(row)
        elif len(paths) > 1 and not shared:
            fix = "Write more of the path in the row, or leave the others out with `exclude`."
            problem = f"{row.audio} fits {some(paths, 3)}"
            self.findings.append(bad_row(row.file, row.line, problem, fix))
        else:
            self._matched_folders.add(folder_of(row))
            for path in paths:
                self._assign(path, _Match(row=row, rank=rank, fit=fit))

    def _assign(self, path: str, new: _Match) -> None:
        old = self._matches.last(path)
        if old and (old.row.speaker, old.row.text) == (new.row.speaker, new.row.text):
            return
        if old is None or new.merit() > old.merit():
            self._matches.add(path, new)
        if old and old.rank == new.rank:
            winner, loser = (new.row, old.row) if new.merit() > old.merit() else (old.row, new.row)
            if loser.text is not None:
                problem = f"line {winner.line} of {winner.file} gives {loser.audio} another text"
                self.findings.append(
                    bad_row(loser.file, loser.line, problem, "Keep one of the rows.")
                )

    def row_of(self, file: AudioRef) -> Segment | None:
        """The row of a whole source."""
        listed = self._matches.last(file.path)
        row, fit = (listed.row, listed.fit) if listed else (None, 0)
        if row and row.text is not None and fit:
            return row
        match = re.search(self._options.key, stem(file.name)) if self._options.key else None
        path = self.sidecars.transcript(file.path, match[match.lastindex or 0] if match else None)
        if path is None or path in self._options.file:
            return row
        beside = self._sidecar(path, file.path)
        if isinstance(beside, Finding):
            self.findings.append(beside)
            return row
        self.any = True
        return replace(beside, speaker=row.speaker if row and (fit or not row.text) else None)


def unusable(path: str, cause: ConfigError) -> Finding:
    """The finding for a text file that nobody asked for by name, and that cannot be read."""
    message = f"This file was not used. {cause}"
    return warning("bad_row", path, message, "Fix it, if it holds transcripts.")

"""Give each row of a list to the audio file, or the clip, that it names."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from msgspec.structs import replace

from audionorm.core.files import is_above
from audionorm.core.findings import Finding
from audionorm.core.formatting import some
from audionorm.core.ids import id_prefix, named_clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.metadata.clip_matcher import ClipMatcher
from audionorm.metadata.found_lists import locate_audio
from audionorm.metadata.listed_rows import ListedRows, Rank
from audionorm.metadata.lists.rows import bad_row, folder_of, missing_rows
from audionorm.metadata.match import PathMatcher
from audionorm.metadata.scope import Scope


@dataclass(frozen=True, kw_only=True)
class Terms:
    """The terms on which a list's rows are taken."""

    rank: Rank
    split: str | None = None
    """For the rows that have none."""

    home: str | None = None
    root: str = ""
    """A list that was found speaks of `home`, unless a row gives its whole path under `root`."""

    is_input: bool = False
    """Its rows name their files exactly."""

    is_complete: bool = False
    """It names all the audio that is meant, of the folders that it names any of."""

    on_trial: bool = False
    """If no row matches, it is not about this input, and its rows are not reported."""


class Transcripts:
    """The rows of a scope's lists, by file. `homes` are the folders that those lists speak of."""

    def __init__(
        self, scope: Scope, homes: Collection[str], clip_rows: ClipMatcher, findings: list[Finding]
    ) -> None:
        self.listed = ListedRows(findings)
        self.any = False
        """Whether any text was found at all."""
        self.complete_folders: set[str] = set()
        self._scope, self._homes, self._clip_rows, self._findings = (
            scope,
            homes,
            clip_rows,
            findings,
        )
        self._matched_folders: set[tuple[str, str]] = set()

    @cached_property
    def _id_prefixes(self) -> Table[bool]:
        prefixes = Table(bool)
        for file in self._scope.files.audio:
            prefixes.add(id_prefix(file.name), True)
        return prefixes

    @cached_property
    def _matcher(self) -> PathMatcher:
        scope = self._scope
        files = (
            chain(scope.files.audio, scope.files.excluded)
            if scope.shares_lists
            else scope.all_audio()
        )
        return PathMatcher((file.path for file in files), scope.config.text.key, self._homes)

    def knows(self, name: str) -> bool:
        """Whether a name is that of some audio, or of one of our clips."""
        return self._matcher.knows(name) or named_clip_key(name) is not None

    def take(self, rows: Iterable[Segment | Finding], terms: Terms) -> int:
        """Take in one list. Returns how many of its rows matched."""
        findings, unmatched, matched = list[Finding](), [], 0
        latest: tuple[str, list[str], int] = ("", [], 0)
        for row in rows:
            if isinstance(row, Finding):
                findings.append(row)
                continue
            if self._names_a_clip(row):
                if row.text or row.speaker:
                    self._clip_rows.add(row)
                self.any, matched = self.any or row.text is not None, matched + 1
                continue
            if row.audio != latest[0]:  # The segments of a recording come together.
                latest = row.audio, *self._find(row, terms)
            _, paths, fit = latest
            if not paths:
                unmatched.append(row)
            elif len(paths) > 1 and not self._share_a_text(paths):
                fix = "Write more of the path in the row, or leave the others out with `exclude`."
                problem = f"{row.audio} fits several files, such as {some(paths[:3])}"
                findings.append(bad_row(row.file, row.line, problem, fix))
            else:
                self.add(paths, row, terms, fit)
                matched += 1
        if matched or not terms.on_trial:
            self.any = self.any or any(row.text for row in unmatched)
            self.report(findings, unmatched)
        return matched

    def add(self, paths: Iterable[str], row: Segment, terms: Terms, fit: int = 1) -> None:
        """Give a row to some files."""
        self.any = self.any or row.text is not None
        self._matched_folders.add(folder_of(row))
        row = replace(row, split=terms.split) if terms.split and not row.split else row
        for path in paths:
            self.listed.add(path, row, terms.rank, fit)
            if terms.is_complete:
                self.complete_folders.add(os.path.dirname(path))

    def report(self, findings: Iterable[Finding], unmatched: Iterable[Segment]) -> None:
        fix = "Correct the path, or delete the row. If names differ by a pattern, set text.key."
        found = [*findings, *missing_rows(unmatched, self._matched_folders, fix)]
        self._findings += sorted(found, key=lambda finding: (finding.path, finding.line or 0))

    def _names_a_clip(self, row: Segment) -> bool:
        """Whether a row is about a clip of this output, and not about a clip that is now a source."""
        key = named_clip_key(row.audio)
        return (
            key is not None
            and prefix_of(key) in self._id_prefixes
            and not self._matcher.knows(row.audio)
        )

    def _find(self, row: Segment, terms: Terms) -> tuple[list[str], int]:
        if terms.is_input:
            path = locate_audio(self._scope.fs, row)
            return [path] if path else [], 1
        paths, fit = self._matcher.find(row.audio, row.file, terms.home)
        if terms.home:
            depth = terms.root.rstrip(os.sep).count(os.sep)
            paths = [
                path
                for path in paths
                if is_above(terms.home, path)
                or (is_above(terms.root, path) and fit >= path.count(os.sep) - depth > 1)
            ]
        return paths, fit

    def _share_a_text(self, paths: list[str]) -> bool:
        """With a key, recordings in one folder may share a text, as two microphones do."""
        return bool(self._scope.config.text.key) and len(set(map(os.path.dirname, paths))) == 1

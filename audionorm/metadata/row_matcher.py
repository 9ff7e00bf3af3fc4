"""Give each row of a list to the audio file, or the clip, that it names."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from audionorm.audio import has_audio_extension
from audionorm.core.errors import ConfigError
from audionorm.core.files import is_above
from audionorm.core.findings import Finding, as_error
from audionorm.core.formatting import some
from audionorm.core.ids import id_prefix, named_clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.records import AudioInfo, Segment
from audionorm.core.split_names import lies_in_split, split_named
from audionorm.inputs import InputFileSystem, read_headers
from audionorm.metadata.finding.mentions import is_like_an_id
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE
from audionorm.metadata.listed_rows import ListedRows, Rank
from audionorm.metadata.lists.columns import is_link_header
from audionorm.metadata.lists.rows import bad_row, folder_of, missing_rows
from audionorm.metadata.manifests import locate_audio
from audionorm.metadata.match import PathMatcher
from audionorm.metadata.near_misses import NearMisses
from audionorm.metadata.records import InputMetadata

_MAX_COPIES = 4
_SURVEYED_ROWS = 200
_BLOCK_BYTES = 2**16
_CORRECT_THE_PATH = (
    "Correct the path, or delete the row. If names differ by a pattern, set text.key."
)
_MORE_OF_THE_PATH = "Write more of the path in the row, or leave the others out with `exclude`."


@dataclass(frozen=True, kw_only=True)
class ListOptions:
    """How the rows of one list are matched and ranked."""

    rank: Rank
    split: str | None = None
    """For the rows that have none."""

    folder: str | None = None
    root: str = ""
    """A list that no setting names is about the audio under `folder`. A row may name other audio
    only by its whole path under `root`."""

    has_exact_paths: bool = False
    """Whether the list is an input, so that its rows are paths, and not names to be matched."""

    is_complete: bool = False
    """Whether it names all the audio that is meant, in the folders that it names any of."""

    may_match_nothing: bool = False
    """If so, and no row matches, it is not about this input, and its rows are not reported."""

    is_outside: bool = False
    """Whether it lies beside the input, so that it cannot name the output's clips."""

    has_other_audio: bool = False
    """Whether its rows may be about other audio too, so that those without any are not missing."""

    needs_folders: bool = False
    """Whether a row must name the folder of its audio, and not only the file."""


class RowMatcher:
    """Collects the rows of a group's lists."""

    def __init__(self, files: GroupFiles, metadata: InputMetadata) -> None:
        self._files = files
        self._inventory = metadata.inventory
        self._clip_rows = metadata.clip_rows
        self._findings = metadata.findings
        self._matched_folders: set[tuple[str, str]] = set()
        self._in_other_columns = Table(tuple[str, str, bool])
        self.listed = ListedRows(metadata.findings, metadata.inventory)
        self.near_misses = NearMisses()
        self.any_text = False
        """Whether any row has a text."""

        self.described = 0
        """About how many recordings have a row with a text, a caption or labels."""

        self._last_described = ""
        self._list_folders: set[str] = set()
        self.complete_folders: set[str] = set()
        """The folders in which audio that no list names is not a part of the dataset."""

    @cached_property
    def _id_prefixes(self) -> Table[bool]:
        prefixes = Table(bool)
        for file in self._files.run.audio:
            prefixes.add(id_prefix(file.name), True)
        return prefixes

    @cached_property
    def _paths(self) -> PathMatcher:
        paths = (file.path for file in self._files.audio_for_rows())
        return PathMatcher(paths, self._files.config.text.key)

    def index_folders(self, list_folders: Collection[str]) -> None:
        """Give the folders that lists are about, before their rows are matched."""
        if new_folders := set(list_folders) - self._list_folders:
            self._paths.index_folders(new_folders)
            self._list_folders |= new_folders

    def has_audio(self, name: str) -> bool:
        """Whether a name is that of some audio."""
        return self._paths.knows(name)

    def find_audio(self, name: str, list_path: str, folder: str | None = None) -> list[str]:
        """The files that a name in a list may mean."""
        return self._paths.find(name, list_path, folder)[0]

    def fit_of(self, name: str, list_path: str) -> int:
        """How many parts of a name fit the path of a recording. It is 0 for one in another folder."""
        paths, fit = self._paths.find(name, list_path)
        return fit if paths else 0

    def read_headers(self, names: Collection[str], list_path: str) -> dict[str, AudioInfo]:
        """The rate and the length of the audio that some rows name. This starts workers."""
        fs = self._files.fs
        folder = self._files.nearest_audio_folder(list_path)
        paths = {name: self.find_audio(name, list_path, folder) for name in names}
        files = [fs.file_at(paths[name][0], name) for name in names if len(paths[name]) == 1]
        infos = read_headers(fs, self._files.config, files) if files else ()
        return {file.name: info for file, info in infos}

    def knows(self, name: str) -> bool:
        """Whether a name is that of some audio, or of one of our clips."""
        return self._paths.knows(name) or named_clip_key(name) is not None

    def add_list(self, rows: Iterable[Segment | Finding], options: ListOptions) -> int:
        """Match the rows of one list, and report the rest. Returns how many matched."""
        findings: list[Finding] = []
        unmatched: list[Segment] = []
        matched = 0
        holds_out = options.split in ("val", "test")
        previous = None
        audio_columns = set[str]()
        paths: list[str] = []
        fit = 0
        for row in rows:
            if isinstance(row, Finding):
                findings.append(row)
                continue
            holds_out = holds_out or row.split in ("val", "test")
            if self._names_a_clip(row, options) and not options.is_outside:
                self._add_clip_row(row)
                matched += 1
                continue
            if (row.audio, row.split) != previous:  # The segments of a recording come together.
                previous = row.audio, row.split
                paths, fit = self._find_audio(row, options)
            if not paths:
                unmatched.append(row)
            elif len(paths) > 1 and not self.may_share_a_text(paths):
                problem = f"{row.audio} fits several files, such as {some(paths[:3])}"
                findings.append(bad_row(row.file, row.line, problem, _MORE_OF_THE_PATH))
            else:
                self.add_row(paths, row, options, fit)
                if matched < _SURVEYED_ROWS:
                    audio_columns.update(self._columns_with_audio(row))
                if audio_columns:
                    self._note_other_audio(row, audio_columns, options)
                matched += 1
        if matched:
            self.near_misses.add_rows(unmatched)
        if options.has_other_audio:
            unmatched.clear()
        if options.may_match_nothing and not matched:
            for finding in findings:
                if finding.path and finding.fix == _MORE_OF_THE_PATH:
                    self._inventory.unused(finding.path, finding.message, finding.fix)
            return 0
        # The audio of a faulty row would be trained on. Many of them show a list that was misread.
        faults = [finding for finding in findings if finding.code != "missing"]
        if holds_out or 10 * len(faults) > matched + len(faults):
            findings = [finding for finding in findings if finding.code == "missing"]
            findings += map(as_error, faults)
        if unmatched and not matched:
            message = (
                f"None of its rows names audio of the input. The first names {unmatched[0].audio}."
            )
            self._inventory.partly_unused(
                unmatched[0].file, message, f"{_CORRECT_THE_PATH} {OR_EXCLUDE}"
            )
        self.any_text |= any(row.text for row in unmatched)
        self.report(findings, unmatched)
        return matched

    def add_row(
        self, paths: Iterable[str], row: Segment, options: ListOptions, fit: int = 1
    ) -> None:
        """Give a row to some audio files. `fit` is as `PathMatcher.find` returns it."""
        self.any_text |= row.text is not None
        self._matched_folders.add(folder_of(row))
        if options.split and not row.split:
            row = replace(row, split=options.split)
        for path in paths:
            self.listed.add(path, row, options.rank, fit)
            if path != self._last_described and (row.text or row.labels or row.caption):
                self.described += 1
                self._last_described = path
            if options.is_complete:
                self.complete_folders.add(os.path.dirname(path))

    def _columns_with_audio(self, row: Segment) -> Iterator[str]:
        for column, cell in row.extra.items():
            if not isinstance(cell, str) or is_link_header(column):
                continue
            if has_audio_extension(cell) or (is_like_an_id(cell) and self.has_audio(cell)):
                yield column

    def _note_other_audio(self, row: Segment, columns: set[str], options: ListOptions) -> None:
        if not (row.text or row.labels) or self._files.config.pairs:
            return
        for column in columns:
            if isinstance(cell := row.extra.get(column), str):
                for path in self.find_audio(cell, row.file, options.folder):
                    self._in_other_columns.add(path, (row.file, column, bool(row.text)))

    def report_lack_of_words(self, path: str, *, has_labels: bool) -> None:
        """A row's words may be for its second file too, unless that is one that many rows name."""
        places = self._in_other_columns.get(path, 2)
        if len(places) != 1:
            return
        list_path, column, has_text = places[0]
        if has_text or not has_labels:
            words = "text" if has_text else "labels"
            message = (
                f"Its column {column!r} names more audio, which did not get the row's {words}."
            )
            fix = f"Give that audio a row with its {words}, or `exclude` that audio."
            self._inventory.partly_unused(list_path, message, fix)

    def report(self, findings: Iterable[Finding], unmatched: Iterable[Segment]) -> None:
        """Report a list's faults and its rows without audio, in the order of their lines."""
        faults = [*findings, *missing_rows(unmatched, self._matched_folders, _CORRECT_THE_PATH)]
        self._findings += sorted(faults, key=lambda finding: (finding.path, finding.line or 0))

    def _names_a_clip(self, row: Segment, options: ListOptions) -> bool:
        """Whether a row is about a clip of this output, and not about a clip that is now a source."""
        key = named_clip_key(row.audio)
        if key is None:
            return False
        # The source of a clip in a list that the user gave may have another name by now.
        is_given = options.rank == Rank.GIVEN and not options.has_exact_paths
        may_be_ours = is_given or prefix_of(key) in self._id_prefixes
        return may_be_ours and not self._paths.knows(row.audio)

    def _add_clip_row(self, row: Segment) -> None:
        self.any_text |= row.text is not None
        if row.text or row.speaker:
            self._clip_rows.add(row)

    def _find_audio(self, row: Segment, options: ListOptions) -> tuple[list[str], int]:
        """The files that a row may mean, and how well they fit."""
        if options.has_exact_paths:
            path = locate_audio(self._files.fs, row)
            return ([path] if path else []), 1
        paths, fit = self._paths.find(row.audio, row.file, options.folder)
        if options.needs_folders and fit < 2:
            return [], 0
        if len(paths) > 1:
            paths = _in_split_of(row, options, paths) or paths
        if options.folder:
            paths = [
                path
                for path in paths
                if is_above(options.folder, path) or _is_named_in_full(path, options.root, fit)
            ]
        return paths, fit

    def may_share_a_text(self, paths: list[str]) -> bool:
        """Copies of one file may. With `text.key`, so may two microphones' files in one folder."""
        if self._files.config.text.key and len(set(map(os.path.dirname, paths))) == 1:
            return True
        return len(paths) <= _MAX_COPIES and _are_copies(self._files.fs, paths)


def _are_copies(fs: InputFileSystem, paths: list[str]) -> bool:
    """Files that differ are read only up to their first difference."""
    with suppress(ConfigError, OSError), ExitStack() as stack:
        sizes = {fs.file_at(path).size for path in paths}
        if len(sizes) > 1 or sizes == {0}:
            return False
        files = [stack.enter_context(fs.open(path)) for path in paths]
        while len(blocks := {file.read(_BLOCK_BYTES) for file in files}) == 1:
            if blocks == {b""}:
                return True
    return False


def _in_split_of(row: Segment, options: ListOptions, paths: list[str]) -> list[str]:
    """The files in a folder that is named for a row's split. Train and test may number theirs alike."""
    split = row.split or options.split or split_named(os.path.basename(row.file))
    if not split:
        return []
    return [
        path
        for path in paths
        if lies_in_split(split, os.path.dirname(path).removeprefix(options.root))
    ]


def _is_named_in_full(path: str, root: str, fit: int) -> bool:
    """Whether a file lies in a folder under `root`, and a row with this fit gives the whole way."""
    parts_under_root = path.count(os.sep) - root.rstrip(os.sep).count(os.sep)
    return is_above(root, path) and 1 < parts_under_root <= fit

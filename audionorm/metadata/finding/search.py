"""Go through the files that are not audio: those in the input, and those beside it."""

import os
import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from audionorm.core.files import folders_above
from audionorm.core.input_paths import OTHER_COLUMN, glob_test, is_archive
from audionorm.core.records import AudioRef
from audionorm.core.spool import Spool
from audionorm.inputs import is_resource_fork, may_be_text
from audionorm.metadata.finding import hints, no_labels
from audionorm.metadata.finding.candidate import Candidate
from audionorm.metadata.finding.neighbours import Surroundings, files_under, surroundings_of
from audionorm.metadata.finding.unmatched import Detail, UnmatchedFiles
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.metadata.sidecars.index import SidecarIndex

if TYPE_CHECKING:
    from audionorm.metadata.finding.judge import Judge

_MAX_MISSES = 20
"""A folder beside the input is left after so many files in a row that describe no audio."""

_OVERLOOKED = (
    "It names most of the recordings, and may hold their texts or labels. It was not read.",
    "Give it as text.file, or save its rows in the input as CSV, with a header such as path,text "
    f"or path,label. {OR_EXCLUDE}",
)


class Search:
    """`run` puts each file into `lists`, `sidecars` or `unmatched`, sets it aside, or passes over it."""

    def __init__(
        self, files: GroupFiles, rows: RowMatcher, layouts: Layouts, inventory: Inventory
    ) -> None:
        self._files = files
        self._config = files.config
        self._rows = rows
        self._layouts = layouts
        self._inventory = inventory
        self._is_excluded = glob_test(files.config.exclude)
        self._skipped: set[str] = set()
        self.lists = Spool[Candidate]()
        self.sidecars = SidecarIndex(files, rows, inventory)
        self.unmatched = UnmatchedFiles(files, inventory)

    @cached_property
    def _judge(self) -> "Judge":
        """It imports the readers, which a run with no file to look at does not need."""
        from audionorm.metadata.finding.judge import Judge

        return Judge(
            self._files, self._rows, self._inventory, self.lists, self.sidecars, self.unmatched
        )

    def run(self, skip: Collection[str]) -> None:
        """`skip` are the files and folders that are read in any case."""
        config, fs = self._config, self._files.fs
        self._skipped = set(skip)
        for setting in filter(None, [config.input_list, config.drop_list, config.scores.file]):
            self._inventory.pass_over(setting)
        homes = {position: fs.home(root.path) for position, root in self._files.roots.items()}
        for file in self._files.other_files():
            if self._is_new(file.path) and not is_resource_fork(file.name):
                self._look_inside(file, homes[file.input])
        for path in self._files.beside_unsearched_audio():  # Only a sidecar counts there.
            name = os.path.basename(path)
            is_left_out = self._is_excluded(name) or no_labels.kind_by_name(name)
            if may_be_text(path) and not is_left_out and self._is_new(path):
                self.sidecars.add(path)
        if config.corpus != "none" and not config.text.file:
            self._look_around()

    def report(self, known: Counter[Detail]) -> None:
        """Report the files that the audio needs. `known` is as for `UnmatchedFiles.report`."""
        self.unmatched.report(known)
        is_described = 2 * (known[Detail.LABELS] + known[Detail.TEXT]) > known.total()
        if is_described or self._config.corpus != "auto" or self._config.text.file:
            return
        from audionorm.metadata.finding.overlooked import overlooked_files

        for path in overlooked_files(self._files, self._rows, self._is_unread):
            self._inventory.partly_unused(path, *_OVERLOOKED)

    def _is_unread(self, path: str, name: str) -> bool:
        outcome = self._inventory.outcome(path)
        if outcome and outcome.reason != "set_aside":
            return False
        return not (self._is_skipped(path) or self._is_excluded(name) or self._is_corpus_file(path))

    def _is_skipped(self, path: str) -> bool:
        return bool(self._skipped) and not self._skipped.isdisjoint([path, *folders_above(path)])

    def _is_new(self, path: str) -> bool:
        return not self._is_skipped(path) and path not in self._inventory

    def _look_inside(self, file: AudioRef, root: str) -> None:
        path = file.path
        if file.fault:
            self._inventory.unused(path, f"It could not be read: {file.fault[1]}.", OR_EXCLUDE)
        elif path.endswith(OTHER_COLUMN):
            message = "It is another column of audio in a parquet file, and only one is read."
            fix = f"To use it, save the table again with that column named `audio`. {OR_EXCLUDE}"
            self._inventory.unused(path, message, fix)
        elif is_archive(path):
            self._inventory.set_aside(path, "it is an archive that was not opened")
        elif hints.is_in_a_hidden_folder(path.removeprefix(root)):
            self._judge.look_at_hidden(path)
        elif self._is_corpus_file(path):
            self._inventory.set_aside(path, "its corpus has nothing more in it")
        elif not self.sidecars.add_if_usual(path):
            self._judge.look_at(Candidate(path, root))

    def _is_corpus_file(self, path: str) -> bool:
        is_asked_for = self._config.text.suffix and path.endswith(self._config.text.suffix)
        return not is_asked_for and self._layouts.is_corpus_file(os.path.basename(path))

    def _look_around(self) -> None:
        seen = set()
        for position, root in self._files.roots.items():
            if position in self._files.run.manifests:
                continue
            for around in surroundings_of(self._files, root.path):
                if around.parent not in seen:
                    self._look_in(around, os.path.basename(root.path))
                seen.add(around.parent)

    def _look_in(self, around: Surroundings, input_name: str) -> None:
        is_audio_folder = hints.is_audio_folder(input_name)
        has_namesakes = not is_audio_folder and around.shares_names(self._rows.has_audio)
        folders = around.folders
        if not is_audio_folder:  # The others may be datasets of their own.
            folders = [path for path in folders if hints.is_metadata_folder(os.path.basename(path))]
        for paths in (around.files, *map(files_under, folders)):
            misses = 0
            for path in paths:
                name = os.path.relpath(path, around.parent)
                if not self._is_new(path) or self._is_excluded(name) or self._is_corpus_file(path):
                    continue
                is_for_only_audio = not around.other_audio and hints.promises_labels(name)
                candidate = Candidate(
                    path,
                    around.parent,
                    is_outside=True,
                    needs_folders=has_namesakes and input_name not in re.split(r"[\W_]", name),
                    may_be_unrelated=True,
                    is_in_dataset=is_audio_folder or is_for_only_audio,
                )
                misses = 0 if self._judge.look_at(candidate) else misses + 1
                if misses == _MAX_MISSES and paths is not around.files:
                    break
        for path in around.files_above_other_audio(self._rows.has_audio):
            if self._is_new(path) and not self._is_excluded(os.path.relpath(path, around.parent)):
                candidate = Candidate(
                    path,
                    around.parent,
                    is_outside=True,
                    needs_folders=around.shares_names(self._rows.has_audio),
                    may_be_unrelated=True,
                    is_in_dataset=False,
                )
                self._judge.look_at(candidate)

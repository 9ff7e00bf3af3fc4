"""Look at every file that is not audio, and find those that describe the audio.

A file does so if its cells name audio of the input (a list), or if its own name is a recording's
with something added (a sidecar).
"""

import os
import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.core.files import folders_above
from audionorm.core.input_paths import OTHER_COLUMN, glob_test, is_archive
from audionorm.core.records import AudioRef
from audionorm.core.spool import Spool
from audionorm.inputs import is_resource_fork, may_be_text
from audionorm.metadata import heads, hints
from audionorm.metadata.evidence import ENOUGH_NAMES, Evidence
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.heads import Head
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.lists.formats import known_format
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.workbook import is_workbook, workbook_text
from audionorm.metadata.neighbours import Surroundings, files_under, surroundings_of
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.metadata.sidecars import SidecarIndex
from audionorm.metadata.strays import Strays

_CHANCE_NAME_LENGTH = 5
"""Random bytes may spell a name of this length."""

_PATIENCE = 20
"""A folder beside the input is left after so many files in a row that describe no audio."""


class FoundList(NamedTuple):
    """A file that names audio. `root` is its input's folder, or the folder around the input."""

    path: str
    root: str
    is_outside: bool = False
    needs_folders: bool = False
    """Whether its rows must name the audio's folder, since other audio nearby has the same names."""

    may_be_unrelated: bool = False
    """Whether it lies beside the input, and may name its audio by chance. Its faults do not count."""

    is_in_dataset: bool = False
    """Whether it lies beside an input such as `wavs`, or is named as the labels of the only audio there."""


class Search:
    """`run` puts each file into `lists`, `sidecars` or `strays`, sets it aside, or passes over it."""

    def __init__(
        self, files: GroupFiles, rows: RowMatcher, layouts: Layouts, inventory: Inventory
    ) -> None:
        self._files = files
        self._fs = files.fs
        self._config = files.config
        self._rows = rows
        self._layouts = layouts
        self._inventory = inventory
        self._is_excluded = glob_test(files.config.exclude)
        self._skipped: set[str] = set()
        self.lists = Spool[FoundList]()
        self.sidecars = SidecarIndex(files, rows, inventory)
        self.strays = Strays(files, inventory)

    def run(self, skip: Collection[str]) -> None:
        """`skip` are the files and folders that are read in any case."""
        config = self._config
        self._skipped = set(skip)
        for setting in filter(None, [config.input_list, config.drop_list, config.scores.file]):
            self._inventory.pass_over(setting)
        homes = {position: self._fs.home(root.path) for position, root in self._files.roots.items()}
        for file in self._files.other_files():
            if self._is_new(file.path) and not is_resource_fork(file.name):
                self._look_inside(file, homes[file.input])
        for path in self._files.beside_unsearched_audio():
            if not self._is_excluded(os.path.basename(path)) and self._is_new(path):
                self._look_at_name(path)
        if config.corpus != "none" and not config.text.file:
            self._look_around()

    def _is_new(self, path: str) -> bool:
        if self._skipped and not self._skipped.isdisjoint([path, *folders_above(path)]):
            return False
        return path not in self._inventory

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
            self._look_at_hidden(path)
        elif self._is_corpus_file(path):
            self._inventory.set_aside(path, "its corpus has nothing more in it")
        else:
            self._look_at(FoundList(path, root))

    def _look_at_hidden(self, path: str) -> None:
        """A hidden folder may hold old copies, so a list there is not read. It is not lost either."""
        if may_be_text(path):
            head = heads.head_or_nothing(self._fs, path)
            evidence = Evidence(path, head, self._rows.knows, self._files.audio_count)
            if head.is_binary or evidence.reason_to_set_aside():
                return
            if evidence.is_list():
                self.strays.add(path)
            else:
                self.strays.consider_neighbour(path, evidence)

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
                    seen.add(around.parent)
                    self._look_in(around, os.path.basename(root.path))

    def _look_in(self, around: Surroundings, input_name: str) -> None:
        if not (around.files or around.folders):
            return
        is_in_doubt = not hints.is_audio_folder(input_name) and around.shares_names(
            self._rows.has_audio
        )
        folders = around.folders
        if not hints.is_audio_folder(input_name):  # The others may be datasets of their own.
            folders = [path for path in folders if hints.is_metadata_folder(os.path.basename(path))]
        for paths in (around.files, *map(files_under, folders)):
            misses = 0
            for path in paths:
                name = os.path.relpath(path, around.parent)
                if not self._is_new(path) or self._is_excluded(name) or self._is_corpus_file(path):
                    continue
                needs_folders = is_in_doubt and input_name not in re.split(r"[\W_]", name)
                place = FoundList(
                    path,
                    around.parent,
                    is_outside=True,
                    needs_folders=needs_folders,
                    may_be_unrelated=True,
                    is_in_dataset=hints.is_audio_folder(input_name)
                    or (not around.other_audio and hints.promises_labels(name)),
                )
                misses = 0 if self._look_at(place) else misses + 1
                if misses == _PATIENCE and paths is not around.files:
                    break

    def _look_at_name(self, path: str) -> None:
        """A file beside audio that a list names. Only a sidecar counts there."""
        if may_be_text(path) and not hints.reason_to_set_aside(os.path.basename(path)):
            self.sidecars.add(path)

    def _look_at(self, place: FoundList) -> bool:
        """Returns whether the file describes audio of the input."""
        path = place.path
        if not place.is_outside and self.sidecars.add_if_usual(path):
            return True
        if path.lower().endswith(hints.UNREAD):
            return self._look_at_unread(place)
        if not may_be_text(path):
            return False
        try:
            head = heads.read_head(self._fs, path, self._config.text.encoding)
        except (OSError, ConfigError) as cause:
            self._report_unopened(place, cause)
            return False
        if head.is_binary:
            return self._look_at_binary(place)
        return self._judge(place, head, lambda: heads.whole_text(self._fs, path))

    def _look_at_unread(self, place: FoundList) -> bool:
        """A document or a binary table counts by its name, or by the names of audio in its bytes."""
        path = place.path
        is_array = path.lower().endswith(hints.ARRAYS)
        if not is_array and self._as_sidecar(place):
            return True
        if place.is_outside:
            return False
        if hints.is_named_as_labels(path.removeprefix(place.root)):
            self.strays.add(path)
        elif not (is_array or self._fs.stored_file(path)):  # Those are slow to open.
            words = re.findall(r"[\w.-]{3,200}", heads.head_or_nothing(self._fs, path).text)
            names = filter(self._rows.has_audio, filter(heads.is_like_an_id, words))
            if any(len(name) > _CHANCE_NAME_LENGTH for name in names):
                self.strays.add(path)
        return False

    def _look_at_binary(self, place: FoundList) -> bool:
        """A workbook is judged by its cells. One that is locked or damaged may have been a list."""
        is_known = self._rows.has_audio if place.is_outside else self._rows.knows
        file = ListFile(path=place.path, fs=self._fs, is_known_audio=is_known)
        is_lock_file = file.name.startswith("~$")
        is_named_so = file.name.lower().endswith((".xlsx", ".ods")) and not is_lock_file
        if not (is_named_so or is_workbook(file)):
            return False
        try:
            text = workbook_text(file)
        except ConfigError as cause:
            if not place.is_outside:
                self._inventory.unusable(place.path, cause)
            return False
        head = Head(text[: heads.HEAD_BYTES], len(text) < heads.HEAD_BYTES)
        return self._judge(place, head, lambda: text)

    def _judge(self, place: FoundList, head: Head, whole_text: Callable[[], str]) -> bool:
        evidence = Evidence(
            path=place.path.removeprefix(place.root),
            head=head,
            is_known_audio=self._rows.has_audio if place.is_outside else self._rows.knows,
            audio_count=self._files.audio_count,
            is_sidecar=self.sidecars.has_audio_for(place.path),
        )
        if why := evidence.reason_to_set_aside():
            if evidence.mentions.are_distinctive or evidence.is_sidecar:
                self._set_aside(place, why)
            return False
        if place.may_be_unrelated and self._is_about_the_input(place, evidence.mentions.names):
            place = place._replace(may_be_unrelated=False)
        if evidence.is_list() or (evidence.mentions.names and self._has_known_format(place.path)):
            return self._as_list(place)
        if evidence.is_sidecar and self._as_sidecar(place):
            return True
        lone_audio = None if place.is_outside else self.sidecars.lone_audio_beside(place.path)
        if lone_audio and not evidence.has_ids():
            self.sidecars.add_for(lone_audio, place.path)
            return True
        if not evidence.is_program and (head.is_garbled or not head.is_whole):
            # The input may be a small part of what a long list is about, or its names may be garbled.
            if evidence.lists_audio_files and not place.is_outside:
                return self._as_list(place)
            if names := evidence.names_further_on(whole_text, self._rows.has_audio):
                is_unrelated = place.may_be_unrelated and not self._is_about_the_input(place, names)
                return self._as_list(place._replace(may_be_unrelated=is_unrelated))
        if not place.may_be_unrelated:
            self.strays.consider(place.path, evidence)
        elif place.is_in_dataset:
            self.strays.consider_neighbour(place.path, evidence)
        return evidence.is_sidecar

    def _is_about_the_input(self, place: FoundList, names: Iterable[str]) -> bool:
        """Whether a file names recordings with their folder, or else most of them."""
        if not hints.promises_labels(os.path.basename(place.path)):
            names = filter(heads.is_like_an_id, names)
        fits = [self._rows.fit_of(name, place.path) for name in names]
        if sum(fit > 1 for fit in fits) >= min(2, self._files.audio_count):
            return True
        enough = min(ENOUGH_NAMES, self._files.audio_count / 2)
        return sum(fit > 0 for fit in fits) > enough

    def _has_known_format(self, path: str) -> bool:
        file = ListFile(path=path, fs=self._fs, encoding=self._config.text.encoding)
        return known_format(file) is not None

    def _set_aside(self, place: FoundList, why: str) -> None:
        if not place.is_outside:
            self._inventory.set_aside(place.path, why)

    def _report_unopened(self, place: FoundList, cause: Exception) -> None:
        name = os.path.basename(place.path)
        if not (place.is_outside or hints.reason_to_set_aside(name)):
            why = cause.strerror if isinstance(cause, OSError) else cause
            if name.lower().endswith((".txt", ".csv", ".tsv", ".json", ".jsonl", ".lst", ".list")):
                self._inventory.unused(place.path, f"It cannot be opened: {why}", OR_EXCLUDE)

    def _as_list(self, place: FoundList) -> bool:
        self.lists.append(place)
        return True

    def _as_sidecar(self, place: FoundList) -> bool:
        return not place.needs_folders and self.sidecars.add(
            place.path, is_outside=place.is_outside
        )

"""Decide what one file is.

It is a list if its cells name audio of the input, and a sidecar if its own name is a recording's
with something added. Any other file that may hold labels is unmatched.
"""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from audionorm.core.errors import ConfigError
from audionorm.core.spool import Spool
from audionorm.inputs import may_be_text
from audionorm.metadata.finding import heads, hints, no_labels
from audionorm.metadata.finding.candidate import Candidate
from audionorm.metadata.finding.evidence import ENOUGH_NAMES, Evidence
from audionorm.metadata.finding.heads import Head
from audionorm.metadata.finding.mentions import is_like_an_id, name_to_look_for
from audionorm.metadata.finding.no_labels import NoLabels
from audionorm.metadata.finding.unmatched import UNREAD_FORM, Detail, UnmatchedFiles
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.lists.formats import known_format
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.workbook import is_workbook, workbook_text
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.metadata.sidecars.index import SidecarIndex

_CHANCE_NAME_LENGTH = 5
"""Random bytes may spell a name of this length."""

_LIST_EXTENSIONS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".lst", ".list")
_ONLY_IN_RESULTS = (
    "It holds a model's results, and also the right texts, which no other file gives.",
    f"To use those, give it as text.file. {OR_EXCLUDE}",
)


@dataclass
class Judge:
    """Adds each file that it is shown to `lists`, `sidecars`, `unmatched` or `inventory`, or to none."""

    files: GroupFiles
    rows: RowMatcher
    inventory: Inventory
    lists: Spool[Candidate]
    sidecars: SidecarIndex
    unmatched: UnmatchedFiles

    def look_at(self, file: Candidate) -> bool:
        """Returns whether the file describes audio of the input."""
        if file.path.lower().endswith(hints.UNREAD):
            return self._look_at_unread(file)
        evidence = self.evidence_of(file)
        return evidence is not None and self._look_at_text(file, evidence)

    def look_at_hidden(self, file: Candidate) -> None:
        """A hidden folder may hold old copies, so a list there is not read. It is not lost either."""
        evidence = self.evidence_of(file._replace(is_outside=True))
        if evidence is None or evidence.reason_to_set_aside():
            return
        if evidence.is_list():
            self.unmatched.add(file.path)
        else:
            self.unmatched.consider_neighbour(file.path, evidence)

    def evidence_of(self, file: Candidate) -> Evidence | None:
        """None for a file that is neither text nor a workbook, or that cannot be opened."""
        path, fs = file.path, self.files.fs
        if not may_be_text(path):
            return None
        try:
            head = heads.read_head(fs, path, self.files.config.text.encoding)
        except (OSError, ConfigError) as cause:
            self._report_unopened(file, cause)
            return None
        cells = self._text_of_workbook(file) if head.is_binary else ""
        if cells is None:
            return None
        if head.is_binary:
            head = Head(cells[: heads.HEAD_BYTES], len(cells) < heads.HEAD_BYTES)
        return Evidence(
            path=path.removeprefix(file.root),
            head=head,
            is_known_audio=self._name_test(file),
            audio_count=self.files.audio_count,
            is_sidecar=self.sidecars.has_audio_for(path),
            read_whole=lambda: cells or heads.whole_text(fs, path),
            sample_of_names=self._sample_of_names,
        )

    @cached_property
    def _sample_of_names(self) -> list[str]:
        return list(dict.fromkeys(map(name_to_look_for, self.files.sample_of_audio)))

    def _look_at_unread(self, file: Candidate) -> bool:
        """A document or a binary table counts by its name, or by the names of audio in its bytes."""
        path = file.path
        is_array = path.lower().endswith(hints.ARRAYS)
        if not is_array and self._add_sidecar(file):
            return True
        if file.is_in_dataset and (
            hints.may_hide_labels(path.removeprefix(file.root))
            or (not is_array and self._spells_audio_names(path))
        ):
            self.unmatched.add(path, problem=UNREAD_FORM)
        return False

    def _spells_audio_names(self, path: str) -> bool:
        if self.files.fs.stored_file(path):  # It would be slow to open.
            return False
        words = re.findall(r"[\w.-]{3,200}", heads.head_or_nothing(self.files.fs, path).text)
        names = filter(self.rows.has_audio, filter(is_like_an_id, words))
        return any(len(name) > _CHANCE_NAME_LENGTH for name in names)

    def _text_of_workbook(self, file: Candidate) -> str | None:
        """A workbook is judged by its cells. One that is locked or damaged may have been a list."""
        book = ListFile(path=file.path, fs=self.files.fs, is_known_audio=self._name_test(file))
        is_lock_file = book.name.startswith("~$")
        is_named_so = book.name.lower().endswith(hints.WORKBOOKS) and not is_lock_file
        if not (is_named_so or is_workbook(book)):
            return None
        try:
            return workbook_text(book)
        except ConfigError as cause:
            if not file.is_outside:
                self.inventory.unusable(file.path, cause)
            return None

    def _name_test(self, file: Candidate) -> Callable[[str], bool]:
        """Only a list in the input may name the clips of the output."""
        return self.rows.has_audio if file.is_outside else self.rows.knows

    def _look_at_text(self, file: Candidate, evidence: Evidence) -> bool:
        path, head = file.path, evidence.head
        if why := evidence.reason_to_set_aside():
            if not file.is_outside and why == NoLabels.PREDICTIONS and evidence.has_references():
                self.unmatched.add(path, Detail.LABELS, _ONLY_IN_RESULTS)
            elif not file.is_outside and (evidence.mentions.are_distinctive or evidence.is_sidecar):
                self.inventory.set_aside(path, str(why))
            return False
        file = self._related_by(evidence.mentions.names, file)
        if evidence.is_list() or (evidence.mentions.names and self._has_known_format(path)):
            return self._add_list(file)
        if evidence.is_sidecar and self._add_sidecar(file):
            return True
        audio = None if file.is_outside else self.sidecars.lone_audio_beside(path)
        if (
            not audio
            and file.is_in_dataset
            and not (file.needs_folders or evidence.is_sidecar or evidence.mentions.are_several)
        ):
            audio = self.sidecars.audio_named_alike(path)
        if audio and not (evidence.has_ids() or evidence.has_records):
            self.sidecars.add_for(audio, path)
            return True
        if (head.is_garbled or not head.is_whole) and not evidence.is_code:
            # The input may be a small part of what a long list is about, or its names may be garbled.
            if evidence.lists_audio_files and not file.is_outside:
                return self._add_list(file)
            if names := evidence.names_further_on(self.rows.has_audio):
                return self._add_list(self._related_by(names, file))
        if not file.may_be_unrelated:
            self.unmatched.consider(path, evidence)
        elif file.is_in_dataset:
            self.unmatched.consider_neighbour(path, evidence)
        return evidence.is_sidecar

    def _related_by(self, names: Iterable[str], file: Candidate) -> Candidate:
        """A file is about the input if it names recordings with their folder, or else most of them."""
        if not file.may_be_unrelated:
            return file
        if not hints.promises_labels(os.path.basename(file.path)):
            names = filter(is_like_an_id, names)
        fits = [self.rows.fit_of(name, file.path) for name in names]
        recordings = self.files.audio_count
        names_folders = sum(fit > 1 for fit in fits) >= min(2, recordings)
        names_most = sum(fit > 0 for fit in fits) > min(ENOUGH_NAMES, recordings / 2)
        return file._replace(may_be_unrelated=not (names_folders or names_most))

    def _has_known_format(self, path: str) -> bool:
        file = ListFile(path=path, fs=self.files.fs, encoding=self.files.config.text.encoding)
        return known_format(file) is not None

    def _report_unopened(self, file: Candidate, cause: Exception) -> None:
        name = os.path.basename(file.path)
        may_be_list = name.lower().endswith(_LIST_EXTENSIONS) and not no_labels.kind_by_name(name)
        if may_be_list and not file.is_outside:
            why = cause.strerror if isinstance(cause, OSError) else cause
            self.inventory.unused(file.path, f"It cannot be opened: {why}", OR_EXCLUDE)

    def _add_list(self, file: Candidate) -> bool:
        self.lists.append(file)
        return True

    def _add_sidecar(self, file: Candidate) -> bool:
        return not file.needs_folders and self.sidecars.add(file.path, is_outside=file.is_outside)

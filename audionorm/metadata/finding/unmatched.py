"""Files that seem to hold texts or labels, and that are neither a list nor a sidecar.

Such a file matters only while most audio lacks what it may hold. It is then an error.
"""

import os
import re
from collections import Counter
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

from audionorm.core.ids import match_key, stem
from audionorm.core.index import Table
from audionorm.core.spool import Spool
from audionorm.metadata.finding import hints
from audionorm.metadata.finding.mentions import NAME_SEPARATOR, names_a_file
from audionorm.metadata.finding.no_labels import NoLabels
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory

if TYPE_CHECKING:
    from audionorm.metadata.finding.evidence import Evidence

_FEW_RECORDINGS = 4
"""With no more, a file may have as many lines as there are recordings by chance."""


class Detail(IntEnum):
    """How much is known of a recording, or how much a file may add. A caption counts as a text."""

    NOTHING = 0
    COLUMNS = 1
    LABELS = 2
    TEXT = 3


class UnmatchedFiles:
    """Give each file to `add` or `consider`, and call `report` once all sources are built."""

    def __init__(self, files: GroupFiles, inventory: Inventory) -> None:
        self._files = files
        self._inventory = inventory
        self._paths = Spool[tuple[str, Detail, bool]]()
        """Each file, what it may add, and whether it is in a form that is not read."""

        self._with_words = Spool[tuple[str, Detail, str | None]]()
        """The files that may be part of a series. Some come with why they are no lists."""

    def add(self, path: str, detail: Detail = Detail.COLUMNS, *, is_unread: bool = False) -> None:
        holds_texts = hints.meaning_of_file(os.path.basename(path)) == "text"
        self._paths.append((path, Detail.TEXT if holds_texts else detail, is_unread))

    def _add_unread(self, path: str, evidence: "Evidence") -> None:
        entries = evidence.words_of_recordings
        are_texts = 2 * len(set(entries)) > len(entries) and max(map(len, entries)) > 3
        self.add(path, Detail.TEXT if are_texts else Detail.LABELS, is_unread=True)

    def consider(self, path: str, evidence: "Evidence") -> None:
        """Add a file if it corresponds to the recordings in some way, or if it looks like labels."""
        is_config = hints.is_in_a_folder_of_settings(evidence.path) and not evidence.mentions.names
        if evidence.words_of_recordings:
            self._add_unread(path, evidence)
        elif evidence.is_program or is_config:
            why = NoLabels.PROGRAM if evidence.mentions.are_distinctive else None
            self._add_to_series(path, evidence, why)
        elif evidence.is_prose_about_audio():
            self._add_to_series(path, evidence, "it is prose or a log that mentions audio")
        elif self._lists_the_classes(evidence.lines):
            self._inventory.set_aside(path, "it holds only the names of folders")
        elif evidence.has_records or self._corresponds(path, evidence):
            self.add(path, _detail_of(evidence))
        elif (
            evidence.seems_to_hold_labels()
            or _plain_id(stem(path)) in self._name_parts
            or evidence.has_a_sentence_for_most()
        ):
            self.add(path)
        else:
            self._add_to_series(path, evidence)

    def consider_neighbour(self, path: str, evidence: "Evidence") -> None:
        """A file beside the input, or in a hidden folder, counts only if it corresponds to the audio."""
        if evidence.is_sidecar:
            self._add_to_series(path, evidence)
        elif evidence.words_of_recordings:
            self._add_unread(path, evidence)
        elif not evidence.is_program and self._corresponds(path, evidence):
            self.add(path, _detail_of(evidence))

    def _corresponds(self, path: str, evidence: "Evidence") -> bool:
        return (
            evidence.has_objects_with_words()
            or self._names_parts_of_names(evidence)
            or self._has_a_line_for_each(path, evidence)
        )

    def _add_to_series(self, path: str, evidence: "Evidence", why: str | None = None) -> None:
        """The files of a series are numbered, are named after recordings, or lie with them."""
        folder, name = os.path.split(path)
        may_be_part = re.search(r"\d", name) or evidence.is_sidecar or self._files.audio_in(folder)
        if may_be_part and any(map(_has_a_word, evidence.lines)):
            self._with_words.append((path, _detail_of(evidence), why))
        elif why:
            self._inventory.set_aside(path, why)

    def _lists_the_classes(self, lines: list[str]) -> bool:
        """Whether each line is the name of a folder of audio, perhaps with its number."""
        names = [re.sub(r"^\d+[\s,:]+|[\s,:]+\d+$", "", line) for line in lines]
        return 1 < len(set(names)) == len(names) and self._files.folder_names.issuperset(names)

    def _names_parts_of_names(self, evidence: "Evidence") -> bool:
        """Whether rows such as `101,healthy` are about recordings such as `101_left.wav`."""
        ids = set(map(_plain_id, evidence.row_ids()))
        enough = max(2, evidence.about_half)
        return len(ids) >= enough and sum(name in self._name_parts for name in ids) >= enough

    def _has_a_line_for_each(self, path: str, evidence: "Evidence") -> bool:
        """Whether its lines may follow the recordings in their order. It may have a header."""
        recordings = self._files.audio_under(self._files.nearest_audio_folder(path))
        few = _FEW_RECORDINGS if _detail_of(evidence) == Detail.LABELS else _FEW_RECORDINGS // 2
        if recordings <= few or evidence.head.is_nested:
            return False
        if any(map(names_a_file, evidence.lines[-1:])):
            return False
        lines = sum(1 for line in evidence.whole_text.splitlines() if line.strip())
        return lines - recordings in (0, 1)

    @cached_property
    def _name_parts(self) -> Table[bool]:
        """The starts of the recordings' names, and their other parts and folders that have a digit."""
        parts = Table(bool)
        for file in self._files.all_audio():
            name = stem(file.path)
            marks = list(NAME_SEPARATOR.finditer(name, 1))
            others = {name, os.path.basename(os.path.dirname(file.path))}
            others.update(re.findall(r"\d+", name), NAME_SEPARATOR.split(name))
            others.update(name[mark.end() :] for mark in marks)
            with_digits = {part for part in others if re.search(r"\d", part)}
            for part in with_digits.union(name[: mark.start()] for mark in marks):
                parts.add(_plain_id(part), True)
        return parts

    def report(self, known: Counter[Detail]) -> None:
        """`known` counts the recordings by how much is known of them.

        Files such as `script_1.txt` and `script_2.txt` count if there is about one a recording.
        """
        recordings = known.total()
        sizes = Counter(_series_of(path) for path, _, _ in self._with_words)
        for path, detail, why in self._with_words:
            if max(3, recordings / 2) <= sizes[_series_of(path)] <= 2 * recordings:
                self.add(path, detail)
            elif why:
                self._inventory.set_aside(path, why)
        for path, detail, is_unread in self._paths:
            described = sum(known[level] for level in Detail if level >= detail)
            if 2 * described > recordings or self._files.config.corpus == "none":
                self._inventory.set_aside(path, "it leads to no audio of the input")
            elif is_unread:
                message = "It may hold texts or labels, in a form that is not read."
                fix = (
                    f"Save them as CSV, with a header such as path,text or path,label. {OR_EXCLUDE}"
                )
                self._inventory.unused(path, message, fix)
            else:
                message = "It seems to hold texts or labels, but it is not clear for which audio."
                fix = (
                    "Name the audio in it, name it as its audio is named, or give it as text.file. "
                    f"If the names differ by a pattern, set text.key. {OR_EXCLUDE}"
                )
                self._inventory.unused(path, message, fix)


def _detail_of(evidence: "Evidence") -> Detail:
    sentences = [line for line in evidence.lines if re.search(r"( [^\W\d_]+){4}", line)]
    return Detail.TEXT if 2 * len(sentences) > len(evidence.lines) else Detail.LABELS


def _plain_id(name: str) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    return match_key(name).lstrip("0")


def _has_a_word(line: str) -> bool:
    return re.search(r"[^\W\d_]{2}", line) is not None


def _series_of(path: str) -> str:
    return re.sub(r"\d+", "", os.path.basename(path))

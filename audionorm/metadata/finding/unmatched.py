"""Files that seem to hold texts or labels, and that are neither a list nor a sidecar.

Such a file is an error if most audio lacks what it may hold, or much of the audio that it names.
One that is named for a held-out split is an error if any audio that it names is not held out.
"""

import os
import re
from collections import Counter
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING

from audionorm.core.ids import match_key, stem
from audionorm.core.index import Table
from audionorm.core.split_names import split_of_list
from audionorm.core.spool import Spool
from audionorm.metadata.finding import hints
from audionorm.metadata.finding.mentions import NAME_SEPARATOR, is_like_an_id, names_a_file
from audionorm.metadata.finding.no_labels import NoLabels
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.match import bare_name

if TYPE_CHECKING:
    from audionorm.metadata.finding.evidence import Evidence

_FEW_RECORDINGS = 4
"""With no more, a file may have as many lines as there are recordings by chance."""

_MAX_WATCHED = 100
_SENTENCE = r"( [^\W\d_]+){4}|[\u0e00-\ud7ff]{8}"
_MEASURE = r"\d\.\d\d"
_PLAIN_TEXT = r"(?i)\.(txt|src|tgt|ref|wrd|en|de|fr|es|it|pt|ru|zh|ja|ko|ar|hi|vi)$"
"""Sets for translation end the name of a text in its language."""

Problem = tuple[str, str]
"""The message and the fix of an error."""

UNREAD_FORM = (
    "It may hold texts or labels, in a form that is not read.",
    f"Save them as CSV, with a header such as path,text or path,label. {OR_EXCLUDE}",
)
_UNCLEAR = (
    "It seems to hold texts or labels, but it is not clear for which audio.",
    "Name the audio in it, name it as its audio is named, or give it as text.file. "
    f"If the names differ by a pattern, set text.key. {OR_EXCLUDE}",
)
_UNREAD_SPLIT = (
    "It seems to hold out audio that would be trained on, in a form that is not read.",
    "Save its rows as CSV under the same name, with a header such as path,text or path,label. "
    + OR_EXCLUDE,
)
FURTHER_OUT = (
    "It lies outside the input, and may hold the texts or labels of most recordings. It was not read.",
    "Give it as text.file (or its folder, if each recording has a file there). Or save its rows in the "
    f"input as CSV, with a header such as path,text or path,label. {OR_EXCLUDE}",
)


class Detail(IntEnum):
    """How much is known of a recording, or how much a file may add. A caption counts as a text."""

    NOTHING = 0
    COLUMNS = 1
    LABELS = 2
    TEXT = 3


class UnmatchedFiles:
    """Give each file to `add` or `consider`, and each recording to `count`. Then call `report`."""

    def __init__(self, files: GroupFiles, inventory: Inventory) -> None:
        self._files = files
        self._inventory = inventory
        self.known = Counter[Detail]()
        """The recordings, by how much is known of them."""

        self._files_by_detail = {detail: Spool[tuple[str, Problem]]() for detail in Detail}
        self._with_words = Spool[tuple[str, Detail, str | None]]()
        """The files that may be part of a series. Some come with why they are no lists."""

        self._names_in: dict[str, list[str]] = {}
        self._known_of: dict[str, Detail | None] = {}
        """The recordings that files in an unread form name, and how much is known of each.

        It stays None for audio that is left out.
        """

        self._held_out: set[str] = set()
        """Those of them that the input holds out."""

    def add(self, path: str, detail: Detail = Detail.COLUMNS, problem: Problem = _UNCLEAR) -> None:
        """`detail` is how much the file may add, unless its name says that it holds texts."""
        if hints.meaning_of_file(os.path.basename(path)) == "text":
            detail = Detail.TEXT
        if path.lower().endswith(".jams"):
            problem = "It is a JAMS file, which is not read.", UNREAD_FORM[1]
        self._files_by_detail[detail].append((path, problem))

    def _add_unread(self, path: str, evidence: "Evidence") -> None:
        entries = evidence.words_of_recordings
        are_texts = 2 * len(set(entries)) > len(entries) and max(map(len, entries)) > 3
        self.add(path, Detail.TEXT if are_texts else Detail.LABELS, UNREAD_FORM)
        self._watch(path, evidence)

    def _watch(self, path: str, evidence: "Evidence") -> None:
        if len(self._names_in) < _MAX_WATCHED:
            names = set(map(bare_name, filter(is_like_an_id, evidence.mentions.names)))
            self._names_in[path] = list(names)
            self._known_of |= dict.fromkeys(names)

    def count(self, audio_path: str, detail: Detail, *, is_held_out: bool) -> None:
        """Record how much is known of a recording, once it is built."""
        self.known[detail] += 1
        if self._known_of and (name := bare_name(audio_path)) in self._known_of:
            self._known_of[name] = max(detail, self._known_of[name] or Detail.NOTHING)
            if is_held_out:
                self._held_out.add(name)

    def _would_hold_out_more(self, path: str) -> bool:
        if split_of_list(path) == "train" or not self._files.config.split.official:
            return False
        names = set(self._names_in.get(path, ())) - self._held_out
        return any(self._known_of[name] is not None for name in names)

    def _has_own_recordings(self, path: str) -> bool:
        """Whether a third of the recordings that a file names have no words from elsewhere."""
        details = [self._known_of[name] for name in self._names_in.get(path, ())]
        lacking = sum(detail in (Detail.NOTHING, Detail.COLUMNS) for detail in details)
        return lacking > _FEW_RECORDINGS and 3 * lacking >= len(details)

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
        elif evidence.has_records or self._corresponds(path, evidence, by_order=True):
            self.add(path, _detail_of(evidence))
            self._watch(path, evidence)
        elif (
            evidence.seems_to_hold_labels()
            or self._may_have_been_read_out(path, evidence)
            or self._is_part_of_a_name(stem(path))
            or evidence.has_a_sentence_for_most()
        ):
            is_named_so = hints.promises_labels(evidence.name)
            self.add(path, Detail.LABELS if is_named_so else Detail.COLUMNS)
        else:
            self._add_to_series(path, evidence)

    def consider_neighbour(self, path: str, evidence: "Evidence") -> None:
        """A file beside the input, or in a hidden folder, counts only if it corresponds to the audio."""
        if evidence.is_sidecar:
            self._add_to_series(path, evidence)
        elif evidence.words_of_recordings:
            self._add_unread(path, evidence)
        elif not evidence.is_program and self._corresponds(
            path, evidence, by_order=self._are_numbered
        ):
            self.add(path, _detail_of(evidence))

    def _corresponds(self, path: str, evidence: "Evidence", *, by_order: bool) -> bool:
        """Whether its rows name parts of the recordings' names, or may follow them in order."""
        if self._names_parts_of_names(evidence):
            return True
        return by_order and (
            evidence.has_objects_with_words() or self._has_a_line_for_each(path, evidence)
        )

    @cached_property
    def _are_numbered(self) -> bool:
        """Whether the recordings have an order, which rows without names may follow."""
        names = list(map(stem, self._files.sample_of_audio))
        return 3 * sum(1 for name in names if re.search(r"\d", name)) >= 2 * len(names)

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
        ids = {_plain_id(name): name for name in evidence.row_ids()}.values()
        enough = max(2, evidence.about_half)
        return len(ids) >= enough and sum(map(self._is_part_of_a_name, ids)) >= enough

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

    def _may_have_been_read_out(self, path: str, evidence: "Evidence") -> bool:
        """Whether a text file may be the script of the recordings under its folder.

        It must hold sentences or, if the recordings are numbered, at least as many lines.
        """
        recordings = self._files.audio_under(os.path.dirname(path))
        if not (recordings and re.search(_PLAIN_TEXT, path)):
            return False
        if _detail_of(evidence) == Detail.TEXT:
            return True
        if recordings <= _FEW_RECORDINGS or not self._are_numbered:
            return False
        lines = evidence.whole_text.splitlines()
        prompts = [line for line in lines if line[:1].isalpha() and not re.search(_MEASURE, line)]
        return len(prompts) >= max(recordings, len(lines) / 2)

    def _is_part_of_a_name(self, part: str) -> bool:
        """Whether some recording's name starts so or, for a part with a digit, has it anywhere."""
        key = _plain_id(part)
        if key in self._name_starts:
            return True
        return re.search(r"\d", part) is not None and key in self._parts_with_digits

    @cached_property
    def _name_starts(self) -> Table[bool]:
        table = Table(bool)
        previous = set[str]()
        for file in self._files.all_audio():
            name = stem(file.path)
            starts = {name[: mark.start()] for mark in NAME_SEPARATOR.finditer(name, 1)}
            for start in starts - previous:
                table.add(_plain_id(start), True)
            previous = starts
        return table

    @cached_property
    def _parts_with_digits(self) -> Table[bool]:
        """A recording's folder counts as a part of its name."""
        table = Table(bool)
        for file in self._files.all_audio():
            name = stem(file.path)
            parts = {name, os.path.basename(os.path.dirname(file.path))}
            parts.update(re.findall(r"\d+", name), NAME_SEPARATOR.split(name))
            parts.update(name[mark.end() :] for mark in NAME_SEPARATOR.finditer(name, 1))
            for part in parts:
                if re.search(r"\d", part):
                    table.add(_plain_id(part), True)
        return table

    def report(self) -> None:
        """Files such as `script_1.txt` and `script_2.txt` count if there is about one a recording."""
        recordings = self.known.total()
        sizes = Counter(_series_of(path) for path, _, _ in self._with_words)
        for path, detail, why in self._with_words:
            if max(3, recordings / 2) <= sizes[_series_of(path)] <= 2 * recordings:
                self.add(path, detail)
            elif why:
                self._inventory.set_aside(path, why)
        for detail in reversed(Detail):  # Only the first few errors are shown one by one.
            described = sum(self.known[level] for level in Detail if level >= detail)
            for path, problem in self._files_by_detail[detail]:
                is_needless = 2 * described > recordings and not self._has_own_recordings(path)
                if is_needless and self._would_hold_out_more(path):
                    is_needless, problem = False, _UNREAD_SPLIT
                if is_needless or self._files.config.corpus == "none":
                    self._inventory.set_aside(path, "the audio is described without it")
                else:
                    self._inventory.unused(path, *problem)


def _detail_of(evidence: "Evidence") -> Detail:
    sentences = [line for line in evidence.lines if re.search(_SENTENCE, line)]
    return Detail.TEXT if 2 * len(sentences) > len(evidence.lines) else Detail.LABELS


def _plain_id(name: str) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    return match_key(name).lstrip("0")


def _has_a_word(line: str) -> bool:
    return re.search(r"[^\W\d_]{2}", line) is not None


def _series_of(path: str) -> str:
    return re.sub(r"\d+", "", os.path.basename(path))

"""Files that seem to hold texts or labels, though they name no audio and are named after none.

Such a file matters only while most audio lacks what it may hold. It is then an error.
"""

import os
import re
from collections import Counter
from functools import cached_property
from typing import Literal

from audionorm.core.ids import match_key, stem
from audionorm.core.index import Table
from audionorm.core.spool import Spool
from audionorm.metadata import heads, hints
from audionorm.metadata.evidence import ENOUGH_NAMES, Evidence
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory

Need = Literal["text", "labels", "anything"]
"""What makes a stray file needless. A caption does for a text, and either does for labels."""

_FEW_RECORDINGS = 4
"""With no more, a file may have as many lines as there are recordings by chance."""


class Strays:
    """Give each file to `add` or `consider`, and call `report` once all sources are built."""

    def __init__(self, files: GroupFiles, inventory: Inventory) -> None:
        self._files = files
        self._inventory = inventory
        self._paths = Spool[tuple[str, Need]]()
        self._with_words = Spool[tuple[str, Need, str | None]]()
        """The files that may be part of a series. Some come with why they are no lists."""

    def add(self, path: str, need: Need = "anything") -> None:
        holds_texts = hints.meaning_of_file(os.path.basename(path)) == "text"
        self._paths.append((path, "text" if holds_texts else need))

    def consider(self, path: str, evidence: Evidence) -> None:
        """Add a file if it corresponds to the recordings in some way, or if it looks like labels."""
        is_config = hints.is_in_a_folder_of_settings(evidence.path) and not evidence.mentions.names
        if evidence.is_program or is_config:
            why = hints.PROGRAM if evidence.mentions.are_distinctive else None
            self._add_to_series(path, evidence, why)
        elif evidence.is_prose_about_audio():
            self._add_to_series(path, evidence, "it is prose or a log that mentions audio")
        elif self._lists_the_classes(evidence.lines):
            self._inventory.set_aside(path, "it holds only the names of folders")
        elif evidence.has_records or self._corresponds(path, evidence):
            self.add(path, _need_of(evidence))
        elif (
            evidence.seems_to_hold_labels()
            or stem(match_key(path)) in self._name_starts
            or evidence.has_a_sentence_for_most()
        ):
            self.add(path)
        else:
            self._add_to_series(path, evidence)

    def consider_neighbour(self, path: str, evidence: Evidence) -> None:
        """A file beside the input, or in a hidden folder, counts only if it corresponds to the audio."""
        if evidence.is_sidecar:
            self._add_to_series(path, evidence)
        elif not evidence.is_program and self._corresponds(path, evidence):
            self.add(path, _need_of(evidence))

    def _corresponds(self, path: str, evidence: Evidence) -> bool:
        return (
            evidence.has_objects_with_words()
            or self._names_starts_of_names(evidence)
            or self._names_parts_of_names(evidence.lines)
            or self._has_a_line_for_each(path, evidence)
        )

    def _add_to_series(self, path: str, evidence: Evidence, why: str | None = None) -> None:
        """The files of a series are numbered, are named after recordings, or lie with them."""
        folder, name = os.path.split(path)
        may_be_part = re.search(r"\d", name) or evidence.is_sidecar or self._files.audio_in(folder)
        if may_be_part and any(map(_has_a_word, evidence.lines)):
            self._with_words.append((path, _need_of(evidence), why))
        elif why:
            self._inventory.set_aside(path, why)

    def _lists_the_classes(self, lines: list[str]) -> bool:
        """Whether each line is the name of a folder of audio, perhaps with its number."""
        names = [re.sub(r"^\d+[\s,:]+|[\s,:]+\d+$", "", line) for line in lines]
        return 1 < len(set(names)) == len(names) and self._files.folder_names.issuperset(names)

    def _names_starts_of_names(self, evidence: Evidence) -> bool:
        """Whether rows such as `Ann|Hello.` are about recordings such as `Ann_prompt.wav`."""
        enough = max(2, min(ENOUGH_NAMES, self._files.audio_count / 2))
        ids = evidence.row_ids()
        return (
            len(ids) >= enough
            and sum(match_key(name) in self._name_starts for name in ids) >= enough
        )

    def _names_parts_of_names(self, lines: list[str]) -> bool:
        """Whether rows such as `101,healthy` are about recordings such as `101_left.wav`."""
        enough = max(3, min(ENOUGH_NAMES, self._files.audio_count / 2), len(lines) / 5)
        if len(lines) < enough:
            return False
        ids = set[str]()
        lines_with_words = 0
        for line in lines:
            first, *rest = re.split(r"[\s|,;:]+", line)
            words = [first.strip('".'), *heads.ids_in(line)]
            ids.update(_plain_id(stem(word)) for word in words if re.search(r"\d", word))
            lines_with_words += any(word.isalpha() for word in (first, *rest))
        if len(ids) < enough or lines_with_words < enough:
            return False
        return sum(name in self._name_parts for name in ids) >= enough

    def _has_a_line_for_each(self, path: str, evidence: Evidence) -> bool:
        """Whether its lines may follow the recordings in their order. It may have a header."""
        recordings = self._files.audio_under(self._files.nearest_audio_folder(path))
        few = _FEW_RECORDINGS if _need_of(evidence) == "labels" else _FEW_RECORDINGS // 2
        if recordings <= few or evidence.head.is_nested:
            return False
        if any(map(heads.names_a_file, evidence.lines[-1:])):
            return False
        head = evidence.head
        text = head.text if head.is_whole else heads.whole_text(self._files.fs, path)
        return sum(1 for line in text.splitlines() if line.strip()) - recordings in (0, 1)

    @cached_property
    def _name_starts(self) -> Table[bool]:
        """`a` and `a_b`, for a recording `a_b_c`."""
        starts = Table(bool)
        for file in self._files.all_audio():
            name = stem(match_key(file.path))
            for match in heads.NAME_SEPARATOR.finditer(name, 1):
                starts.add(name[: match.start()], True)
        return starts

    @cached_property
    def _name_parts(self) -> Table[bool]:
        """The ids in the recordings' paths: a name, a folder, and each part or number of a name."""
        parts = Table(bool)
        for file in self._files.all_audio():
            name = stem(file.path)
            ids = {name, os.path.basename(os.path.dirname(file.path)), *re.findall(r"\d+", name)}
            for match in heads.NAME_SEPARATOR.finditer(name):
                ids |= {name[: match.start()], name[match.end() :]}
            for part in ids.union(heads.NAME_SEPARATOR.split(name)):
                if re.search(r"\d", part):
                    parts.add(_plain_id(part), True)
        return parts

    def report(self, recordings: int, described: Counter[Need]) -> None:
        """`described` is how many of the recordings have each need met.

        Files such as `script_1.txt` and `script_2.txt` count if there is about one a recording.
        """
        sizes = Counter(_series_of(path) for path, _, _ in self._with_words)
        for path, need, why in self._with_words:
            if max(3, recordings / 2) <= sizes[_series_of(path)] <= 2 * recordings:
                self.add(path, need)
            elif why:
                self._inventory.set_aside(path, why)
        for path, need in self._paths:
            if 2 * described[need] > recordings or self._files.config.corpus == "none":
                self._inventory.set_aside(path, "it leads to no audio of the input")
            else:
                message = "It seems to hold texts or labels, but it is not clear for which audio."
                fix = (
                    "Name the audio in it, name it as its audio is named, or give it as text.file. "
                    f"If the names differ by a pattern, set text.key. {OR_EXCLUDE}"
                )
                self._inventory.unused(path, message, fix)


def _need_of(evidence: Evidence) -> Need:
    sentences = [line for line in evidence.lines if re.search(r"( [^\W\d_]+){4}", line)]
    return "text" if 2 * len(sentences) > len(evidence.lines) else "labels"


def _plain_id(name: str) -> str:
    """A spreadsheet drops the zeros at the start of a number."""
    return match_key(name).lstrip("0")


def _has_a_word(line: str) -> bool:
    return re.search(r"[^\W\d_]{2}", line) is not None


def _series_of(path: str) -> str:
    return re.sub(r"\d+", "", os.path.basename(path))

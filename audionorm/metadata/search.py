"""Look at every file that is not audio, and find those that describe the audio.

A file does so if its cells name audio of the input (a list), or if its own name is a recording's
with something added (a sidecar).
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.core.files import folders_above
from audionorm.core.input_paths import OTHER_COLUMN, glob_test, is_archive
from audionorm.core.records import AudioRef
from audionorm.core.split_names import split_word
from audionorm.core.spool import Spool
from audionorm.inputs import is_resource_fork, may_be_text
from audionorm.metadata import heads, hints
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.heads import Head
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.lists.columns import label_positions, name_columns
from audionorm.metadata.lists.formats import known_format, starts_as_known_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.workbook import is_workbook, workbook_text
from audionorm.metadata.neighbours import Surroundings, files_under, surroundings_of
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.metadata.sidecars import UNREAD_DOCUMENTS, SidecarIndex
from audionorm.metadata.timed.formats import ALWAYS_TIMED, timed_format_of

_KEY = re.compile(r"(- )?[\w.]+ ?[:=]")
"""The start of a line of YAML, or of a format like it."""

_MAX_SCANNED_BYTES = 2**24
_ENOUGH_NAMES = 30
_PATIENCE = 20
"""A folder beside the input is left after so many files in a row that describe no audio."""


class FoundList(NamedTuple):
    """A file that names audio. `root` is its input's folder, or the folder around the input."""

    path: str
    root: str
    is_outside: bool = False
    needs_folders: bool = False
    """Whether its rows must name the audio's folder, since other audio nearby has the same names."""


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
        self.strays = Spool[str]()
        """The files that seem to hold texts or labels, and that lead to no audio."""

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
        elif self._is_corpus_file(path):
            self._inventory.set_aside(path, "its corpus has nothing more in it")
        else:
            self._look_at(FoundList(path, root))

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
                place = FoundList(path, around.parent, is_outside=True, needs_folders=needs_folders)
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
        if path.lower().endswith(UNREAD_DOCUMENTS):
            return self._as_sidecar(place) or self._as_stray(place, path.endswith(".xls"))
        if not may_be_text(path):
            return False
        try:
            head = heads.read_head(self._fs, path, self._config.text.encoding)
        except (OSError, ConfigError) as cause:
            self._report_unopened(place, cause)
            return False
        if head.is_binary:
            return self._look_at_binary(place)
        return self._judge(place, head)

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
        return self._judge(place, Head(text[: heads.HEAD_BYTES], len(text) < heads.HEAD_BYTES))

    def _judge(self, place: FoundList, head: Head) -> bool:
        name = os.path.basename(place.path)
        lines = head.lines()
        is_known = self._rows.has_audio if place.is_outside else self._rows.knows
        mentions = heads.mentions_in(lines, is_known)
        is_sidecar = self.sidecars.has_audio_for(place.path)
        if why := hints.reason_to_set_aside(name) or heads.reason_to_set_aside(head):
            if (mentions.are_distinctive or is_sidecar) and not place.is_outside:
                self._inventory.set_aside(place.path, why)
            return False
        if starts_as_known_list(head.text, is_known):
            return self._as_list(place)
        if self._is_list(place.path, head, mentions, is_sidecar=is_sidecar):
            return self._as_list(place)
        if is_sidecar:
            return self._as_sidecar(place)
        if not head.is_whole and self._may_name_audio_later(place, lines):
            return self._as_list(place)
        has_keys = 3 * sum(1 for line in lines if _KEY.match(line)) >= 2 * len(lines)
        if mentions.are_distinctive and has_keys and _is_plural(mentions):
            return self._as_stray(place, is_stray=True)
        if mentions.are_distinctive and not (place.is_outside or timed_format_of(head.text)):
            self._inventory.set_aside(place.path, "it is prose or a log that mentions audio")
            return False
        is_stray = self._seems_to_hold_labels(place, head)
        if is_stray and head.is_garbled and heads.names_audio_files(lines):
            return self._as_list(place)
        return self._as_stray(place, is_stray)

    def _is_list(
        self, path: str, head: Head, mentions: heads.Mentions, *, is_sidecar: bool
    ) -> bool:
        lines = head.lines()
        if not mentions.names or (head.is_nested and timed_format_of(head.text)):
            return False
        if is_sidecar and (head.is_nested or not mentions.are_distinctive):
            return (mentions.are_distinctive and _is_plural(mentions)) or self._has_known_format(
                path
            )
        if not mentions.are_distinctive and not self._may_have_plain_names(path, head, mentions):
            return False
        if head.is_nested:
            return mentions.has_cell
        is_regular = 3 * mentions.lines >= 2 * len(lines) or heads.has_an_id_in_most(lines)
        if mentions.has_cell:
            if not any(re.search(r"[\t|,;]", line) for line in lines[:3]):
                first_words = [line.split()[0].rstrip(":") for line in lines]
                is_regular = 3 * mentions.lines >= 2 * len(lines) or heads.has_an_id_in_most(
                    first_words
                )
            return is_regular or bool(_header_columns(lines)) or not mentions.are_distinctive
        # The lines of a log start with a few words, such as "Wrote".
        first_words = [line.split()[0] for line in lines]
        is_like_log = all(word.rstrip(":").isalpha() for word in first_words) and all(
            len(line.split()) > 2 for line in lines
        )
        return self._has_known_format(path) or (is_regular and not is_like_log)

    def _may_have_plain_names(self, path: str, head: Head, mentions: heads.Mentions) -> bool:
        """Whether numbers or words that are the names of recordings are meant as such."""
        name, lines = os.path.basename(path), head.lines()
        if "path" in _header_columns(lines) or self._has_known_format(path):
            return True
        keys = mentions.names
        if not head.is_nested:
            keys = keys & {re.split(r'[\s|,;:"]', line.lstrip('"'))[0] for line in lines}
            keys |= {cell for cell in mentions.names if " " in cell}
        if len(keys) >= min(_ENOUGH_NAMES, self._files.audio_count / 2):
            return head.is_nested or 2 * mentions.lines >= min(len(lines), _ENOUGH_NAMES)
        is_named_as_list = split_word(name) or re.search("transcri|metadata", name.lower())
        return bool(keys and is_named_as_list)

    def _may_name_audio_later(self, place: FoundList, lines: list[str]) -> bool:
        """The input may be a small part of the dataset that a long list is about."""
        is_table = heads.has_an_id_in_most(lines)
        if heads.names_audio_files(lines) and not place.is_outside:
            return is_table or lines[0].startswith(("{", "["))
        with suppress(ConfigError):
            if is_table and self._fs.file_at(place.path).size <= _MAX_SCANNED_BYTES:
                text = self._fs.read_bytes(place.path).decode(errors="replace")
                return any(map(self._rows.has_audio, _ids(text.splitlines())))
        return False

    def _seems_to_hold_labels(self, place: FoundList, head: Head) -> bool:
        path = place.path
        name, lines = os.path.basename(path), head.lines()
        if name.lower().endswith(ALWAYS_TIMED) or timed_format_of(head.text):
            return True
        if not lines:
            return False
        if heads.names_audio_files(lines) and (head.is_nested or heads.has_an_id_in_most(lines)):
            return True
        if hints.meaning_in([hints.without_plain_extension(name)]) == "text":
            return True
        if re.search("annot|transcri|metadata", path.removeprefix(place.root).lower()):
            return True
        has_a_row_for_most = not head.is_whole or 2 * len(lines) >= self._files.audio_count
        columns = _header_columns(lines)
        if has_a_row_for_most and (columns - {"path"} or hints.promises_labels(name)):
            return True
        return self.sidecars.starts_names_of_audio(path)

    def _has_known_format(self, path: str) -> bool:
        file = ListFile(path=path, fs=self._fs, encoding=self._config.text.encoding)
        return known_format(file) is not None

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

    def _as_stray(self, place: FoundList, is_stray: bool) -> bool:
        if is_stray and not place.is_outside:
            self.strays.append(place.path)
        return False

    def report_strays(self, *, most_have_text: bool, most_are_described: bool) -> None:
        """While most audio lacks what a stray file seems to hold, that file may be meant for it."""
        for path in self.strays:
            name = hints.without_plain_extension(os.path.basename(path))
            is_needless = (
                most_have_text if hints.meaning_in([name]) == "text" else most_are_described
            )
            if is_needless or self._config.corpus == "none":
                self._inventory.set_aside(path, "it leads to no audio of the input")
            else:
                message = "It seems to hold texts or labels, but it is not clear for which audio."
                fix = (
                    "Name the audio in it, or name it as its audio is named. If the names differ by "
                    f"a pattern, set text.key. {OR_EXCLUDE}"
                )
                self._inventory.unused(path, message, fix)


def _is_plural(mentions: heads.Mentions) -> bool:
    """Whether several recordings are named, and not one in several ways."""
    return len({re.sub(r".*[/\\]|\.\w+$", "", name) for name in mentions.names}) > 1


def _ids(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        yield from heads.ids_in(line)


def _header_columns(lines: list[str]) -> set[str]:
    """Which of `path`, `text`, `caption` and `labels` the first line names."""
    cells = re.split(r"[\t|,;]", lines[0][:2000]) if lines else []
    if len(cells) < 2:
        return set()
    columns = set(name_columns(cells, {})) & {"path", "text", "caption"}
    return columns | {"labels"} if label_positions(cells) else columns

"""Go through the files that are not audio: in the input, beside it and, if need be, further out."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from audionorm.audio import has_audio_extension
from audionorm.core.files import folders_above
from audionorm.core.ids import hash64, stem
from audionorm.core.input_paths import OTHER_COLUMN, glob_test, is_archive
from audionorm.core.records import AudioRef
from audionorm.core.spool import Spool
from audionorm.inputs import is_resource_fork, may_be_text
from audionorm.metadata.finding import heads, hints, no_labels
from audionorm.metadata.finding.candidate import Candidate
from audionorm.metadata.finding.mentions import is_like_an_id, name_to_look_for
from audionorm.metadata.finding.neighbours import (
    Level,
    Neighbour,
    Surroundings,
    files_under,
    levels_above,
    survey,
)
from audionorm.metadata.finding.unmatched import FURTHER_OUT, Detail, UnmatchedFiles
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.layouts import Layouts
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.metadata.sidecars.index import TRANSCRIPTS, SidecarIndex
from audionorm.metadata.timed.formats import ALWAYS_TIMED

if TYPE_CHECKING:
    from audionorm.metadata.finding.judge import Judge

_MAX_MISSES = 20
"""A folder beside the input is left after so many files in a row that describe no audio."""

_FIRST_NAMES = 12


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
        self._surveys: dict[Level, Surroundings] = {}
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
            for level, around in self._surroundings(only_beside=True):
                for neighbour in around.neighbours:
                    if _is_in_plain_view(level, neighbour):
                        self._look_in(level, around, neighbour)

    def look_further(self) -> None:
        """For audio that nothing nearer describes, look for a file that describes most of it.

        Such a file is read if it lies where lists are kept. If it is not read, it is an error.
        """
        if self._files.audio_count < 2:  # Any file may name one recording.
            return
        for level, around in self._surroundings(only_beside=False):
            for neighbour in around.neighbours:
                files = [
                    Candidate(path, level.path, is_outside=True, needs_folders=around.has_rival)
                    for path in neighbour.files
                    if self._is_wanted(path, level)
                ]
                paths = [file.path for file in files if self._gives_words(file)]
                if not _is_in_plain_view(level, neighbour):
                    paths += self._transcripts_among(files) if level.is_in_project else []
                    promising = [
                        file.path for file in files if _is_promising(file.path, level, around)
                    ]
                    if self._may_read(level, neighbour, paths + promising):
                        self._look_in(level, around, neighbour)
                for path in paths:
                    self.unmatched.add(path, Detail.LABELS, FURTHER_OUT)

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
            self._judge.look_at_hidden(Candidate(path, root))
        elif self._is_corpus_file(path):
            self._inventory.set_aside(path, "its corpus has nothing more in it")
        elif not self.sidecars.add_if_usual(path):
            self._judge.look_at(Candidate(path, root))

    def _is_corpus_file(self, path: str) -> bool:
        is_asked_for = self._config.text.suffix and path.endswith(self._config.text.suffix)
        return not is_asked_for and self._layouts.is_corpus_file(os.path.basename(path))

    def _surroundings(self, *, only_beside: bool) -> Iterator[tuple[Level, Surroundings]]:
        seen = set()
        for position, root in self._files.roots.items():
            if position in self._files.run.manifests:
                continue
            has_audio = has_rival = False
            for level in levels_above(root.path):
                if level.path in seen or (only_beside and not level.is_beside):
                    break
                seen.add(level.path)
                if level not in self._surveys:
                    self._surveys[level] = survey(self._files, level, self._rows.has_audio)
                around = self._surveys[level]
                has_audio |= around.has_audio
                has_rival |= around.has_rival
                yield level, Surroundings(around.neighbours, has_audio, has_rival)

    def _is_wanted(self, path: str, level: Level) -> bool:
        is_excluded = self._is_excluded(os.path.relpath(path, level.path))
        return self._is_new(path) and not (is_excluded or self._is_corpus_file(path))

    def _look_in(self, level: Level, around: Surroundings, neighbour: Neighbour) -> None:
        is_in_doubt = (around.has_rival and not level.holds_dataset) or not level.is_in_project
        misses = 0
        for path in files_under(neighbour.folder) if neighbour.folder else neighbour.files:
            if has_audio_extension(path) or not self._is_wanted(path, level):
                continue
            name = os.path.relpath(path, level.path)
            candidate = Candidate(
                path,
                level.path,
                is_outside=True,
                has_other_audio=around.has_audio or not level.holds_dataset,
                needs_folders=is_in_doubt and level.input_name not in re.split(r"[\W_]", name),
                may_be_unrelated=True,
                is_in_dataset=level.holds_dataset or _is_promising(path, level, around),
            )
            misses = 0 if self._judge.look_at(candidate) else misses + 1
            if misses == _MAX_MISSES and neighbour.folder:
                break

    def _may_read(self, level: Level, neighbour: Neighbour, paths: list[str]) -> bool:
        """Whether some files lie where lists are kept, or name the audio's folder, and are no results."""
        if any(hints.is_named_for_results(os.path.relpath(path, level.path)) for path in paths):
            return False
        texts = (heads.whole_text(self._files.fs, path) for path in paths)
        return bool(paths) and (
            _is_for_lists(neighbour)
            or any(self._names_most(text, with_folders=True) for text in texts)
        )

    def _gives_words(self, file: Candidate) -> bool:
        """Whether a file names most recordings, and says something different of each."""
        path = file.path
        if may_be_text(path) and heads.is_large(self._files.fs, path):
            return self._starts_as_list(file)
        if not path.lower().endswith(hints.WORKBOOKS):  # Most files end here, without the readers.
            text = heads.whole_text(self._files.fs, path) if may_be_text(path) else ""
            if not self._names_most(text, with_folders=file.needs_folders):
                return False
        evidence = self._judge.evidence_of(file)
        if evidence is None or evidence.reason_to_set_aside():
            return False
        text = evidence.whole_text
        is_our_report = evidence.is_code and "audionorm" in text
        return (
            self._names_most(text, with_folders=file.needs_folders)
            and bool(evidence.words_of_recordings)
            and not is_our_report
        )

    def _starts_as_list(self, file: Candidate) -> bool:
        """Whether the first rows of a file name many recordings."""
        evidence = self._judge.evidence_of(file)
        if evidence is None or evidence.reason_to_set_aside() or not evidence.is_list():
            return False
        least_fit = 2 if file.needs_folders else 1
        names = filter(is_like_an_id, evidence.mentions.names)
        fitting = [name for name in names if self._rows.fit_of(name, file.path) >= least_fit]
        return len(fitting) >= evidence.about_half

    def _names_most(self, text: str, *, with_folders: bool) -> bool:
        names = self._names_with_folders if with_folders else self._names
        if with_folders and "\\" in text:
            text = re.sub(r"\\+/?", "/", text)
        # Each name takes a pass over the text, so a few of them are tried first.
        has_any = any(name in text for name in names[:_FIRST_NAMES])
        return has_any and 2 * sum(name in text for name in names) > len(names)

    @cached_property
    def _names(self) -> list[str]:
        return _shuffled(map(name_to_look_for, self._files.sample_of_audio))

    @cached_property
    def _names_with_folders(self) -> list[str]:
        return _shuffled(
            f"{os.path.basename(os.path.dirname(path))}/{name_to_look_for(path)}"
            for path in self._files.sample_of_audio
        )

    def _transcripts_among(self, files: list[Candidate]) -> list[str]:
        """The text files that are named as recordings are, if there is one for most of those."""
        paths = [
            file.path
            for file in files
            if not file.needs_folders
            and file.path.lower().endswith((*TRANSCRIPTS, *ALWAYS_TIMED))
            and self._rows.has_audio(stem(file.path))
        ]
        return paths if 2 * len(paths) > len(self._files.sample_of_audio) else []


def _shuffled(names: Iterable[str]) -> list[str]:
    """Each name once, in an order that no list follows. A list may lack every tenth recording."""
    return sorted(set(names), key=hash64)


def _is_in_plain_view(level: Level, neighbour: Neighbour) -> bool:
    """Whether files are always looked at. Beside most inputs, a folder may be another dataset."""
    if not level.is_beside or neighbour.has_audio:
        return False
    return level.holds_dataset or _is_for_lists(neighbour)


def _is_promising(path: str, level: Level, around: Surroundings) -> bool:
    """Whether a file is named for labels, in a project that has no other audio than the input's."""
    name = os.path.relpath(path, level.path)
    is_named_so = hints.promises_labels(name) or hints.meaning_of_file(name) == "text"
    return is_named_so and level.is_in_project and not around.has_audio


def _is_for_lists(neighbour: Neighbour) -> bool:
    return not neighbour.folder or hints.is_metadata_folder(os.path.basename(neighbour.folder))

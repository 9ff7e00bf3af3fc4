"""Give a list the settings for reading it, and what its name says of its words."""

import dataclasses
import os
import re

from audionorm.core.errors import ConfigError
from audionorm.core.records import Segment
from audionorm.core.split_names import split_word
from audionorm.metadata.finding.heads import head_or_nothing
from audionorm.metadata.finding.hints import meaning_of_file
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.records import TargetOptions
from audionorm.metadata.row_matcher import RowMatcher
from audionorm.store import EXPORT_RECORD


class ListFiles:
    """Makes the `ListFile` of a list that was found, of one that was given, or of any other file."""

    def __init__(self, files: GroupFiles, rows: RowMatcher, target: TargetOptions) -> None:
        self._fs = files.fs
        self._config = files.config
        self._rows = rows
        self._target = target

    def plain(self, path: str) -> ListFile:
        """A file with the settings for reading it."""
        text = self._config.text
        default_meaning = "text" if self._target.needs_text else None
        return ListFile(
            path=path,
            fs=self._fs,
            encoding=text.encoding,
            format=text.format,
            columns=text.columns,
            is_known_audio=self._rows.knows,
            read_headers=self._rows.read_headers,
            meaning=None,
            default_meaning="labels" if self._target.needs_labels else default_meaning,
        )

    def found(self, path: str) -> ListFile:
        return self._by_name(path, has_pipes=self._has_pipes(path))

    def _by_name(self, path: str, *, has_pipes: bool) -> ListFile:
        """Single words in a list such as train.csv are classes. With pipes, they are often spoken."""
        file = self.plain(path)
        folder, name = os.path.split(path)
        file.meaning = meaning_of_file(name)
        if self._target.takes_captions:
            file.default_meaning = "caption"
        is_our_export = self._fs.isfile(os.path.join(folder, EXPORT_RECORD))
        if is_our_export or (has_pipes and re.match(r"metadata(_val|_test)?\.", name)):
            file.meaning = "text"
        elif has_pipes and file.default_meaning == "text":
            file.meaning = file.meaning or "text"
        elif split_word(name) and not has_pipes:
            file.default_meaning = file.default_meaning or "labels"
        return file

    def given(self, path: str) -> ListFile:
        """What the user gives as `text.file` holds texts, unless it shows that it does not."""
        has_pipes = self._has_pipes(path)
        file = self._by_name(path, has_pipes=has_pipes)
        if file.meaning not in ("labels", "caption", "speaker", "language", None):
            file.meaning = "text"
        if not self._target.needs_labels:
            file.default_meaning = "text"
            if has_pipes:
                file.meaning = file.meaning or "text"
        return dataclasses.replace(file, columns=()) if len(file.positions) == 1 else file

    def _has_pipes(self, path: str) -> bool:
        """Whether a pipe ends the first cell of a row. A cell of a CSV file may hold one too."""
        lines = head_or_nothing(self._fs, path).lines()[:5]
        starts = [line.partition("|")[0] for line in lines if "|" in line]
        return any(len(re.findall(r",(?! )", start)) < 2 for start in starts)

    def is_list(self, path: str) -> bool:
        """Whether a file can be read as a list, and names some of the audio."""
        try:
            rows = open_list(dataclasses.replace(self.plain(path), meaning="text")).rows
        except ConfigError:
            return False
        return any(isinstance(row, Segment) and self._rows.knows(row.audio) for row in rows)

"""The files of one group of inputs, whose lists are read together."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property

from audionorm.core.files import folders_above
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.inputs import InputFiles, InputGroup


class GroupFiles:
    """A view of a run's files.

    With `shares_lists`, `text.file` is the whole run's, so its rows may name other groups' audio.
    """

    def __init__(self, run: InputFiles, group: InputGroup, *, shares_lists: bool = False) -> None:
        self.run = run
        self.fs = run.fs
        self.config = group.config
        self.roots = group.roots
        self.name = group.name
        self._shares_lists = shares_lists

    def _in_group(self, files: Iterable[AudioRef]) -> Iterator[AudioRef]:
        return (file for file in files if file.input in self.roots)

    def audio_in_shard(self) -> Iterator[AudioRef]:
        """The audio that this run processes."""
        return (file for file in self._in_group(self.run.audio) if self.run.is_in_shard(file.name))

    def all_audio(self) -> Iterator[AudioRef]:
        """The group's audio, with that which is left out: rows for that are not missing."""
        return self._in_group(self.run.all_audio())

    def audio_for_rows(self) -> Iterator[AudioRef]:
        """The audio that a row of the group's lists may name."""
        return self.run.all_audio() if self._shares_lists else self.all_audio()

    def other_files(self) -> Iterator[AudioRef]:
        return self._in_group(self.run.other_files())

    def manifests(self) -> list[str]:
        """The lists of the inputs that hold no audio themselves."""
        return [path for position in self.roots for path in self.run.manifests.get(position, ())]

    def audio_beside(self, path: str, suffixes: int = 1) -> str | None:
        """The name of the audio that a file is called after, once some suffixes are taken off."""
        base = match_key(path)
        for _ in range(suffixes):
            base = split_extension(base)[0]
            if name := self._audio_by_base.last(base):
                return name
        return None

    @cached_property
    def _audio_by_base(self) -> Table[str]:
        names = Table(str)
        for file in self.all_audio():
            names.add(split_extension(match_key(file.path))[0], file.name)
        return names

    def nearest_audio_folder(self, path: str) -> str:
        """The nearest folder above a file that has audio below it, or else the file's own folder."""
        for folder in folders_above(path):
            if folder in self._audio_folders:
                return folder
        return os.path.dirname(path)

    @cached_property
    def _audio_folders(self) -> set[str]:
        folders = set[str]()
        for file in self.all_audio():
            for folder in folders_above(file.path):
                if folder in folders:
                    break
                folders.add(folder)
        return folders

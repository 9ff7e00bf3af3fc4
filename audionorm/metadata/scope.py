"""The inputs that share their settings, and so have their lists read together."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from audionorm.core.config.schema import Config
from audionorm.core.files import folders_above
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef, Root
from audionorm.inputs import InputFiles, InputFileSystem


@dataclass(kw_only=True)
class Scope:
    """`roots` are by position. `files` are those of the whole run."""

    fs: InputFileSystem
    config: Config
    roots: Mapping[int, Root]
    files: InputFiles
    name: str | None = None
    """The `name` of the input, if it is one that has a name."""

    shares_lists: bool = False
    """Whether `text.file` is the whole run's, so that its rows may name the audio of other inputs."""

    stand_ins: dict[int, Sequence[str]] = field(default_factory=dict)
    """The lists of each input that holds no audio of its own."""

    def own(self, *tables: Table[AudioRef]) -> Iterator[AudioRef]:
        return (file for file in chain(*tables) if file.input in self.roots)

    def all_audio(self) -> Iterator[AudioRef]:
        """Its audio, with that which is left out: rows for that are not missing."""
        return self.own(self.files.audio, self.files.excluded)

    def other_files(self) -> Iterator[AudioRef]:
        return self.own(self.files.skipped, self.files.hidden)

    @cached_property
    def audio_folders(self) -> set[str]:
        """The folders that have audio somewhere below them."""
        folders = set[str]()
        for file in self.all_audio():
            for folder in folders_above(file.path):
                if folder in folders:
                    break
                folders.add(folder)
        return folders

    @cached_property
    def _by_base(self) -> Table[str]:
        names = Table(str)
        for file in self.all_audio():
            names.add(split_extension(match_key(file.path))[0], file.name)
        return names

    def audio_beside(self, path: str, dots: int = 1) -> str | None:
        """The name of the audio that a file is called after, with up to some suffixes more."""
        base = match_key(path)
        for _ in range(dots):
            base = split_extension(base)[0]
            if found := self._by_base.last(base):
                return found
        return None

    def home_of(self, path: str) -> str:
        """The folder that a list speaks of: its own, or the nearest above it that has audio."""
        return next(
            filter(self.audio_folders.__contains__, folders_above(path)), os.path.dirname(path)
        )

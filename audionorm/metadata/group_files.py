"""The files of one group of inputs, whose lists are read together."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, takewhile

from audionorm.audio import has_audio_extension
from audionorm.core.files import folders_above
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.records import AudioRef
from audionorm.inputs import InputFiles, InputGroup

_SAMPLE_SIZE = 100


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

    def beside_unsearched_audio(self) -> Iterator[str]:
        """The files beside audio whose folder was not searched: an input itself, or a list, names it."""
        unsearched = {
            position
            for position, root in self.roots.items()
            if root.pattern
            or position in self.run.manifests
            or self.fs.home(root.path) != root.path
        }
        if not unsearched:
            return
        audio = (file for file in self.all_audio() if file.input in unsearched)
        for folder in sorted({os.path.dirname(file.path) for file in audio}):
            names = Table(str)
            for name in self.fs.listdir(folder):
                names.add(split_extension(name)[0], name)
            for base, alike in names.groups():
                is_other_audio = any(map(has_audio_extension, alike))
                if is_other_audio and not self.audio_named(os.path.join(folder, base)):
                    continue
                yield from (
                    os.path.join(folder, name) for name in alike if not has_audio_extension(name)
                )

    @cached_property
    def audio_count(self) -> int:
        return self._audio_by_folder.total()

    @cached_property
    def sample_of_audio(self) -> list[str]:
        """The paths of some recordings, spread evenly."""
        step = self.audio_count // _SAMPLE_SIZE + 1
        return [file.path for file in islice(self.all_audio(), 0, None, step)]

    def audio_named(self, base: str) -> list[str]:
        """The audio at a path that may lack its extension. Those spelled just so are preferred."""
        paths = self._audio_by_base.get(match_key(base))
        if not paths and has_audio_extension(base):
            namesakes = self._audio_by_base.get(match_key(split_extension(base)[0]))
            paths = [path for path in namesakes if match_key(path) == match_key(base)]
        return [path for path in paths if path.startswith(base)] or paths

    @cached_property
    def _audio_by_base(self) -> Table[str]:
        """In WebDataset, `a.audio.flac` and `a.transcript.txt` are fields of the sample `a`."""
        key = self.config.text.key
        paths = Table(str)
        for file in self.all_audio():
            folder, name = os.path.split(file.path)
            stem = split_extension(name)[0]
            stems = {stem, stem.removesuffix(".audio")}
            if key and (match := re.search(key, stem)):
                stems.add(match[match.lastindex or 0] or stem)
            for base in stems:
                paths.add(match_key(os.path.join(folder, base)), file.path)
        return paths

    def audio_in(self, folder: str) -> int:
        """How many recordings lie directly in a folder."""
        return self._audio_by_folder[folder]

    def only_audio_under(self, folder: str) -> str:
        """The recording in a folder that has just one."""
        return self._only_audio[folder]

    @cached_property
    def _only_audio(self) -> dict[str, str]:
        return {
            folder: file.path
            for file in self.all_audio()
            for folder in takewhile(
                lambda above: self.audio_under(above) == 1, folders_above(file.path)
            )
        }

    @cached_property
    def folder_names(self) -> set[str]:
        """The names of the folders in which audio lies."""
        return set(map(os.path.basename, self._audio_by_folder))

    def audio_under(self, folder: str) -> int:
        return self._audio_under_folders[folder]

    def nearest_audio_folder(self, path: str) -> str:
        """The nearest folder above a file that has audio below it, or else the file's own folder."""
        for folder in folders_above(path):
            if self.audio_under(folder):
                return folder
        return os.path.dirname(path)

    @cached_property
    def _audio_by_folder(self) -> Counter[str]:
        return Counter(os.path.dirname(file.path) for file in self.all_audio())

    @cached_property
    def _audio_under_folders(self) -> Counter[str]:
        counts = Counter[str]()
        for folder, recordings in self._audio_by_folder.items():
            for above in folders_above(os.path.join(folder, "audio")):
                counts[above] += recordings
        return counts

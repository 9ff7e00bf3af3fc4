"""Recognize the corpus that an audio file belongs to, by its path and by the files around it.

Lists are looked for from the audio, so they are found above the input too, when that is a subset.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import NamedTuple

from audionorm.core import input_paths
from audionorm.core.errors import ConfigError
from audionorm.core.ids import as_text, split_extension
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.corpora import LAYOUTS, Layout
from audionorm.metadata.splits import split_named

_FEW_ARCHIVES = 8


class Place(NamedTuple):
    """Where a file lies in a corpus. `groups` are what the layout's patterns took from its path."""

    layout: Layout
    folder: str
    groups: dict[str, str]
    archive: str = ""
    """The archive that `folder` has been taken out of, as if that were unpacked where it lies."""


@cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


def _groups(match: re.Match[str]) -> dict[str, str]:
    return {
        name: as_text(value.strip()) for name, value in match.groupdict("").items() if value.strip()
    }


class Layouts:
    """The layouts that the setting `corpus` allows."""

    def __init__(self, fs: InputFileSystem, corpus: str) -> None:
        self._fs = fs
        self._layouts = [layout for layout in LAYOUTS if corpus in ("auto", layout.name)]
        self.recognized: dict[str, Layout] = {}
        self._candidates = lru_cache(maxsize=64)(self._fit_folder)
        self._entries = lru_cache(maxsize=64)(partial(_entries, fs))
        self._exact = lru_cache(maxsize=256)(self._in_any_case)
        self._archives_in = lru_cache(maxsize=16)(partial(_few_archives_in, fs))
        self._speakers = lru_cache(maxsize=16)(partial(_read_speakers, fs))

    def __bool__(self) -> bool:
        return bool(self._layouts)

    def _fit_folder(self, folder: str) -> list[Place]:
        places = []
        # Some corpora come as archives that are meant to be unpacked where they lie.
        for each, archive in dict.fromkeys([(folder, ""), _without_last_archive(folder)]):
            slashed = each.replace(os.sep, "/")
            matches = ((at, _pattern(f"/(?:{at.folder})$").search(slashed)) for at in self._layouts)
            places += [
                Place(layout, each, _groups(match), archive) for layout, match in matches if match
            ]
        return [place for place in places if self._may_fit(place)]

    def _marks(self, place: Place) -> Iterator[str | None]:
        """The files that show a corpus, where they exist."""
        layout = place.layout
        return (self.find(place, at) for at in ([layout.needs] if layout.needs else layout.lists))

    def _may_fit(self, place: Place) -> bool:
        try:
            return any(self._marks(place))
        except KeyError:  # That depends on each file's name.
            return True

    def place_of(self, path: str) -> Place | None:
        folder, _, name = path.rpartition(os.sep)
        for layout, home, groups, archive in self._candidates(folder):
            stem = split_extension(name)[0]
            if match := _pattern(layout.stem).fullmatch(stem):
                place = Place(layout, home, groups | _groups(match) | {"stem": stem}, archive)
                if any(self._marks(place)):
                    self.recognized.setdefault(layout.name, layout)
                    return place
        return None

    def find(self, place: Place, template: str) -> str | None:
        """The file that a path of a layout stands for, if it exists."""
        path = input_paths.normpath(os.path.join(place.folder, template.format_map(place.groups)))
        if (found := self._exact(path)) or not place.archive:
            return found
        home = os.path.dirname(place.archive)
        others = self._archives_in(home) if path.startswith(home + os.sep) else ()
        return next(filter(None, (self._exact(at + path[len(home) :]) for at in others)), None)

    def _in_any_case(self, path: str) -> str | None:
        if self._fs.exists(path):
            return path
        folder, name = os.path.split(path)
        found = self._entries(folder).get(name.lower())
        return os.path.join(folder, found) if found else None

    def lists_of(self, place: Place) -> Iterator[tuple[str, str | None]]:
        """The lists that may have a row for a file, each with the split of its rows."""
        for template, split in place.layout.lists.items():
            if path := self.find(place, template):
                yield path, split

    def labels_of(self, place: Place) -> Segment:
        """What a file's path, and the corpus's table of speakers, say about it."""
        layout, extra = place.layout, dict(place.groups)
        del extra["stem"]
        speaker, language = extra.pop("speaker", None), extra.pop("language", layout.language)
        if speaker and layout.speakers and (table := self.find(place, layout.speakers[0])):
            extra |= self._speakers(table, layout.speakers[1]).get(speaker.removeprefix("p"), {})
        split = split_named(extra.get("subset", ""))
        return Segment(speaker=speaker, language=language_code(language), split=split, extra=extra)

    def is_corpus_file(self, name: str) -> bool:
        """Whether a recognized corpus comes with a file of this name that holds nothing we need."""
        return any(_pattern(layout.others).fullmatch(name) for layout in self.recognized.values())


def _entries(fs: InputFileSystem, folder: str) -> dict[str, str]:
    return {name.lower(): name for name in fs.listdir(folder)}


def _few_archives_in(fs: InputFileSystem, folder: str) -> list[str]:
    """A corpus may have its audio and its texts in one archive each. Many archives are shards."""
    names = sorted(filter(input_paths.is_archive, fs.listdir(folder)))
    return [folder + os.sep + name for name in names] if len(names) <= _FEW_ARCHIVES else []


def _without_last_archive(folder: str) -> tuple[str, str]:
    parts = folder.split(os.sep)
    for at in reversed(range(len(parts))):
        if input_paths.is_archive(parts[at]):
            return os.sep.join(parts[:at] + parts[at + 1 :]), os.sep.join(parts[: at + 1])
    return folder, ""


def _read_speakers(fs: InputFileSystem, path: str, pattern: str) -> dict[str, dict[str, str]]:
    """The columns of each speaker. Older releases of VCTK leave out the `p` of their ids."""
    with suppress(ConfigError):
        lines = fs.read_text(path, "latin-1").split("\n")
        rows = (_groups(match) for line in lines if (match := _pattern(pattern).match(line)))
        return {row.pop("speaker").removeprefix("p"): row for row in rows}
    return {}

"""Find the audio file that a row of a list means."""

import os
import re
from collections.abc import Collection, Iterable, Iterator

from audionorm.audio import has_audio_extension
from audionorm.core.files import folders_above
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH

AUDIO_FOLDERS = ("wavs", "wav", "clips", "audio")
"""Where datasets keep the audio that the list beside them names."""

_MAX_NAMESAKES = 64
"""Of files with one name, so many are looked at."""

_Parts = tuple[str, ...]
"""The folders of a path, and then its stem, in the form in which names are compared."""


def bare_name(named: str) -> str:
    """The last part of a path, in the form in which names are compared, without an audio extension."""
    name = match_key(named).rpartition("/")[2]
    return split_extension(name)[0] if has_audio_extension(name) else name


class PathMatcher:
    """Matches paths across extensions, slashes, letter case and Unicode forms.

    A row takes the file with which it shares the longest tail of its path, and at least the stem.
    Among files with one stem, it takes the one under the folder that its list is about. That must
    be one of `list_folders`. `key` is the setting `text.key`.
    """

    def __init__(
        self, paths: Iterable[str], key: str | None = None, list_folders: Collection[str] = ()
    ) -> None:
        self._key = re.compile(key) if key else None
        self._by_stem = Table(str)
        self._by_tail = {1: self._by_stem}
        self._by_list_folder = Table(str)
        self._folder_names = Table(bool)
        for path in paths:
            *folders, stem = self._parts(path)
            self._by_stem.add(stem, path)
            if folders and folders[-1] not in self._folder_names:
                self._folder_names.add(folders[-1], True)
        if list_folders:
            self.index_folders(list_folders)

    def index_folders(self, list_folders: Collection[str]) -> None:
        """Add to the folders that lists are about."""
        for stem, path in self._namesakes():
            for folder in folders_above(path):
                if folder in list_folders:
                    self._by_list_folder.add(f"{folder}\0{stem}", path)

    def knows(self, named: str) -> bool:
        """Whether some file has the stem that a name ends in. Tacotron's lists name its features."""
        has_extension = has_audio_extension(named) or named.endswith(".npy")
        return self._parts(named, has_extension=has_extension)[-1] in self._by_stem

    def find(self, named: str, list_path: str, folder: str | None = None) -> tuple[list[str], int]:
        """The files that a row may mean (several if it is ambiguous), and how well they fit.

        The fit is the number of parts that the paths share. It is 0 for a match by stem alone, of
        a row that names another folder. `folder` is what the list is about, by default its own.
        """
        parts = self._parts(named, has_extension=False)  # A bare id may hold a dot.
        paths = self._ending_in(parts[-1:], limit=2)
        if not paths and not re.search(r"\.\d+$", named):  # `1.31` is not `1.wav`.
            parts = self._parts(named)
            paths = self._ending_in(parts[-1:], limit=2)
        length = 1
        while len(paths) > 1 and length < len(parts):
            closer = self._ending_in(parts[-length - 1 :], limit=2)
            if not closer:
                break
            paths = closer
            length += 1
        if len(paths) > 1:
            paths = self._choose_by_folder(parts, length, os.path.dirname(list_path), folder)
        if len(paths) != 1:
            return _choose_by_spelling(paths, named), length
        if len(parts) == 1:
            return paths, 1
        file_parts = self._parts(paths[0])
        shared = _common_tail_length(parts, file_parts)
        if shared > 1:
            return paths, shared
        row_folder = parts[-2]
        if row_folder in self._folder_names and row_folder not in file_parts:
            return [], 0  # The row means a namesake in another folder, which is absent.
        return paths, 0

    def _parts(self, path: str, *, has_extension: bool = True) -> _Parts:
        path = path.replace("\\", "/")
        if has_extension:
            path = split_extension(path)[0]
        folder, _, name = path.rpartition("/")
        if self._key and (match := self._key.search(name)):
            name = match[match.lastindex or 0] or name
        folders = [part for part in match_key(folder).split("/") if part not in ("", ".")]
        return (*folders, match_key(name))

    def _namesakes(self) -> Iterator[tuple[str, str]]:
        """The stem and the path of each file that shares its stem with another."""
        for stem, paths in self._by_stem.groups():
            if len(paths) > 1:
                for path in paths:
                    yield stem, path

    def _ending_in(self, tail: _Parts, limit: int = _MAX_NAMESAKES) -> list[str]:
        """The files whose paths end so. A tail with a folder finds only files with a namesake."""
        length = len(tail)
        if length not in self._by_tail:
            table = self._by_tail[length] = Table(str)
            for _, path in self._namesakes():
                table.add("/".join(self._parts(path)[-length:]), path)
        return self._by_tail[length].get("/".join(tail), limit)

    def _choose_by_folder(
        self, parts: _Parts, length: int, list_parent: str, folder: str | None
    ) -> list[str]:
        """Of the files that end in a row's last `length` parts, those nearest to its list."""
        tail = parts[-length:]
        namesakes = self._by_list_folder.get(
            f"{folder or list_parent}\0{parts[-1]}", _MAX_NAMESAKES
        )
        nearby = [path for path in namesakes if self._parts(path)[-length:] == tail]
        if not nearby:
            return self._ending_in(tail)
        if len(nearby) > 1:
            start = self._parts(os.path.join(list_parent, "list"))[:-1]
            for prefix in [start, *((*start, name) for name in AUDIO_FOLDERS)]:
                if exact := self._ending_in(prefix + parts):
                    return exact
        return nearby


def _common_tail_length(first: _Parts, second: _Parts) -> int:
    length = 0
    for one, other in zip(reversed(first), reversed(second), strict=False):
        if one != other:
            break
        length += 1
    return length


def _choose_by_spelling(paths: list[str], named: str) -> list[str]:
    """Of files with one stem, those in no archive, with the row's extension and letter case, if any."""
    if len(paths) >= _MAX_NAMESAKES:
        return paths
    paths = [path for path in paths if not ARCHIVE_IN_PATH.search(path)] or paths
    name = "/" + named.replace("\\", "/").rpartition("/")[2]
    slashed = {path: path.replace("\\", "/") for path in paths}
    return (
        [path for path in paths if slashed[path].endswith(name)]
        or [path for path in paths if match_key(path).endswith(match_key(name))]
        or [path for path in paths if split_extension(slashed[path])[0].endswith(name)]
        or paths
    )

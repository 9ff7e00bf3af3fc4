"""Find the audio file that a row of a list means."""

import os
import re
from collections.abc import Iterable

from audionorm.ids import match_key, split_extension
from audionorm.store.index import Table

AUDIO_FOLDERS = ("wavs", "wav", "clips")
"""Where datasets keep the audio that the list beside them names."""

Tail = tuple[str, ...]


class PathMatcher:
    """Matches paths across extensions, slashes, letter case and Unicode forms.

    A row takes the file with which it shares the longest tail of its path, and at least the stem.
    """

    def __init__(self, paths: Iterable[str], key: str | None = None) -> None:
        self._key = re.compile(key) if key else None
        self._by_stem, self._by_tail, self._folders = Table(str), Table(str), Table(bool)
        for path in paths:
            *folders, stem = self._parts(path, has_extension=True)
            self._by_stem.add(stem, path)
            if folders and folders[-1] not in self._folders:
                self._folders.add(folders[-1], True)
        for _, namesakes in self._by_stem.groups():
            if len(namesakes) > 1:
                for path in namesakes:
                    parts = self._parts(path, has_extension=True)
                    for length in range(2, len(parts) + 1):
                        self._by_tail.add("/".join(parts[-length:]), path)

    def _ending_in(self, tail: Tail, limit: int | None = None) -> list[str]:
        return (self._by_tail if len(tail) > 1 else self._by_stem).get("/".join(tail), limit)

    def _parts(self, path: str, *, has_extension: bool) -> Tail:
        path = path.replace("\\", "/")
        folder, _, name = (split_extension(path)[0] if has_extension else path).rpartition("/")
        if self._key and (match := self._key.search(name)):
            name = match[match.lastindex or 0] or name
        return (
            *(part for part in match_key(folder).split("/") if part not in ("", ".")),
            match_key(name),
        )

    def find(self, named: str, list_file: str) -> tuple[list[str], int]:
        """The files that fit best (several if the row is ambiguous), and how well.

        A fit of 0 is a match by stem alone, of a row that names another folder.
        """
        parts = self._parts(named, has_extension=True)
        whole = self._parts(named, has_extension=False)  # A bare id may hold a dot.
        if whole[-1] in self._by_stem:
            parts = whole
        length = next((n for n in range(len(parts), 0, -1) if self._ending_in(parts[-n:], 1)), 0)
        if not length:
            return [], 0
        found = self._ending_in(parts[-length:], 2)
        if len(found) > 1:
            found = self._beside(parts, list_file) or self._ending_in(parts[-length:])
        if len(found) > 1:
            return self._narrow(found, named), length
        theirs = self._parts(found[0], has_extension=True)
        same_folder = parts[-2:-1] == theirs[-2:-1]
        if (
            not same_folder
            and len(parts) > 1
            and parts[-2] in self._folders
            and parts[-2] not in theirs
        ):
            return [], 0  # The row means a namesake in another folder, which is absent.
        return found, max(length, 2) if same_folder else int(len(parts) == 1)

    def _beside(self, parts: Tail, list_file: str) -> list[str]:
        """The files that the row names when it is read from the list's own folder."""
        home = self._parts(os.path.abspath(list_file), has_extension=False)[:-1]
        for between in ((), *zip(AUDIO_FOLDERS)):
            if found := self._ending_in(home + between + parts):
                return found
        return []

    @staticmethod
    def _narrow(found: list[str], named: str) -> list[str]:
        if len(found) > 64:
            return found
        name = "/" + named.replace("\\", "/").rpartition("/")[2]
        slashed = {path: path.replace("\\", "/") for path in found}
        return (
            [path for path in found if slashed[path].endswith(name)]
            or [path for path in found if match_key(path).endswith(match_key(name))]
            or [path for path in found if split_extension(slashed[path])[0].endswith(name)]
            or found
        )

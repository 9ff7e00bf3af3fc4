"""Find the audio file that a row of a list means."""

import operator
import os
import re
from collections.abc import Collection, Iterable
from itertools import takewhile

from audionorm.audio import has_audio_extension
from audionorm.core.files import folders_above
from audionorm.core.ids import match_key, split_extension
from audionorm.core.index import Table

AUDIO_FOLDERS = ("wavs", "wav", "clips", "audio")
"""Where datasets keep the audio that the list beside them names."""

_MOST = 64
"""Of files with one name, so many are looked at."""

Tail = tuple[str, ...]


def bare_name(named: str) -> str:
    """The last part of a path, in the form in which names are compared, without an audio extension."""
    name = match_key(named).rpartition("/")[2]
    return split_extension(name)[0] if has_audio_extension(name) else name


class PathMatcher:
    """Matches paths across extensions, slashes, letter case and Unicode forms.

    A row takes the file with which it shares the longest tail of its path, and at least the stem.
    Among namesakes, it takes the one under its list's `home`, which must be one of `homes`.
    """

    def __init__(
        self, paths: Iterable[str], key: str | None = None, homes: Collection[str] = ()
    ) -> None:
        self._key = re.compile(key) if key else None
        self._by_stem, self._by_home, self._folders = Table(str), Table(str), Table(bool)
        self._by_tail = {1: self._by_stem}
        for path in paths:
            *folders, stem = self._parts(path, has_extension=True)
            self._by_stem.add(stem, path)
            if folders and folders[-1] not in self._folders:
                self._folders.add(folders[-1], True)
        for stem, namesakes in self._by_stem.groups() if homes else ():
            for path in namesakes if len(namesakes) > 1 else ():
                for home in filter(homes.__contains__, folders_above(path)):
                    self._by_home.add(f"{home}\0{stem}", path)

    def knows(self, named: str) -> bool:
        """Whether some file has the stem that a name ends in."""
        return self._parts(named, has_extension=has_audio_extension(named))[-1] in self._by_stem

    def _ending_in(self, tail: Tail, limit: int = _MOST) -> list[str]:
        """The files whose paths end so. Of tails with folders, only namesakes' are known."""
        if len(tail) not in self._by_tail:
            table = self._by_tail[len(tail)] = Table(str)
            for _, namesakes in self._by_stem.groups():
                for path in namesakes if len(namesakes) > 1 else ():
                    table.add("/".join(self._parts(path, has_extension=True)[-len(tail) :]), path)
        return self._by_tail[len(tail)].get("/".join(tail), limit)

    def _parts(self, path: str, *, has_extension: bool) -> Tail:
        path = path.replace("\\", "/")
        folder, _, name = (split_extension(path)[0] if has_extension else path).rpartition("/")
        if self._key and (match := self._key.search(name)):
            name = match[match.lastindex or 0] or name
        return (
            *(part for part in match_key(folder).split("/") if part not in ("", ".")),
            match_key(name),
        )

    def find(self, named: str, list_file: str, home: str | None = None) -> tuple[list[str], int]:
        """The files that fit best (several if the row is ambiguous), and how well.

        A fit of 0 is a match by stem alone, of a row that names another folder.
        """
        parts = self._parts(named, has_extension=False)  # A bare id may hold a dot.
        if not (found := self._ending_in(parts[-1:], 2)):
            parts = self._parts(named, has_extension=True)
            found = self._ending_in(parts[-1:], 2)
        length = 1
        while (
            len(found) > 1
            and length < len(parts)
            and (fewer := self._ending_in(parts[-length - 1 :], 2))
        ):
            found, length = fewer, length + 1
        if len(found) > 1:
            found = self._among_namesakes(parts, length, os.path.dirname(list_file), home)
        if len(found) != 1:
            return _narrowed(found, named), length
        theirs = self._parts(found[0], has_extension=True)
        shared = sum(takewhile(bool, map(operator.eq, reversed(parts), reversed(theirs))))
        if (
            shared == 1
            and len(parts) > 1
            and parts[-2] in self._folders
            and parts[-2] not in theirs
        ):
            return [], 0  # The row means a namesake in another folder, which is absent.
        return found, shared if shared > 1 else int(len(parts) == 1)

    def _among_namesakes(
        self, parts: Tail, length: int, folder: str, home: str | None
    ) -> list[str]:
        """The files that a row names when it is read from its list's folder, or else from its home."""
        near = self._by_home.get(f"{home or folder}\0{parts[-1]}", _MOST)
        near = [
            at for at in near if self._parts(at, has_extension=True)[-length:] == parts[-length:]
        ]
        if len(near) == 1:
            return near
        start = self._parts(os.path.join(folder, "list"), has_extension=False)[:-1]
        for between in ((), *zip(AUDIO_FOLDERS)) if near else ():
            if found := self._ending_in(start + between + parts):
                return found
        return near or self._ending_in(parts[-length:])


def _narrowed(found: list[str], named: str) -> list[str]:
    """Of files with one stem, those with the row's own extension or letter case, if there are any."""
    if len(found) >= _MOST:
        return found
    name = "/" + named.replace("\\", "/").rpartition("/")[2]
    slashed = {path: path.replace("\\", "/") for path in found}
    return (
        [path for path in found if slashed[path].endswith(name)]
        or [path for path in found if match_key(path).endswith(match_key(name))]
        or [path for path in found if split_extension(slashed[path])[0].endswith(name)]
        or found
    )

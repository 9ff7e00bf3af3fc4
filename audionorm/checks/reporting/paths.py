"""Take absolute paths out of a report, which is made to be passed on."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_STARTS_A_PATH = r"(?<![^\s'\"(\[=,|])"
_ROOT = r"(?:file://)?(?:/+|[A-Za-z]:[/\\]+|\\\\)"
_WORD = r"[^\s/\\'\"]+"
_FOLDER = rf"{_WORD}(?:(?<![.,]) {_WORD}){{0,3}}[/\\]+"
_FOLDERS_IN_A_SENTENCE = re.compile(rf"{_STARTS_A_PATH}{_ROOT}(?:{_FOLDER})+")
_FOLDERS_OF_A_PATH = re.compile(rf"^{_ROOT}(?:.*[/\\])?", re.DOTALL)


class ShortPaths:
    """A path in a known folder starts with that folder's name. Of any other, only the last part stays."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._names = {folder.rstrip("/\\"): _name_of(folder) for folder in folders}
        self._names[os.path.expanduser("~").rstrip("/\\")] = "~"
        self._names.pop("", None)
        known = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True))) or "(?!)"
        self._known = re.compile(rf"{_STARTS_A_PATH}(?:{known})(?![\w-]|\.\w)")

    def in_text(self, text: str) -> str:
        """A user's own text, in which slashes may mean anything. Only known folders are changed."""
        if "/" not in text and "\\" not in text:
            return text
        return self._known.sub(lambda match: self._names[match[0]], text)

    def in_sentence(self, sentence: str) -> str:
        return _FOLDERS_IN_A_SENTENCE.sub("…/", self.in_text(sentence))

    def of_path(self, path: str) -> str:
        if "/" not in path and "\\" not in path:
            return path
        return _FOLDERS_OF_A_PATH.sub("…/", self.in_text(path))


def _name_of(folder: str) -> str:
    return re.split(r"[/\\]", folder.rstrip("/\\"))[-1]


def paths_in(settings: Any) -> Iterator[str]:
    """The absolute paths among nested settings."""
    if isinstance(settings, str):
        if _FOLDERS_OF_A_PATH.match(settings):
            yield settings
    elif isinstance(settings, Mapping):
        yield from paths_in(list(settings.values()))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from paths_in(value)

"""Find the names of recordings, and words that look like such names, in lines of text."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.ids import stem

NAME_SEPARATOR = re.compile(r"[._ -]")

_MAX_NAME = 500
_CELL_MARK = re.compile(r'[\t|,;"<>]')
_WORD_MARK = re.compile(r"[\s()\[\]'=\t|,;\"<>]+")
_LIKE_AN_ID = re.compile(r"(?=.*[\d_/])(?![-+\d.,:e]+$).{3,}|.*\.(?!\d+$)\w{2,4}|\d+(-\d+)+")


class Mentions(NamedTuple):
    """How some lines name the audio of the input."""

    names: set[str]
    lines: int
    """How many of them name any."""

    has_cell: bool
    """Whether a name is a whole cell, a whole line or a line's first word."""

    @property
    def are_distinctive(self) -> bool:
        """A number or a plain word may be a recording's name by chance."""
        return any(map(is_like_an_id, self.names))

    @property
    def are_several(self) -> bool:
        """Whether several recordings are named, and not one in several ways."""
        return len(set(map(recording_named, self.names))) > 1


def recording_named(name: str) -> str:
    """A name without its folders and its extension."""
    return re.sub(r"\A.*[/\\]|\.\w+$", "", name)


def is_like_an_id(word: str) -> bool:
    return len(word) <= _MAX_NAME and _LIKE_AN_ID.fullmatch(word) is not None


def name_to_look_for(path: str) -> str:
    """A recording's stem or, if that is a number or a plain word, its name with the extension."""
    return stem(path) if is_like_an_id(stem(path)) else os.path.basename(path)


def mentions_in(lines: Iterable[str], is_known_audio: Callable[[str], bool]) -> Mentions:
    names = set()
    naming_lines = 0
    has_cell = False
    for line in lines:
        cells = set(filter(is_known_audio, _cells(line)))
        words = set(filter(is_known_audio, ids_in(line)))
        if cells or words:
            names |= cells | words
            naming_lines += 1
            has_cell |= any(" " not in cell.rpartition("/")[0] for cell in cells)
    return Mentions(names, naming_lines, has_cell)


def _cells(line: str) -> Iterator[str]:
    first_word = re.split(r"[\s\uff1a]|:(?![\\/])", line, maxsplit=1)[0]
    # A name with a comma in it stands in quotes, or before a tab or a pipe.
    for cell in (first_word, line, *_CELL_MARK.split(line), *re.split(r'["\t|]', line)):
        if 0 < len(cell.strip()) <= _MAX_NAME:
            yield cell.strip()


def ids_in(line: str) -> Iterator[str]:
    """The words of a line that could be the name of a file."""
    return filter(is_like_an_id, (word.strip(".:*") for word in _WORD_MARK.split(line)))


def names_audio_files(lines: Iterable[str]) -> bool:
    """Whether a line holds a name with the extension of audio, in the input or not."""
    return any(has_audio_extension(word) for line in lines for word in _WORD_MARK.split(line))


def names_a_file(line: str) -> bool:
    return re.fullmatch(r"\S+\.[a-z]\w{1,3}", line) is not None


def has_an_id_in_most(lines: list[str]) -> bool:
    with_id = sum(1 for line in lines if any(ids_in(line)) or re.match(r"\d+[\s|,;]", line))
    return 3 * with_id >= 2 * len(lines) > 0

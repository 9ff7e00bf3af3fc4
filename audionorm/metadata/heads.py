"""Judge a file by its first lines: whether it names audio of the input, and whether it holds labels."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.errors import ConfigError
from audionorm.inputs import InputFileSystem

HEAD_BYTES = 2**14
NAME_SEPARATOR = re.compile(r"[._ -]")

_MAX_SEARCHED_BYTES = 2**24
_MAX_LINES = 200
_MAX_NAME = 500
_CELL_MARK = re.compile(r'[\t|,;"<>]')
_WORD_MARK = re.compile(r"[\s()\[\]'=\t|,;\"<>]+")
_BEFORE_JSON = re.compile(r"\A(\s*(```|//|# ).*\n){1,9}(?=\s*[\[{])")
"""A code fence or a comment, as comes with JSON that was pasted."""

_LIKE_AN_ID = re.compile(r"(?=.*[\d_/])(?![-+\d.,:e]+$).{3,}|.*\.\w{2,4}|\d+(-\d+)+")

_NO_LABELS = {
    "it holds checksums": (
        r"(?i)\\?[0-9a-f]{32,128}[ \t,]+.*\.\w+|(md5|sha\d+) ?\(.*\) ?= ?[0-9a-f]+|"
        r"[^|\t]*\.\w+([ \t:,]+([0-9a-f]{8}|[0-9a-f]{32,128})|: (ok|failed))"
    ),
    "it is a log": (
        r"\[?\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d([.,]\d+)?[^\s,]* [^\t|]*|"
        r"\[?(INFO|DEBUG|WARN(ING)?|ERROR|\d+/\d+\])(\W.*)?|[-dl][-rwx]{9}\W.*"
    ),
    "it holds licences": (
        r"(?i)([^\t|]*[\t|])?[^\t|]*"
        r"(\bcc[- ]?(by|0)\b|creative ?commons|public domain\W*$|©|freesound\.org|recorded by)[^\t|]*"
    ),
    "it says which times are scored": r"\S+ (NA|1) \d+\.\d+ \d+\.\d+",
}
"""Why a file is set aside, by what most of its lines are like."""

_PLAYLIST = re.compile(
    r'#EXTM3U|\[playlist\]|<playlist|^FILE ".*" (WAVE|MP3)|^file \'.*\'$', re.MULTILINE
)
_OUR_OWN = re.compile(r'\{\s*"command": "\w+",\s*"exit_code"|^(input|profile):', re.MULTILINE)


class Head(NamedTuple):
    """The start of a file, as text. Bytes that are not valid have been replaced."""

    text: str
    is_whole: bool

    @property
    def is_binary(self) -> bool:
        """A list may hold a stray zero byte. Its reader names the line."""
        controls = re.findall(r"[\0-\x08]", self.text[:1000])
        return len(controls) > 2 or re.search(r"[\0-\x08]", self.text[:8]) is not None

    @property
    def is_garbled(self) -> bool:
        """Whether it is in another encoding, so that the names in it may not show."""
        return "\ufffd" in self.text[:-2]

    @property
    def is_nested(self) -> bool:
        """Whether it is JSON or XML, in which a row need not be a line."""
        return re.match(r'\s*(\{|(\[\s*)+[{"]|(\[\s*){2}\d|<\?xml)', self.text) is not None

    def lines(self) -> list[str]:
        """Its first lines, without blank ones and comments."""
        lines = [line.strip() for line in self.text.splitlines()]
        if not self.is_whole and len(lines) > 1:
            lines.pop()
        return [line for line in lines if line and not line.startswith(("#", ";", "```"))][
            :_MAX_LINES
        ]


def read_head(fs: InputFileSystem, path: str, encoding: str = "utf-8") -> Head:
    """Raises OSError or ConfigError if the file cannot be opened."""
    with fs.open(path) as file:
        data = file.read(HEAD_BYTES)
        if data.startswith(b"\x1f\x8b"):
            file.seek(0)
            with suppress(EOFError, zlib.error, gzip.BadGzipFile):
                data = gzip.GzipFile(fileobj=file).read(HEAD_BYTES)
    name = json.detect_encoding(data)
    text = data.decode(name, errors="replace")
    if "\ufffd" in text[:-2]:
        has_mark = name in ("utf-8-sig", "utf-16", "utf-32")
        text = data.decode(name if has_mark else encoding, errors="replace")
    return Head(_BEFORE_JSON.sub("", text), is_whole=len(data) < HEAD_BYTES)


def whole_text(fs: InputFileSystem, path: str) -> str:
    """All of a file, to search in. It is empty if the file is large, or cannot be read."""
    with suppress(ConfigError):
        if fs.file_at(path).size <= _MAX_SEARCHED_BYTES:
            return fs.read_bytes(path).decode(errors="replace")
    return ""


def head_or_nothing(fs: InputFileSystem, path: str) -> Head:
    try:
        return read_head(fs, path)
    except (OSError, ConfigError):
        return Head("", is_whole=True)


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
        return len({re.sub(r".*[/\\]|\.\w+$", "", name) for name in self.names}) > 1


def is_like_an_id(word: str) -> bool:
    return len(word) <= _MAX_NAME and _LIKE_AN_ID.fullmatch(word) is not None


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


def reason_to_set_aside(head: Head) -> str | None:
    """Why a file holds no labels, though it may name audio."""
    if _PLAYLIST.search(head.text):
        return "it is a playlist"
    if _OUR_OWN.search(head.text):
        return "it holds settings or results of audionorm"
    lines = head.lines()
    if head.is_nested or "-->" in head.text:
        return None
    for why, pattern in _NO_LABELS.items():
        alike = sum(1 for line in lines if len(line) < 400 and re.fullmatch(pattern, line))
        has_header = why == "it holds licences" and re.search(r"[\t|,;]", "".join(lines[:1]))
        if 3 * alike > 2 * len(lines) and not (has_header and alike < len(lines)):
            return why
    return None

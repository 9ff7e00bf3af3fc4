"""Read the start of a file as text, to judge it by."""

import gzip
import json
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from audionorm.core.errors import ConfigError
from audionorm.inputs import InputFileSystem

HEAD_BYTES = 2**14

_MAX_SEARCHED_BYTES = 2**24
_MAX_LINES = 200
_BEFORE_JSON = re.compile(r"\A(\s*(```|//|# ).*\n){1,9}(?=\s*[\[{])")
"""A code fence or a comment, as comes with JSON that was pasted."""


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
        if not is_large(fs, path):
            return fs.read_bytes(path).decode(errors="replace")
    return ""


def is_large(fs: InputFileSystem, path: str) -> bool:
    """Whether a file is judged by its start alone."""
    with suppress(ConfigError):
        return fs.file_at(path).size > _MAX_SEARCHED_BYTES
    return False


def head_or_nothing(fs: InputFileSystem, path: str) -> Head:
    try:
        return read_head(fs, path)
    except (OSError, ConfigError):
        return Head("", is_whole=True)

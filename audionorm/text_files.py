"""Read the text files that people save, without guessing at legacy encodings."""

import gzip
import json
import os
import zlib
from typing import BinaryIO

from audionorm import limits
from audionorm.errors import ConfigError
from audionorm.formatting import size
from audionorm.input_paths import open_file


def read_bytes(path: str, limit: int = limits.MAX_LIST_BYTES) -> bytes:
    """The content of a file that a setting names."""
    try:
        with open_file(path) as file:
            if (length := file.seek(0, os.SEEK_END)) > limit:
                raise ConfigError(
                    f"{path} holds {size(length)}, over the limit of {size(limit)}. "
                    "Check that it is the right file."
                )
            file.seek(0)
            return _unpacked(path, file, limit) if path.lower().endswith(".gz") else file.read()
    except OSError as cause:
        raise ConfigError(
            f"Cannot read {path}: {cause.strerror}. Relative paths start at {os.getcwd()}."
        ) from None


def _unpacked(path: str, packed: BinaryIO, limit: int) -> bytes:
    data = bytearray()
    try:
        with gzip.open(packed) as file:
            while len(data) <= limit and (block := file.read(2**24)):
                data += block
    except (gzip.BadGzipFile, EOFError, zlib.error) as cause:
        raise ConfigError(f"{path} cannot be unpacked ({cause}). Get it again.") from None
    if len(data) > limit:
        raise ConfigError(f"{path} unpacks to over {size(limit)}, the limit. Divide it.")
    return bytes(data)


def read_text(path: str, encoding: str | None = None, limit: int = limits.MAX_LIST_BYTES) -> str:
    """A file's text with LF line ends, by its byte-order mark, as UTF-8, or in `encoding`.

    `encoding` is the setting `text.encoding`, for the files that it applies to.
    """
    data = read_bytes(path, limit)
    # The json module tells UTF-8, UTF-16 and UTF-32 apart, by a mark or by the first zero bytes.
    for name in filter(None, [json.detect_encoding(data), encoding]):
        try:
            text = data.decode(name)
        except UnicodeError as cause:
            line = data.count(b"\n", 0, getattr(cause, "start", 0)) + 1
        else:
            text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n")
            return text.replace("\r", "\n").rstrip("\x1a")
    remedy = "Save it as UTF-8"
    if encoding:
        remedy += ", or set text.encoding to its encoding (cp1252, cp932, gbk, cp949, ...)"
    raise ConfigError(f"{path}, line {line}: the bytes are not valid {name}. {remedy}.")


def numbered_lines(
    text: str, path: str, longest: int = limits.MAX_LINE_CHARACTERS
) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for number, line in lines:
        if len(line) > longest or "\0" in line:
            raise ConfigError(
                f"{path}, line {number}: not a row of text (it holds a zero byte, or more than "
                f"{longest:,} characters). Check that it is the right file."
            )
    return lines


def unquoted(field: str) -> str:
    """`field` without the quotes that a spreadsheet puts around a whole cell."""
    inner = field[1:-1]
    if len(field) > 1 and field[0] == field[-1] == '"' and '"' not in inner.replace('""', ""):
        return inner.replace('""', '"')
    return field


def read_names(path: str, encoding: str) -> list[tuple[int, str]]:
    """The entries of a file with one name on each line, and their line numbers."""
    lines = numbered_lines(read_text(path, encoding), path)
    return [(number, unquoted(line.strip())) for number, line in lines]

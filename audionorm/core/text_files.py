"""Read the text files that people save, without guessing at legacy encodings."""

import gzip
import io
import json
import os
import re
import stat
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO, BinaryIO, cast

from audionorm.core import limits
from audionorm.core.errors import ConfigError
from audionorm.core.formatting import size
from audionorm.core.spool import Spool

Opener = Callable[[str], BinaryIO]
"""Opens a path for reading. Raises OSError or ConfigError."""

_SAMPLE_BYTES = 2**22
_JSON_START = re.compile(r'\s*[\[{]\s*[{"]')


def open_local(path: str) -> BinaryIO:
    """Open a file on a disk. A pipe or a device could block, and is refused."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise ConfigError(f"{path} is not a regular file. Give the path of a text file.")
    return open(path, "rb")


@contextmanager
def opened(
    path: str, limit: int = limits.MAX_LIST_BYTES, *, opener: Opener = open_local
) -> Iterator[IO[bytes]]:
    """A file that a setting names, unpacked if its name ends in .gz."""
    try:
        with opener(path) as file:
            if (length := file.seek(0, os.SEEK_END)) > limit:
                raise ConfigError(
                    f"{path} holds {size(length)}, over the limit of {size(limit)}. "
                    "Check that it is the right file."
                )
            file.seek(0)
            limit = min(limit, limits.most_unpacked(length))
            with _unpacked(path, file, limit) if path.lower().endswith(".gz") else file as plain:
                yield plain
    except OSError as cause:
        raise ConfigError(
            f"Cannot read {path}: {cause.strerror}. Relative paths start at {os.getcwd()}."
        ) from None


@contextmanager
def _unpacked(path: str, packed: IO[bytes], limit: int) -> Iterator[IO[bytes]]:
    """It is unpacked twice, so that damage and the limit are met before any of it is used."""
    with gzip.GzipFile(fileobj=packed, mode="rb") as file:
        try:
            while file.tell() <= limit and file.read(2**20):
                pass
        except (gzip.BadGzipFile, EOFError, zlib.error) as cause:
            raise ConfigError(f"{path} cannot be unpacked ({cause}). Get it again.") from None
        if file.tell() > limit:
            raise ConfigError(
                f"{path} unpacks to over {size(limit)}, the limit. Unpack or divide it."
            )
        file.seek(0)
        yield cast(IO[bytes], file)


def read_bytes(
    path: str, limit: int = limits.MAX_LIST_BYTES, *, opener: Opener = open_local
) -> bytes:
    """The content of a file that a setting names."""
    with opened(path, limit, opener=opener) as file:
        return file.read()


def read_start(path: str, opener: Opener = open_local) -> bytes:
    """A file's first bytes, as they are stored. Nothing, if it cannot be read."""
    with suppress(OSError, ConfigError), opener(path) as file:
        return file.read(2**14)
    return b""


def read_text(
    path: str,
    encoding: str | None = None,
    limit: int = limits.MAX_LIST_BYTES,
    *,
    opener: Opener = open_local,
) -> str:
    """A file's text with LF line ends, by its byte-order mark, as UTF-8, or in `encoding`.

    `encoding` is the setting `text.encoding`, for the files that it applies to.
    """
    data = read_bytes(path, limit, opener=opener)
    # The json module tells UTF-8, UTF-16 and UTF-32 apart, by a mark or by the first zero bytes.
    for name in filter(None, [json.detect_encoding(data), encoding]):
        try:
            text = data.decode(name)
        except UnicodeError as cause:
            line = data.count(b"\n", 0, getattr(cause, "start", 0)) + 1
        else:
            return _with_lf(text).rstrip("\x1a")
    raise _bad_bytes(path, line, name, encoding, data[:_SAMPLE_BYTES])


def _bad_bytes(
    path: str, line: int, tried: str, encoding: str | None, sample: bytes
) -> ConfigError:
    if _is_mostly_utf8(sample):
        return ConfigError(
            f"{path}, line {line}: a character is broken, and the rest is UTF-8. Correct that line."
        )
    remedy = "Save it as UTF-8"
    if encoding:
        remedy += ", or set text.encoding to its encoding (cp1252, cp932, gbk, cp949, ...)"
    return ConfigError(f"{path}, line {line}: the bytes are not valid {tried}. {remedy}.")


def _is_mostly_utf8(data: bytes) -> bool:
    """If so, any other encoding would garble the text."""
    text = data.decode(errors="replace")
    broken = text.count("\ufffd")
    not_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return not_ascii > 2 * broken and b"\0" not in data[:100]


def _with_lf(text: str) -> str:
    text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n")
    return text.replace("\r", "\n")


def read_lines(
    path: str, encoding: str | None = None, *, opener: Opener = open_local
) -> Spool[str]:
    """The lines of `read_text`, read a block at a time."""
    with opened(path, opener=opener) as file:
        for name in filter(None, [json.detect_encoding(file.read(4)), encoding]):
            with suppress(UnicodeError), closing(_blocks(file, name)) as blocks:
                return Spool(_split(blocks, path))
        file.seek(0)
        sample = file.read(_SAMPLE_BYTES)
        with suppress(UnicodeError), closing(_blocks(file, name, "replace")) as blocks:
            for number, line in enumerate(_split(blocks, path), 1):
                if "\ufffd" in line:
                    raise _bad_bytes(path, number, name, encoding, sample)
    raise _bad_bytes(path, 1, name, encoding, sample)


def _blocks(file: IO[bytes], encoding: str, errors: str = "strict") -> Generator[str, None, None]:
    """A block ends with LF, unless its last line is very long."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors, newline="\n")
    try:
        while block := text.read(2**16) + text.readline(2**22):
            yield block
    finally:
        text.detach()  # Or it would close the file.


def _split(blocks: Iterable[str], path: str) -> Iterator[str]:
    """Raises ConfigError as soon as a line is longer than any format allows. JSON needs no breaks."""
    pieces: list[str] = []
    length = 0
    number = 1
    for block in blocks:
        *whole, rest = _with_lf(block).split("\n")
        if whole:
            whole[0] = "".join([*pieces, whole[0]])
            pieces, length = [], 0
        yield from whole
        number += len(whole)
        if rest:
            pieces.append(rest)
            length += len(rest)
        if length > limits.MAX_SIDECAR_BYTES and not _JSON_START.match(pieces[0]):
            raise ConfigError(
                f"{path}, line {number}: it has over {limits.MAX_SIDECAR_BYTES:,} characters, the "
                "limit. Check that it is the right file."
            )
    if last := "".join(pieces).rstrip("\x1a"):
        yield last


def numbered_lines(
    all_lines: Iterable[str], path: str, longest: int = limits.MAX_LINE_CHARACTERS
) -> Spool[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    lines = Spool((number, line) for number, line in enumerate(all_lines, 1) if line.strip())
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


def read_names(path: str, encoding: str, *, opener: Opener = open_local) -> Spool[tuple[int, str]]:
    """The entries of a file with one name on each line, and their line numbers."""
    lines = numbered_lines(read_lines(path, encoding, opener=opener), path)
    return Spool((number, unquoted(line.strip())) for number, line in lines)

"""corrections.jsonl: the user's changes to single clips, which every run applies."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from audionorm.core import files, limits
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.core.text_files import numbered_lines, read_bytes, read_lines

_FIX = (
    'Write it as {"clip": ID, "text": "...", "speaker": "...", "drop": true}, or with fewer keys.'
)


class _Changes(Struct, forbid_unknown_fields=True):
    clip: str
    text: str | UnsetType | None = UNSET
    speaker: str | int | UnsetType | None = UNSET
    language: str | UnsetType = UNSET
    split: Literal["train", "val", "test"] | UnsetType = UNSET
    drop: bool | UnsetType = UNSET


def correction(clip: str, changes: dict[str, Any], file: str, line: int | None = None) -> Segment:
    """A row of the file. Its `extra` holds the keys that it sets, since null sets one too."""
    return Segment(audio=clip, extra=changes, file=file, line=line)


def read_corrections(path: str, encoding: str) -> Iterator[Segment | Finding]:
    """The rows of the file, if there is one, and an error for each faulty line."""
    if not os.path.lexists(path):
        return
    lines = read_lines(path, encoding)
    _require_one_encoding(path)
    for number, line in numbered_lines(lines, path, limits.MAX_SIDECAR_BYTES):
        yield _parse(line, path, number)


def _parse(line: str, path: str, number: int) -> Segment | Finding:
    try:
        changes = msgspec.to_builtins(msgspec.json.decode(line, type=_Changes))
    except (msgspec.DecodeError, RecursionError) as cause:
        return error("bad_row", path, f"The row cannot be read: {cause}.", _FIX, number)
    clip = changes.pop("clip")
    if not changes:
        return error("bad_row", path, "The row changes nothing.", _FIX, number)
    if changes.get("language") and not language_code(changes["language"]):
        message = f"The language {changes['language']!r} is not known."
        return error("bad_row", path, message, "Give its code, such as en.", number)
    return correction(clip, changes, path, number)


def _has_legacy_encoding(data: bytes) -> bool:
    """Whether a file is read in `text.encoding`."""
    try:
        data.decode(json.detect_encoding(data))
    except UnicodeError:
        return True
    return False


def _require_one_encoding(path: str) -> None:
    """A row in UTF-8 would be garbled by the encoding that the other rows need."""
    data = read_bytes(path)
    if not _has_legacy_encoding(data):
        return
    for number, line in enumerate(data.split(b"\n"), 1):
        if not (line.isascii() or _has_legacy_encoding(line)):
            raise ConfigError(
                f"{path}, line {number}: this row is in UTF-8, and others are not. Save the file "
                "as UTF-8, and check the texts of all rows."
            )


def _line(row: Segment, *, escaped: bool = False) -> str:
    return json.dumps({"clip": row.audio, **row.extra}, ensure_ascii=escaped) + "\n"


def take_back(path: str, row: Segment, scratch: str) -> bool:
    """Remove the last row, if it is this one. Returns whether it was."""
    data = files.read_if_there(path) or b""
    line = _line(row).encode(errors="replace")
    if not (b"\n" + data).endswith(b"\n" + line):
        return False
    files.write_whole(os.path.realpath(path), data.removesuffix(line), scratch)
    return True


def append_corrections(path: str, rows: Iterable[Segment], scratch: str) -> str:
    """Add rows in one step, and flush them. Returns the file's new hash.

    A file in a legacy encoding gets JSON's escapes, which read alike in all of them.
    """
    data = read_bytes(path) if os.path.lexists(path) else b""
    encoding, escaped = json.detect_encoding(data), _has_legacy_encoding(data)
    text = data.decode(encoding, "surrogateescape")
    if text and not text.endswith("\n"):
        text += "\n"
    text += "".join([_line(row, escaped=escaped) for row in rows])
    data = text.encode(encoding, "surrogateescape")
    files.write_whole(os.path.realpath(path), data, scratch)
    return hashlib.sha256(data).hexdigest()

"""corrections.jsonl: the user's changes to single clips, which every run applies."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from audionorm.core import files
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.text_files import read_bytes
from audionorm.metadata.lists.json_lists import json_objects
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import bad_row

_FIX = (
    'Write it as {"clip": ID, "text": "...", "speaker": "...", "drop": true}, or with fewer keys.'
)


class _Changes(Struct):
    clip: str
    text: str | UnsetType | None = UNSET
    speaker: str | int | UnsetType | None = UNSET
    language: str | UnsetType = UNSET
    split: Literal["train", "val", "test"] | UnsetType = UNSET
    drop: bool | UnsetType = UNSET


def correction(clip: str, changes: dict[str, Any], file: str, line: int | None = None) -> Segment:
    """A row for `ClipMatcher`. Its `extra` holds the keys that it sets, since null sets one too."""
    return Segment(audio=clip, extra=changes, file=file, line=line)


def read_corrections(path: str, encoding: str) -> Iterator[Segment | Finding]:
    """The rows of the file, if there is one, and a finding for each faulty line."""
    if not os.path.lexists(path):
        return
    for number, fields in json_objects(ListFile(path=path, encoding=encoding)):
        yield fields if isinstance(fields, Finding) else _parse(fields, path, number)


def _parse(fields: object, path: str, line: int | None) -> Segment | Finding:
    try:
        changes = msgspec.to_builtins(msgspec.convert(fields, _Changes))
    except msgspec.ValidationError as cause:
        return bad_row(path, line, str(cause), _FIX)
    clip = changes.pop("clip")
    if not changes:
        return bad_row(path, line, "it changes nothing", _FIX)
    return correction(clip, changes, path, line)


def _line(row: Segment) -> str:
    return json.dumps({"clip": row.audio, **row.extra}, ensure_ascii=False) + "\n"


def take_back(path: str, row: Segment, scratch: str) -> bool:
    """Remove the last row, if it is this one. Returns whether it was."""
    data = files.read_if_there(path) or b""
    line = _line(row).encode(errors="replace")
    if not (b"\n" + data).endswith(b"\n" + line):
        return False
    files.write_whole(os.path.realpath(path), data.removesuffix(line), scratch)
    return True


def append_corrections(path: str, rows: Iterable[Segment], scratch: str) -> None:
    """Add rows in one step, in the encoding that the file was saved in."""
    data = read_bytes(path) if os.path.lexists(path) else b""
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape")
    if text and not text.endswith("\n"):
        text += "\n"
    text += "".join(map(_line, rows))
    files.write_whole(os.path.realpath(path), text.encode(encoding, "surrogateescape"), scratch)

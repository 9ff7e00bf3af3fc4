"""corrections.jsonl: the user's changes to single clips and voices, which every run applies."""

import codecs
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, BinaryIO, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from audionorm.core import files, limits
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.core.text_files import numbered_lines, open_local, read_bytes, read_lines

_FIX = (
    'Write it as {"clip": ID, "text": "...", "speaker": "...", "drop": true}, or with fewer keys.'
)
_CUTS_FIX = (
    'Write it as {"clip": ID, "cuts": [{"start": 12.3, "end": 15.9, "text": "..."}]}, in seconds '
    "of the source."
)
_VOICE_FIX = 'Write it as {"voice": "voice_2", "name": "ann", "keep": true}, or with fewer keys.'
_VOICE_KEY = re.compile(r'[{,]\s*"voice"\s*:')
_TAIL_BYTES = 2**13
_ONE_WRITE_BYTES = 4096


class _Labels(Struct, forbid_unknown_fields=True, kw_only=True):
    text: str | UnsetType | None = UNSET
    speaker: str | int | UnsetType | None = UNSET
    language: str | UnsetType = UNSET
    labels: list[str] | UnsetType | None = UNSET
    caption: str | UnsetType | None = UNSET


class _Span(_Labels, kw_only=True):
    start: float
    end: float


class _ClipRow(_Labels, kw_only=True):
    clip: str
    split: Literal["train", "val", "test"] | UnsetType = UNSET
    drop: bool | UnsetType | None = UNSET
    cuts: list[_Span] | UnsetType | None = UNSET


class _VoiceRow(Struct, forbid_unknown_fields=True):
    voice: str
    name: str | UnsetType | None = UNSET
    keep: bool | UnsetType | None = UNSET


def correction(clip: str, changes: dict[str, Any], file: str, line: int | None = None) -> Segment:
    """A row about a clip. Its `extra` holds the keys that it sets, since null sets one too."""
    return Segment(audio=clip, extra=changes, file=file, line=line)


def voice_correction(voice: str, changes: dict[str, Any], file: str) -> Segment:
    """A row about a voice. It has no `audio`, and its `extra` is the whole row."""
    return Segment(extra={"voice": voice, **changes}, file=file)


def read_corrections(path: str, encoding: str) -> Iterator[Segment | Finding]:
    """The rows of the file, if there is one, and an error for each faulty line."""
    if not os.path.lexists(path):
        return
    lines = read_lines(path, encoding)
    _require_one_encoding(path)
    for number, line in numbered_lines(lines, path, limits.MAX_SIDECAR_BYTES):
        yield parse_correction(line, path, number)


def parse_correction(line: str, path: str, number: int) -> Segment | Finding:
    """A line's row, or the error that says why it is none."""
    is_about_voice = '"voice"' in line and bool(_VOICE_KEY.search(line))
    fix = _VOICE_FIX if is_about_voice else _CUTS_FIX if '"cuts"' in line else _FIX
    row_type = _VoiceRow if is_about_voice else _ClipRow
    try:
        changes = msgspec.to_builtins(msgspec.json.decode(line, type=row_type))
    except (msgspec.DecodeError, RecursionError) as cause:
        return error("bad_row", path, f"The row cannot be read: {cause}.", fix, number)
    if len(changes) == 1:
        return error("bad_row", path, "The row changes nothing.", fix, number)
    if changes.get("name"):
        changes["name"] = unicodedata.normalize("NFC", changes["name"].strip())
    if changes.get("clip") == "":
        return error("bad_row", path, "The row names no clip.", fix, number)
    for labels in (changes, *(changes.get("cuts") or ())):
        if labels.get("language") and not language_code(labels["language"]):
            message = f"The language {labels['language']!r} is not known."
            return error("bad_row", path, message, "Give its code, such as en.", number)
    if problem := _problem_of_cuts(changes):
        return error("bad_row", path, problem, fix, number)
    return correction(changes.pop("clip", ""), changes, path, number)


def _problem_of_cuts(changes: dict[str, Any]) -> str | None:
    if changes.get("cuts") is None:
        return None
    times = sorted((span["start"], span["end"]) for span in changes["cuts"])
    if not times:
        return 'Its `cuts` has no spans. To leave the clip out, use "drop": true.'
    if len(times) > 1 and changes.get("text"):
        return "It divides the clip, so each span needs a text of its own."
    for start, end in times:
        if start < 0:
            return f"The span from {start} to {end} s starts before its source does."
        if end <= start:
            return f"The span from {start} to {end} s does not end after its start."
    for (_, end), (start, _) in pairwise(times):
        if start < end:
            return f"Two of its spans overlap, from {start} s."
    return None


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


def _encoding_of(file: BinaryIO) -> str:
    """The form of Unicode that a file starts in, as a codec that writes no byte-order mark."""
    file.seek(0)
    start = file.read(4)
    encoding = json.detect_encoding(start).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return f"{encoding}-le" if start.startswith(codecs.BOM_UTF16_LE) else f"{encoding}-be"
    return encoding


def _last_bytes(file: BinaryIO, count: int) -> bytes:
    file.seek(max(0, file.seek(0, os.SEEK_END) - count))
    return file.read()


def _needs_escapes(file: BinaryIO) -> bool:
    """Whether a file is in a legacy encoding. Its last rows show that, unless they are all ASCII."""
    data = _last_bytes(file, _TAIL_BYTES).partition(b"\n")[2]
    if data.isascii():
        file.seek(0)
        data = file.read()
    return _has_legacy_encoding(data)


def _encoded(rows: Iterable[Segment], file: BinaryIO) -> bytes:
    """Rows as lines of a file. One in a legacy encoding gets JSON's escapes, which read alike in all."""
    encoding = _encoding_of(file)
    objects = [{"clip": row.audio, **row.extra} if row.audio else row.extra for row in rows]
    text = "".join([json.dumps(row, ensure_ascii=False) + "\n" for row in objects])
    if encoding == "utf-8" and not text.isascii() and _needs_escapes(file):
        text = "".join([json.dumps(row) + "\n" for row in objects])
    return text.encode(encoding, "surrogateescape")


def append_corrections(path: str, rows: Iterable[Segment], scratch: str) -> None:
    """Add all of some rows or none, and flush them. A few take no longer in a long file."""
    path = os.path.realpath(path)
    if not os.path.exists(path):
        files.write_whole(path, b"", scratch)
    with open_local(path) as file:
        data = _encoded(rows, file)
        line_end = "\n".encode(_encoding_of(file))
        if _last_bytes(file, len(line_end)) not in (b"", line_end):
            data = line_end + data
    if len(data) > _ONE_WRITE_BYTES:  # A kill could end so long a write in its middle.
        files.write_whole(path, read_bytes(path) + data, scratch)
        return
    with open(path, "ab", buffering=0) as file:
        size = file.tell()
        try:
            while data:
                data = data[file.write(data) :]
            files.sync(file.fileno())
        except OSError:
            file.truncate(size)
            raise


def remove_last_corrections(path: str, rows: Iterable[Segment]) -> bool:
    """Remove the last rows, if they are these. Returns whether they were."""
    if not os.path.isfile(path):
        return False
    with open(path, "r+b") as file:
        data = _encoded(rows, file)
        if _last_bytes(file, len(data)) != data:
            return False
        file.truncate(file.tell() - len(data))
        files.sync(file.fileno())
    return True

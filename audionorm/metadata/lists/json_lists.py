"""Lists in JSON: an object on each line, as NeMo and Hugging Face write them, or one document."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.input_paths import ROW_KEY
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.core.text_files import numbered_lines
from audionorm.metadata.lists.columns import is_about_place, name_columns
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing
from audionorm.metadata.lists.rows import bad_row, make_row

_LABELS = ("path", "split", "speaker", "text", "language", "text_source")
_ABOUT_THE_CLIP = frozenset(ClipRow.__struct_fields__).difference(_LABELS)
"""The keys of our own manifest that are no labels."""

_CAUSES = (msgspec.DecodeError, RecursionError, UnicodeError)

JsonObjects = Iterator[tuple[int, dict[str, Any] | Finding]]
"""The number of each line, and its object, or the finding that says why there is none."""


def json_objects(file: ListFile) -> JsonObjects:
    lines = numbered_lines(file.all_lines, file.path, limits.MAX_SIDECAR_BYTES)
    return ((number, _json_object(file.path, number, line)) for number, line in lines)


def _json_object(path: str, number: int, line: str) -> dict[str, Any] | Finding:
    try:
        return msgspec.json.decode(line, type=dict)
    except _CAUSES as cause:
        problem = f"it is not a JSON object ({cause})"
        return bad_row(path, number, problem, "Write one object on each line.")


def json_document(path: str, text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except _CAUSES as cause:
        raise ConfigError(f"{path} is not JSON ({cause}). Fix it, or write it again.") from None


def _starts_as_document(file: ListFile) -> bool:
    return file.head[0] == "{" or bool(re.match(r"\[\s*\{", "".join(file.head[:2])))


def _starts_with_objects(file: ListFile) -> bool:
    has_object = any(re.match(r'\{\s*"', line) for line in file.head[:3])
    return has_object and not _starts_as_document(file)


def _first_objects(file: ListFile) -> Iterator[dict[str, Any]]:
    for line in file.head:
        if isinstance(values := _json_object(file.path, 0, line), dict):
            yield values


def first_json_object(file: ListFile) -> dict[str, Any]:
    """The first row of a list that has an object on each line. For other files it is empty."""
    return next(_first_objects(file), {}) if _starts_with_objects(file) else {}


def guess_json_format(file: ListFile) -> str | None:
    """`json`, `jsonl`, or None for a file that is neither. The file must not be empty."""
    if _starts_as_document(file):
        return "json"
    if not _starts_with_objects(file):
        return None
    objects = _first_objects(file)
    first = next(objects, {})
    if not first or ROW_KEY in first or "path" in name_columns(list(first), file.headers):
        return "jsonl"
    # A lone object that names no audio is a document, whose keys are the ids.
    return "jsonl" if next(objects, None) else "json"


@lru_cache
def _column_names(keys: tuple[str, ...], headers: tuple[tuple[str, str], ...]) -> list[str]:
    return name_columns(keys, dict(headers))


def object_row(
    file: ListFile, line: int | None, values: Mapping[str, Any], path: str | None = None
) -> Segment | Finding:
    """The row of an object. `path` is its audio, where the object need not name that itself."""
    extra = values["extra"] if isinstance(values.get("extra"), dict) else {}
    is_our_manifest = "sha256" in values and "pad_samples" in values
    if is_our_manifest:
        left_out = _ABOUT_THE_CLIP
    else:
        left_out = frozenset(("num_samples", "extra") if extra else ("num_samples",))
    columns = {
        key: value for key, value in values.items() if key not in left_out and value is not None
    }
    if isinstance(columns.get("audio"), dict):
        columns["audio"] = columns["audio"].get("path")
    if ROW_KEY in columns:
        # The row holds its audio. Its paths and times only say where that was cut from.
        path = columns.pop(ROW_KEY)
        columns = {
            EXTRA + key if is_about_place(key) else key: value for key, value in columns.items()
        }
    names = _column_names(tuple(columns), tuple(file.headers.items()))
    cells = [*zip(names, columns.values(), strict=True), ("path", path)]
    cells += [(EXTRA + key, value) for key, value in extra.items()]
    row = make_row(file.path, line, cells)
    if is_our_manifest and isinstance(row, Segment):
        return replace(row, group=f"{file.path}:{values.get('source')}")
    return row


def _read_lines(file: ListFile) -> Listing:
    rows = (
        values if isinstance(values, Finding) else object_row(file, number, values)
        for number, values in json_objects(file)
    )
    return Listing(rows=rows)


def _read_document(file: ListFile) -> Listing:
    """An array of objects, or an object that gives an object or a text for each id."""
    document = json_document(file.path, "\n".join(file.all_lines))
    if not isinstance(document, list | dict):
        raise ConfigError(f"{file.path} holds no rows. Give an array with an object for each.")
    entries = document.items() if isinstance(document, dict) else enumerate(document)
    return Listing(rows=(_entry_row(file, key, value) for key, value in entries))


def _entry_row(file: ListFile, key: str | int, value: object) -> Segment | Finding:
    values = {"text": value} if isinstance(value, str) else value
    if not isinstance(values, dict):
        return bad_row(file.path, None, f"{key!r} is not an object", "Make it one.")
    if isinstance(key, str) and "path" not in _column_names(tuple(values), ()):
        return object_row(file, None, values, key)
    return object_row(file, None, values)


def _is_nemo(file: ListFile) -> bool:
    first = first_json_object(file)
    return "audio_filepath" in first and ROW_KEY not in first


JSON = ListFormat(read=_read_document)
JSON_LINES = ListFormat(read=_read_lines)
NEMO = ListFormat(read=_read_lines, recognizes=_is_nemo, is_toolkit=True)

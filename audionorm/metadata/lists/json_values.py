"""Parse a file as one JSON document, or as an object on each line."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from audionorm.core import limits
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.text_files import numbered_lines
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.marks import is_filler
from audionorm.metadata.lists.rows import bad_row

_ABOVE_JSON = re.compile(r"\A(?:\s*+(?:```|//|#).*\n)*+\s*")
_CAUSES = (msgspec.DecodeError, RecursionError, UnicodeError)

JsonObjects = Iterator[tuple[int, dict[str, Any] | Finding]]
"""The number of each line, and its object, or the finding that says why there is none."""


def json_objects(file: ListFile) -> JsonObjects:
    lines = numbered_lines(file.all_lines, file.path, limits.MAX_LIST_BYTES)
    rows = ((number, line) for number, line in lines if not is_filler(line))
    return ((number, _json_object(file.path, number, line)) for number, line in rows)


def _json_object(path: str, number: int, line: str) -> dict[str, Any] | Finding:
    try:
        return msgspec.json.decode(line.rstrip(", "), type=dict)
    except _CAUSES as cause:
        problem = f"it is not a JSON object ({cause})"
        return bad_row(path, number, problem, "Write one object on each line.")


def json_document(path: str, text: str) -> Any:
    try:
        return msgspec.json.decode(without_fence(text))
    except _CAUSES as cause:
        raise ConfigError(f"{path} is not JSON ({cause}). Fix it, or write it again.") from None


def without_fence(text: str) -> str:
    """JSON without the comments above it, and the code fence that it was copied with."""
    return _ABOVE_JSON.sub("", text, count=1).rstrip().removesuffix("```")


def list_document(file: ListFile) -> Any:
    return json_document(file.path, "\n".join(file.all_lines))


def json_start(file: ListFile) -> str:
    """Enough of a file to see its first keys in."""
    return without_fence("\n".join(line[:5000] for line in file.head))


def starts_as_document(file: ListFile) -> bool:
    return re.match(r'\{\n|\[\s*[{["]', json_start(file)) is not None


def starts_with_objects(file: ListFile) -> bool:
    has_object = any(re.match(r'\{\s*"', line) for line in file.head[:3])
    return has_object and not starts_as_document(file)


def first_objects(file: ListFile) -> Iterator[dict[str, Any]]:
    for line in file.head:
        if isinstance(values := _json_object(file.path, 0, line), dict):
            yield values


def first_json_object(file: ListFile) -> dict[str, Any]:
    """The first row of a list that has an object on each line. For other files it is empty."""
    return next(first_objects(file), {}) if starts_with_objects(file) else {}

"""Lists in JSON: an object on each line, as NeMo and Hugging Face write them, or one document."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.core.text_files import numbered_lines
from audionorm.inputs import ROW_KEY
from audionorm.metadata.lists.columns import is_about_place, name_columns
from audionorm.metadata.lists.listing import ListFile, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, make_row

_LABELS = ("path", "split", "speaker", "text", "language", "text_source")
_ABOUT_THE_CLIP = frozenset(ClipRow.__struct_fields__).difference(_LABELS)
"""The keys of our own manifest that are no labels."""

_CAUSES = (msgspec.DecodeError, RecursionError, UnicodeError)


def json_objects(file: ListFile) -> Iterator[tuple[int, dict[str, Any] | Finding]]:
    """The object on each line, or the finding that says why there is none."""
    for number, line in numbered_lines(file.all_lines, file.path, limits.MAX_SIDECAR_BYTES):
        try:
            yield number, msgspec.json.decode(line, type=dict)
        except _CAUSES as cause:
            problem = f"it is not a JSON object ({cause})"
            yield number, bad_row(file.path, number, problem, "Write one object on each line.")


def json_document(path: str, text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except _CAUSES as cause:
        raise ConfigError(f"{path} is not JSON ({cause}). Fix it, or write it again.") from None


@lru_cache
def _names(keys: tuple[str, ...], headers: tuple[tuple[str, str], ...]) -> list[str]:
    return name_columns(keys, dict(headers))


def object_row(
    file: ListFile, line: int | None, values: Mapping[str, Any], path: str | None = None
) -> Segment | Finding:
    """The row of an object. `path` is its audio, where the object need not name that itself."""
    nested = values.get("extra") if isinstance(values.get("extra"), dict) else None
    is_ours = "sha256" in values and "pad_samples" in values
    left_out = _ABOUT_THE_CLIP if is_ours else ("num_samples", *(["extra"] if nested else []))
    plain = {
        key: value for key, value in values.items() if key not in left_out and value is not None
    }
    if isinstance(plain.get("audio"), dict):
        plain["audio"] = plain["audio"].get("path")
    if (
        ROW_KEY in plain
    ):  # The row holds its audio. Its paths and times say where that was cut from.
        path = plain.pop(ROW_KEY)
        plain = {EXTRA + key if is_about_place(key) else key: plain[key] for key in plain}
    names = _names(tuple(plain), tuple(file.headers.items()))
    cells = [*zip(names, plain.values(), strict=True), ("path", path)]
    cells += [(EXTRA + key, value) for key, value in (nested or {}).items()]
    row = make_row(file.path, line, cells)
    if is_ours and isinstance(row, Segment):
        return replace(row, group=f"{file.path}:{values.get('source')}")
    return row


def read_json_lines(file: ListFile) -> Listing:
    rows = (
        found if isinstance(found, Finding) else object_row(file, number, found)
        for number, found in json_objects(file)
    )
    return Listing(rows=rows)


def read_json(file: ListFile) -> Listing:
    """An array of objects, or an object that gives an object or a text for each id."""
    document = json_document(file.path, "\n".join(file.all_lines))
    if not isinstance(document, list | dict):
        raise ConfigError(f"{file.path} holds no rows. Give an array with an object for each.")

    def rows() -> Rows:
        for key, value in document.items() if isinstance(document, dict) else enumerate(document):
            values = {"text": value} if isinstance(value, str) else value
            if not isinstance(values, dict):
                yield bad_row(file.path, None, f"{key!r} is not an object", "Make it one.")
            elif isinstance(key, str) and "path" not in _names(tuple(values), ()):
                yield object_row(file, None, values, key)
            else:
                yield object_row(file, None, values)

    return Listing(rows=rows())

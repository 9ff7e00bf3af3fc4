"""Lists in JSON: an object on each line, as NeMo and Hugging Face write them, or one document."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core import limits
from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, as_error
from audionorm.core.input_paths import ROW_KEY
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.core.split_names import split_named
from audionorm.metadata.finding.hints import is_reference, promises_labels
from audionorm.metadata.lists.columns import is_about_place, name_columns, names_words
from audionorm.metadata.lists.json_values import (
    first_json_object,
    first_objects,
    json_objects,
    list_document,
    starts_as_document,
    starts_with_objects,
)
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.lists.table import UNNAMED, Cells, TableReader, has_words

_LABELS = "path split speaker text labels caption events language text_source"
_ABOUT_THE_CLIP = frozenset(ClipRow.__struct_fields__).difference(_LABELS.split())
"""The keys of our own manifest that are no labels."""

_PLACE = "(place)"
"""The key for the audio of an object that does not name it itself."""

_SAMPLE = 200
_MAX_DEPTH = 3


def guess_json_format(file: ListFile) -> str | None:
    """`json`, `jsonl`, or None for a file that is neither. The file must not be empty."""
    if starts_as_document(file):
        return "json"
    if not starts_with_objects(file):
        return None
    objects = first_objects(file)
    first = next(objects, {})
    if len(file.head) == 1 and _by_rows(file, first) is not first:
        return "json"
    if not first or ROW_KEY in first or "path" in name_columns(list(first), file.headers):
        return "jsonl"
    if "text" in first and any(
        isinstance(cell, str) and has_audio_extension(cell) for cell in first.values()
    ):
        return "jsonl"
    # A lone object that names no audio is a document, whose keys are the ids.
    return "jsonl" if next(objects, None) else "json"


class _Entry(NamedTuple):
    """An object that is a row. `given` are the cells that its place in the list gives it."""

    line: int | None
    columns: dict[str, Any]
    given: dict[str, Any]


def is_manifest_row(values: Mapping[str, Any]) -> bool:
    """Whether audionorm wrote an object."""
    return "sha256" in values and "pad_samples" in values


def _entry(
    file: ListFile, line: int | None, values: Mapping[str, Any], given: Mapping[str, Any]
) -> _Entry:
    extra = values["extra"] if isinstance(values.get("extra"), dict) else {}
    given = {**given, **{EXTRA + key: value for key, value in extra.items()}}
    left_out = frozenset(("num_samples", "extra") if extra else ("num_samples",))
    if is_manifest_row(values):
        left_out = _ABOUT_THE_CLIP
        given["group"] = f"{file.path}:{values.get('source')}"
    columns = {
        key: value for key, value in values.items() if key not in left_out and value is not None
    }
    if isinstance(columns.get("audio"), dict):
        columns["audio"] = _nested_path(columns["audio"])
    if "text" not in columns:
        columns |= _nested_texts(columns) or _nested_words(columns)
    if ROW_KEY in columns:
        # The row holds its audio. Its paths and times only say where that was cut from.
        given["path"] = columns.pop(ROW_KEY)
        columns = {
            EXTRA + key if is_about_place(key) else key: value for key, value in columns.items()
        }
    if "path" in given or not columns:
        columns = {_PLACE: given.pop("path", ""), **columns}
    return _Entry(line, columns, given)


def _nested_path(audio: dict[str, Any]) -> Any:
    names = name_columns(list(audio), {})
    return list(audio.values())[names.index("path")] if "path" in names else None


def _nested_texts(columns: Mapping[str, Any]) -> dict[str, str]:
    """A text one level down, as in ESPnet's `output: [{text: ...}]`, is the column `output.text`."""
    texts = {}
    for key, value in columns.items():
        inner = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(inner, dict) and isinstance(inner.get("text"), str) and "start" not in inner:
            texts[f"{key}.text"] = inner["text"]
    return texts


def _nested_words(columns: Mapping[str, Any]) -> dict[str, str]:
    """The words of a row that has them only under a key such as `metadata` or `expected`."""
    inner = [
        value
        for key, value in columns.items()
        if isinstance(value, dict) and (promises_labels(key) or is_reference(key))
    ]
    if len(inner) != 1 or "start" in inner[0] or any(map(names_words, columns)):
        return {}
    return {
        key: cell for key, cell in inner[0].items() if isinstance(cell, str) and names_words(key)
    }


def _table(file: ListFile, keys: tuple[str, ...], entries: Sequence[_Entry]) -> TableReader:
    """The reader for the objects that have these keys."""
    headers = {
        name: key for name, key in file.headers.items() if name != "path" or _PLACE not in keys
    }
    if _PLACE in keys:
        headers["path"] = _PLACE
    rows = [list(entry.columns.values()) for entry in entries]
    return TableReader(dataclasses.replace(file, columns=headers), keys, rows, len(keys))


def _listing(file: ListFile, entries: Iterator[_Entry | Finding]) -> Listing:
    """Objects with the same keys are a table. Raises ConfigError if the first have two readings."""
    sample = list(islice(entries, _SAMPLE))
    by_keys = defaultdict(list)
    for entry in sample:
        if isinstance(entry, _Entry):
            by_keys[tuple(entry.columns)].append(entry)
    tables = {keys: _table(file, keys, alike) for keys, alike in by_keys.items()}

    def rows() -> Rows:
        for keys, run in groupby(chain(sample, entries), _keys_of):
            if keys not in tables:
                tables[keys] = _table(file, keys, [])
            yield from tables[keys].rows(map(_record, run))

    columns = dict.fromkeys(name for table in tables.values() for name in table.describe())
    return Listing(
        rows=rows(),
        columns=[name for name in columns if _PLACE not in name and UNNAMED not in name],
    )


def _keys_of(entry: _Entry | Finding) -> tuple[str, ...]:
    return tuple(entry.columns) if isinstance(entry, _Entry) else (_PLACE,)


def _record(entry: _Entry | Finding) -> Cells | Finding:
    if isinstance(entry, Finding):
        return entry
    return Cells(entry.line, list(entry.columns.values()), entry.given)


def object_row(
    file: ListFile, line: int | None, values: Mapping[str, Any], path: str | None = None
) -> Segment | Finding:
    """The row of one object. `path` is its audio, where the object need not name that itself."""
    entry = _entry(file, line, values, {"path": path} if path else {})
    return next(_table(file, tuple(entry.columns), []).rows([_record(entry)]))


def _read_lines(file: ListFile) -> Listing:
    entries = (
        values if isinstance(values, Finding) else _entry(file, number, values, {})
        for number, values in json_objects(file)
    )
    return _listing(file, entries)


def _read_document(file: ListFile) -> Listing:
    document = _by_rows(file, list_document(file))
    if not isinstance(document, list | dict):
        raise ConfigError(f"{file.path} holds no rows. Give an array with an object for each.")
    return _listing(file, _entries_in(file, document, {}, depth=0))


def _by_rows(file: ListFile, document: Any) -> Any:
    """pandas writes a table column by column, each as an array or by the numbers of its rows."""
    if not isinstance(document, dict) or not 1 < len(document) <= limits.MAX_COLUMNS:
        return document
    columns = list(map(_column_cells, document.values()))
    is_table = all(columns) and len(set(map(len, columns))) == 1
    if not (is_table and "path" in name_columns(list(document), file.headers)):
        return document
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def _column_cells(value: object) -> list[Any]:
    if isinstance(value, dict) and all(map(str.isdecimal, value)):
        return list(value.values())
    return value if isinstance(value, list) and value and not isinstance(value[0], dict) else []


def _entries_in(
    file: ListFile, node: list[Any] | dict[str, Any], given: dict[str, Any], depth: int
) -> Iterator[_Entry | Finding]:
    """The rows in an array, under their ids, or under keys such as `data`, `train` or a class."""
    if isinstance(node, list):
        for index, value in enumerate(node):
            if isinstance(value, dict):
                yield _entry(file, None, value, given)
            elif isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
                yield _keyed_entry(file, value[0], value[1], given)
            elif isinstance(value, str):
                yield _entry(file, None, {}, given | {"path": value})
            else:
                yield bad_row(file.path, None, f"item {index} is not an object", "Make it one.")
        return
    groups = {}
    keys = list(islice(node, _SAMPLE))
    if depth < _MAX_DEPTH and 2 * sum(map(file.names_audio, keys)) <= len(keys):
        groups = {key: value for key, value in node.items() if _holds_rows(file, value)}
    for key, value in groups.items():
        meaning = _meaning_of_group(file, key, value, is_alone=len(groups) == 1)
        yield from _entries_in(file, value, given | meaning, depth + 1)
    if groups:
        yield from _lost_words(file, node, groups)
    else:
        for key, value in node.items():
            yield _keyed_entry(file, key, value, given)


def _lost_words(file: ListFile, node: dict[str, Any], groups: dict[str, Any]) -> Iterator[Finding]:
    """An error if the keys beside the rows have words, and audio that the rows do not name."""
    is_known = file.is_known_audio or has_audio_extension
    others = {key: value for key, value in node.items() if key not in groups and has_words(value)}
    names = set(filter(is_known, _audio_names(others)))
    if names and (lost := names - _audio_names(groups)):
        problem = f"it names {min(lost)} too deep inside it"
        fix = "Give each file an object with its path and its text."
        yield as_error(bad_row(file.path, None, problem, fix))


def _audio_names(value: object) -> set[str]:
    """The names of the audio files at any depth."""
    words = re.split(r"""['"/\\]""", str(value))
    return set(filter(has_audio_extension, words))


def _holds_rows(file: ListFile, value: object) -> bool:
    """Whether an array or an object has audio's names as its items, its keys, or their values."""
    if not isinstance(value, list | dict):
        return False
    names = list(islice(value, _SAMPLE))
    for item in islice(value.values() if isinstance(value, dict) else value, _SAMPLE):
        if isinstance(item, dict):
            names += item.values()
            if isinstance(item.get("audio"), dict):
                names.append(_nested_path(item["audio"]))
    return any(isinstance(name, str) and file.names_audio(name) for name in names)


def _meaning_of_group(
    file: ListFile, key: str, value: list[Any] | dict[str, Any], *, is_alone: bool
) -> dict[str, Any]:
    if split_named(key):
        return {"split": key}
    has_bare_names = isinstance(value, list) and isinstance(value[0], str)
    column = "labels" if "labels" in (file.meaning, file.default_meaning) else f"{EXTRA}group"
    return {column: key} if has_bare_names and not is_alone else {}


def _keyed_entry(file: ListFile, key: str, value: object, given: dict[str, Any]) -> _Entry:
    if isinstance(value, str) and has_audio_extension(value) and not file.names_audio(key):
        key, value = value, key
    if not isinstance(value, dict):
        return _entry(file, None, {UNNAMED: value}, given | {"path": key})
    has_path = any(isinstance(cell, str) and has_audio_extension(cell) for cell in value.values())
    if has_path or ("path" in name_columns(list(value), {}) and not file.names_audio(key)):
        return _entry(file, None, value, given)
    return _entry(file, None, value, given | {"path": key})


def _is_nemo(file: ListFile) -> bool:
    first = first_json_object(file)
    return "audio_filepath" in first and ROW_KEY not in first


JSON = ListFormat(read=_read_document)
JSON_LINES = ListFormat(read=_read_lines)
NEMO = ListFormat(read=_read_lines, recognizes=_is_nemo, is_toolkit=True)

"""Parquet and Arrow, as Hugging Face writes audio: a member for each row, and a list of the rest."""

import io
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pyarrow
import pyarrow.ipc
import pyarrow.parquet
from pyarrow import types

from audionorm.audio import OutputFormat
from audionorm.core import limits
from audionorm.core.input_paths import OTHER_COLUMN, PARQUET_LIST, ROW_KEY
from audionorm.inputs.archives.entry import ArchiveError, Entry, LimitError, clean_name

_AUDIO_ROWS_AT_ONCE = 8
_LABEL_ROWS_AT_ONCE = 1024
_PACKED_ROWS_AT_ONCE = 2**16
_VALUE_BYTES = 8
_LEAST_RECORDING_BYTES = 2**12
_DAMAGE = (pyarrow.ArrowException, OSError, ValueError, OverflowError, MemoryError)
"""A damaged length makes pyarrow ask for more memory than there is."""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as cause:
        if getattr(cause, "errno", None):
            raise
        detail = str(cause) or "a length in it is far too large"
        message = f"it is cut off, damaged or not a table ({detail})"
        raise ArchiveError(message, spoils_all=True) from None


def table_entries(file: BinaryIO) -> Iterator[Entry]:
    """The audio of each row, the list of the labels, and a mark for each other column of audio.

    A table that holds no audio may name some, so it gives only its list.
    """
    max_bytes = limits.most_unpacked(file.seek(0, os.SEEK_END))
    file.seek(0)
    with _reading():
        table = _Parquet(file) if file.read(4) == b"PAR1" else _Arrow(file)
        features = _features(table.schema)
        columns = [
            field.name for field in table.schema if _is_audio(field, features.get(field.name, {}))
        ]
        audio_column = _choose_column(columns) if columns else None
        label_columns = [
            field.name
            for field in table.schema
            if field.name != audio_column
            and (_is_label(field.type) or _class_names(features.get(field.name, {})))
        ]
        if audio_column and _holds_only_paths(table, audio_column):
            label_columns.append(audio_column)
            columns.remove(audio_column)
            audio_column = None
        row_number = 0
        for num_rows, num_bytes, batches in table.groups(audio_column, label_columns, max_bytes):
            if audio_column is None:
                continue
            cells = _Cells(batches)
            for index in range(num_rows):  # A row's own size shows only when its audio is read.
                opener = partial(cells.open, index)
                yield Entry(str(row_number), num_bytes // num_rows, opener, is_audio=True)
                row_number += 1
        rows = _label_rows(table.labels(label_columns), features)
        if audio_column:
            rows = (row | {ROW_KEY: str(number)} for number, row in enumerate(rows))
        labels = b"".join(msgspec.json.encode(row, enc_hook=str) + b"\n" for row in rows)
    yield Entry(PARQUET_LIST, len(labels), partial(io.BytesIO, labels))
    for name in columns:
        if name != audio_column:
            yield Entry(clean_name(name) + OTHER_COLUMN, 0, io.BytesIO)


_Group = tuple[int, int, Iterable[Any]]
"""The number of some rows, their bytes, and the record batches of their audio."""


class _Parquet:
    def __init__(self, file: BinaryIO) -> None:
        self._open = partial(pyarrow.parquet.ParquetFile, file, buffer_size=2**20, pre_buffer=False)
        self._file = self._open()
        self.schema = self._file.schema_arrow

    def groups(self, audio: str | None, labels: list[str], max_bytes: int) -> Iterator[_Group]:
        """Raises LimitError before the first group, if the file unpacks to over `max_bytes`."""
        for size in self._unpacked_sizes(audio, labels):
            max_bytes -= size
            if max_bytes < 0:
                raise LimitError(limits.TOO_MUCH_UNPACKED)
        for index in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(index)
            yield group.num_rows, group.total_byte_size, self._audio_batches([index], audio)

    def labels(self, columns: list[str]) -> Iterator[Any]:
        if columns:
            yield from self._file.iter_batches(
                _LABEL_ROWS_AT_ONCE, columns=columns, use_threads=False
            )

    def first_cells(self, column: str) -> list[Any]:
        return _first_cells(self._audio_batches(None, column))

    def _audio_batches(self, groups: list[int] | None, column: str | None) -> Iterator[Any]:
        yield from self._file.iter_batches(_AUDIO_ROWS_AT_ONCE, groups, [column], use_threads=False)

    def _unpacked_sizes(self, audio: str | None, labels: list[str]) -> Iterator[int]:
        """Headers count a repeated value once. So columns are measured, with each value kept once.

        The headers of columns are not used: pyarrow ends the process when asked for a damaged one.
        """
        metadata = self._file.metadata
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        yield sum(group.total_byte_size for group in groups)
        packed = self._open(metadata=metadata, read_dictionary=range(metadata.num_columns))
        has_samples = any("list" in str(field.type) for field in self.schema if field.name == audio)
        for index, group in enumerate(groups):
            for column in filter(None, [audio, *labels]):
                is_ordinary = group.total_byte_size > _LEAST_RECORDING_BYTES * group.num_rows
                if column == audio and is_ordinary:  # Measuring would read all audio once more.
                    continue
                if not (column == audio and has_samples):
                    with suppress(pyarrow.ArrowException, OSError):  # As for delta encodings.
                        yield from _batch_sizes(packed, index, column, _PACKED_ROWS_AT_ONCE)
                        continue
                yield from _batch_sizes(self._file, index, column, _AUDIO_ROWS_AT_ONCE)


def _batch_sizes(file: Any, group: int, column: str, rows_at_once: int) -> Iterator[int]:
    for batch in file.iter_batches(rows_at_once, [group], [column], use_threads=False):
        batch.validate(full=True)
        yield sum(map(_unpacked_size, batch.columns))


class _Arrow:
    """What `save_to_disk` writes, or a Feather file. It is read a record batch at a time."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.schema = self._open().schema
        self._labels: list[Any] = []

    def _open(self) -> Any:
        self._file.seek(0)
        is_feather = self._file.read(6) == b"ARROW1"
        self._file.seek(8 if is_feather else 0)  # After its mark, it holds the same stream.
        return pyarrow.ipc.open_stream(self._file)

    def groups(self, audio: str | None, labels: list[str], max_bytes: int) -> Iterator[_Group]:
        """Raises LimitError once the batches have unpacked to over `max_bytes`."""
        for batch in self._open():
            batch.validate(full=True)
            max_bytes -= sum(map(_unpacked_size, batch.columns))
            if max_bytes < 0:
                raise LimitError(limits.TOO_MUCH_UNPACKED)
            if labels:  # A copy, since the columns of a batch share the memory of its audio.
                self._labels.append(batch.select(labels).take(np.arange(batch.num_rows)))
            yield batch.num_rows, batch.nbytes, [batch.select([audio])] if audio else []

    def first_cells(self, column: str) -> list[Any]:
        return _first_cells(batch.select([column]) for batch in self._open())

    def labels(self, columns: list[str]) -> Iterator[Any]:
        """The labels of the groups that have been read."""
        return iter(self._labels)


def _first_cells(batches: Iterable[Any]) -> list[Any]:
    """There are none if they are damaged. That shows again when they are read as audio."""
    with suppress(pyarrow.ArrowException):
        for batch in batches:
            batch.validate(full=True)
            return list(batch.column(0)[:_AUDIO_ROWS_AT_ONCE].to_pylist())
    return []


def _unpacked_size(array: Any) -> int:
    """The bytes of an array, with each value of a dictionary counted as often as it is used."""
    kind = array.type
    if types.is_dictionary(kind):
        values = array.dictionary.to_pylist()
        lengths = np.array(
            [len(value) if isinstance(value, str | bytes) else _VALUE_BYTES for value in values],
            np.int64,
        )
        return int(lengths[array.indices.drop_null().to_numpy()].sum())
    if types.is_struct(kind):
        return sum(map(_unpacked_size, array.flatten()))
    if types.is_list(kind) or types.is_large_list(kind):
        return _unpacked_size(array.flatten())
    return int(array.nbytes)


def _choose_column(audio_columns: list[str]) -> str:
    if "audio" in audio_columns:
        return "audio"
    if len(audio_columns) > 1:
        raise ArchiveError(
            f"it has the audio columns {', '.join(audio_columns)}, and its other columns could be "
            "about any: save it again with the one that you want named `audio`"
        )
    return audio_columns[0]


def _features(schema: Any) -> dict[str, Any]:
    """What Hugging Face's library recorded about each column."""
    with suppress(TypeError, LookupError, ValueError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: feature for name, feature in features.items() if isinstance(feature, dict)}
    return {}


def _is_audio(field: Any, feature: dict[str, Any]) -> bool:
    if types.is_struct(field.type):
        names = {child.name for child in field.type}
        holds_samples = "bytes" in names or {"array", "sampling_rate"} <= names
        return holds_samples and feature.get("_type", "Audio") == "Audio"
    return bool(types.is_binary(field.type) or types.is_large_binary(field.type))


def _is_label(kind: Any) -> bool:
    """Lists of numbers, such as embeddings and tokens, are not carried over."""
    if types.is_list(kind) or types.is_large_list(kind):
        item = kind.value_type
        if types.is_struct(item):  # Such as events.
            return "label" in [child.name for child in item] and _is_label(item)
        return bool(types.is_string(item) or types.is_large_string(item))
    if types.is_struct(kind):
        return all(_is_label(child.type) for child in kind)
    return not (types.is_nested(kind) or "binary" in str(kind))


def _holds_only_paths(table: _Parquet | _Arrow, column: str) -> bool:
    """Whether a column's first rows give where their audio is, and not its bytes."""
    kind = next(field.type for field in table.schema if field.name == column)
    if not types.is_struct(kind) or {child.name for child in kind} != {"bytes", "path"}:
        return False
    cells = table.first_cells(column)
    return bool(cells) and all(map(_is_path, cells))


def _is_path(cell: Any) -> bool:
    return isinstance(cell, dict) and cell.keys() == {"bytes", "path"} and not cell["bytes"]


def _label_rows(batches: Iterable[Any], features: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each row, with the names of classes in place of their numbers."""
    classes = {name: names for name in features if (names := _class_names(features[name]))}
    rows = (row for batch in batches for row in batch.to_pylist())
    for row in rows:
        for name in classes.keys() & row.keys():
            if isinstance(row[name], list):
                row[name] = [classes[name].get(value) for value in row[name]]
            elif isinstance(row[name], int):
                row[name] = classes[name].get(row[name])
        yield {name: cell["path"] if _is_path(cell) else cell for name, cell in row.items()}


def _class_names(feature: dict[str, Any]) -> dict[int, Any]:
    """The names by number, for a column with a class, or a list of classes, in each row."""
    inner = feature.get("feature")
    names = (inner if isinstance(inner, dict) else feature).get("names")
    return dict(enumerate(names)) if isinstance(names, list) else {}


class _Cells:
    """The audio of one group of rows. It is read forwards, and only when it is asked for."""

    def __init__(self, batches: Iterable[Any]) -> None:
        self._cells = enumerate(cell for batch in batches for cell in batch.column(0))

    def open(self, index: int) -> BinaryIO:
        with _reading():
            cell = next((cell for position, cell in self._cells if position == index), None)
            if cell is None:
                raise ArchiveError("its group of rows is damaged")
            value = cell.as_py()
        if isinstance(value, dict) and value.get("array") and not value.get("bytes"):
            return _as_wav(value["array"], value["sampling_rate"])
        data = value.get("bytes") if isinstance(value, dict) else value
        if not data:
            raise ArchiveError("the row holds no audio, or only a path to it")
        return io.BytesIO(data)


def _as_wav(values: list[Any], rate: Any) -> BinaryIO:
    """Samples that were saved decoded."""
    is_rate = isinstance(rate, int) and limits.MIN_RATE <= rate <= limits.MAX_RATE
    if not (is_rate and isinstance(values[0], float)):
        raise ArchiveError("its `array` is not one channel of floats, with a `sampling_rate`")
    wav = OutputFormat(sample_rate=rate, sample_format="float32")
    return io.BytesIO(b"".join(wav.wav_bytes([np.array(values, np.float32)], len(values))))

"""Parquet, as Hugging Face writes audio: a member for each row, and a list of the other columns."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO

import msgspec
import numpy as np
import pyarrow
import pyarrow.parquet
from pyarrow import types

from audionorm.audio import OutputFormat
from audionorm.core import limits
from audionorm.core.input_paths import OTHER_COLUMN, PARQUET_LIST, ROW_KEY
from audionorm.inputs.archives.entry import ArchiveError, Entry, clean_name

_AUDIO_ROWS_AT_ONCE = 8
_LABEL_ROWS_AT_ONCE = 1024


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, UnicodeError) as cause:
        if getattr(cause, "errno", None):
            raise
        raise ArchiveError(f"it is cut off, damaged or not parquet ({cause})") from None


def parquet_entries(file: BinaryIO) -> Iterator[Entry]:
    """The audio of each row, the list of the labels, and a mark for each other column of audio."""
    with _reading():
        table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        schema = table.schema_arrow
        features = _features(schema)
        columns = [field.name for field in schema if _is_audio(field, features.get(field.name, {}))]
        if not columns:
            return
        audio_column = _choose_column(columns)
        groups = [table.metadata.row_group(index) for index in range(table.num_row_groups)]
        unpacked_bytes = sum(group.total_byte_size for group in groups)
        if unpacked_bytes > limits.most_unpacked(file.seek(0, os.SEEK_END)):
            raise ArchiveError(limits.TOO_MUCH_UNPACKED)
    row_number = 0
    for group_index, group in enumerate(groups):
        cells = _Cells(table, group_index, audio_column)
        for index in range(group.num_rows):  # A row's own size shows only when its audio is read.
            mean_size = group.total_byte_size // group.num_rows
            yield Entry(str(row_number), mean_size, partial(cells.open, index), is_audio=True)
            row_number += 1
    with _reading():
        labels = b"".join(_label_lines(table, audio_column, features))
    yield Entry(PARQUET_LIST, len(labels), partial(io.BytesIO, labels))
    for name in columns:
        if name != audio_column:
            yield Entry(clean_name(name) + OTHER_COLUMN, 0, io.BytesIO)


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
        return bool(types.is_string(kind.value_type) or types.is_large_string(kind.value_type))
    if types.is_struct(kind):
        return all(_is_label(child.type) for child in kind)
    return not (types.is_nested(kind) or "binary" in str(kind))


def _label_lines(table: Any, audio_column: str, features: dict[str, Any]) -> Iterator[bytes]:
    """A line of JSON for each row, with the names of classes in place of their numbers."""
    columns = [
        field.name
        for field in table.schema_arrow
        if field.name != audio_column and _is_label(field.type)
    ]
    if not columns:
        return
    classes = {name: dict(enumerate(features[name].get("names", ()))) for name in features}
    batches = table.iter_batches(_LABEL_ROWS_AT_ONCE, columns=columns, use_threads=False)
    rows = (row for batch in batches for row in batch.to_pylist())
    for number, row in enumerate(rows):
        class_names = {key: classes[key].get(row[key]) for key in row if classes.get(key)}
        yield msgspec.json.encode(row | class_names | {ROW_KEY: str(number)}, enc_hook=str) + b"\n"


class _Cells:
    """The audio of one group of rows. It is read forwards, and only when it is asked for."""

    def __init__(self, table: Any, group: int, column: str) -> None:
        def cells() -> Iterator[Any]:
            for batch in table.iter_batches(
                _AUDIO_ROWS_AT_ONCE, [group], [column], use_threads=False
            ):
                yield from batch.column(0)

        self._cells = enumerate(cells())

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

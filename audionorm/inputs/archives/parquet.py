"""Parquet, as Hugging Face writes audio: a member for each row, and a list of the other columns."""

import io
import json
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
from audionorm.inputs.archives.entry import ArchiveError, Entry, clean_name
from audionorm.inputs.archives.names import OTHER_COLUMN, PARQUET_LIST, ROW_KEY

_ROWS_AT_ONCE = 8


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pyarrow.ArrowException, OSError, UnicodeError) as cause:
        if getattr(cause, "errno", None):
            raise
        raise ArchiveError(f"it is cut off, damaged or not parquet ({cause})") from None


def parquet_entries(file: BinaryIO, _: str) -> Iterator[Entry]:
    with _reading():
        table = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        features = _features(table.schema_arrow)
        columns = [at.name for at in table.schema_arrow if _is_audio(at, features.get(at.name, {}))]
        if not columns:
            return
        audio = "audio" if "audio" in columns else columns[0]
        if audio != "audio" and len(columns) > 1:
            raise ArchiveError(
                f"it has the audio columns {', '.join(columns)}, and its other columns could be "
                "about any: save it again with the one that you want named `audio`"
            )
        groups = [table.metadata.row_group(at) for at in range(table.num_row_groups)]
        if sum(at.total_byte_size for at in groups) > limits.most_unpacked(file.seek(0, 2)):
            raise ArchiveError(limits.TOO_MUCH_UNPACKED)
    row = 0
    for at, group in enumerate(groups):
        cells = _Cells(table, at, audio)
        for index in range(group.num_rows):  # A row's own size shows only when its audio is read.
            size = group.total_byte_size // group.num_rows
            yield Entry(str(row), size, partial(cells.open, index), is_audio=True)
            row += 1
    with _reading():
        listed = b"".join(_rows(table, audio, features))
    yield Entry(PARQUET_LIST, len(listed), partial(io.BytesIO, listed))
    for name in columns:
        if name != audio:
            yield Entry(clean_name(name) + OTHER_COLUMN, 0, io.BytesIO)


def _features(schema: Any) -> dict[str, Any]:
    with suppress(TypeError, LookupError, ValueError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: each for name, each in features.items() if isinstance(each, dict)}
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


def _rows(table: Any, audio: str, features: dict[str, Any]) -> Iterator[bytes]:
    labels = [at.name for at in table.schema_arrow if at.name != audio and _is_label(at.type)]
    classes = {name: dict(enumerate(features[name].get("names", ()))) for name in features}
    batches = table.iter_batches(1024, columns=labels, use_threads=False) if labels else ()
    for number, row in enumerate(row for batch in batches for row in batch.to_pylist()):
        named = {key: classes[key].get(row[key]) for key in row if classes.get(key)}
        yield msgspec.json.encode({**row, **named, ROW_KEY: str(number)}, enc_hook=str) + b"\n"


class _Cells:
    """The audio of one group of rows. It is read forwards, and only when it is asked for."""

    def __init__(self, table: Any, group: int, column: str) -> None:
        def cells() -> Iterator[Any]:
            for batch in table.iter_batches(_ROWS_AT_ONCE, [group], [column], use_threads=False):
                yield from batch.column(0)

        self._cells = enumerate(cells())

    def open(self, index: int) -> BinaryIO:
        with _reading():
            cell = next((cell for at, cell in self._cells if at == index), None)
            if cell is None:
                raise ArchiveError("its group of rows is damaged")
            value = cell.as_py()
        if isinstance(value, dict) and value.get("array") and not value.get("bytes"):
            return _as_wav(value["array"], value["sampling_rate"])
        if not (data := value.get("bytes") if isinstance(value, dict) else value):
            raise ArchiveError("the row holds no audio, or only a path to it")
        return io.BytesIO(data)


def _as_wav(values: list[Any], rate: Any) -> BinaryIO:
    """Samples that were saved decoded."""
    is_rate = isinstance(rate, int) and limits.MIN_RATE <= rate <= limits.MAX_RATE
    if not (is_rate and isinstance(values[0], float)):
        raise ArchiveError("its `array` is not one channel of floats, with a `sampling_rate`")
    wav = OutputFormat(sample_rate=rate, sample_format="float32")
    return io.BytesIO(b"".join(wav.wav_bytes([np.array(values, np.float32)], len(values))))

"""Parquet shards with the audio inside, as on the Hugging Face hub."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from audionorm.core.extras import require_extra
from audionorm.core.rows import ClipRow
from audionorm.targets.dataset_card import split_name
from audionorm.targets.exporters.columns import EVENT_TYPES, VALUE_TYPES, Columns
from audionorm.targets.exporters.parts import (
    Export,
    File,
    extension,
    flat_columns,
    partner_files,
    shards,
)

_SHARD_BYTES = 500 * 10**6
_GROUP_BYTES, _GROUP_ROWS = 2**25, 100


def _audio(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each column of audio, the file's name and the clip."""
    return {"audio": (row.id + extension(row), row.path), **flat_columns(partner_files(row))}


def _schema(columns: Columns, first: ClipRow) -> Any:
    """The columns' types for Arrow, with those that only `datasets` knows in its metadata."""
    import pyarrow

    audio_type = pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})
    event_type = pyarrow.struct(
        {name: pyarrow.type_for_alias(kind) for name, kind in EVENT_TYPES.items()}
    )
    list_types = {"labels": pyarrow.list_(pyarrow.string()), "events": pyarrow.list_(event_type)}
    types = dict.fromkeys(_audio(first), audio_type)
    features: dict[str, Any] = {name: {"_type": "Audio"} for name in types}
    for name, value in columns.cells(first).items():
        if name in columns.lists:
            types[name] = list_types[name]
        else:
            types[name] = pyarrow.type_for_alias(VALUE_TYPES[type(value)])
    if columns.classes:
        types["label"] = pyarrow.int64()
        features["label"] = {"names": columns.classes, "_type": "ClassLabel"}
    return pyarrow.schema(types, {"huggingface": json.dumps({"info": {"features": features}})})


def _write(export: Export, columns: Columns, rows: Iterator[ClipRow], file: BinaryIO) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = _schema(columns, export.first)
    class_ids = {label: index for index, label in enumerate(columns.classes)}
    not_audio = list(columns.cells(export.first))
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=not_audio) as writer:
        group: list[dict[str, Any]] = []
        size = 0
        for row in rows:
            group.append(columns.cells(row))
            if class_ids:
                group[-1]["label"] = class_ids[row.labels[0]]
            for column, (name, clip) in _audio(row).items():
                with open(export.output.path(clip), "rb") as samples:
                    group[-1][column] = {"bytes": samples.read(), "path": name}
                    size += samples.tell()
            if size >= _GROUP_BYTES or len(group) == _GROUP_ROWS:
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
                group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def parquet(export: Export) -> Iterator[File]:
    """data/train-00000-of-00002.parquet and so on, from which `datasets` takes the splits."""
    require_extra("parquet", "The parquet format")
    loading = (
        'import sys, datasets; files = {split: f"{sys.argv[1]}/data/{split}-*" for split in sys.argv[2:]}; '
        'print(datasets.load_dataset("parquet", data_files=files))'
    )
    splits = export.rows.by_split()
    export.then_run(
        "To load it with datasets, run:",
        "python",
        "-c",
        loading,
        export.folder,
        *map(split_name, splits),
    )
    write = partial(_write, export, Columns(export.rows))
    for split, rows in splits.items():
        parts = shards(rows, _SHARD_BYTES)
        for index, shard in enumerate(parts):
            name = f"data/{split_name(split)}-{index:05d}-of-{len(parts):05d}.parquet"
            yield File(name, partial(write, shard))

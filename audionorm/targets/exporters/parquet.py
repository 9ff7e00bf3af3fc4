"""Parquet shards with the audio inside, as on the Hugging Face hub."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

from audionorm.core.extras import require_extra
from audionorm.core.rows import ClipRow
from audionorm.targets.exporters.huggingface import columns_of, split_name
from audionorm.targets.exporters.parts import Export, File, extension, flat_columns, shards

_SHARD_BYTES = 500 * 10**6
_GROUP_BYTES, _GROUP_ROWS = 2**25, 100
_TYPES = {str: "string", bool: "bool", int: "int64", float: "float64"}


def _audio(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each column of audio, the file's name and the clip."""
    partners = list((row.paths or {}).items())[1:]
    named = {role: (f"{row.id}.{role}{extension(row)}", path) for role, path in partners}
    return {"audio": (row.id + extension(row), row.path), **flat_columns(named)}


def _write(
    export: Export,
    columns: Callable[[ClipRow], dict[str, Any]],
    rows: Iterator[ClipRow],
    file: BinaryIO,
) -> None:
    import pyarrow
    import pyarrow.parquet

    audio = _audio(export.first)
    kinds = {name: _TYPES[type(value)] for name, value in columns(export.first).items()}
    features = {name: {"dtype": kind, "_type": "Value"} for name, kind in kinds.items()}
    features = {name: {"_type": "Audio"} for name in audio} | features
    cell = pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})
    schema = pyarrow.schema(
        dict.fromkeys(audio, cell)
        | {name: pyarrow.type_for_alias(kind) for name, kind in kinds.items()},
        {"huggingface": json.dumps({"info": {"features": features}})},
    )
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=list(kinds)) as writer:
        group: list[dict[str, Any]] = []
        size = 0
        for row in rows:
            group.append(columns(row))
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
    export.has_all_roles = True
    loading = (
        "import sys, datasets; files = {split: f'{sys.argv[1]}/data/{split}-*' for split in sys.argv[2:]}; "
        "print(datasets.load_dataset('parquet', data_files=files))"
    )
    splits = export.by_split()
    export.then_run(
        "To load it with datasets, run:",
        "python",
        "-c",
        loading,
        export.folder,
        *map(split_name, splits),
    )
    write = partial(_write, export, columns_of(export.rows))
    for split, rows in splits.items():
        parts = shards(rows, _SHARD_BYTES)
        for index, shard in enumerate(parts):
            name = f"data/{split_name(split)}-{index:05d}-of-{len(parts):05d}.parquet"
            yield File(name, partial(write, shard))

"""The `audiofolder` layout of Hugging Face's datasets."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from audionorm.core.rows import ClipRow, labels_in_use
from audionorm.store import ExtraColumns, common_scores
from audionorm.targets.exporters.parts import Export, File, Rows, extension, flat_columns, text_file


def split_name(split: str) -> str:
    return "validation" if split == "val" else split


def columns_of(rows: Rows) -> Callable[[ClipRow], dict[str, Any]]:
    """A function from a row to its cells. None is null, since a column has one type in every split."""
    labels, extra, scores = labels_in_use(rows), ExtraColumns(rows), common_scores(rows)

    def cells(row: ClipRow) -> dict[str, Any]:
        described = {
            "id": row.id,
            **{name: row[name] or "" for name in ("text", "speaker", *labels)},
        }
        measured = {f"scores.{name}": float(row.scores[name]) for name in scores}
        return described | {"num_samples": row.num_samples} | measured | flat_columns(extra.of(row))

    return cells


def _files(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each column of audio, the file's name and the clip."""
    partners = list((row.paths or {}).items())[1:]
    named = {
        f"{role}_file_name": (f"{row.id}.{role}{extension(row)}", path) for role, path in partners
    }
    return {"file_name": (row.id + extension(row), row.path), **named}


def huggingface(export: Export) -> Iterator[File]:
    """A folder for each split, always: without, a clip with `test` in its name becomes the dataset."""
    export.has_all_roles = True
    loading = (
        "import sys, datasets; print(datasets.load_dataset('audiofolder', data_dir=sys.argv[1]))"
    )
    export.then_run("To load it with datasets, run:", "python", "-c", loading, export.folder)
    cells = columns_of(export.rows)

    def line(row: ClipRow) -> str:
        return json.dumps({column: name for column, (name, _) in _files(row).items()} | cells(row))

    for split, rows in export.by_split().items():
        folder = split_name(split)
        yield from (
            File(f"{folder}/{name}", clip) for row in rows for name, clip in _files(row).values()
        )
        yield text_file(f"{folder}/metadata.jsonl", map(line, rows))

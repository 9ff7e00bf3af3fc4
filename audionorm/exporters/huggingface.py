"""The `audiofolder` layout of Hugging Face's datasets."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

from audionorm.exporters.parts import Export, File, extension, flat_columns, text_file
from audionorm.extra_columns import ExtraColumns, common_scores
from audionorm.rows import ClipRow, labels_in_use


def _files(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each column of audio, the file's name and the clip."""
    partners = list((row.paths or {}).items())[1:]
    named = {f"{role}_file_name": (f"{row.id}.{role}{extension(row)}", at) for role, at in partners}
    return {"file_name": (row.id + extension(row), row.path), **named}


def _line(row: ClipRow, labels: Sequence[str], extra: ExtraColumns, scores: Sequence[str]) -> str:
    """A row of metadata.jsonl. It has no nulls, since a column must have one type in every split."""
    names = {column: name for column, (name, _) in _files(row).items()}
    own = {"id": row.id, **{name: row[name] or "" for name in ("text", "speaker", *labels)}}
    measured = {f"scores.{name}": float(row.scores[name]) for name in scores}
    return json.dumps(
        names | own | {"num_samples": row.num_samples} | measured | flat_columns(extra.of(row))
    )


def huggingface(export: Export) -> Iterator[File]:
    """A folder for each split, always: without, a clip with `test` in its name becomes the dataset."""
    export.has_all_roles = True
    loading = (
        "import sys, datasets; print(datasets.load_dataset('audiofolder', data_dir=sys.argv[1]))"
    )
    export.then_run("To load it with datasets, run:", "python", "-c", loading, export.folder)
    line = partial(
        _line,
        labels=labels_in_use(export.rows),
        extra=ExtraColumns(export.rows),
        scores=common_scores(export.rows),
    )
    for split, rows in export.by_split().items():
        folder = "validation" if split == "val" else split
        yield from (
            File(f"{folder}/{name}", clip) for row in rows for name, clip in _files(row).values()
        )
        yield text_file(f"{folder}/metadata.jsonl", map(line, rows))

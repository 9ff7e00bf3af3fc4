"""The `audiofolder` layout of Hugging Face's datasets."""

import json
from collections.abc import Iterator

from audionorm.exporters.parts import Export, File, extension, text_file
from audionorm.rows import ClipRow


def _files(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each column of audio, the file's name and the clip."""
    partners = list((row.paths or {}).items())[1:]
    named = {f"{role}_file_name": (f"{row.id}.{role}{extension(row)}", at) for role, at in partners}
    return {"file_name": (row.id + extension(row), row.path), **named}


def _line(row: ClipRow) -> str:
    """A row of metadata.jsonl. It has no nulls, since a column must have one type in every split."""
    names = {column: name for column, (name, _) in _files(row).items()}
    labels = {"id": row.id, "text": row.text or "", "speaker": row.speaker or ""}
    return json.dumps(names | labels | {"num_samples": row.num_samples})


def huggingface(export: Export) -> Iterator[File]:
    """A folder for each split, always: without, a clip with `test` in its name becomes the dataset."""
    export.has_all_roles = True
    loading = (
        "import sys, datasets; print(datasets.load_dataset('audiofolder', data_dir=sys.argv[1]))"
    )
    export.then_run("To load it with datasets, run:", "python", "-c", loading, export.folder)
    for split, rows in export.by_split().items():
        folder = "validation" if split == "val" else split
        yield from (
            File(f"{folder}/{name}", clip) for row in rows for name, clip in _files(row).values()
        )
        yield text_file(f"{folder}/metadata.jsonl", map(_line, rows))

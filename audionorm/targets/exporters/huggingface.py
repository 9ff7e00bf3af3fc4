"""The `audiofolder` layout of Hugging Face's datasets."""

import json
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from audionorm.core.formatting import command
from audionorm.core.ids import raw_bytes
from audionorm.core.rows import ClipRow
from audionorm.targets.commands import flags
from audionorm.targets.dataset_card import card_lines, split_name
from audionorm.targets.exporters.columns import EVENT_TYPES, VALUE_TYPES, Columns
from audionorm.targets.exporters.parts import (
    Export,
    File,
    Rows,
    extension,
    partner_files,
    text_file,
)

_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:?\d\d)?)?)?")
_ROWS_THAT_DECIDE = 10_000
"""datasets infers a column's type from the first 10 MB of each split, and the splits must agree."""


def _files(row: ClipRow) -> dict[str, tuple[str, str]]:
    """For each column of audio, the file's name and the clip."""
    named = {f"{role}_file_name": file for role, file in partner_files(row).items()}
    return {"file_name": (row.id + extension(row), row.path), **named}


class _Metadata:
    """The cells of metadata.jsonl, in a form from which datasets infers one type for each column.

    It cannot type a list that is always empty, so that is written as JSON text. It takes a column of
    dates for timestamps, so a date among other texts gets a space after it.
    """

    def __init__(self, rows: Rows) -> None:
        self.columns = Columns(rows)
        self._as_text: set[str] = {
            name
            for name in self.columns.lists
            for split_rows in rows.by_split().values()
            if not any(row[name] for row in islice(split_rows, _ROWS_THAT_DECIDE))
        }
        self._with_dates: set[str] = set()
        self._with_others: set[str] = set()
        for row in rows:
            for name, value in self.columns.cells(row).items():
                (self._with_dates if _is_date(value) else self._with_others).add(name)

    def line(self, row: ClipRow) -> str:
        cells = self.columns.cells(row)
        for name in self._as_text:
            cells[name] = json.dumps(cells[name], ensure_ascii=False)
        for name in self._with_dates & self._with_others:
            if _is_date(cells[name]):
                cells[name] += " "
        return json.dumps({column: name for column, (name, _) in _files(row).items()} | cells)

    def features(self, first: ClipRow) -> list[dict[str, Any]]:
        """The columns, as a dataset's card declares them."""
        audio = [column.removesuffix("file_name").removesuffix("_") for column in _files(first)]
        features = [{"name": name or "audio", "dtype": "audio"} for name in audio]
        cells = self.columns.cells(first)
        return features + [{"name": name, **self._type(name, cells[name])} for name in cells]

    def _type(self, name: str, value: object) -> dict[str, Any]:
        if name == "label":
            return {"dtype": {"class_label": {"names": self.columns.classes}}}
        if name in self._as_text:
            return {"dtype": "string"}
        if name == "labels":
            return {"list": "string"}
        if name == "events":
            return {"list": [{"name": key, "dtype": kind} for key, kind in EVENT_TYPES.items()]}
        return {"dtype": VALUE_TYPES[type(value)] if name in self._with_others else "timestamp[s]"}


def _is_date(value: object) -> bool:
    return isinstance(value, str) and _DATE.fullmatch(value) is not None


def _card(export: Export, metadata: _Metadata) -> list[str]:
    """A README.md that names the classes. datasets reads them only under `configs`."""
    checksum = zlib.crc32(raw_bytes(export.folder))
    for row in export.rows:
        checksum = zlib.crc32(f"{row.split}{metadata.line(row)}".encode(), checksum)
    files = {split: f"{split_name(split)}/*" for split in export.rows.by_split()}
    return card_lines(files, metadata.features(export.first), checksum)


def _next_steps(export: Export, *, has_classes: bool) -> list[str]:
    loading = 'load_dataset("audiofolder", data_dir=sys.argv[1])'
    if has_classes:
        loading = "load_dataset(sys.argv[1])"
    script = f"import sys, datasets; print(datasets.{loading})"
    steps = ["To load it with datasets, run:", command("python", "-c", script, export.folder)]
    splits = export.rows.by_split()
    if has_classes and "train" in splits and "val" in splits:
        values = {
            "model_name_or_path": "facebook/wav2vec2-base",
            "dataset_name": export.folder,
            "remove_unused_columns": False,
            "output_dir": f"{export.folder}-model",
        }
        steps += [
            "To train a classifier, run this script from the examples of transformers aec03e5:",
            command(
                "python", "run_audio_classification.py", *flags(values), "--do_train", "--do_eval"
            ),
        ]
    return steps


def huggingface(export: Export) -> Iterator[File]:
    """A folder for each split, always: without, a clip with `test` in its name becomes the dataset."""
    metadata = _Metadata(export.rows)
    has_classes = bool(metadata.columns.classes)
    export.next_steps = _next_steps(export, has_classes=has_classes)
    for split, rows in export.rows.by_split().items():
        folder = split_name(split)
        yield from (
            File(f"{folder}/{name}", clip) for row in rows for name, clip in _files(row).values()
        )
        yield text_file(f"{folder}/metadata.jsonl", map(metadata.line, rows))
    if has_classes:
        yield text_file("README.md", _card(export, metadata))

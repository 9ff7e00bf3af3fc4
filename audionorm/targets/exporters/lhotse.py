"""A Lhotse CutSet."""

import gzip
import json
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from audionorm.core.input_paths import is_url
from audionorm.core.rows import ClipRow
from audionorm.targets.exporters.parts import (
    Export,
    File,
    Rows,
    audio_name,
    flat_columns,
    sound_labels,
)


def _cut(row: ClipRow, path: str) -> dict[str, Any]:
    """A row as a cut. Unknown keys break loading, so the split goes under `custom`."""
    channels = list(range(row.channels))
    whole = {"start": 0, "duration": row.duration, "channel": channels if row.channels > 1 else 0}
    custom = sound_labels(row) | flat_columns(row.extra)
    if row.text_source not in (None, "list"):
        custom["text_source"] = row.text_source
    custom |= {f"scores.{name}": score for name, score in row.scores.items()}
    labels = {"text": row.text, "speaker": row.speaker, "language": row.language, "custom": custom}
    said = {key: value for key, value in labels.items() if value}
    return {
        "id": row.id,
        **whole,
        "supervisions": [{"id": row.id, "recording_id": row.id, **whole, **said}],
        "recording": {
            "id": row.id,
            "sources": [
                {"type": "url" if is_url(path) else "file", "channels": channels, "source": path}
            ],
            "sampling_rate": row.sample_rate,
            "num_samples": row.num_samples,
            "duration": row.duration,
            "channel_ids": channels,
        },
        "custom": {"split": row.split},
        "type": "MultiCut" if row.channels > 1 else "MonoCut",
    }


def lhotse(export: Export) -> Iterator[File]:
    """The training cuts as cuts.jsonl.gz, and each held-out split in a file of its own."""

    def write(rows: Rows, file: BinaryIO) -> None:
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
            for row in rows:
                packed.write(
                    json.dumps(_cut(row, export.absolute(audio_name(row)))).encode() + b"\n"
                )

    cut_sets = {
        "cuts.jsonl.gz" if split == "train" else f"cuts_{split}.jsonl.gz": rows
        for split, rows in export.rows.by_split().items()
    }
    first = export.absolute(next(iter(cut_sets)))
    export.then_run("To see it in Lhotse, run:", "lhotse", "cut", "describe", first)
    yield from (File(audio_name(row), row.path) for row in export.rows)
    yield from (File(file_name, partial(write, rows)) for file_name, rows in cut_sets.items())

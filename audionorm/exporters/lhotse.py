"""A Lhotse CutSet."""

import gzip
import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from audionorm.exporters.parts import Export, File, extension, flat_columns
from audionorm.rows import ClipRow


def _cut(row: ClipRow, path: str) -> dict[str, Any]:
    """A row as a cut. Unknown keys break loading, so the split goes under `custom`."""
    channels = list(range(row.channels))
    whole = {"start": 0, "duration": row.duration, "channel": channels if row.channels > 1 else 0}
    custom = flat_columns(row.extra) | (
        {} if row.text_source in (None, "list") else {"text_source": row.text_source}
    )
    custom |= {f"scores.{name}": score for name, score in row.scores.items()}
    labels = {"text": row.text, "speaker": row.speaker, "language": row.language, "custom": custom}
    said = {key: value for key, value in labels.items() if value}
    return {
        "id": row.id,
        **whole,
        "supervisions": [{"id": row.id, "recording_id": row.id, **whole, **said}],
        "recording": {
            "id": row.id,
            "sources": [{"type": "file", "channels": channels, "source": path}],
            "sampling_rate": row.sample_rate,
            "num_samples": row.num_samples,
            "duration": row.duration,
            "channel_ids": channels,
        },
        "custom": {"split": row.split},
        "type": "MultiCut" if row.channels > 1 else "MonoCut",
    }


def lhotse(export: Export) -> Iterator[File]:
    """cuts.jsonl.gz, of cuts with absolute paths."""
    names = [f"audio/{row.id}{extension(row)}" for row in export.rows]
    paths = list(map(export.absolute, names))

    def write(file: BinaryIO) -> None:
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) as packed:
            for row, path in zip(export.rows, paths, strict=True):
                packed.write(json.dumps(_cut(row, path)).encode() + b"\n")

    export.then_run(
        "To see it in Lhotse, run:", "lhotse", "cut", "describe", export.absolute("cuts.jsonl.gz")
    )
    yield from (File(name, row.path) for name, row in zip(names, export.rows, strict=True))
    yield File("cuts.jsonl.gz", write)

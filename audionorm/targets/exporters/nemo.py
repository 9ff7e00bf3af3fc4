"""NeMo's manifests."""

import json
import math
from collections.abc import Iterator

from audionorm.core.findings import warning
from audionorm.core.formatting import command
from audionorm.core.rows import ClipRow, labels_in_use
from audionorm.targets.exporters.parts import (
    Export,
    File,
    audio_name,
    flat_columns,
    sound_labels,
    text_file,
)

_KEYS = {"language": "lang"}
_SECTIONS = {"train": "train_ds", "val": "validation_ds", "test": "test_ds"}


def exact_duration(samples: int, rate: int) -> float:
    """A duration that NeMo turns back into `samples`. With `samples / rate` it can be one short."""
    duration = samples / rate
    while int(duration * rate) < samples:
        duration = math.nextafter(duration, math.inf)
    return duration


def nemo(export: Export) -> Iterator[File]:
    """A JSONL file for each split, in ASCII."""
    labels = ["text", "speaker", *labels_in_use(export.rows)]
    if export.first.channels > 1:
        message = "The clips are stereo, and most of NeMo's models take mono."
        fix = "Set channel_selector: average in its dataset's config."
        export.findings.append(warning("channels", export.folder, message, fix))

    def line(row: ClipRow) -> str:
        duration = exact_duration(row.num_samples, row.sample_rate)
        return json.dumps(
            {
                "audio_filepath": export.absolute(audio_name(row)),
                "duration": duration,
                **{_KEYS.get(label, label): row[label] for label in labels if row[label]},
                **({"label": row.labels[0]} if len(row.labels) == 1 else {}),
                **sound_labels(row),
                **flat_columns(row.extra),
                **{f"scores.{name}": score for name, score in row.scores.items()},
            }
        )

    paths = [
        f"model.{_SECTIONS[split]}.manifest_filepath={export.absolute(f'{split}.jsonl')}"
        for split in export.rows.by_split()
    ]
    export.next_steps = ["Add this to the command line of a NeMo training script:", command(*paths)]
    yield from (File(audio_name(row), row.path) for row in export.rows)
    for split, rows in export.rows.by_split().items():
        yield text_file(f"{split}.jsonl", map(line, rows))

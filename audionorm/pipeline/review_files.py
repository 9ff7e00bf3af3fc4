"""Record the clips that a run has left out, and its voices, for `review` to show."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.rows import ClipRow, Row
from audionorm.dataset import Dataset, Plan, voice_rows
from audionorm.store import (
    DROPPED,
    VOICES,
    DroppedClip,
    ManifestRows,
    Store,
    dropped_clips,
    encode_rows,
)


def write_review_files(dataset: Dataset, plan: Plan, store: Store, *, has_models: bool) -> None:
    """Call it before the dataset is published."""
    output = plan.output
    dropped = dataset.dropped_rows()
    if has_models and dataset.dropped:
        earlier = chain((row.clip for row in dropped_clips(output)), ManifestRows(output))
        dropped = _with_earlier_texts(dropped, earlier)
    if not dataset.clips:  # An earlier dataset then stays as it is.
        published = {row.id for row in ManifestRows(output)}
        dropped = (row for row in dropped if row.clip.id not in published)
    voices = voice_rows(plan.voices, chain(dataset.clips, dataset.dropped)) if plan.voices else []

    def write(name: str, rows: Iterable[Row], *, has_rows: bool) -> None:
        if has_rows or os.path.exists(output.path(name)):
            store.write(name, encode_rows(rows))

    write(DROPPED, dropped, has_rows=bool(dataset.dropped))
    write(VOICES, voices, has_rows=bool(voices))


def _with_earlier_texts(
    dropped: Iterable[DroppedClip], earlier: Iterable[ClipRow]
) -> Iterator[DroppedClip]:
    """No model writes a text for a clip that is left out, so it shows the one that it had."""
    written = Table(tuple[str, str])
    for clip in earlier:
        if clip.text and clip.text_source in ("recognized", "aligned"):
            written.add(clip.id, (clip.text, clip.text_source))
    for row in dropped:
        if row.clip.text_source is None and (known := written.last(row.clip.id)):
            text, text_source = known
            row = replace(row, clip=replace(row.clip, text=text, text_source=text_source))
        yield row

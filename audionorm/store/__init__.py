"""The output folder: its files, journals and locks. Data first, then the record that points to it.

`Output` is the folder, and the names in capitals are its files. A run changes it through a `Store`.
`DatasetInfo`, `ManifestRows`, `Filelists` and `History` read what a run has left.
"""

from audionorm.store.batches import DurationSampler, collate
from audionorm.store.export_record import EXPORT_RECORD, ExportRecord
from audionorm.store.extra_columns import ExtraColumns, common_scores
from audionorm.store.filelists import Filelists, unapplied_corrections, unapplied_edits
from audionorm.store.findings_file import (
    describe_findings,
    findings_of_run,
    first_errors,
    input_errors,
)
from audionorm.store.history import (
    History,
    read_history,
    write_history,
)
from audionorm.store.info import FORMAT_VERSION, DatasetInfo
from audionorm.store.journal import Journal, latest_resampler
from audionorm.store.layout import ClipLayout
from audionorm.store.manifest import (
    REMAKE,
    ManifestRows,
    PathSet,
    clip_rows,
    differing_rows,
    encode_rows,
    exact_names,
    format_of,
    missing_clip,
    no_clips,
    read_rows,
)
from audionorm.store.migration import plain_list_name
from audionorm.store.named_clips import (
    NAMED_CLIPS,
    NamedClip,
    read_earlier_clips,
    read_named_clips,
    write_named_clips,
)
from audionorm.store.output import (
    CLIPS,
    CORRECTIONS,
    DATASET,
    FINDINGS,
    HELD,
    LISTS,
    MANIFEST,
    PRIVATE,
    REPORT,
    SOURCES,
    SPLIT_HISTORY,
    VOICE_HISTORY,
    Output,
)
from audionorm.store.provenance import has_same_bytes, output_rates, with_proof
from audionorm.store.review_files import (
    DROPPED,
    VOICES,
    DroppedClip,
    VoiceRow,
    dropped_clips,
    read_voices,
)
from audionorm.store.shards import Receipt, latest_receipts
from audionorm.store.store import StagedFile, Store
from audionorm.store.verify_record import VerifyRecord

__all__ = [
    "CLIPS",
    "CORRECTIONS",
    "DATASET",
    "DROPPED",
    "EXPORT_RECORD",
    "FINDINGS",
    "FORMAT_VERSION",
    "HELD",
    "LISTS",
    "MANIFEST",
    "NAMED_CLIPS",
    "PRIVATE",
    "REMAKE",
    "REPORT",
    "SOURCES",
    "SPLIT_HISTORY",
    "VOICES",
    "VOICE_HISTORY",
    "ClipLayout",
    "DatasetInfo",
    "DroppedClip",
    "DurationSampler",
    "ExportRecord",
    "ExtraColumns",
    "Filelists",
    "History",
    "Journal",
    "ManifestRows",
    "NamedClip",
    "Output",
    "PathSet",
    "Receipt",
    "StagedFile",
    "Store",
    "VerifyRecord",
    "VoiceRow",
    "clip_rows",
    "collate",
    "common_scores",
    "describe_findings",
    "differing_rows",
    "dropped_clips",
    "encode_rows",
    "exact_names",
    "findings_of_run",
    "first_errors",
    "format_of",
    "has_same_bytes",
    "input_errors",
    "latest_receipts",
    "latest_resampler",
    "missing_clip",
    "no_clips",
    "output_rates",
    "plain_list_name",
    "read_earlier_clips",
    "read_history",
    "read_named_clips",
    "read_rows",
    "read_voices",
    "unapplied_corrections",
    "unapplied_edits",
    "with_proof",
    "write_history",
    "write_named_clips",
]

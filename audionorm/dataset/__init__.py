"""The steps that depend on the whole set: labels, duplicates, filters, splits and totals."""

from audionorm.dataset.assembly import Dataset, assemble
from audionorm.dataset.classes import classify
from audionorm.dataset.clip_names import find_corrections
from audionorm.dataset.cuts import SourceCuts
from audionorm.dataset.dedup import deduplicate
from audionorm.dataset.filters import apply_filters
from audionorm.dataset.labels import label
from audionorm.dataset.list_edits import find_edits
from audionorm.dataset.list_kinds import clip_lists, is_clip_list, target_of_lists
from audionorm.dataset.mending import report_cuts
from audionorm.dataset.path_labels import PathLabels
from audionorm.dataset.plan import Plan
from audionorm.dataset.scores import add_scores
from audionorm.dataset.selection import select
from audionorm.dataset.source_rows import FLAG_PROBLEMS, late_events
from audionorm.dataset.splits import split_clips
from audionorm.dataset.splits.copies import Audio, find_copies, holdout_audio, unsearchable_holdout
from audionorm.dataset.voice_report import (
    intruder_finding,
    report_voices,
    shared_voice_findings,
    voice_rows,
)
from audionorm.dataset.voices import keep_voices, voice_corrections

__all__ = [
    "FLAG_PROBLEMS",
    "Audio",
    "Dataset",
    "PathLabels",
    "Plan",
    "SourceCuts",
    "add_scores",
    "apply_filters",
    "assemble",
    "classify",
    "clip_lists",
    "deduplicate",
    "find_copies",
    "find_corrections",
    "find_edits",
    "holdout_audio",
    "intruder_finding",
    "is_clip_list",
    "keep_voices",
    "label",
    "late_events",
    "report_cuts",
    "report_voices",
    "select",
    "shared_voice_findings",
    "split_clips",
    "target_of_lists",
    "unsearchable_holdout",
    "voice_corrections",
    "voice_rows",
]

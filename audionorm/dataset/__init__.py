"""The steps that depend on the whole set: labels, duplicates, filters, splits and totals."""

from audionorm.dataset.assembly import Dataset, assemble
from audionorm.dataset.classes import classify
from audionorm.dataset.clip_names import find_corrections
from audionorm.dataset.copies import HOLDOUT, Audio, find_copies
from audionorm.dataset.dedup import deduplicate
from audionorm.dataset.filters import apply_filters
from audionorm.dataset.hold_out import leave_out_copies
from audionorm.dataset.labels import label
from audionorm.dataset.list_edits import clip_lists, find_edits, is_clip_list, target_of_lists
from audionorm.dataset.plan import Plan
from audionorm.dataset.selection import select
from audionorm.dataset.source_rows import FLAG_PROBLEMS
from audionorm.dataset.splits import split

__all__ = [
    "FLAG_PROBLEMS",
    "HOLDOUT",
    "Audio",
    "Dataset",
    "Plan",
    "apply_filters",
    "assemble",
    "classify",
    "clip_lists",
    "deduplicate",
    "find_copies",
    "find_corrections",
    "find_edits",
    "is_clip_list",
    "label",
    "leave_out_copies",
    "select",
    "split",
    "target_of_lists",
]

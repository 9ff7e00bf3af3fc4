"""What depends on the whole set: labels, duplicates, filters, splits and totals."""

from audionorm.dataset.assembly import Dataset, finalize
from audionorm.dataset.copies import HOLDOUT, Audio, find_copies
from audionorm.dataset.labels import Labels
from audionorm.dataset.list_edits import clip_lists, find_edits, target_of_lists
from audionorm.dataset.plan import Plan, make_plan
from audionorm.dataset.selection import ResultOf
from audionorm.dataset.source_rows import FLAG_PROBLEMS

__all__ = [
    "FLAG_PROBLEMS",
    "HOLDOUT",
    "Audio",
    "Dataset",
    "Labels",
    "Plan",
    "ResultOf",
    "clip_lists",
    "finalize",
    "find_copies",
    "find_edits",
    "make_plan",
    "target_of_lists",
]

"""The lists that trainers take: their formats, and writing, reading and recognizing them."""

from audionorm.targets.lists.contents import Locate, TrainerList, trainer_lines
from audionorm.targets.lists.formats import RowFormat, json_format
from audionorm.targets.lists.reading import read_edited_list, read_list, reads_list
from audionorm.targets.lists.row_reader import is_absolute
from audionorm.targets.lists.sample import ListSample, Match
from audionorm.targets.lists.spec import ExportLayout, Files, ListOptions, Lists
from audionorm.targets.lists.writer import (
    UNNAMED_SPEAKER,
    UNTRANSCRIBED,
    is_untranscribed_list,
    listed_splits,
    write_lists,
)

__all__ = [
    "UNNAMED_SPEAKER",
    "UNTRANSCRIBED",
    "ExportLayout",
    "Files",
    "ListOptions",
    "ListSample",
    "Lists",
    "Locate",
    "Match",
    "RowFormat",
    "TrainerList",
    "is_absolute",
    "is_untranscribed_list",
    "json_format",
    "listed_splits",
    "read_edited_list",
    "read_list",
    "reads_list",
    "trainer_lines",
    "write_lists",
]

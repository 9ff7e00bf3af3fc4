"""The input files: in folders, in archives and at URLs."""

from audionorm.inputs import remote
from audionorm.inputs.archives.names import OTHER_COLUMN, ROW_KEY
from audionorm.inputs.decoding import decode_all, make_executor, read_tracks
from audionorm.inputs.discovery import (
    DiscoverOptions,
    InputFiles,
    list_files,
    require_audio,
    require_inputs,
)
from audionorm.inputs.fetch import map_files
from audionorm.inputs.folder import glob_test, is_audio, look_at, search, search_input
from audionorm.inputs.pairs import pair_up
from audionorm.inputs.remote import slashed
from audionorm.inputs.role_globs import require_distinct, split_glob
from audionorm.inputs.tree import InputTree, reading_inputs, the_tree

__all__ = [
    "OTHER_COLUMN",
    "ROW_KEY",
    "DiscoverOptions",
    "InputFiles",
    "InputTree",
    "decode_all",
    "glob_test",
    "is_audio",
    "list_files",
    "look_at",
    "make_executor",
    "map_files",
    "pair_up",
    "read_tracks",
    "reading_inputs",
    "remote",
    "require_audio",
    "require_distinct",
    "require_inputs",
    "search",
    "search_input",
    "slashed",
    "split_glob",
    "the_tree",
]

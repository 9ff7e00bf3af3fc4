"""The input files: in folders, in archives and at URLs."""

from audionorm.inputs import remote
from audionorm.inputs.archives.names import OTHER_COLUMN, ROW_KEY
from audionorm.inputs.decoding import decode_all, read_tracks
from audionorm.inputs.discovery import (
    DiscoverOptions,
    InputFiles,
    list_files,
    require_audio,
    require_inputs,
)
from audionorm.inputs.fetch import map_files
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.folder import glob_test, is_audio, search, search_input
from audionorm.inputs.local_files import local_file
from audionorm.inputs.pairs import pair_up
from audionorm.inputs.remote import slashed
from audionorm.inputs.roots import folder_prefix, given_paths, make_roots

__all__ = [
    "OTHER_COLUMN",
    "ROW_KEY",
    "DiscoverOptions",
    "InputFileSystem",
    "InputFiles",
    "decode_all",
    "folder_prefix",
    "given_paths",
    "glob_test",
    "is_audio",
    "list_files",
    "local_file",
    "make_roots",
    "map_files",
    "pair_up",
    "read_tracks",
    "remote",
    "require_audio",
    "require_inputs",
    "search",
    "search_input",
    "slashed",
]

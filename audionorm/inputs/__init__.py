"""The input files: in folders, in archives and at URLs.

An `InputFileSystem` opens any such path. `discover` finds a run's files through one, and returns
them as `InputFiles`. `map_files` and `decode_all` have workers read them, and first fetch those that
a worker cannot open. Nothing here knows what a text file says.
"""

from audionorm.inputs import remote
from audionorm.inputs.decoding import decode_all, read_headers, read_subtitle_tracks
from audionorm.inputs.discovery import discover, discover_path
from audionorm.inputs.fetch import map_files
from audionorm.inputs.file_system import InputFileSystem
from audionorm.inputs.folder import is_audio, search, search_input
from audionorm.inputs.input_files import InputFiles, InputGroup
from audionorm.inputs.kinds import is_resource_fork, may_be_text
from audionorm.inputs.local_files import local_file
from audionorm.inputs.pairs import pair_up
from audionorm.inputs.roots import folder_prefix, given_paths, make_roots

__all__ = [
    "InputFileSystem",
    "InputFiles",
    "InputGroup",
    "decode_all",
    "discover",
    "discover_path",
    "folder_prefix",
    "given_paths",
    "is_audio",
    "is_resource_fork",
    "local_file",
    "make_roots",
    "map_files",
    "may_be_text",
    "pair_up",
    "read_headers",
    "read_subtitle_tracks",
    "remote",
    "search",
    "search_input",
]

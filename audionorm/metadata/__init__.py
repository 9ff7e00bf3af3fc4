"""What lists, subtitles and corpora say about the audio: texts, times, speakers and splits.

`attach_metadata` turns a run's files into sources, and `read_metadata` does so for an audit. Both
read only names and text files. `finding/` finds the files that describe audio. `lists/` reads those
about many recordings, and `sidecars/` and `timed/` those about one. `corpora.py` is the table of
public corpora. This package also reads and writes corrections.jsonl.
"""

from audionorm.metadata.attach import attach_metadata, read_metadata
from audionorm.metadata.corrections import (
    append_corrections,
    correction,
    parse_correction,
    read_corrections,
    remove_last_corrections,
    voice_correction,
)
from audionorm.metadata.lists.cells import Kind, kind_of
from audionorm.metadata.lists.columns import is_known_header
from audionorm.metadata.lists.formats import LIST_FORMATS, open_list
from audionorm.metadata.lists.kaldi import source_as_speaker
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.records import without_spreadsheet_cells
from audionorm.metadata.manifests import list_holdout, read_manifests
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.scores import UserScores, read_scores
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.splits import NamedSplits

__all__ = [
    "AUDIO_FOLDERS",
    "LIST_FORMATS",
    "InputMetadata",
    "Kind",
    "ListFile",
    "NamedSplits",
    "SpeakerNames",
    "TargetOptions",
    "UserScores",
    "append_corrections",
    "attach_metadata",
    "correction",
    "is_known_header",
    "kind_of",
    "list_holdout",
    "open_list",
    "parse_correction",
    "read_corrections",
    "read_manifests",
    "read_metadata",
    "read_scores",
    "remove_last_corrections",
    "source_as_speaker",
    "voice_correction",
    "without_spreadsheet_cells",
]

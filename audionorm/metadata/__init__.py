"""What lists, subtitles and corpora say about the audio: texts, times, speakers and splits."""

from audionorm.core.markup import find_markup, markup_finding, strip_markup, tidy_text
from audionorm.core.speaker_ids import (
    SPEAKERS,
    check_ids,
    is_id,
    number_speakers,
    read_speaker_ids,
    similar_names,
)
from audionorm.core.split_names import held_out_first, split_named, split_of_list, split_word
from audionorm.core.texts import (
    HAN,
    HANGUL,
    KANA,
    check_text_rate,
    join_texts,
    letters,
    spoken_letters,
)
from audionorm.metadata.attach import attach_metadata, read_metadata
from audionorm.metadata.clip_matcher import ClipMatcher, shared_prefixes
from audionorm.metadata.corrections import (
    append_corrections,
    correction,
    read_corrections,
    take_back,
)
from audionorm.metadata.lists.columns import is_known_header
from audionorm.metadata.lists.formats import LIST_FORMATS, open_list
from audionorm.metadata.lists.guess import Kind, kind_of
from audionorm.metadata.lists.kaldi import stand_in_speaker
from audionorm.metadata.lists.listing import ListFile, Rows
from audionorm.metadata.lists.records import without_spreadsheet_cells
from audionorm.metadata.manifests import list_holdout, read_manifests
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.metadata.old_names import (
    IndexedMetadata,
    Metadata,
    Scope,
    Shared,
    list_inputs,
    report_leftovers,
)
from audionorm.metadata.records import InputMetadata, TargetOptions
from audionorm.metadata.speakers import SpeakerNames
from audionorm.metadata.splits import NamedSplits

__all__ = [
    "AUDIO_FOLDERS",
    "HAN",
    "HANGUL",
    "KANA",
    "LIST_FORMATS",
    "SPEAKERS",
    "ClipMatcher",
    "IndexedMetadata",
    "InputMetadata",
    "Kind",
    "ListFile",
    "Metadata",
    "NamedSplits",
    "Rows",
    "Scope",
    "Shared",
    "SpeakerNames",
    "TargetOptions",
    "append_corrections",
    "attach_metadata",
    "check_ids",
    "check_text_rate",
    "correction",
    "find_markup",
    "held_out_first",
    "is_id",
    "is_known_header",
    "join_texts",
    "kind_of",
    "letters",
    "list_holdout",
    "list_inputs",
    "markup_finding",
    "number_speakers",
    "open_list",
    "read_corrections",
    "read_manifests",
    "read_metadata",
    "read_speaker_ids",
    "report_leftovers",
    "shared_prefixes",
    "similar_names",
    "split_named",
    "split_of_list",
    "split_word",
    "spoken_letters",
    "stand_in_speaker",
    "strip_markup",
    "take_back",
    "tidy_text",
    "without_spreadsheet_cells",
]

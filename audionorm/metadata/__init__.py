"""What lists, subtitles and corpora say about the audio: texts, times, speakers and splits."""

from audionorm.metadata.assigned import assigned_paths
from audionorm.metadata.attach import Metadata, Shared
from audionorm.metadata.clip_matcher import ClipMatcher, shared_prefixes
from audionorm.metadata.corrections import (
    append_corrections,
    correction,
    read_corrections,
    take_back,
)
from audionorm.metadata.inputs import list_holdout, list_inputs
from audionorm.metadata.leftovers import report_leftovers
from audionorm.metadata.lists.columns import is_known_header
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.guess import Kind, kind_of
from audionorm.metadata.lists.kaldi import stand_in_speaker
from audionorm.metadata.lists.listing import ListFile, Rows
from audionorm.metadata.lists.records import without_spreadsheet_cells
from audionorm.metadata.markup import (
    find_markup,
    join_texts,
    letters,
    markup_finding,
    strip_markup,
    tidy_text,
)
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.metadata.merged_speakers import MergedSpeakers
from audionorm.metadata.scope import Scope
from audionorm.metadata.speakers import (
    SPEAKERS,
    SpeakerNames,
    check_ids,
    is_id,
    number_speakers,
    read_speaker_ids,
    similar_names,
)
from audionorm.metadata.speaking_rate import HAN, HANGUL, KANA, check_text_rate, spoken_letters
from audionorm.metadata.splits import (
    NamedSplits,
    held_out_first,
    split_named,
    split_of_list,
    split_word,
)

__all__ = [
    "AUDIO_FOLDERS",
    "HAN",
    "HANGUL",
    "KANA",
    "SPEAKERS",
    "ClipMatcher",
    "Kind",
    "ListFile",
    "MergedSpeakers",
    "Metadata",
    "NamedSplits",
    "Rows",
    "Scope",
    "Shared",
    "SpeakerNames",
    "append_corrections",
    "assigned_paths",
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

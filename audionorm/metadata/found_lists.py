"""Find the lists in an input that no setting names, by their names and their first bytes."""

import dataclasses
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from msgspec.structs import replace

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.split_names import split_word
from audionorm.inputs import InputFileSystem
from audionorm.metadata.group_files import GroupFiles
from audionorm.metadata.lists.formats import has_list_name
from audionorm.metadata.lists.guess import Kind, kind_of
from audionorm.metadata.lists.listing import Listing
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.store import EXPORT_RECORD, ExportRecord

METADATA_CSV = "metadata.csv"
"""The one list that is read under `corpus: none` too."""

_HELD_OUT_LISTS = {"metadata_val.csv": "val", "metadata_test.csv": "test"}
"""Beside a metadata.csv, these hold the other splits. The ljspeech export writes them."""

_LIST_EXTENSION = r"\.(csv|tsv|txt|list|jsonl?)(\.gz)?"
_TRANSCRIPT_LIST_NAME = re.compile(
    rf"(metadata(_val|_test)?|transcript\w*|.*\.trans|.*manifest.*){_LIST_EXTENSION}"
)
_COPY_OR_RESULT_NAME = re.compile(
    r"(?<![a-z])(old|bak|backup|copy|orig\w*|new|cleaned|phon\w*|hyp\w*|pred\w*|results?"
    r"|transla\w*|log)(?![a-z])"
)
_TOOLKIT_KEYS = re.compile(rb'"(audio_filepath|supervisions|recording_id)"')
_HEAD_BYTES = 2**14
_SAMPLE_ROWS = 200


def find_lists(files: GroupFiles) -> dict[str, str]:
    """The path of each file that may be a list of a group, and the folder of its input."""
    fs, config = files.fs, files.config
    lists = {}
    for file in files.other_files():
        is_sidecar = file.path.lower().endswith((".txt", ".json")) and files.audio_beside(file.path)
        if not is_sidecar and may_be_list(fs, file.path, config.corpus):
            lists[file.path] = fs.home(files.roots[file.input].path)
    if config.corpus != "none":
        for path in _lists_above(files):
            lists[path] = os.path.dirname(path)
    return lists


def _lists_above(files: GroupFiles) -> Iterator[str]:
    """The lists beside an input such as LJSpeech's wavs, unless this output's export wrote them."""
    for root in files.roots.values():
        parent, name = os.path.split(root.path)
        path = os.path.join(parent, METADATA_CSV)
        if name.lower() not in AUDIO_FOLDERS or not files.fs.isfile(path):
            continue
        if not ExportRecord(parent).is_from(files.config.output or ""):
            yield path
            held_out = [os.path.join(parent, list_name) for list_name in _HELD_OUT_LISTS]
            yield from filter(files.fs.isfile, held_out)


def held_out_split(fs: InputFileSystem, path: str) -> str | None:
    """The split of a metadata_val.csv or a metadata_test.csv that lies beside a metadata.csv."""
    folder, name = os.path.split(path)
    if name in _HELD_OUT_LISTS and fs.isfile(os.path.join(folder, METADATA_CSV)):
        return _HELD_OUT_LISTS[name]
    return None


def may_be_list(fs: InputFileSystem, path: str, corpus: str) -> bool:
    """Whether a file is worth reading as a list. Whether it is one shows when it is read."""
    if os.path.basename(path) == METADATA_CSV:
        return True
    name = os.path.basename(path).lower()
    if corpus == "none" or name.startswith("._") or _COPY_OR_RESULT_NAME.search(name):
        return False
    if is_named_as_transcripts(path):
        return True
    if re.search(f"{_LIST_EXTENSION}$", name) and split_word(name):
        return True
    if name.endswith(".jsonl.gz"):
        return "cuts" in name or "supervisions" in name
    return name.endswith((".json", ".jsonl")) and bool(_TOOLKIT_KEYS.search(read_head(fs, path)))


def is_named_as_transcripts(path: str) -> bool:
    name = os.path.basename(path).lower()
    return has_list_name(name) or _TRANSCRIPT_LIST_NAME.fullmatch(name) is not None


def holds_transcripts(fs: InputFileSystem, path: str) -> bool:
    """Whether a list's texts are known to be spoken: its name says so, or an export of ours wrote it."""
    record = os.path.join(os.path.dirname(path), EXPORT_RECORD)
    return is_named_as_transcripts(path) or fs.isfile(record)


def read_head(fs: InputFileSystem, path: str) -> bytes:
    """A file's first bytes, without the zeros of UTF-16. Nothing, if it cannot be read."""
    with suppress(OSError, ConfigError), fs.open(path) as file:
        return file.read(_HEAD_BYTES).replace(b"\0", b"")
    return b""


def with_words_as_labels(listing: Listing) -> Listing:
    """A list such as train.csv with no header, whose texts are single words, holds classes."""
    if listing.has_header or "text" not in listing.columns:
        return listing
    sample = list(islice(listing.rows, _SAMPLE_ROWS))
    texts = [row.text for row in sample if isinstance(row, Segment) and row.text]
    rows = chain(sample, listing.rows)
    if any(kind_of(text) > Kind.NAME or " " in text for text in texts):
        return dataclasses.replace(listing, rows=rows)
    columns = ["extra.label" if name == "text" else name for name in listing.columns]
    return dataclasses.replace(listing, rows=map(_text_as_label, rows), columns=columns)


def _text_as_label(row: Segment | Finding) -> Segment | Finding:
    if isinstance(row, Segment) and row.text:
        return replace(row, text=None, extra={**row.extra, "label": row.text})
    return row

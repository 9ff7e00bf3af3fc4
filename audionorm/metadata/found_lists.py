"""Find the lists in an input that no setting names, by their names and their first bytes."""

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from msgspec.structs import replace

from audionorm.audio import has_audio_extension
from audionorm.core import input_paths
from audionorm.core.errors import ConfigError
from audionorm.core.records import AudioRef, Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.lists.guess import Kind, kind_of
from audionorm.metadata.lists.listing import Listing
from audionorm.metadata.match import AUDIO_FOLDERS
from audionorm.metadata.splits import split_word

METADATA_CSV = "metadata.csv"
"""The one list that is read under `corpus: none` too."""

_EXTENSION = r"\.(csv|tsv|txt|list|jsonl?)(\.gz)?"
_TRANSCRIPTS = re.compile(
    rf"(metadata|transcript\w*|.*\.trans|.*manifest.*){_EXTENSION}|.*\.stm|wav\.scp|txt\.done\.data"
)
_NOT_THE_TRUTH = re.compile(
    r"(?<![a-z])(old|bak|backup|copy|orig\w*|new|cleaned|phon\w*|hyp\w*|pred\w*|results?|transla\w*|log)(?![a-z])"
)
_TOOLKIT_KEYS = re.compile(rb'"(audio_filepath|supervisions|recording_id)"')
_EXTENSIONS_OF_IDS = ("", ".wav", ".flac", ".mp3", ".ogg", ".opus", ".m4a")
_HEAD_BYTES = 2**14


def head_of(fs: InputFileSystem, path: str) -> bytes:
    """A file's first bytes, without the zeros of UTF-16."""
    with suppress(OSError, ConfigError), fs.open(path) as file:
        return file.read(_HEAD_BYTES).replace(b"\0", b"")
    return b""


def is_named_as_transcripts(path: str) -> bool:
    return _TRANSCRIPTS.fullmatch(os.path.basename(path).lower()) is not None


def _is_candidate(fs: InputFileSystem, path: str) -> bool:
    name = os.path.basename(path).lower()
    if name.startswith("._") or _NOT_THE_TRUTH.search(name):
        return False
    if is_named_as_transcripts(path) or (re.search(f"{_EXTENSION}$", name) and split_word(name)):
        return True
    if name.endswith(".jsonl.gz"):
        return "cuts" in name or "supervisions" in name
    return (
        name.endswith((".json", ".jsonl")) and _TOOLKIT_KEYS.search(head_of(fs, path)) is not None
    )


def find_lists(fs: InputFileSystem, files: Iterable[AudioRef], corpus: str) -> Iterator[str]:
    """The files that may be lists of their input. Whether they are shows when they are read."""
    for file in files:
        name = os.path.basename(file.path)
        if name == METADATA_CSV or (corpus != "none" and _is_candidate(fs, file.path)):
            yield file.path


def with_labels_apart(listing: Listing) -> Listing:
    """A list such as train.csv with no header, whose texts are single words, holds classes."""
    if listing.has_header or "text" not in listing.columns:
        return listing
    first = list(islice(listing.rows, 200))
    texts = (row.text for row in first if isinstance(row, Segment) and row.text)
    rows = chain(first, listing.rows)
    if any(kind_of(text) > Kind.NAME or " " in text for text in texts):
        return dataclasses.replace(listing, rows=rows)
    labelled = (
        replace(row, text=None, extra={**row.extra, "label": row.text})
        if isinstance(row, Segment) and row.text
        else row
        for row in rows
    )
    columns = ["extra.label" if name == "text" else name for name in listing.columns]
    return dataclasses.replace(listing, rows=labelled, columns=columns)


def locate_audio(fs: InputFileSystem, row: Segment) -> str | None:
    """The file that a row names. A relative path may start at its list, above that, or here."""
    named = row.audio if os.sep == "\\" else row.audio.replace("\\", "/")
    folder = os.path.dirname(row.file)
    above = [os.path.join(folder, *[os.pardir] * steps) for steps in (1, 2)]
    starts = [folder, *(os.path.join(folder, name) for name in AUDIO_FOLDERS), *above, os.getcwd()]
    extensions = ("",) if has_audio_extension(named) else _EXTENSIONS_OF_IDS
    places = [os.path.join(start, named + end) for end in extensions for start in starts]
    if "/" in named:  # The set may have been moved since its list was written.
        parts = named.split("/")
        tails = ("/".join(parts[at:]) for at in range(1, len(parts) - 1))
        places += (os.path.join(start, tail) for tail in tails for start in (folder, *above))
    if input_paths.is_url(row.file):  # A remote list does not name the files of this machine.
        bucket = "/".join(row.file.replace(os.sep, "/").split("/")[:3]) + "/"
        places = [at for at in (named, *places) if at.replace(os.sep, "/").startswith(bucket)]
    return next(map(input_paths.normpath, filter(fs.isfile, places)), None)

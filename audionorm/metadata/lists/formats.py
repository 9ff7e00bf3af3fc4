"""Decide a list's format, once, and read it in that."""

import os
import re
from collections.abc import Callable
from functools import partial
from itertools import dropwhile, islice

from audionorm.core.errors import ConfigError
from audionorm.inputs import ROW_KEY
from audionorm.metadata.lists.columns import name_columns
from audionorm.metadata.lists.delimited import read_delimited
from audionorm.metadata.lists.gigaspeech import read_gigaspeech
from audionorm.metadata.lists.json_lists import json_objects, read_json, read_json_lines
from audionorm.metadata.lists.kaldi import KALDI_FILES, is_kaldi_folder, read_kaldi
from audionorm.metadata.lists.keyed import read_festival, read_keyed
from audionorm.metadata.lists.lhotse import is_lhotse, read_lhotse
from audionorm.metadata.lists.listing import ListFile, Listing
from audionorm.metadata.lists.marks import KEYED, MARKS, plain_format
from audionorm.metadata.lists.stm import read_stm

READERS: dict[str, Callable[[ListFile], Listing]] = {
    **{name: partial(read_delimited, mark=mark) for name, mark in MARKS.items()},
    **{name: partial(read_keyed, name=name) for name in KEYED},
    "festival": read_festival,
    "jsonl": read_json_lines,
    "nemo": read_json_lines,
    "json": read_json,
    "lhotse": read_lhotse,
    "kaldi": read_kaldi,
    "stm": read_stm,
    "gigaspeech": read_gigaspeech,
}
"""By the values of `text.format`."""

TOOLKITS = ("kaldi", "nemo", "lhotse")
"""Their manifests say which audio a dataset holds."""

WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def open_list(file: ListFile) -> Listing:
    """A list's rows. Raises ConfigError for a file that is no list, or that is ambiguous."""
    name = detect_format(file) if file.format == "auto" else file.format
    listing = READERS[name](file)
    listing.format = name
    return listing


def detect_format(file: ListFile) -> str:
    folder, name = os.path.split(file.path)
    if name in KALDI_FILES and is_kaldi_folder(file.fs, folder):
        return "kaldi"
    if name.lower() == "gigaspeech.json":
        return "gigaspeech"
    if name.lower().endswith(".stm"):
        return "stm"
    if name.lower().endswith(WORKBOOKS):
        raise ConfigError(f"{file.path} is a workbook. Save its sheet as CSV UTF-8, and give that.")
    head = "\n".join(islice(dropwhile(lambda line: not line.strip(), file.all_lines), 100))
    if not head:
        return "jsonl"  # It has no rows in any format.
    if found := _json_format(file, head.lstrip() + "\n") or plain_format(file):
        return found
    number, line = file.lines[0]
    raise ConfigError(
        f"{file.path}, line {number}: {line[:80]!r} is not the start of a transcript list. Write "
        "rows as path|text, give a CSV a header with the columns path and text, or set text.format."
    )


def _json_format(file: ListFile, head: str) -> str | None:
    if re.match(r"\[\s*\{|\{\s*\n", head):
        return "json"
    if not re.search(r'^\s*\{\s*"', "\n".join(head[:10_000].split("\n")[:3]), re.M):
        return None
    objects = (found for _, found in json_objects(file) if isinstance(found, dict))
    first = next(objects, {})
    if ROW_KEY in first:
        return "jsonl"
    if is_lhotse(first):
        return "lhotse"
    if "audio_filepath" in first:
        return "nemo"
    names_audio = "path" in name_columns(list(first), file.headers)
    return "jsonl" if names_audio or not first or next(objects, None) else "json"

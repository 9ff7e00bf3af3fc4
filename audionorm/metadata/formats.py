"""Read a transcript list in whichever format it has."""

import os
import re
from collections.abc import Iterator, Sequence

from audionorm import limits
from audionorm.errors import ConfigError
from audionorm.findings import Finding
from audionorm.metadata.columns import text_row
from audionorm.metadata.jsonl import read_json_lines
from audionorm.metadata.pipes import read_pipes
from audionorm.metadata.tables import read_table
from audionorm.text_files import numbered_lines, read_text
from audionorm.types import Segment

_READERS = (read_json_lines, read_table, read_pipes)
"""Tried in order. A reader returns None for a file that is not in its format."""


def read_list(path: str, encoding: str, columns: Sequence[str] = ()) -> Iterator[Segment | Finding]:
    """Each row of a list, or the finding that says why it cannot be used."""
    lines = numbered_lines(read_text(path, encoding), path)
    if not lines:
        return iter(())
    if columns and (rows := read_pipes(path, lines, columns)):
        return rows
    for reader in _READERS:
        if rows := reader(path, lines):
            return rows
    raise ConfigError(
        f"{path}, line {lines[0][0]}: {lines[0][1][:80]!r} is not the start of a transcript list. "
        "Write rows as path|text, or give a CSV a header with the columns path and text."
    )


def split_of_list(path: str) -> str:
    """The split that a list's name suggests."""
    words = re.split(r"[^a-z]+", os.path.basename(path).lower())
    if {"val", "valid", "validation", "dev", "eval"} & set(words):
        return "val"
    return "test" if "test" in words and "train" not in words else "train"


def read_sidecar(path: str, audio: str, encoding: str) -> Segment:
    """A file that holds the text of the one recording `audio`."""
    lines = numbered_lines(read_text(path, encoding, limits.MAX_SIDECAR_BYTES), path)
    return text_row(path, 1, audio, None, " ".join(line.strip() for _, line in lines))

"""Common Voice's tables. Its splits hold under half of the validated clips, and the rest can train."""

import dataclasses
import os
from collections.abc import Iterable
from itertools import chain

from msgspec.structs import replace

from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.core.texts import letters
from audionorm.metadata.corpora import SPLIT_TABLES, VALIDATED_TABLE
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import guess_plain_format
from audionorm.metadata.lists.noise_words import without_noise_words


class _Splits:
    """The clips that have a split, and the speakers and sentences of those that are held out."""

    def __init__(self, rows: Iterable[Segment]) -> None:
        self._clips = Table(bool)
        self._held_out = Table(bool)
        self._is_empty = True
        for row in rows:
            self._is_empty = False
            self._clips.add(row.audio, True)
            if row.split != "train":
                for key in _speaker_and_sentence(row):
                    self._held_out.add(key, True)

    def for_training(self, row: Segment) -> Segment | None:
        """A validated clip's row, unless it has a split or shares something with a held-out clip."""
        if self._is_empty:  # The updates between two releases have no splits.
            return row
        leaks = any(key in self._held_out for key in _speaker_and_sentence(row))
        return None if leaks or row.audio in self._clips else replace(row, split="train")


def _speaker_and_sentence(row: Segment) -> list[str]:
    keys = [f"speaker {row.speaker}"] if row.speaker else []
    if row.text:
        keys.append(f"text {letters(row.text)}")
    return keys


def _table(file: ListFile, path: str) -> Listing:
    table = dataclasses.replace(file, path=path, quotes_are_text=True)
    table.format = guess_plain_format(table) or "tsv"  # A spreadsheet may have saved it again.
    return open_list(table)


def _read(file: ListFile) -> Listing:
    listing = _table(file, file.path)
    if file.name.lower() == VALIDATED_TABLE:
        listing.rows = _further_rows(listing.rows, _Splits(_rows_of_split_tables(file)))
    elif "audio_file" in "".join(file.head[:1]):
        listing.rows = _spontaneous_rows(file)
    return listing


def _rows_of_split_tables(file: ListFile) -> Iterable[Segment]:
    for name, split in SPLIT_TABLES.items():
        path = os.path.join(os.path.dirname(file.path), name)
        if file.fs.isfile(path):
            rows = _table(file, path).rows
            yield from (replace(row, split=split) for row in rows if isinstance(row, Segment))


def _further_rows(rows: Rows, splits: _Splits) -> Rows:
    for row in rows:
        if not isinstance(row, Segment):
            yield row
        elif further := splits.for_training(row):
            yield further


def _spontaneous_rows(file: ListFile) -> Rows:
    """Spontaneous Speech has one table. `split` is blank until a clip has been validated."""

    def all_rows() -> Rows:
        return without_noise_words(_table(file, file.path).rows)

    splits = _Splits(row for row in all_rows() if isinstance(row, Segment) and row.split)
    with_split = (row for row in all_rows() if not isinstance(row, Segment) or row.split)
    unassigned = (row for row in all_rows() if isinstance(row, Segment) and "split" in row.extra)
    return chain(with_split, _further_rows(unassigned, splits))


COMMON_VOICE = ListFormat(read=_read)

"""The first rows of a list, which show whose it is."""

import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntEnum

from audionorm.audio import has_audio_extension
from audionorm.metadata import Kind, is_known_header, kind_of
from audionorm.targets.lists.formats import JsonFormat, RowFormat
from audionorm.targets.lists.json_rows import json_object

SAMPLE_ROWS = 200
_SAMPLE_BYTES = 2**16


class Match(IntEnum):
    """How well a list or a folder matches a trainer's."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2  # Other trainers take the same layout.
    SURE = 3


class ListSample:
    """`rows` are those with the commonest number of fields, which is `width`."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.path, self.name = path, os.path.basename(path).lower()
        self.objects = [row for line in lines if line[:1] == "{" and (row := json_object(line))]
        """Its rows, if it holds JSON lines."""

        rows = [
            [field.strip().strip('"') for field in line.split("|")]
            for line in lines
            if line.strip()
        ]
        self.first = rows[0] if rows else []
        widths = Counter(map(len, rows))
        self.width = max(widths, key=widths.__getitem__, default=0)
        self.rows = [row for row in rows if len(row) == self.width]
        self.length = len(rows)

    @classmethod
    def of_file(cls, path: str) -> "ListSample":
        try:
            with open(path, "rb") as file:
                head = file.read(_SAMPLE_BYTES)
        except OSError:  # Reading it in earnest names the cause.
            head = b""
        text = head.decode(json.detect_encoding(head), "replace")
        return cls(path, text.splitlines()[:SAMPLE_ROWS])

    def format_among(self, formats: Sequence[RowFormat]) -> RowFormat | None:
        """The one of a trainer's formats that the list is in."""
        for list_format in formats:
            if isinstance(list_format, JsonFormat) and self.has_keys(list_format.path_key):
                return list_format
            if list_format.is_header(self.first):
                return list_format
        fitting = [
            list_format
            for list_format in formats
            if not list_format.header
            and len(list_format.columns) == self.width
            and ("{}" in list_format.paths or not self.has_extensions)
        ]
        for list_format in fitting:
            if ("skip" in list_format.columns) == self.has_text_twice:
                return list_format
        return fitting[0] if fitting else None

    def match_formats(self, formats: Sequence[RowFormat]) -> Match:
        """A possible match if the list is in one of these formats."""
        return Match.POSSIBLE if self.format_among(formats) else Match.NONE

    def has_keys(self, *keys: str) -> bool:
        """Whether it holds JSON lines, most of which have these keys."""
        return 2 * sum(row.keys() >= {*keys} for row in self.objects) > len(self.objects)

    def mostly(self, column: int, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(row[column])) for row in self.rows) > len(self.rows)

    @property
    def has_extensions(self) -> bool:
        return self.mostly(0, has_audio_extension)

    @property
    def has_text_twice(self) -> bool:
        """Whether it is like LJSpeech's: a name, a text as written, and the text as spoken."""
        if self.width != 3:
            return False
        twice = sum(
            row[2] in (row[1], "") or kind_of(row[1]) == kind_of(row[2]) == Kind.SENTENCE
            for row in self.rows
        )
        return 2 * twice > len(self.rows) and not self.mostly(2, str.isdecimal)

    def names_files_in(self, *folders: str) -> bool:
        """Whether its rows name WAV files in one of some folders beside it."""
        homes = [os.path.join(os.path.dirname(self.path), folder) for folder in folders]

        def is_there(name: str) -> bool:
            name = os.path.basename(name).removesuffix(".wav") + ".wav"
            return any(os.path.isfile(os.path.join(home, name)) for home in homes)

        return not is_known_header("".join(self.first[:1])) and self.mostly(0, is_there)

"""What a list format is: what its reader is given, and what it returns."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.findings import Finding
from audionorm.core.records import AudioInfo, Segment
from audionorm.core.text_files import numbered_lines
from audionorm.inputs import InputFileSystem

Lines = Sequence[tuple[int, str]]
"""Lines that are not blank, each with its number."""

Rows = Iterator[Segment | Finding]
"""Each row of a list, or the finding that says why it cannot be used."""

_HEAD_LINES = 100


@dataclass(kw_only=True)
class ListFile:
    """A list, with the settings under `text` that say how to read it."""

    path: str
    fs: InputFileSystem = field(default_factory=InputFileSystem)
    """Where it is read from. The default does for a file on a disk."""

    encoding: str = "utf-8"
    format: str = "auto"
    columns: Sequence[str] | Mapping[Any, str] = ()
    quotes_are_text: bool = False
    """Whether a list with tabs is known to use no CSV quoting, as a corpus's own list is."""

    is_known_audio: Callable[[str], bool] | None = None
    """Whether a name is that of a file in the input. It shows which column holds bare ids."""

    read_headers: Callable[[Collection[str], str], Mapping[str, AudioInfo]] | None = None
    """The rates and lengths of some audio, given its names and the list. They show what times mean."""

    meaning: str | None = "text"
    """What a column with no header is known to be, such as `text` or `labels`."""

    default_meaning: str | None = None
    """What such a column is taken for if that is not known, and its words could be either."""

    recording: str | None = None
    """The audio that every row is about, if the table is one recording's."""

    _names_audio: dict[str, bool] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @cached_property
    def all_lines(self) -> Sequence[str]:
        """Blank ones too. A long list's lines lie on disk, so make no `list` or `dict` of them."""
        return self.fs.read_lines(self.path, self.encoding)

    @cached_property
    def lines(self) -> Lines:
        """Raises ConfigError if a line is too long to be a row."""
        return numbered_lines(self.all_lines, self.path)

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, stripped. A format is recognized by these."""
        return list(islice(filter(None, map(str.strip, self.all_lines)), _HEAD_LINES))

    @property
    def headers(self) -> Mapping[str, str]:
        """The header of each of our columns, where the settings give them."""
        return self.columns if isinstance(self.columns, Mapping) else {}

    @property
    def positions(self) -> Sequence[str]:
        """Our columns in order, where the settings give them."""
        return () if isinstance(self.columns, Mapping) else self.columns

    def names_audio(self, cell: str) -> bool:
        """Whether a cell has the extension of an audio file, or names a file in the input."""
        cell = cell.strip(' "')
        if not cell or "|" in cell or "\t" in cell:
            return False
        if cell not in self._names_audio:
            is_known = self.is_known_audio or has_audio_extension
            self._names_audio[cell] = has_audio_extension(cell) or is_known(cell)
        return self._names_audio[cell]


@dataclass(kw_only=True)
class Listing:
    """A list's rows, and how it was read."""

    rows: Rows
    format: str = ""
    columns: Sequence[str] = ()
    """The meaning of each column, as the summary shows it."""

    companions: Sequence[str] = ()
    """The other files that were read with it."""

    main_file: str | None = None
    """The one of those that the summary names, in place of the file that was opened."""

    def describe(self) -> str:
        return f"{self.format} ({', '.join(self.columns)})" if self.columns else self.format


class ListFormat(NamedTuple):
    """How to read one kind of list, and how to know it."""

    read: Callable[[ListFile], Listing]
    """Make each row with `rows.make_row`. Raise ConfigError if the whole file cannot be used."""

    recognizes: Callable[[ListFile], bool] | None = None
    """Whether a file of any name is in this format."""

    is_toolkit: bool = False
    """Whether such a list says which audio its dataset holds, so that other audio is left out."""

    def matches(self, file: ListFile) -> bool:
        return self.recognizes is not None and self.recognizes(file)

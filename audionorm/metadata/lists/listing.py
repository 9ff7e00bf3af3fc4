"""What a list reader is given, and what it returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from audionorm.audio import has_audio_extension
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.text_files import numbered_lines
from audionorm.inputs import InputFileSystem

Lines = Sequence[tuple[int, str]]
Rows = Iterator[Segment | Finding]
"""Each row of a list, or the finding that says why it cannot be used."""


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
    """Whether that is known of a list with tabs, as it is of a corpus's."""

    is_known_audio: Callable[[str], bool] | None = None
    """Whether a name is that of a file in the input. It shows which column holds bare ids."""

    _answers: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def all_lines(self) -> Sequence[str]:
        """Blank ones too. A long list's lines lie on disk, so make no `list` or `dict` of them."""
        return self.fs.read_lines(self.path, self.encoding)

    @cached_property
    def lines(self) -> Lines:
        return numbered_lines(self.all_lines, self.path)

    @property
    def headers(self) -> Mapping[str, str]:
        """The header of each of our columns, where the settings give them."""
        return self.columns if isinstance(self.columns, Mapping) else {}

    @property
    def positions(self) -> Sequence[str]:
        """Our columns in order, where the settings give them."""
        return () if isinstance(self.columns, Mapping) else self.columns

    def names_audio(self, cell: str) -> bool:
        cell = cell.strip(' "')
        if not cell or "|" in cell or "\t" in cell:
            return False
        if cell not in self._answers:
            is_known = self.is_known_audio or has_audio_extension
            self._answers[cell] = has_audio_extension(cell) or is_known(cell)
        return self._answers[cell]


@dataclass(kw_only=True)
class Listing:
    """A list's rows, and how it was read."""

    rows: Rows
    format: str = ""
    columns: Sequence[str] = ()
    """The meaning of each column, as the summary shows it."""

    has_header: bool = False
    companions: Sequence[str] = ()
    """The other files that were read with it."""

    def describe(self) -> str:
        return f"{self.format} ({', '.join(self.columns)})" if self.columns else self.format

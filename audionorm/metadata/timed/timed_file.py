"""What a timed format is: what its reader is given, and what it returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from types import MappingProxyType
from typing import NamedTuple

from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.core.text_files import numbered_lines


class TimedFile(NamedTuple):
    """A file about one recording. `styles` is the setting `cues.styles`."""

    path: str
    text: str
    styles: Sequence[str] = ()
    default_meaning: str | None = None
    """Whether a few words in it are taken for `text` or for `labels`, whatever they look like."""

    def lines(self) -> list[tuple[int, str]]:
        """The lines that are not blank, with their numbers. Raises ConfigError for binary data."""
        return list(numbered_lines(self.text.split("\n"), self.path))


class Caption(NamedTuple):
    """A subtitle as its file has it. Times are in seconds, and `lines` still hold their markup."""

    start: Decimal
    end: Decimal
    lines: tuple[str, ...]
    speaker: str | None = None
    line: int | None = None
    """Its place in its file."""

    language: str | None = None
    extra: Mapping[str, float] = MappingProxyType({})


class TimedFormat(NamedTuple):
    """How to read one kind of file, and how to know it."""

    read: Callable[[TimedFile], Iterable[Caption | Segment | Finding]]
    """Gives captions or segments, and a finding for each that is faulty. May raise ConfigError.

    Captions have approximate times. They are cleaned of markup, names and repeats, and their cuts
    move to pauses. Segments are taken as they are.
    """

    recognizes: Callable[[str], bool]
    """Whether a file of any name is in this format, given its text."""

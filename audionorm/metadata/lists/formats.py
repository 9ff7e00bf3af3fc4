"""The table of list formats. Decide a list's format, once, and read it in that."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pkgutil import resolve_name
from typing import cast

from audionorm.core.errors import ConfigError
from audionorm.core.text_files import read_start
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing

LIST_FORMATS: dict[str, str] = {
    # These are known without reading the file as text.
    "workbook": "workbook:WORKBOOK",
    "kaldi": "kaldi:KALDI",
    "gigaspeech": "gigaspeech:GIGASPEECH",
    # These are known by a file's first lines.
    "rttm": "rttm:RTTM",
    "raven": "raven:RAVEN",
    "label_studio": "label_studio:LABEL_STUDIO",
    "stm": "stm:STM",
    "lhotse": "lhotse:LHOTSE",
    "nemo": "json_lists:NEMO",
    "festival": "festival:FESTIVAL",
    "sphinx": "sphinx:SPHINX",
    "baker": "baker:BAKER",
    "fairseq": "fairseq:FAIRSEQ",
    # A corpus's layout asks for this one.
    "common_voice": "common_voice:COMMON_VOICE",
    # For any other file, the best of these is guessed.
    "jsonl": "json_lists:JSON_LINES",
    "json": "json_lists:JSON",
    "tsv": "delimited:TSV",
    "pipes": "delimited:PIPES",
    "csv": "delimited:CSV",
    "semicolons": "delimited:SEMICOLONS",
    "colons": "keyed:COLONS",
    "spaces": "keyed:SPACES",
}
"""The module and the name of each `ListFormat`, by the value of `text.format`.

A file is read in the first format that matches it. A module is imported when it is first needed.
"""

_SHOWN_BY_FIRST_LINES = ("rttm", "raven", "stm", "label_studio", "festival", "sphinx")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


@cache
def _format(name: str) -> ListFormat:
    return cast(ListFormat, resolve_name(f"{__package__}.{LIST_FORMATS[name]}"))


def open_list(file: ListFile) -> Listing:
    """A list's rows. Raises ConfigError for a file that is no list, or that is ambiguous."""
    from audionorm.metadata.lists.events import with_events

    name = detect_format(file) if file.format == "auto" else file.format
    listing = _format(name).read(file)
    listing.format = name
    listing.rows = with_events(listing.rows)
    return listing


def is_toolkit(name: str) -> bool:
    """Whether lists in a format say which audio their dataset holds."""
    return name in LIST_FORMATS and _format(name).is_toolkit


def starts_as_known_list(text: str, is_known_audio: Callable[[str], bool]) -> bool:
    """Whether the start of a file shows a tool's list, though no cell may name audio. It is cheap."""
    file = ListFile(path="", is_known_audio=is_known_audio)
    file.all_lines = text.split("\n")
    return any(_format(name).matches(file) for name in _SHOWN_BY_FIRST_LINES)


def known_format(file: ListFile) -> str | None:
    """The format that a file shows by what it holds. A plain table shows none."""
    with suppress(ConfigError):  # It is not text.
        return next((name for name in LIST_FORMATS if _format(name).matches(file)), None)
    return None


def detect_format(file: ListFile) -> str:
    """The name of a list's format. Raises ConfigError for a file that is no list."""
    from audionorm.metadata.documents import document_kind
    from audionorm.metadata.lists.json_lists import guess_json_format
    from audionorm.metadata.lists.marks import guess_plain_format

    if name := known_format(file):
        return name
    if document_kind(file.fs, file.path) == "epub":
        raise ConfigError(f"{file.path} is a book. To cut audio by it, set chunk.mode: align.")
    if file.name.lower().endswith(_WORKBOOKS) and b"\0" in read_start(file.path, file.fs.open):
        raise ConfigError(
            f"{file.path} is a workbook that is old, locked or damaged, or one of Numbers. Save it "
            "as .xlsx without a password, or its sheet as CSV UTF-8."
        )
    if not file.head:
        return "jsonl"  # It has no rows in any format.
    if guess := guess_json_format(file) or guess_plain_format(file):
        return guess
    number, line = file.lines[0]
    raise ConfigError(
        f"{file.path}, line {number}: {line[:80]!r} is not the start of a transcript list. Write "
        "rows as path|text, give a CSV a header with the columns path and text, or set text.format."
    )

"""The table of list formats. Decide a list's format, once, and read it in that."""

from collections.abc import Callable
from contextlib import suppress

from audionorm.core.errors import ConfigError
from audionorm.core.text_files import read_start
from audionorm.metadata.lists.baker import BAKER
from audionorm.metadata.lists.common_voice import COMMON_VOICE
from audionorm.metadata.lists.delimited import delimited_format
from audionorm.metadata.lists.events import with_events
from audionorm.metadata.lists.fairseq import FAIRSEQ
from audionorm.metadata.lists.festival import FESTIVAL
from audionorm.metadata.lists.gigaspeech import GIGASPEECH
from audionorm.metadata.lists.json_lists import JSON, JSON_LINES, NEMO, guess_json_format
from audionorm.metadata.lists.kaldi import KALDI
from audionorm.metadata.lists.keyed import keyed_format
from audionorm.metadata.lists.label_studio import LABEL_STUDIO
from audionorm.metadata.lists.lhotse import LHOTSE
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing
from audionorm.metadata.lists.marks import guess_plain_format
from audionorm.metadata.lists.raven import RAVEN
from audionorm.metadata.lists.rttm import RTTM
from audionorm.metadata.lists.sphinx import SPHINX
from audionorm.metadata.lists.stm import STM
from audionorm.metadata.lists.workbook import workbook_format


def open_list(file: ListFile) -> Listing:
    """A list's rows. Raises ConfigError for a file that is no list, or that is ambiguous."""
    name = detect_format(file) if file.format == "auto" else file.format
    listing = LIST_FORMATS[name].read(file)
    listing.format = name
    listing.rows = with_events(listing.rows)
    return listing


LIST_FORMATS: dict[str, ListFormat] = {
    # These are known without reading the file as text.
    "workbook": workbook_format(open_list),
    "kaldi": KALDI,
    "gigaspeech": GIGASPEECH,
    # These are known by a file's first lines.
    "rttm": RTTM,
    "raven": RAVEN,
    "label_studio": LABEL_STUDIO,
    "stm": STM,
    "lhotse": LHOTSE,
    "nemo": NEMO,
    "festival": FESTIVAL,
    "sphinx": SPHINX,
    "baker": BAKER,
    "fairseq": FAIRSEQ,
    # A corpus's layout asks for this one.
    "common_voice": COMMON_VOICE,
    # For any other file, the best of these is guessed.
    "jsonl": JSON_LINES,
    "json": JSON,
    "tsv": delimited_format("tsv"),
    "pipes": delimited_format("pipes"),
    "csv": delimited_format("csv"),
    "semicolons": delimited_format("semicolons"),
    "colons": keyed_format("colons"),
    "spaces": keyed_format("spaces"),
}
"""By the values of `text.format`. A file is read in the first format that matches it."""

TOOLKITS = tuple(name for name, list_format in LIST_FORMATS.items() if list_format.is_toolkit)

_SHOWN_BY_FIRST_LINES = (RTTM, RAVEN, STM, LABEL_STUDIO, FESTIVAL, SPHINX)
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def starts_as_known_list(text: str, is_known_audio: Callable[[str], bool]) -> bool:
    """Whether the start of a file shows a tool's list, though no cell may name audio. It is cheap."""
    file = ListFile(path="", is_known_audio=is_known_audio)
    file.all_lines = text.split("\n")
    return any(list_format.matches(file) for list_format in _SHOWN_BY_FIRST_LINES)


def known_format(file: ListFile) -> str | None:
    """The format that a file shows by what it holds. A plain table shows none."""
    with suppress(ConfigError):  # It is not text.
        for name, list_format in LIST_FORMATS.items():
            if list_format.matches(file):
                return name
    return None


def detect_format(file: ListFile) -> str:
    """The name of a list's format. Raises ConfigError for a file that is no list."""
    from audionorm.metadata.documents import document_kind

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

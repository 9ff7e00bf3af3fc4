"""The table of timed formats, and the reading of a file about one recording.

Every run imports this module, and with it each format's. So those import their libraries on first
use, and leave their patterns for `re` to compile when they are needed.
"""

from audionorm.core import limits
from audionorm.core.config.schema import Cues
from audionorm.core.findings import Finding
from audionorm.core.ids import split_extension
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.timed.ass import ASS
from audionorm.metadata.timed.elan import EAF, ELAN_EXPORT
from audionorm.metadata.timed.raven import RAVEN
from audionorm.metadata.timed.recognizer_json import RECOGNIZER_JSON
from audionorm.metadata.timed.srt import SRT
from audionorm.metadata.timed.textgrid import TEXTGRID
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.timed.whisper_table import WHISPER_TABLE

TIMED_FORMATS: dict[str, TimedFormat] = {
    ".ass": ASS,
    ".ssa": ASS,
    ".vtt": SRT,
    ".srt": SRT,
    ".textgrid": TEXTGRID,
    ".eaf": EAF,
    ".json": RECOGNIZER_JSON,
    ".tsv": WHISPER_TABLE,
}
"""By extension in lower case, and in order of preference: ASS and VTT can name speakers."""

SUBTITLES = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if kind.is_subtitles)
TIMINGS = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if not kind.is_subtitles)
ALWAYS_TIMED = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if not kind.may_be_list)


_ALL_FORMATS = (*dict.fromkeys(TIMED_FORMATS.values()), RAVEN, ELAN_EXPORT)
"""The last two have no extension of their own."""


def timed_format_of(text: str) -> TimedFormat | None:
    """The format that a file shows by what it holds. A transcript or a plain table shows none."""
    return next((kind for kind in _ALL_FORMATS if kind.recognizes(text)), None)


def read_recording_file(
    fs: InputFileSystem, path: str, encoding: str, cues: Cues
) -> list[Segment | Finding]:
    """One untimed row, or timed ones, or none. Raises ConfigError for a file that cannot be used."""
    file = TimedFile(path, fs.read_text(path, encoding, limits.MAX_SIDECAR_BYTES), cues.styles)
    # A damaged file may not show its format. Its reader can then say what is wrong.
    timed_format = timed_format_of(file.text) or TIMED_FORMATS.get(split_extension(path)[1].lower())
    if timed_format is None:
        from audionorm.metadata.timed.plain_text import read_plain_text

        return read_plain_text(file)
    items = list(timed_format.read(file))
    rows = [item for item in items if not isinstance(item, Caption)]
    if len(rows) == len(items):
        return rows
    from audionorm.metadata.timed.utterances import utterances

    return list(utterances(path, items, cues.offset_seconds))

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
from audionorm.metadata.timed.recognizer_json import RECOGNIZER_JSON
from audionorm.metadata.timed.srt import SRT, has_time_lines
from audionorm.metadata.timed.textgrid import TEXTGRID
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.timed.whisper_table import WHISPER_TABLE

TIMED_FORMATS: dict[str, TimedFormat] = {
    ".ass": ASS,
    ".ssa": ASS,
    ".vtt": SRT,
    ".srt": SRT,
    ".textgrid": TEXTGRID,
    ".json": RECOGNIZER_JSON,
    ".tsv": WHISPER_TABLE,
}
"""By extension in lower case, and in order of preference: ASS and VTT can name speakers."""

SUBTITLES = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if kind.is_subtitles)
TIMINGS = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if not kind.is_subtitles)
ALWAYS_TIMED = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if not kind.may_be_list)


def read_recording_file(
    fs: InputFileSystem, path: str, encoding: str, cues: Cues
) -> list[Segment | Finding]:
    """One untimed row, or timed ones, or none. Raises ConfigError for a file that cannot be used."""
    file = TimedFile(path, fs.read_text(path, encoding, limits.MAX_SIDECAR_BYTES), cues.styles)
    timed_format = TIMED_FORMATS.get(split_extension(path)[1].lower())
    if timed_format is None and has_time_lines(file.text):
        timed_format = SRT
    if timed_format is None:
        from audionorm.metadata.timed.plain_text import read_plain_text

        return read_plain_text(file)
    items = list(timed_format.read(file))
    rows = [item for item in items if not isinstance(item, Caption)]
    if len(rows) == len(items):
        return rows
    from audionorm.metadata.timed.utterances import utterances

    return list(utterances(path, items, cues.offset_seconds))

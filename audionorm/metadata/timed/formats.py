"""The table of timed formats, and the reading of a file about one recording.

To recognize a file, every format's module is imported. So they import their libraries on first use.
"""

from functools import cache
from pkgutil import resolve_name
from typing import NamedTuple, cast

from audionorm.core import limits
from audionorm.core.config.schema import Cues
from audionorm.core.findings import Finding
from audionorm.core.ids import split_extension
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat


class Extension(NamedTuple):
    """What the files with one extension hold."""

    format: str
    """The module and the name of their `TimedFormat`."""

    is_subtitles: bool = False
    """Whether a file's name may hold a language, as `talk.en.srt` does."""

    may_be_list: bool = False
    """Whether lists of many recordings have the same extension."""


TIMED_FORMATS: dict[str, Extension] = {
    ".ass": Extension("ass:ASS", is_subtitles=True),
    ".ssa": Extension("ass:ASS", is_subtitles=True),
    ".vtt": Extension("srt:SRT", is_subtitles=True),
    ".srt": Extension("srt:SRT", is_subtitles=True),
    ".textgrid": Extension("textgrid:TEXTGRID"),
    ".eaf": Extension("elan:EAF"),
    ".json": Extension("recognizer_json:RECOGNIZER_JSON", may_be_list=True),
    ".tsv": Extension("whisper_table:WHISPER_TABLE", may_be_list=True),
}
"""By extension in lower case, and in order of preference: ASS and VTT can name speakers."""

SUBTITLES = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if kind.is_subtitles)
TIMINGS = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if not kind.is_subtitles)
ALWAYS_TIMED = tuple(suffix for suffix, kind in TIMED_FORMATS.items() if not kind.may_be_list)

_ALL_FORMATS = (
    *dict.fromkeys(kind.format for kind in TIMED_FORMATS.values()),
    "raven:RAVEN",
    "elan:ELAN_EXPORT",
)
"""The last two have no extension of their own."""


@cache
def _format(name: str) -> TimedFormat:
    return cast(TimedFormat, resolve_name(f"{__package__}.{name}"))


def timed_format_of(text: str) -> TimedFormat | None:
    """The format that a file shows by what it holds. A transcript or a plain table shows none."""
    return next((kind for kind in map(_format, _ALL_FORMATS) if kind.recognizes(text)), None)


def read_recording_file(
    fs: InputFileSystem, path: str, encoding: str, cues: Cues
) -> list[Segment | Finding]:
    """One untimed row, or timed ones, or none. Raises ConfigError for a file that cannot be used."""
    file = TimedFile(path, fs.read_text(path, encoding, limits.MAX_SIDECAR_BYTES), cues.styles)
    timed_format = timed_format_of(file.text)
    extension = TIMED_FORMATS.get(split_extension(path)[1].lower())
    if extension and not timed_format:  # It may be damaged. Its reader can say what is wrong.
        timed_format = _format(extension.format)
    if timed_format is None:
        from audionorm.metadata.timed.plain_text import read_plain_text

        return read_plain_text(file)
    items = list(timed_format.read(file))
    rows = [item for item in items if not isinstance(item, Caption)]
    if len(rows) == len(items):
        return rows
    from audionorm.metadata.timed.utterances import utterances

    return list(utterances(path, items, cues.offset_seconds))

"""Praat's TextGrids."""

from typing import Any

from audionorm.core.errors import ConfigError
from audionorm.core.records import Segment
from audionorm.metadata.lists.rows import with_plain_spaces
from audionorm.metadata.timed.timed_file import TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds


def _read(file: TimedFile) -> list[Segment]:
    """The utterances of the tiers in `cues.styles` or, without that, of those that hold speech."""
    from audionorm.metadata.timed.tiers import speech_tiers, utterances_of_tiers

    tiers = _parse(file)
    return utterances_of_tiers(file.path, tiers, file.styles or speech_tiers(tiers), {})


def _parse(file: TimedFile) -> dict[str, list[Segment]]:
    from praatio.utilities.textgrid_io import parseTextgridStr

    file.lines()  # This refuses binary data. praatio needs the blank lines too.
    text = "".join(
        f"{line.rstrip()}\n" for line in with_plain_spaces(file.text).lstrip().split("\n")
    )
    try:
        return {
            tier["name"]: [_interval(*entry) for entry in tier["entries"]]
            for tier in parseTextgridStr(text)["tiers"]
            if tier["class"] == "IntervalTier"
        }
    except Exception as cause:  # praatio lets many kinds of exception out.
        raise ConfigError(
            f"{file.path} cannot be read as a TextGrid ({cause}). Save it in Praat as a text file."
        ) from None


def _interval(start: Any, end: Any, label: str) -> Segment:
    text = " ".join(label.split())
    return Segment(start=parse_seconds(str(start)), end=parse_seconds(str(end)), text=text)


def _is_textgrid(text: str) -> bool:
    return "ooTextFile" in text[:100] and "TextGrid" in text[:200]


TEXTGRID = TimedFormat(read=_read, recognizes=_is_textgrid)

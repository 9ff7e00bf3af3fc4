"""SRT and WebVTT, and the `[00:01.000 --> 00:02.000] text` lines that Whisper prints."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from audionorm.core.findings import Finding, warning
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds

_STAMP = r"\d+(?::\d+){0,2}(?:[.,]\d+)?"
_TIME_LINE = (
    rf"\[?\s*(?P<start>{_STAMP})s?\s*-+ ?>\s*(?P<end>{_STAMP})s?(?:\]\s*(?P<text>.*)|\s.*|)"
)
_MEANT_AS_TIMES = r".*\d.*-->|.*-->.*\d:\d|\W*\d+:\d\d:\S+\W+\d+:\d\d:\S+$"
_VTT_BLOCK = r"(NOTE|STYLE|REGION)(\s|$)"


class _Line(NamedTuple):
    number: int
    text: str
    starts_block: bool


def _match_time_line(line: str) -> re.Match[str] | None:
    return re.fullmatch(_TIME_LINE, line) if ">" in line else None


def _has_time_lines(text: str) -> bool:
    if text.lstrip().startswith("WEBVTT"):
        return True
    return any(_match_time_line(line.strip()) for line in text[:2000].split("\n"))


def _lines(file: TimedFile, *, is_vtt: bool) -> list[_Line]:
    """The lines that hold something, without WebVTT's notes and styles."""
    lines = []
    previous_number = -1
    in_note = False
    for number, text in file.lines():
        line = _Line(number, text.strip(), starts_block=number > previous_number + 1)
        if line.starts_block or _match_time_line(line.text):
            in_note = is_vtt and bool(re.match(_VTT_BLOCK, line.text))
        if not in_note:
            lines.append(line)
        previous_number = number
    return lines


def _is_times(line: _Line) -> bool:
    if len(line.text) >= 2000:
        return False
    return bool(_match_time_line(line.text) or re.match(_MEANT_AS_TIMES, line.text[:200]))


def _read(file: TimedFile) -> Iterator[Caption | Finding]:
    """Each caption. One whose time line cannot be read is reported, and its text is in no other."""
    is_vtt = file.path.lower().endswith(".vtt") or file.text.lstrip().startswith("WEBVTT")
    lines = _lines(file, is_vtt=is_vtt)
    blocks: list[list[_Line]] = [[]]  # Each starts with its time line. The first is the heading.
    counter = 0
    expects_times = False
    for line, following in zip_longest(lines, lines[1:]):
        if expects_times or _is_times(line):
            blocks.append([line])
            expects_times = False
        elif following and _is_identifier(line, following, counter, blocks[-1], is_vtt=is_vtt):
            if line.text.isdecimal() and len(line.text) < 9:
                counter = int(line.text)
            expects_times = True
        else:
            blocks[-1].append(line)
    for times, *text_lines in blocks[1:]:
        yield _caption(file.path, times, [line.text for line in text_lines])


def _is_identifier(
    line: _Line, following: _Line, counter: int, block: list[_Line], *, is_vtt: bool
) -> bool:
    """Whether a line is the number or the name of the next cue. A cue's text can end in a number."""
    is_next_number = line.text == str(counter + 1)
    if not _is_times(following):  # The time line is too broken to be known as one.
        return (
            is_next_number and line.starts_block and len(block) != 1 and not following.starts_block
        )
    if line.starts_block:
        return line.text.isdecimal() or (is_vtt and not following.starts_block)
    return is_next_number and not following.starts_block


def _caption(path: str, times: _Line, lines: list[str]) -> Caption | Finding:
    try:
        if not (match := _match_time_line(times.text)):
            raise ValueError(f"{times.text[:60]!r} is not a time line")
        start, end = parse_seconds(match["start"]), parse_seconds(match["end"])
    except ValueError as cause:
        fix = "Write its times as 00:01:02,500 --> 00:01:04,000."
        return warning("bad_row", path, f"The cue was not used: {cause}.", fix, times.number)
    if match["text"]:
        lines = [match["text"], *lines]
    return Caption(start, end, tuple(lines), line=times.number)


SRT = TimedFormat(read=_read, recognizes=_has_time_lines)

"""SRT and WebVTT, and the `[00:01.000 --> 00:02.000] text` lines that Whisper prints."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audionorm.core.findings import Finding, warning
from audionorm.metadata.timed.caption import Caption
from audionorm.metadata.times import parse_seconds

_STAMP = r"\d+(?::\d+){0,2}(?:[.,]\d+)?"
_TIME_LINE = re.compile(rf"(\[?)\s*({_STAMP})s?\s*-+ ?>\s*({_STAMP})s?(?:\]\s*(.*)|\s.*|)")
_MEANT_AS_TIMES = re.compile(r".*\d.*-->|.*-->.*\d:\d|\W*\d+:\d\d:\S+\W+\d+:\d\d:\S+$")
_VTT_BLOCK = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


class _Line(NamedTuple):
    number: int
    text: str
    starts_block: bool


def has_time_lines(text: str) -> bool:
    return any(
        _TIME_LINE.fullmatch(line.strip()) for line in text[:2000].split("\n") if ">" in line
    )


def _lines(text: str, *, is_vtt: bool) -> list[_Line]:
    """The lines that hold something, without WebVTT's notes and styles."""
    lines, previous, in_note = [], "", False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not previous or _TIME_LINE.fullmatch(line):
            in_note = is_vtt and bool(_VTT_BLOCK.match(line))
        if line and not in_note:
            lines.append(_Line(number, line, starts_block=not previous))
        previous = line
    return lines


def _is_times(line: _Line) -> bool:
    return len(line.text) < 2000 and bool(
        _TIME_LINE.fullmatch(line.text) or _MEANT_AS_TIMES.match(line.text[:200])
    )


def read_srt(path: str, text: str) -> Iterator[Caption | Finding]:
    """Each caption. One whose time line cannot be read is reported, and its text is in no other."""
    is_vtt = path.lower().endswith(".vtt") or text.lstrip().startswith("WEBVTT")
    lines = _lines(text, is_vtt=is_vtt)
    blocks: list[list[_Line]] = [[]]  # Each starts with its time line. The first is the heading.
    counter, expects_times = 0, False
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if expects_times or _is_times(line):
            blocks.append([line])
            expects_times = False
        elif following and _is_identifier(line, following, counter, blocks[-1], is_vtt=is_vtt):
            counter = int(line.text) if line.text.isdecimal() and len(line.text) < 9 else counter
            expects_times = True
        else:
            blocks[-1].append(line)
    for times, *said in blocks[1:]:
        yield _caption(path, times, [line.text for line in said])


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


def _caption(path: str, times: _Line, said: list[str]) -> Caption | Finding:
    try:
        if not (match := _TIME_LINE.fullmatch(times.text)):
            raise ValueError(f"{times.text[:60]!r} is not a time line")
        start, end = parse_seconds(match[2]), parse_seconds(match[3])
    except ValueError as cause:
        fix = "Write its times as 00:01:02,500 --> 00:01:04,000."
        return warning("bad_row", path, f"The cue was not used: {cause}.", fix, times.number)
    return Caption(start, end, tuple(filter(None, [match[4], *said])), line=times.number)

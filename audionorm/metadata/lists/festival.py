"""The prompts of CMU ARCTIC and other Festvox voices: `( id "text" )` on each line."""

import re

from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing
from audionorm.metadata.lists.marks import is_filler
from audionorm.metadata.lists.rows import bad_row, make_row

_PROMPT = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')


def _is_festival(file: ListFile) -> bool:
    lines = [line for line in file.head if not is_filler(line)]
    prompts = [line for line in lines if _PROMPT.fullmatch(line)]
    return len(prompts) > len(lines) / 2


def _read(file: ListFile) -> Listing:
    return Listing(rows=(_row(file.path, number, line) for number, line in file.lines))


def _row(path: str, number: int, line: str) -> Segment | Finding:
    match = _PROMPT.fullmatch(line.strip())
    if not match:
        return bad_row(path, number, "it has no id and text", 'Write it as ( id "text" ).')
    return make_row(path, number, {"path": match[1], "text": match[2].replace('\\"', '"')})


FESTIVAL = ListFormat(read=_read, recognizes=_is_festival)

"""NIST's STM: file, channel, speaker, start, end, an optional <label>, and the words."""

import re
from collections import defaultdict

from audionorm.core.spool import Spool
from audionorm.metadata.lists.listing import ListFile, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, channel_index, make_row

_LABEL = re.compile(r"<(?:[^<>\s]*,[^<>\s]*|[A-Za-z]\d?|NA)>\s*")
"""Such as <o,f0,female> or <O>. A text can start with <unk> too."""

_NOT_SPEECH = "ignore_time_segment_in_scoring"


def read_stm(file: ListFile) -> Listing:
    records = Spool((at, line.split(None, 5)) for at, line in file.lines if line[:2] != ";;")
    channels = defaultdict(set)
    for _, fields in records:
        channels[fields[0]].update(fields[1:2])

    def rows() -> Rows:
        for number, fields in records:
            if len(fields) < 5:
                fix = "Write it as: file channel speaker start end words."
                yield bad_row(file.path, number, f"it has {len(fields)} fields", fix)
                continue
            path, channel, speaker, start, end, *rest = fields
            words = "".join(rest)
            label = match[0] if (match := _LABEL.match(words)) else ""
            gender = re.search(r"\b(?:fe)?male\b", label)
            cells = {
                "path": path, "channel": _channel(channel, channels[path]), "speaker": speaker,
                "start": start, "end": end, "text": words.removeprefix(label),
                "extra.gender": gender and gender[0],
            }  # fmt: skip
            if words.removeprefix(label).strip().lower() not in ("", _NOT_SPEECH):
                yield make_row(file.path, number, cells.items())

    return Listing(rows=rows())


def _channel(name: str, of_its_file: set[str]) -> int | None:
    """Numbers start at 1, unless a 0 is among them. A lone 0 or 1 stands for the whole recording."""
    index = channel_index(name)
    if index is None or not name.isdecimal():
        return index
    if of_its_file in ({"0"}, {"1"}):
        return None
    return index if "0" in of_its_file else max(0, index - 1)

"""NIST's STM: file, channel, speaker, start, end, an optional <label>, and the words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from audionorm.core.spool import Spool
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.noise_words import without_noise_words
from audionorm.metadata.lists.records import Record
from audionorm.metadata.lists.rows import bad_row, channel_index, make_row

_LABEL = re.compile(r"<(?:[^<>\s]*,[^<>\s]*|[A-Za-z]\d?|F\d_[MF]|NA)>\s*")
"""Such as <o,f0,female> or <O>. A text can start with <unk> too."""

_NOT_SPEECH = "ignore_time_segment_in_scoring"
_OPTIONAL_WORD = r"(?<!\S)\(((?:uh|um|ah|eh|er|oh|huh|hm+|mm+)|-[\w']+|[\w']+-)\)(?!\S)"
"""A filler or a broken word, which is said, and which a recognizer may leave out."""

_ROW = re.compile(r"\S+\s+\w{1,2}\s+\S+\s+(\d+(?:\.\d*)?)\s+(\d+(?:\.\d*)?)(?:\s|$)")


def _is_stm(file: ListFile) -> bool:
    """Whole numbers may be a part of a sentence, so some time must have a point."""
    lines = [line for line in file.head if not line.startswith(";;")]
    rows = [row for row in map(_ROW.match, lines) if row and float(row[1]) <= float(row[2])]
    has_times = any("." in row[1] + row[2] for row in rows)
    return file.name.lower().endswith(".stm") or (has_times and len(rows) > len(lines) / 2)


def _read(file: ListFile) -> Listing:
    records = Spool(
        (number, line.split(None, 5)) for number, line in file.lines if not line.startswith(";;")
    )
    channels_by_audio = defaultdict(set)
    for _, fields in records:
        channels_by_audio[fields[0]].update(fields[1:2])
    return Listing(rows=without_noise_words(_rows(file.path, records, channels_by_audio)))


def _rows(path: str, records: Iterable[Record], channels_by_audio: Mapping[str, set[str]]) -> Rows:
    for number, fields in records:
        if len(fields) < 5:
            fix = "Write it as: file channel speaker start end words."
            yield bad_row(path, number, f"it has {len(fields)} fields", fix)
            continue
        audio, channel, speaker, start, end, *rest = fields
        label, text = _split_label("".join(rest))
        if text.strip().lower() in ("", _NOT_SPEECH):
            continue
        gender = re.search(r"\b(?:fe)?male\b", label)
        cells = {
            "path": audio,
            "channel": channel_of(channel, channels_by_audio[audio]),
            "speaker": speaker,
            "start": start,
            "end": end,
            "text": re.sub(_OPTIONAL_WORD, r"\1", text, flags=re.IGNORECASE),
            "extra.gender": gender[0] if gender else None,
        }
        yield make_row(path, number, cells)


def _split_label(words: str) -> tuple[str, str]:
    match = _LABEL.match(words)
    return (match[0], words[match.end() :]) if match else ("", words)


def channel_of(name: str, all_names: set[str]) -> int | None:
    """Numbers start at 1, unless a 0 is among them. A lone 0 or 1 stands for the whole recording."""
    index = channel_index(name)
    if index is None or not name.isdecimal():
        return index
    if all_names in ({"0"}, {"1"}):
        return None
    return index if "0" in all_names else max(0, index - 1)


STM = ListFormat(read=_read, recognizes=_is_stm)

"""A text file about one recording: its transcript, or labels of Audacity, TIMIT or HTK."""

import re
from collections.abc import Mapping
from statistics import median

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.lists.cells import Kind, kind_of
from audionorm.metadata.lists.listing import Lines
from audionorm.metadata.lists.marks import without_filler
from audionorm.metadata.lists.records import split_records
from audionorm.metadata.lists.rows import bad_row, with_plain_spaces
from audionorm.metadata.timed.intervals import (
    are_classes,
    are_phones,
    as_classes,
    as_utterances,
    count_the_intervals,
    is_pause_label,
)
from audionorm.metadata.timed.printed import as_spoken
from audionorm.metadata.timed.timed_file import TimedFile
from audionorm.metadata.times import parse_seconds

_NUMBER = r"\d+(?:[.,\uff0e]\d+)?(?:e[-+]?\d+)?"
_INTERVAL = re.compile(
    rf"(?P<start>{_NUMBER})[ \t]+(?P<end>{_NUMBER})(?:[ \t]+(?P<label>.*))?", re.IGNORECASE
)
_CODES = re.compile(r"[A-Za-z]{1,3}( +\d)+")
"""Such as `h 1`, a tone and a stress."""

_MEASURE = r"(?i)nan|-?\d+\.\d+(e[-+]?\d+)?"
_NOT_A_LABEL = re.compile(r"\\\t|#$")
"""Audacity gives a label's range of frequencies on a line that starts with a backslash."""

_SAVED_AS_A_SHEET = re.compile(r'"?\d+(?:\.\d+"?(,)|[.,]\d+"?([;\t]))"?\d')
_TIMESTAMP = re.compile(
    r"[\[(<]\d+(?::\d\d){1,2}(?:[.,]\d+)?[\])>] ?|^\S.{0,30}  \d+(?::\d\d){1,2}$"
)
"""In brackets, or after a name on a line of their own."""

_LEADING_TIMESTAMP = re.compile(r"^\d+(?::\d\d){1,2}(?:[.,]\d+)?(?: ?- ?[\d:.,]+)?(?:\s+|$)")

_POINTS = str.maketrans(",\uff0e", "..")
_LONGEST_PHONE_SECONDS = 0.4

_Intervals = Mapping[int, re.Match[str]]
"""The lines that start with two numbers, by their numbers."""


def read_plain_text(file: TimedFile) -> list[Segment | Finding]:
    """One untimed row, or a row for each label. Raises ConfigError if the file holds no words."""
    intervals = {}
    other_lines = []
    for number, line in _with_tabs(file.lines()):
        if _NOT_A_LABEL.match(line):
            continue
        if match := _INTERVAL.fullmatch(with_plain_spaces(line).strip()):
            intervals[number] = match
        else:
            other_lines.append(number)
    if _are_times(list(intervals.values()), len(other_lines)):
        return _read_labels(file, intervals, other_lines)
    return [_read_transcript(file)]


def _no_words(path: str) -> ConfigError:
    return ConfigError(
        f"{path} holds phone labels or numbers, not words. Give the audio a transcript."
    )


def _read_transcript(file: TimedFile) -> Segment:
    lines = [line.strip() for line in as_spoken(with_plain_spaces(file.text)).split("\n")]
    lines = [line for line in lines if line not in ("", "#")]
    if len(lines) > 2 and are_phones(lines):
        raise _no_words(file.path)
    if _has_leading_timestamps(lines):
        lines = [_LEADING_TIMESTAMP.sub("", line) for line in lines]
    lines = [_TIMESTAMP.sub("", line).strip() for line in lines]
    return Segment(text=" ".join(filter(None, lines)) or None, file=file.path, line=1)


def _has_leading_timestamps(lines: list[str]) -> bool:
    """Timestamps start at 0, or have hours, or stand alone. "10:15 to Paris" is spoken."""
    if any(re.match(r"0+:\d\d\b|\d+:\d\d:\d\d", line) for line in lines[:2]):
        return True
    alone = [line for line in lines if _LEADING_TIMESTAMP.fullmatch(line)]
    return 1 < len(alone) < len(lines)


def _with_tabs(lines: Lines) -> Lines:
    """Labels as Audacity wrote them, before a spreadsheet saved them again."""
    match = next(filter(None, (_SAVED_AS_A_SHEET.match(line) for _, line in lines[:5])), None)
    if not match:
        return lines
    records = split_records(without_filler(lines), match[1] or match[2])
    return [
        (number, "\t".join(" ".join(cell.split()) for cell in cells)) for number, cells in records
    ]


def _are_times(intervals: list[re.Match[str]], other_lines: int) -> bool:
    """Whether lines that start with two numbers give times. "20 30 people came" is a transcript."""
    if any(match[0][match.end("start")] == "\t" for match in intervals):
        return True
    numbers = [number for match in intervals for number in match.group("start", "end")]
    if not any(re.search(r"\d{4}|\.\d\d", number) for number in numbers):
        labels = [match["label"] for match in intervals if match["label"]]
        return len(intervals) > 1 and any(map(is_pause_label, labels))
    if len(intervals) > 1:
        return len(intervals) > other_lines
    start, end = numbers
    has_fractions = not (start.isdecimal() or end.isdecimal())
    return not other_lines and (has_fractions or (start == "0" and len(end) > 3))


def _read_labels(
    file: TimedFile, intervals: _Intervals, other_lines: list[int]
) -> list[Segment | Finding]:
    """Audacity's labels, in seconds, or TIMIT's and HTK's, in units that the file does not give."""
    path = file.path
    labels = [match["label"] or "" for match in intervals.values()]
    has_letters = re.search(r"[^\W\d]", "".join(labels))
    in_unknown_units = _are_in_unknown_units(intervals)
    # Aligners write their marks for pauses in lower case. SP may be a species.
    pauses = "".join(filter(is_pause_label, labels))
    may_be_phones = len(labels) > 1 and (
        in_unknown_units or not (pauses.isupper() or _last_as_words_do(intervals))
    )
    if (in_unknown_units and not has_letters) or (may_be_phones and are_phones(labels)):
        raise _no_words(path)
    if all(re.fullmatch(_MEASURE, label) for label in labels):
        raise _no_words(path)
    if in_unknown_units:
        if len(labels) > 1 and all(len(label) < 4 for label in labels):
            raise _no_words(path)
        return [Segment(text=" ".join(filter(None, labels)), file=path, line=1)]
    fix = "Write it as start, end and text, with times in seconds."
    findings = [bad_row(path, number, "it has no times", fix) for number in other_lines]
    segments = []
    for number, match in intervals.items():
        try:
            start, end = parse_seconds(match["start"]), parse_seconds(match["end"])
        except ValueError as cause:
            findings.append(bad_row(path, number, str(cause), fix))
            continue
        label = match["label"]
        if label and end > start:
            segments.append(Segment(start=start, end=end, text=label, file=path, line=number))
        elif label:
            findings.append(bad_row(path, number, "it marks a point, not a stretch", fix))
    segments.sort(key=lambda segment: segment.start or 0)
    if segments and _hold_classes(segments, file.default_meaning):
        return [*as_classes(segments), *findings]
    phrases = as_utterances(segments)
    if not has_letters or (segments and not phrases):
        raise _no_words(path)
    return [*phrases, *findings]


def _hold_classes(segments: list[Segment], default_meaning: str | None) -> bool:
    """A few words are classes if they stand in columns too."""
    labels = [segment.text or "" for segment in segments]
    if count_the_intervals(labels):
        return False
    are_short = all(kind_of(label) < Kind.SENTENCE for label in labels)
    have_columns = any("\t" in label for label in labels) or all(map(_CODES.fullmatch, labels))
    if are_short and (default_meaning == "labels" or have_columns):
        return True
    return default_meaning != "text" and are_classes(segments)


def _last_as_words_do(intervals: _Intervals) -> bool:
    """Whether most labels last longer than even a sung phone does."""
    spans = [
        [float(time.translate(_POINTS)) for time in match.group("start", "end")]
        for match in intervals.values()
        if not is_pause_label(match["label"] or "")
    ]
    are_times = len({end for _, end in spans}) > len(spans) / 2  # ESPS has a colour there.
    return are_times and median(end - start for start, end in spans) > _LONGEST_PHONE_SECONDS


def _are_in_unknown_units(intervals: _Intervals) -> bool:
    """Whether the times are large whole numbers, such as samples."""
    matches = intervals.values()
    are_whole = all(match["start"].isdecimal() and match["end"].isdecimal() for match in matches)
    return are_whole and any(len(match["end"]) > 3 for match in matches)

"""Read a file that is about one recording: its transcript, its subtitles or its timings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audionorm.core import limits
from audionorm.core.config.schema import Cues
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import split_extension
from audionorm.core.languages import language_code
from audionorm.core.records import Segment
from audionorm.core.text_files import numbered_lines
from audionorm.inputs import InputFileSystem
from audionorm.metadata.lists.json_lists import json_document, object_row
from audionorm.metadata.lists.listing import Lines, ListFile
from audionorm.metadata.lists.marks import csv_cells
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.printed import as_spoken
from audionorm.metadata.timed.ass import read_ass
from audionorm.metadata.timed.caption import Caption
from audionorm.metadata.timed.intervals import are_phones, as_utterances, is_pause_label
from audionorm.metadata.timed.srt import has_time_lines, read_srt
from audionorm.metadata.timed.textgrid import read_textgrid
from audionorm.metadata.timed.utterances import utterances
from audionorm.metadata.times import parse_seconds

_NUMBER = r"\d+(?:[.,]\d+)?(?:e[-+]?\d+)?"
_INTERVAL = re.compile(rf"({_NUMBER})[ \t]+({_NUMBER})(?:[ \t]+(.*))?", re.IGNORECASE)
_SAVED_AS_A_SHEET = re.compile(r'"?\d+(?:\.\d+"?(,)|[.,]\d+"?([;\t]))"?\d')
_TIMESTAMP = re.compile(
    r"[\[(<]\d+(?::\d\d){1,2}(?:[.,]\d+)?[\])>] ?|^\S.{0,30}  \d+(?::\d\d){1,2}$"
)
"""In brackets, or after a name on a line of their own."""

_LEADING_TIMESTAMP = re.compile(r"^\d+(?::\d\d){1,2}(?:[.,]\d+)?(?: ?- ?[\d:.,]+)?(?:\s+|$)")
_NO_WORDS = "{} holds phone labels or numbers, not words. Give the audio a transcript."


class _Recognized(Struct):
    """A segment of Whisper, WhisperX or faster-whisper, or a chunk of transformers' pipeline."""

    text: str
    start: Decimal | None = None
    end: Decimal | None = None
    timestamp: tuple[Decimal | None, Decimal | None] | None = None
    offsets: dict[str, Decimal] | None = None
    """In milliseconds, as whisper.cpp gives them."""

    speaker: str | int | None = None
    words: list[Any] | None = None


def read_recording_file(
    fs: InputFileSystem, path: str, encoding: str, cues: Cues
) -> list[Segment | Finding]:
    """One untimed row, or timed ones, or none. Raises ConfigError for a file that cannot be used."""
    text = fs.read_text(path, encoding, limits.MAX_SIDECAR_BYTES)
    extension = split_extension(path)[1].lower()
    if extension == ".json":
        return shifted(_read_json(path, text), cues)
    lines = list(numbered_lines(text.split("\n"), path))
    if extension in (".ass", ".ssa"):
        return shifted(utterances(path, read_ass(path, text, cues.styles)), cues)
    if extension in (".srt", ".vtt") or has_time_lines(text):
        return shifted(utterances(path, read_srt(path, text)), cues)
    if extension == ".tsv":
        return shifted(utterances(path, _read_tsv(path, lines)), cues)
    if extension == ".textgrid":
        return [*read_textgrid(path, text, cues.styles)]
    return _read_plain(path, text, lines)


def shifted(rows: Iterable[Segment | Finding], cues: Cues) -> list[Segment | Finding]:
    """The rows with `cues.offset_seconds` added to their times."""
    offset = Decimal(round(1000 * cues.offset_seconds)) / 1000
    return [
        replace(row, start=row.start + offset, end=row.end + offset)
        if offset and isinstance(row, Segment) and row.start is not None and row.end is not None
        else row
        for row in rows
    ]


def _read_plain(path: str, text: str, lines: Lines) -> list[Segment | Finding]:
    # Audacity gives a label's range of frequencies on a line that starts with a backslash.
    rows = [(at, _with_tabs(line.strip())) for at, line in lines if not re.match(r"\\\t|#$", line)]
    matches = [(at, match) for at, line in rows if (match := _INTERVAL.fullmatch(line))]
    if _are_intervals(matches, len(rows)):
        return _read_intervals(path, rows, matches)
    said = [line.strip() for line in as_spoken(text).split("\n") if line.strip() not in ("", "#")]
    if len(said) > 2 and are_phones(said):
        raise ConfigError(_NO_WORDS.format(path))
    # Timestamps start at 0, or stand alone, or have hours. "10:15 to Paris" is spoken.
    if any(re.match(r"0+:\d\d\b|\d+:\d\d:\d\d", line) for line in said[:2]) or _are_stamps_alone(
        said
    ):
        said = [_LEADING_TIMESTAMP.sub("", line) for line in said]
    said = [_TIMESTAMP.sub("", line).strip() for line in said]
    return [Segment(text=" ".join(filter(None, said)) or None, file=path, line=1)]


def _are_stamps_alone(lines: list[str]) -> bool:
    alone = sum(bool(_LEADING_TIMESTAMP.fullmatch(line)) for line in lines)
    return 1 < alone < len(lines)


def _with_tabs(line: str) -> str:
    """A line of labels as Audacity wrote it, before a spreadsheet saved it again."""
    match = _SAVED_AS_A_SHEET.match(line)
    mark = match and (match[1] or match[2])
    is_as_written = not mark or (mark == "\t" and not line.startswith('"') and '""' not in line)
    return line if is_as_written else "\t".join(csv_cells(line, str(mark)) or [line]).strip()


def _are_intervals(matches: list[tuple[int, re.Match[str]]], lines: int) -> bool:
    """Whether lines that start with two numbers give times. "20 30 people came" is a transcript."""
    if any(match[0][match.end(1)] == "\t" for _, match in matches):
        return True
    if not any(re.search(r"\d{4}|\.\d\d", match[1] + " " + match[2]) for _, match in matches):
        return len(matches) > 1 and any(is_pause_label(match[3] or "x") for _, match in matches)
    if len(matches) != 1:
        return 2 * len(matches) > lines
    start, end = matches[0][1].group(1, 2)
    has_fractions = not (start.isdecimal() or end.isdecimal())
    return lines == 1 and (has_fractions or (start == "0" and len(end) > 3))


def _read_intervals(
    path: str, rows: Lines, matches: list[tuple[int, re.Match[str]]]
) -> list[Segment | Finding]:
    """Audacity's labels, in seconds, or TIMIT's and HTK's, in units that the file does not give."""
    labels = [match[3] or "" for _, match in matches]
    if (len(labels) > 1 and are_phones(labels)) or not re.search(r"[^\W\d]", "".join(labels)):
        raise ConfigError(_NO_WORDS.format(path))
    is_whole = all(match[1].isdecimal() and match[2].isdecimal() for _, match in matches)
    if is_whole and max(len(match[2]) for _, match in matches) > 3:
        if len(labels) > 1 and all(len(label) < 4 for label in labels):
            raise ConfigError(_NO_WORDS.format(path))
        return [Segment(text=" ".join(filter(None, labels)), file=path, line=1)]
    intervals, fix = [], "Write it as start, end and text, with times in seconds."
    timed = dict(matches)
    faults = [bad_row(path, at, "it has no times", fix) for at, _ in rows if at not in timed]
    for at, match in matches:
        try:
            start, end = parse_seconds(match[1]), parse_seconds(match[2])
        except ValueError as cause:
            faults.append(bad_row(path, at, str(cause), fix))
            continue
        if end > start and match[3]:
            intervals.append(Segment(start=start, end=end, text=match[3], file=path, line=at))
        elif match[3]:
            faults.append(bad_row(path, at, "it marks a point, not a stretch", fix))
    if (
        not (said := as_utterances(sorted(intervals, key=lambda each: each.start or 0)))
        and intervals
    ):
        raise ConfigError(_NO_WORDS.format(path))
    return [*said, *faults]


def _read_json(path: str, text: str) -> Iterator[Segment | Finding]:
    """A recognizer's segments, or one object with a text, as Emilia and WebDataset have."""
    document = json_document(path, text)
    values = document if isinstance(document, dict) else {"segments": document}
    parts = values.get("segments") or values.get("chunks") or values.get("transcription")
    if not (
        isinstance(parts, list) and parts and isinstance(parts[0], dict) and "text" in parts[0]
    ):
        row = object_row(ListFile(path=path), None, values, path)
        if isinstance(row, Segment) and (row.text or row.speaker):
            yield replace(row, start=None, end=None)  # Such times are those of a longer recording.
        return
    language = language_code(str(values.get("language")))
    for cue in utterances(path, (_caption(path, part) for part in parts)):
        yield cue if isinstance(cue, Finding) else replace(cue, language=language)


def _read_tsv(path: str, lines: Lines) -> Iterator[Caption | Finding]:
    """Whisper's table: start and end in milliseconds, and text."""
    if not lines or lines[0][1].split() != ["start", "end", "text"]:
        raise ConfigError(f"{path} does not start with Whisper's header: start, end and text.")
    for _, line in lines[1:]:
        start, end, text = [*line.split("\t", 2), "", ""][:3]
        yield _caption(path, {"offsets": {"from": start, "to": end}, "text": text})


def _caption(path: str, part: object) -> Caption | Finding:
    try:
        said = msgspec.convert(part, _Recognized)
        times, unit = said.timestamp or (said.start, said.end), 1
        if said.offsets:
            times, unit = (said.offsets.get("from"), said.offsets.get("to")), 1000
        start, end = (parse_seconds(str(time), unit) for time in times)
    except ValueError as cause:
        problem = f"the segment {str(part)[:60]} has no text, start and end ({cause})"
        return bad_row(path, None, problem, "Add them, with times in seconds.")
    # WhisperX names the speaker of each word. A single word of another is most often its mistake.
    by_word = Counter(
        str(word["speaker"])
        for word in said.words or ()
        if isinstance(word, dict) and "speaker" in word
    )
    if sum(words > 1 for words in by_word.values()) > 1:
        return bad_row(
            path, None, f"the segment at {start} s has two speakers", "Give each a segment."
        )
    return Caption(start, end, (said.text,), None if said.speaker is None else str(said.speaker))

"""Whisper's TSV: the start and the end in milliseconds, and the text."""

from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.metadata.lists.marks import find_header, first_lines
from audionorm.metadata.lists.records import data_records, lines_under, split_records
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds


def _is_header(cells: list[str]) -> bool:
    return " ".join(cells).split() == ["start", "end", "text"]


def _is_whisper_table(text: str) -> bool:
    """Other tables have this header too, over times in seconds."""
    lines = first_lines(text)
    header = find_header(lines, _is_header)
    if not header or header.mark != "\t":
        return False
    times = [line.split("\t")[:2] for _, line in lines_under(lines, header)[:9]]
    are_whole = all(time.strip().isdecimal() for pair in times for time in pair)
    return are_whole and any(len(pair[-1]) > 2 for pair in times)


def _read(file: TimedFile) -> Iterator[Caption | Finding]:
    lines = file.lines()
    if not (header := find_header(lines, _is_header)):
        raise ConfigError(f"{file.path} does not start with Whisper's header: start, end and text.")
    records = split_records(lines_under(lines, header), header.mark)
    for number, cells in data_records(records, header.cells):
        start_ms, end_ms, *words = [*cells, ""]
        try:
            start = parse_seconds(start_ms, per_second=1000)
            end = parse_seconds(end_ms, per_second=1000)
        except ValueError as cause:
            yield bad_row(file.path, number, str(cause), "Give its start and end in milliseconds.")
        else:
            yield Caption(start, end, (" ".join(words).strip(),), line=number)


WHISPER_TABLE = TimedFormat(read=_read, recognizes=_is_whisper_table, may_be_list=True)

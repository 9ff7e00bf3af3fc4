"""Whisper's TSV: the start and the end in milliseconds, and the text."""

from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.metadata.lists.marks import find_header, first_lines
from audionorm.metadata.lists.records import data_records, lines_under, split_records
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds, without_thousands_marks


def _is_header(cells: list[str]) -> bool:
    return " ".join(cells).split() == ["start", "end", "text"]


def _is_whisper_table(text: str) -> bool:
    """Other tables have this header too, over times in seconds."""
    lines = first_lines(text)
    header = find_header(lines, _is_header)
    if not header or header.mark != "\t":
        return False
    times = [
        time.strip() for _, line in lines_under(lines, header)[:9] for time in line.split("\t")[:2]
    ]
    plain = list(map(without_thousands_marks, times))
    if not all(map(str.isdecimal, plain)) or all(len(time) < 3 for time in plain):
        return False
    # 3,750 is as long in either unit. Only after a time such as 500 must it be milliseconds.
    return plain == times or any(
        first.isdecimal() and int(first) < int(digits) < 1000 * int(first) and second != digits
        for first, second, digits in zip(times[:4], times[1:], plain[1:], strict=False)
    )


def _read(file: TimedFile) -> Iterator[Caption | Finding]:
    lines = file.lines()
    if not (header := find_header(lines, _is_header)):
        raise ConfigError(f"{file.path} does not start with Whisper's header: start, end and text.")
    records = split_records(lines_under(lines, header), header.mark)
    for number, cells in data_records(records, header.cells):
        start_ms, end_ms, *words = [*cells, ""]
        try:
            start = parse_seconds(without_thousands_marks(start_ms), per_second=1000)
            end = parse_seconds(without_thousands_marks(end_ms), per_second=1000)
        except ValueError as cause:
            yield bad_row(file.path, number, str(cause), "Give its start and end in milliseconds.")
        else:
            yield Caption(start, end, (" ".join(words).strip(),), line=number)


WHISPER_TABLE = TimedFormat(read=_read, recognizes=_is_whisper_table)

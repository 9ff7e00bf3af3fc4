"""Whisper's TSV: the start and the end in milliseconds, and the text."""

from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds


def _has_header(text: str) -> bool:
    return text.lstrip()[:100].partition("\n")[0].split() == ["start", "end", "text"]


def _is_whisper_table(text: str) -> bool:
    """Other tables have this header too, over times in seconds."""
    if not _has_header(text):
        return False
    times = [line.split("\t")[:2] for line in text.strip()[:2000].split("\n")[1:10]]
    are_whole = all(time.strip().isdecimal() for pair in times for time in pair)
    return are_whole and any(len(pair[-1]) > 2 for pair in times)


def _read(file: TimedFile) -> Iterator[Caption | Finding]:
    lines = [line for _, line in file.lines()]
    if not _has_header(file.text):
        raise ConfigError(f"{file.path} does not start with Whisper's header: start, end and text.")
    for line in lines[1:]:
        start_ms, _, rest = line.partition("\t")
        end_ms, _, text = rest.partition("\t")
        try:
            start = parse_seconds(start_ms, per_second=1000)
            end = parse_seconds(end_ms, per_second=1000)
        except ValueError as cause:
            problem = f"the segment {line[:60]!r} has no start and end ({cause})"
            yield bad_row(file.path, None, problem, "Add them, in milliseconds.")
        else:
            yield Caption(start, end, (text,))


WHISPER_TABLE = TimedFormat(read=_read, recognizes=_is_whisper_table, may_be_list=True)

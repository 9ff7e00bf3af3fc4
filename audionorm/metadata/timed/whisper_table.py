"""Whisper's TSV: the start and the end in milliseconds, and the text."""

from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.metadata.lists.rows import bad_row
from audionorm.metadata.timed.timed_file import Caption, TimedFile, TimedFormat
from audionorm.metadata.times import parse_seconds


def _read(file: TimedFile) -> Iterator[Caption | Finding]:
    lines = [line for _, line in file.lines()]
    if not lines or lines[0].split() != ["start", "end", "text"]:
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


WHISPER_TABLE = TimedFormat(read=_read, may_be_list=True)

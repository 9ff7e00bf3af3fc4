"""A selection table of Raven that names no file, and so is about the recording beside it."""

from audionorm.metadata.lists.listing import Rows
from audionorm.metadata.lists.marks import first_lines
from audionorm.metadata.lists.raven import names_files, raven_header, read_selections
from audionorm.metadata.timed.timed_file import TimedFile, TimedFormat


def _is_table_of_one_recording(text: str) -> bool:
    header = raven_header(first_lines(text))
    return header is not None and not names_files(header)


def _read(file: TimedFile) -> Rows:
    return read_selections(file.path, file.lines(), file.path)


RAVEN = TimedFormat(read=_read, recognizes=_is_table_of_one_recording)

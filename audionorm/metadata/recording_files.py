"""The names under which timed/ was used before it had a table of formats."""

from collections.abc import Iterable
from decimal import Decimal

from msgspec.structs import replace

from audionorm.core.config.schema import Cues
from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.timed.formats import read_recording_file

__all__ = ["read_recording_file", "shifted"]


def shifted(rows: Iterable[Segment | Finding], cues: Cues) -> list[Segment | Finding]:
    """The rows with `cues.offset_seconds` added to their times."""
    offset = Decimal(round(1000 * cues.offset_seconds)) / 1000
    return [
        replace(row, start=row.start + offset, end=row.end + offset)
        if offset and isinstance(row, Segment) and row.start is not None and row.end is not None
        else row
        for row in rows
    ]

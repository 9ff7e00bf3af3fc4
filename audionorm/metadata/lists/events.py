"""A row may hold the events of its audio, as our exports write them. Each becomes a row."""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audionorm.core.findings import Finding
from audionorm.core.records import Segment
from audionorm.metadata.lists.listing import Rows
from audionorm.metadata.lists.rows import make_row

EVENTS = "events"


class _Event(Struct):
    label: str | int
    start: Decimal
    end: Decimal


def with_events(rows: Iterable[Segment | Finding]) -> Rows:
    """The label of an event holds only for its time, so the whole recording does not keep it."""
    for row in rows:
        if isinstance(row, Finding) or (events := _events_of(row)) is None:
            yield row
            continue
        timed_labels = {str(event.label) for event in events}
        yield replace(
            row,
            labels=tuple(label for label in row.labels if label not in timed_labels),
            extra={name: value for name, value in row.extra.items() if name != EVENTS},
        )
        for event in events:
            cells = {
                "path": row.audio,
                "labels": event.label,
                "start": event.start,
                "end": event.end,
            }
            yield make_row(row.file, row.line, cells)


def _events_of(row: Segment) -> list[_Event] | None:
    """In a CSV file, and in some of Hugging Face's lists, they are JSON text."""
    if EVENTS not in row.extra or row.start is not None:
        return None
    cell = row.extra[EVENTS]
    with suppress(ValueError, RecursionError):
        return msgspec.convert(
            msgspec.json.decode(cell) if isinstance(cell, str) else cell, list[_Event]
        )
    return None

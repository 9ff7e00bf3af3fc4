"""The rows of a list of JSON lines, read as strictly as its trainer does."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from audionorm.core.records import Segment
from audionorm.targets.lists.contents import TrainerList
from audionorm.targets.lists.formats import JsonFormat

_NUMBERS = ("duration", "sample_rate")


def json_object(line: str) -> dict[str, Any] | None:
    """The object on a line, if it holds one."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def json_rows(
    path: str, lines: Iterable[str], list_format: JsonFormat, trainer: str, contents: TrainerList
) -> Iterator[Segment]:
    """The rows that can be read. `contents` gets a finding for each other line."""
    keys = dict(zip(list_format.header, list_format.columns, strict=True))
    for number, line in enumerate(lines, 1):
        if not line.strip():
            if not list_format.takes_blank_lines:
                contents.add_blank_row(path, number, trainer)
            continue
        cells = json_object(line)
        if problem := _problem(cells, keys, list_format.optional):
            fix = f"Write one object on each line, with {', '.join(keys)}."
            contents.add_bad_row(path, number, f"The row {problem}. {trainer} stops.", fix)
            contents.unread.append(contents.findings[-1])
        elif cells:
            row = {ours: cells[key] for key, ours in keys.items() if cells.get(key) is not None}
            yield Segment(
                audio=row.pop("path"),
                text=row.pop("text").strip() if "text" in row else None,
                speaker=str(row.pop("speaker")) if "speaker" in row else None,
                extra=row,
                file=path,
                line=number,
            )


def _problem(
    cells: dict[str, Any] | None, keys: dict[str, str], optional: tuple[str, ...]
) -> str | None:
    if cells is None:
        return "is not a JSON object"
    for key, ours in keys.items():
        value = cells.get(key)
        if value is None:
            if key not in optional:
                return f"has no `{key}`"
        elif ours in _NUMBERS:
            if not isinstance(value, int | float):
                return f"has a `{key}` that is no number"
        elif ours != "speaker" and not (isinstance(value, str) and "\0" not in value):
            return f"has a `{key}` that is no text"
    return None

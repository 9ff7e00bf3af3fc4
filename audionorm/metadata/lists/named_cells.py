"""Read a table of any columns, such as the user's scores, without working out what they mean."""

from collections.abc import Iterator
from typing import Any

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.core.ids import clip_name
from audionorm.metadata.lists.json_values import json_objects
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.marks import MARKS, without_filler
from audionorm.metadata.lists.records import data_records, split_records
from audionorm.metadata.lists.workbook import is_workbook, workbook_text


def cells_by_header(file: ListFile, remedy: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The cells of each row by header, from JSON lines or from a table with any of the `MARKS`."""
    if is_workbook(file):
        file.all_lines = workbook_text(file).split("\n")
    if not file.head:
        return
    if file.head[0].startswith("{"):
        for line, fields in json_objects(file):
            if isinstance(fields, Finding):
                raise ConfigError(f"{file.path}, line {line}: {fields.message} {fields.fix}")
            yield line, fields
        return
    lines = without_filler(file.lines)
    mark = max(MARKS.values(), key="".join(line for _, line in lines[:1]).count)
    records = data_records(split_records(lines, mark), None)
    _, header = next(records, (0, list[str]()))
    if any(map(clip_name, header)):
        raise ConfigError(f"{file.path} has no header. {remedy}")
    for line, cells in records:
        if any(cells[len(header) :]):
            problem = f"it has {len(cells)} cells, and the header {len(header)}"
            raise ConfigError(f"{file.path}, line {line}: {problem}. Write decimals with a point.")
        yield line, dict(zip(header, cells, strict=False))

"""Lists with one JSON object on each line, such as NeMo's manifests."""

from collections.abc import Iterator, Sequence

import msgspec

from audionorm.findings import Finding
from audionorm.metadata.columns import COLUMN_NAMES, bad_row, find_columns, text_row
from audionorm.types import Segment


def read_json_lines(
    file: str, lines: Sequence[tuple[int, str]]
) -> Iterator[Segment | Finding] | None:
    """The rows of a JSONL list, or None if the file is something else."""
    if not any(line.replace(" ", "").lstrip().startswith('{"') for _, line in lines[:3]):
        return None
    return (_row(file, number, line) for number, line in lines)


def _row(file: str, number: int, line: str) -> Segment | Finding:
    try:
        values = msgspec.json.decode(line, type=dict)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as cause:
        problem = f"it is not a JSON object ({cause})"
        return bad_row(file, number, problem, "Write one object on each line.")
    plain = {key: value for key, value in values.items() if type(value) in (str, int)}
    found = list(plain.values())
    cells = {name: str(found[index]) for name, index in find_columns(plain).items()}
    if "path" not in cells:
        fix = f"Name the audio with one of {', '.join(COLUMN_NAMES['path'][:3])}."
        return bad_row(file, number, "it names no audio file", fix)
    return text_row(file, number, cells["path"], cells.get("speaker"), cells.get("text"))

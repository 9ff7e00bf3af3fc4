"""Make a row of a list from its cells, and the findings for rows that cannot be used."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from audionorm.core.config.conditions import EXTRA
from audionorm.core.findings import Finding, warning
from audionorm.core.ids import stem
from audionorm.core.languages import language_tag
from audionorm.core.records import Segment
from audionorm.core.rows import TEXT_SOURCES
from audionorm.core.split_names import split_named
from audionorm.metadata.times import parse_seconds

_MANY_ROWS = 4
_SERIES_LETTERS = 6
_WHOLE_NUMBER = re.compile(r"-?(\d+(\.0)?|\d(\.\d{1,30})?[eE]\+[01]?\d)")
_NOBODY = ("", "n/a", "unknown", "none", "null", "-", "?")


def make_row(
    file: str, line: int | None, cells: Mapping[str, Any] | Iterable[tuple[str, Any]]
) -> Segment | Finding:
    """A row of the list `file`, or the finding that says why it cannot be used.

    `cells` gives values by our names for the columns: `path`, `text`, `labels`, `caption`,
    `speaker`, `language`, `split`, `start`, `end`, `duration`, `channel` and `extra.NAME`. Only `path`
    is needed. Times are in seconds. Labels and captions may be lists, and add up. Of two values for
    any other name, the later counts, unless it is empty.
    """
    cells = list(cells.items() if isinstance(cells, Mapping) else cells)
    values, extra = _values_and_extra(cells)
    captions = _all_values(cells, "caption")
    if len(captions) > 1:
        extra["captions"] = list(captions)
    if any(name == "labels" and _is_nested(cell) for name, cell in cells):
        fix = "Give each class by its name or number, and timed ones with a start and an end."
        return bad_row(file, line, "its labels are arrays or objects", fix)
    if "path" not in values:
        fix = "Name its audio, or give the column that does with text.columns: {path: HEADER}."
        return bad_row(file, line, "it names no audio file", fix)
    language = language_tag(keyword(values.get("language", "")))
    split = split_named(keyword(values.get("split", "")))
    channel = channel_index(without_point(values.get("channel", "")))
    for name, understood in (("language", language), ("split", split), ("channel", channel)):
        if name in values and understood is None:
            extra[name] = values[name]
    if "text" not in values and any(name == "text" for name, _ in cells):
        # An empty normalized text leaves the one as it was written.
        values["text"] = next((extra[key] for key in extra if key.lower() == "text"), "")
    audio_name = stem(values["path"])
    if "id" in extra and extra["id"] == audio_name:
        del extra["id"]
    if _holds_another_row(values.get("text", ""), audio_name):
        return bad_row(file, line, "its text holds another row", "Put each row on its own line.")
    try:
        start, end = _times(values, has_channel=channel is not None)
    except ValueError as cause:
        return bad_row(file, line, str(cause), "Give times in seconds, as 62.5 or 1:02.5.")
    speaker = without_point(values.get("speaker", ""))
    text_source = values.get("text_source")
    return Segment(
        audio=values["path"],
        text=with_plain_spaces(str(values.get("text", ""))) or None,
        labels=_all_values(cells, "labels"),
        caption=captions[0] if captions else None,
        speaker=None if speaker.lower() in _NOBODY else speaker,
        start=start,
        end=end,
        channel=channel,
        language=language,
        split=split,
        group=values.get("group"),
        extra=extra,
        text_source=text_source if text_source in TEXT_SOURCES else "list",
        file=file,
        line=line,
        cleaned=file.endswith(".cleaned"),
    )


def _holds_another_row(text: str, name: str) -> bool:
    """Whether a text holds a name of the same series as `name`, as when a line break was lost."""
    series = name.rstrip(string.digits)[-_SERIES_LETTERS:]
    if series not in text or not re.fullmatch(r"\S*\d\S*-|\S+_", series):
        return False
    return any(not name.endswith(other) for other in re.findall(rf"{re.escape(series)}\d+", text))


def _is_nested(cell: object) -> bool:
    return isinstance(cell, list) and any(isinstance(item, list | dict | float) for item in cell)


def _values_and_extra(cells: Iterable[tuple[str, Any]]) -> tuple[dict[str, str], dict[str, Any]]:
    """The cells of our own columns as text, and the others as they are."""
    values, extra = {}, {}
    for name, cell in cells:
        value = cell.strip() if isinstance(cell, str) else cell
        if value is None or value == "":
            continue
        if name.startswith(EXTRA):
            extra[name.removeprefix(EXTRA)] = value
        elif type(value) in (str, int, float, Decimal):
            values[name] = str(value)
        elif name in ("text", "speaker") and isinstance(value, list) and value:
            if len(value) == 1 and isinstance(value[0], str):
                values[name] = value[0].strip()
            else:
                extra[f"{name}s"] = value
    return values, extra


def _all_values(cells: Iterable[tuple[str, Any]], column: str) -> tuple[str, ...]:
    """The different values in the cells of a column that may have several."""
    values: list[Any] = []
    for name, cell in cells:
        if name == column and cell is not None:
            values += cell if isinstance(cell, list | tuple) else [cell]
    if not values:
        return ()
    plain = (unicodedata.normalize("NFC", with_plain_spaces(str(value))) for value in values)
    return tuple(dict.fromkeys(filter(None, (without_point(value.strip()) for value in plain))))


def with_plain_spaces(text: str) -> str:
    """Text from a web page has no-break spaces. Mongolian spells with the narrow one."""
    return text if text.isascii() else re.sub("[\xa0\u2007]|(?<![\u1800-\u18af])\u202f", " ", text)


def keyword(cell: str) -> str:
    """A word such as `en` or `train`, however it was typed."""
    return cell and unicodedata.normalize("NFKC", cell).rstrip(".")


def without_point(cell: str) -> str:
    """`7` for `7.0` or `7.000e+00`, which is how pandas and numpy write whole numbers."""
    is_plain = cell.isascii() and "." not in cell and "+" not in cell
    if is_plain or not _WHOLE_NUMBER.fullmatch(cell):
        return cell
    if "e" not in cell.lower():
        return unicodedata.normalize("NFKC", cell).removesuffix(".0")
    number = Decimal(cell)
    return str(int(number)) if number == int(number) else cell


def _times(
    values: Mapping[str, str], *, has_channel: bool
) -> tuple[Decimal | None, Decimal | None]:
    """The start and the end of a row. A duration alone gives only an end. Raises ValueError."""
    start, end = _time(values, "start"), _time(values, "end")
    if start is None and end is not None:
        raise ValueError("it has an end, and no start")
    if start is None and has_channel:
        start = Decimal(0)
    if end is None:
        try:
            duration = _time(values, "duration")
            end = None if duration is None else (start or Decimal(0)) + duration
        except ValueError:
            if start is not None:
                raise
    if start is not None and end is not None and end <= start:
        raise ValueError(f"it ends at {end:f} s, and starts at {start:f} s")
    return start, end


def _time(values: Mapping[str, str], name: str) -> Decimal | None:
    if f"{name}_ms" in values:
        return parse_seconds(values[f"{name}_ms"], per_second=1000)
    return parse_seconds(values[name]) if name in values else None


def channel_index(name: str) -> int | None:
    """A channel's index from 0, given as that or as A, B, L or R. `average` is None."""
    if name.isdecimal() and len(name) < 4:
        return int(name)
    return {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}.get(name.lower())


def bad_row(file: str, line: int | None, problem: str, fix: str) -> Finding:
    """The finding for a row that was passed over."""
    return warning("bad_row", file, f"The row was not used: {problem}.", fix, line)


def folder_of(row: Segment) -> tuple[str, str]:
    """A row's list, and the folder that the row names."""
    return row.file, row.audio.replace("\\", "/").rpartition("/")[0]


def missing_rows(
    rows: Iterable[Segment], matched_folders: Container[tuple[str, str]], fix: str
) -> Iterator[Finding]:
    """The warnings for rows without audio. A folder of which nothing was found gets only one."""
    by_folder = defaultdict[tuple[str, str], dict[str, Segment]](dict)
    for row in rows:
        by_folder[folder_of(row)].setdefault(row.audio, row)
    for (file, folder), by_audio in by_folder.items():
        group = list(by_audio.values())
        if len(group) < _MANY_ROWS or (file, folder) in matched_folders:
            for row in group:
                yield warning("missing", file, f"No audio matches {row.audio}.", fix, row.line)
        else:
            which = f"{len(group):,} rows" + (f" that name the folder {folder}" if folder else "")
            message = f"No audio matches any of the {which}, such as {group[0].audio}."
            yield warning("missing", file, message, fix, group[0].line)

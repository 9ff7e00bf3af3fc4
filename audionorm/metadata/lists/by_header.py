"""Work out what the columns under a header mean. What they hold checks each heading, and fills in for
those that we do not know. Doubt raises AmbiguousError.
"""

import re
from collections.abc import Sequence

from audionorm.audio import has_audio_extension
from audionorm.metadata.lists.cells import (
    AmbiguousError,
    Column,
    Kind,
    columns_of,
    describe_sounds,
    has_codes,
    has_digits,
    is_like_a_file,
    kind_of,
    path_position,
)
from audionorm.metadata.lists.columns import (
    is_link_header,
    label_positions,
    name_columns,
    plain_header,
)
from audionorm.metadata.lists.headed import (
    A_CAPTION,
    FLAG,
    HeadedColumn,
    HeadedColumns,
    is_sentence,
    named,
)
from audionorm.metadata.lists.header_texts import choose_text
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point
from audionorm.metadata.match import bare_name
from audionorm.metadata.times import is_time

_TIME = (
    r"((segment|seg|utt|event|time|t)_?)?({})"
    r"(_?(time|timestamp|zeit|point|时间|時間))?(_(in_)?(sec\w*|samples?|frames?|min\w*|[hms:.]+))?"
)
_START = re.compile(
    _TIME.format("start|begin|onset|anfang|beginn|d[ée]but|in[ií][cz]io|начало|开始|開始")
    + "|in|t[01]"
)
_END = re.compile(_TIME.format("end|stop|offset|ende|fin|fim|fine|конец|结束|終了") + "|out|t[12]")
_TIMECODE = re.compile(r"\d\d([:;]\d\d){3}")
_FEWEST_FLAGS = 3
_IS_SET = {"1": True, "true": True, "x": True, "0": False, "false": False, "": False}


def names_by_header(file: ListFile, header: Sequence[str], rows: list[list[str]]) -> list[str]:
    """Our name for each column."""
    names = name_columns(header, file.headers)
    columns = list(map(HeadedColumn, columns_of(rows, len(header)), header, names))
    for column in columns:
        if column.name not in file.headers and _belies_its_heading(column):
            column.make_extra()
    if not named(columns, "start", "start_ms"):
        _choose_times(file, columns)
    if rows and "path" not in file.headers:
        _choose_path(file, columns, rows)
    if not named(columns, "labels"):
        _choose_labels(file, columns)
    if not named(columns, "labels", "text", "caption"):
        _choose_flags(columns)
    if "text" not in file.headers:
        choose_text(file, columns)
    return [column.name for column in columns]


def _belies_its_heading(column: HeadedColumn) -> bool:
    """`from` and `to` also stand over dates and languages, and `utterance` over ids."""
    if column.name in ("start", "end"):
        has_timecodes = column.mostly(_TIMECODE.fullmatch)  # Their rows say that they are no times.
        return bool(column.values) and not (has_timecodes or any(map(is_time, column.values[:50])))
    return column.name == "text" and column.mostly(_is_an_id)


def _is_an_id(value: str) -> bool:
    if " " not in value and has_codes(value) and has_digits(value):
        return True
    return re.fullmatch(r"[A-Za-z]+\d\d+", value) is not None


def _choose_times(file: ListFile, columns: HeadedColumns) -> None:
    """Times that went unnoticed would give the text of a part to the whole recording."""
    times = [column for column in columns if column.is_extra and column.mostly(is_time)]
    starts = (column for column in times if _START.fullmatch(plain_header(column.heading)))
    if (start := next(starts, None)) is None:
        return
    ends = (column for column in times if _END.fullmatch(plain_header(column.heading)))
    if (end := next((column for column in ends if column is not start), None)) is None:
        return
    if not re.search("frame|min", start.heading, re.IGNORECASE):
        start.name, end.name = "start", "end"
    elif not file.headers:
        raise AmbiguousError(
            f"{start.heading!r} may place a part of the audio, and would then have to be in seconds"
        )


def _choose_path(file: ListFile, columns: HeadedColumns, rows: list[list[str]]) -> None:
    """A header such as `id` may only number the rows. Then the column that names audio counts."""
    by_heading = named(columns, "path")
    if file.recording:
        if by_heading:
            by_heading.make_extra()
        return
    is_id = by_heading and plain_header(by_heading.heading).endswith("id")
    if by_heading and not is_id and any(map(file.names_audio, by_heading.values[:50])):
        if whole_paths := _whole_paths(columns, by_heading):
            by_heading.make_extra()
            whole_paths.name = "path"
        return
    # A column with no heading numbers the rows, as pandas writes it, or has their ids.
    free = {
        column.position
        for column in columns
        if (column.is_extra or column.name in ("path", "skip"))
        and not (is_link_header(column.heading) or _holds_class_ids(column))
    }
    free_cells = [
        [cell if position in free else "" for position, cell in enumerate(row)] for row in rows
    ]
    by_content = columns[path_position(file, free_cells, len(columns))]
    if is_link_header(by_content.heading):
        return
    if (not by_heading and by_content.is_extra) or any(map(file.names_audio, by_content.values)):
        if by_heading:
            by_heading.make_extra()
        by_content.name = "path"


def _holds_class_ids(column: HeadedColumn) -> bool:
    is_headed_so = column.values and label_positions([column.heading])
    return bool(is_headed_so) and column.kind == Kind.INTEGER and column.repeats


def _whole_paths(columns: HeadedColumns, names: Column) -> HeadedColumn | None:
    """The column that tells files of one name apart by their folders."""
    for column in columns:
        is_finer = column.distinct > names.distinct and column.mostly(has_audio_extension)
        rows = zip(column.cells, names.cells, strict=True)
        if is_finer and all(bare_name(path) == bare_name(name) for path, name in rows):
            return column
    return None


def _choose_labels(file: ListFile, columns: HeadedColumns) -> None:
    """The classes' names are better than their numbers."""
    positions = label_positions([column.heading for column in columns])
    free = [columns[position] for position in positions if columns[position].is_extra]
    words = [column for column in free if column.values and column.kind >= Kind.NAME]
    integers = [column for column in free if not column.values or column.kind == Kind.INTEGER]
    are_known_as_classes = file.recording and file.default_meaning == "labels"
    for column in words + integers:
        if not (column.repeats or are_known_as_classes) and column.mostly(is_sentence):
            if named(columns, "text"):
                continue
            if describe_sounds(column.values):
                raise column.doubt(A_CAPTION)
            if len(column.values) < 3:
                raise column.doubt("labels")
            column.name = "text"  # Some corpora call their transcripts labels.
            return
        if column.has_unique_phrases and not (are_known_as_classes or named(columns, "text")):
            raise column.doubt("labels")
        if not column.mostly(is_like_a_file):
            column.name = "labels"
            return


def _choose_flags(columns: HeadedColumns) -> None:
    free = [column for column in columns if column.is_extra]
    flags = list(filter(_holds_flags, free))
    if len(flags) >= max(_FEWEST_FLAGS, len(free) / 2):
        for column in flags:
            column.name = FLAG


def flag_of(cell: str) -> bool | None:
    """Whether a cell says that its column's class is heard. None if it says neither."""
    return _IS_SET.get(without_point(cell).lower())


def _holds_flags(column: Column) -> bool:
    """A word among them is a mistake in its row. Another number shows that the column counts."""
    others = [value for value in column.values if flag_of(value) is None]
    return 2 * len(others) < len(column.values) and all(
        kind_of(value) >= Kind.NAME for value in others
    )

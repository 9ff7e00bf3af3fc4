"""Read the cells of a table, whatever held them. Its columns are known by header and by content."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, warning
from audionorm.metadata.lists.columns import label_positions, name_columns, plain_header
from audionorm.metadata.lists.guess import (
    AmbiguousError,
    Column,
    Kind,
    columns_of,
    describe_sounds,
    guess_columns,
    has_codes,
    has_digits,
    is_like_a_file,
    kind_of,
    most_varied,
    path_position,
)
from audionorm.metadata.lists.listing import ListFile, Rows
from audionorm.metadata.lists.rows import bad_row, make_row, without_point
from audionorm.metadata.lists.units import Unit, in_seconds, unit_of_times
from audionorm.metadata.times import is_time

UNNAMED = "(value)"
"""The header of a column that has none, in a table whose others have."""

NOT_SPOKEN = re.compile(
    r"descri|title|note|comment|remark|label|categor|class|tag|transla|artist|album|licen[cs]e|url|"
    r"genre|source|author|name|summary|mids|phon|prompt|hyp|pred|emotion|location|date|defini|"
    r"caption|keyword|credit|attribution|copyright|composer|work|detail|status|message|error|"
    r"song|track|question|answer|aspect|device|path|file|speaker|gender|sex|accent|country|hash|"
    r"event|sum$",
    re.IGNORECASE,
)
"""Headers of columns that hold words, but not those of the audio."""

_SPOKEN = re.compile(
    r"(.*_)?(transcript(ion)?s?|text|sentence|utterance|spoken|ref(erence)?|gt|truth)(_.*)?"
)
"""Headers of the audio's words, if they stand over phrases."""

_BEST_TEXT = re.compile(r"normali|clean|correct|ref|truth|expected|human|^gt", re.IGNORECASE)
_FEW_COLUMNS = 2
_FLAG = "has_label"
_IS_SET = {"1": True, "0": False, "": False}
_GROUPED_DIGITS = re.compile(r"(\d{1,3}([.,]\d{3})*)?")
_BATCH = 5000


class Cells(NamedTuple):
    """A row's line and cells. `given` has more cells, by our names for their columns."""

    line: int | None
    cells: Sequence[Any]
    given: Mapping[str, Any] = MappingProxyType({})


Records = Iterable[Cells | tuple[int, list[str]] | Finding]
_NamedRow = tuple[int | None, list[tuple[str, Any]]] | Finding


class TableReader:
    """Decides by a sample of the rows what each column is. Raises ConfigError if that is in doubt."""

    def __init__(
        self,
        file: ListFile,
        header: Sequence[str] | None,
        sample: Sequence[Sequence[Any]],
        width: int,
    ) -> None:
        self.file = file
        self.header = header if header and len(header) == width else None
        rows = [[_as_text(cell) for cell in row] for row in sample]
        try:
            self.names = self._name_columns(rows, width)
            self._unit = unit_of_times(file, self.names, rows)
        except AmbiguousError as doubt:
            raise ConfigError(
                f"{file.path} can be read in more than one way: {doubt}. {self._remedy(width)}."
            ) from None
        if self._unit is Unit.ELSEWHERE:
            for name in ("start", "end"):
                position = self.names.index(name)
                self.names[position] = EXTRA + self._heading(position, name)
        self._has_grouped_digits = _has_grouped_digits(self.names, rows)
        has_paths = self.header and "path" in self.names and any(self._path_in(row) for row in rows)
        self._may_lack_audio = bool(has_paths) and not file.recording
        self._positions = sorted(range(len(self.names)), key=self._caption_heading)

    def _path_in(self, cells: Sequence[Any]) -> str:
        position = self.names.index("path")
        return _as_text(cells[position]).strip() if position < len(cells) else ""

    def _caption_heading(self, position: int) -> str:
        """`caption_1` is the first caption, wherever it stands."""
        return self._heading(position, "") if self.names[position] == "caption" else ""

    def _name_columns(self, rows: list[list[str]], width: int) -> list[str]:
        if self.file.positions:
            return list(self.file.positions)
        if self.header is None:
            return guess_columns(self.file, rows, width)
        if UNNAMED in self.header:
            return guess_columns(self.file, rows, width) if rows else ["path", "text"]
        return _names_by_header(self.file, self.header, rows)

    def _remedy(self, width: int) -> str:
        if self.header and UNNAMED not in self.header:
            setting = "name the columns, as in text.columns: {path: HEADER, text: HEADER}"
        else:
            example = ", ".join(["path", "text", *["skip"] * (width - 2)])
            setting = f"give each column its meaning, as in text.columns: [{example}]"
        return f"To say which, {setting}. In place of text, a column may be labels or caption"

    def _heading(self, position: int, default: str) -> str:
        heading = self.header[position].strip() if self.header else UNNAMED
        return default if heading == UNNAMED else heading

    def describe(self) -> list[str]:
        """The columns as the summary gives them, with the headers that are not our own words."""
        if not self.header:
            return self.names
        return [
            name if name == cell else f"{name} = {cell}"
            for name, cell in zip(self.names, self.header, strict=True)
            if name.isalpha() and name != "skip"
        ]

    def rows(self, records: Records) -> Rows:
        """The row of each record. A finding is passed on."""
        named: Iterator[_NamedRow] = (
            record if isinstance(record, Finding) else self._named(Cells(*record))
            for record in records
        )
        if self._unit in (Unit.SAMPLES, Unit.MILLISECONDS):
            named = self._in_seconds(named)
        return (
            row if isinstance(row, Finding) else make_row(self.file.path, *row) for row in named
        )

    def _in_seconds(self, rows: Iterator[_NamedRow]) -> Iterator[_NamedRow]:
        """Many rows at a time, since workers have to read the rates of their audio."""
        while batch := list(islice(rows, _BATCH)):
            in_seconds(
                self.file, self._unit, [row[1] for row in batch if not isinstance(row, Finding)]
            )
            yield from batch

    def _named(self, record: Cells) -> _NamedRow:
        is_whole = len(record.cells) >= len(self.names)
        if self._may_lack_audio and is_whole and not self._path_in(record.cells):
            message = "The row names no audio file."
            return warning("missing", self.file.path, message, "Name its audio.", record.line)
        named = [("path", self.file.recording), *record.given.items()]
        for position in self._positions:
            if position >= len(record.cells):
                continue
            name, cell = self.names[position], record.cells[position]
            if name in ("labels", "caption"):
                named += self._described(position, name, cell)
            elif name == _FLAG:
                heading = self._heading(position, name)
                if (is_set := _flag(cell)) is None:
                    problem = f"{heading} is {str(cell)[:40]!r}"
                    return bad_row(self.file.path, record.line, problem, "Write 0 or 1.")
                named += [(EXTRA + heading, cell), ("labels", heading if is_set else None)]
            elif self._has_grouped_digits and name in ("start_ms", "end_ms"):
                named.append((name, re.sub(r"[.,](?=\d{3}\b)", "", str(cell))))
            else:
                named.append((name, cell))
        return record.line, named

    def _described(self, position: int, name: str, cell: Any) -> Iterator[tuple[str, Any]]:
        """A cell of labels or of a caption. Filters can also name it by its own header."""
        heading = self._heading(position, "label" if name == "labels" else name)
        if not heading.lower().startswith("caption") and not isinstance(cell, list):
            yield EXTRA + heading, cell
        if name == "labels" and isinstance(cell, str):
            cell = _split_labels(cell, is_plural=heading.lower().endswith("s"))
        if not isinstance(cell, dict):
            yield name, cell


def _has_grouped_digits(names: Sequence[str], rows: list[list[str]]) -> bool:
    """Whether `1.250` is 1250 ms. If it were a fraction, some time would have four digits."""
    columns = columns_of(rows, len(names)) if "end_ms" in names else []
    times = [column for column in columns if names[column.position] in ("start_ms", "end_ms")]
    return bool(times and rows) and all(
        _GROUPED_DIGITS.fullmatch(cell) for column in times for cell in column.cells
    )


def _flag(cell: object) -> bool | None:
    """Whether a cell says that its column's class is heard. None if it says neither."""
    return _IS_SET.get(without_point(str(cell)))


def _as_text(cell: object) -> str:
    if isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        return ";".join(cell)
    return str(cell) if isinstance(cell, str | int | float) else ""


def _split_labels(cell: str, *, is_plural: bool) -> list[str]:
    """A comma and a space may be part of one class, as in AudioSet's `Chirp, tweet`."""
    if re.fullmatch(r"\[.*\]", cell):
        quoted = re.findall(r"'([^']*)'|\"([^\"]*)\"", cell)
        return ["".join(groups) for groups in quoted] or cell[1:-1].split(",")
    has_other_marks = re.search(r"[;|]|,\S", cell)
    return re.split("," if is_plural and not has_other_marks else r"[;|]|,(?! )", cell)


def _names_by_header(file: ListFile, header: Sequence[str], rows: list[list[str]]) -> list[str]:
    names = name_columns(header, file.headers)
    columns = columns_of(rows, len(header))
    for name in ("start", "end"):  # Such headers also stand over dates and languages.
        if name in names and name not in file.headers:
            column = columns[names.index(name)]
            if column.values and not any(map(is_time, column.values[:50])):
                names[column.position] = EXTRA + header[column.position]
    if "text" in names and "text" not in file.headers:  # An `utterance` may be an id.
        column = columns[names.index("text")]
        if column.mostly(_is_an_id):
            names[column.position] = EXTRA + header[column.position]
    if rows and "path" not in file.headers:
        _choose_path(file, header, names, columns, rows)
    if "labels" not in names:
        _choose_labels(file, header, names, columns)
    if not {"labels", "text", "caption"} & set(names):
        _choose_flags(names, columns)
    if "text" in names and "text" not in file.headers:
        _check_text(file, header[names.index("text")], columns[names.index("text")])
    elif not {"text", "caption", _FLAG} & {*names, *file.headers}:
        _choose_words(file, header, names, columns)
    return names


def _is_an_id(value: str) -> bool:
    if " " not in value and has_codes(value) and has_digits(value):
        return True
    return re.fullmatch(r"[A-Za-z]+\d\d+", value) is not None


def _choose_path(
    file: ListFile,
    header: Sequence[str],
    names: list[str],
    columns: list[Column],
    rows: list[list[str]],
) -> None:
    """A header such as `id` may only number the rows. Then the column that names audio counts."""
    by_header = names.index("path") if "path" in names else None
    if file.recording:
        if by_header is not None:
            names[by_header] = EXTRA + header[by_header]
        return
    if by_header is not None:
        is_id = plain_header(header[by_header]).endswith("id")
        if not is_id and any(map(file.names_audio, columns[by_header].values[:50])):
            return
    free = [
        [cell if _may_be_path(name) else "" for name, cell in zip(names, row, strict=False)]
        for row in rows
    ]
    by_content = path_position(file, free, len(header))
    is_free = by_header is None and names[by_content].startswith(EXTRA)
    if not (is_free or any(map(file.names_audio, columns[by_content].values))):
        return
    if by_header is not None:
        names[by_header] = EXTRA + header[by_header]
    names[by_content] = "path"


def _may_be_path(name: str) -> bool:
    """A column with no header numbers the rows, as pandas writes it, or has their ids."""
    return name in ("path", "skip") or name.startswith(EXTRA)


def _choose_labels(
    file: ListFile, header: Sequence[str], names: list[str], columns: list[Column]
) -> None:
    """The classes' names are better than their numbers."""
    free = [columns[position] for position in label_positions(header)]
    free = [column for column in free if names[column.position].startswith(EXTRA)]
    words = [column for column in free if column.values and column.kind >= Kind.NAME]
    integers = [column for column in free if not column.values or column.kind == Kind.INTEGER]
    are_known_as_classes = file.recording and file.expects == "labels"
    for column in words + integers:
        if not (column.repeats or are_known_as_classes) and column.mostly(_is_sentence):
            if "text" in names:
                continue
            if len(column.values) < 3 or describe_sounds(column.values):
                raise AmbiguousError(
                    f"{header[column.position]!r} may hold spoken words, or labels"
                )
            names[column.position] = "text"  # Some corpora call their transcripts labels.
            return
        if not column.mostly(is_like_a_file):
            names[column.position] = "labels"
            return


def _choose_flags(names: list[str], columns: list[Column]) -> None:
    """A table may have a column for each class, with 1 where that is heard."""
    free = [column for column in columns if names[column.position].startswith(EXTRA)]
    flags = [column for column in free if _holds_flags(column)]
    if len(flags) >= max(_FEW_COLUMNS + 1, len(free) / 2):
        for column in flags:
            names[column.position] = _FLAG


def _holds_flags(column: Column) -> bool:
    """A word among them is a mistake in its row. Another number shows that the column counts."""
    others = [value for value in column.values if _flag(value) is None]
    are_words = all(kind_of(value) >= Kind.NAME for value in others)
    return are_words and column.mostly(lambda value: without_point(value) in ("0", "1"))


def _is_sentence(value: str) -> bool:
    """Several labels have marks between them, and no space after a comma."""
    if re.search(r"[;|]|,[^\s\d]|^\[", value):
        return False
    return kind_of(value) == Kind.SENTENCE


def _check_text(file: ListFile, heading: str, column: Column) -> None:
    """Many lists of captions call them `text`."""
    if column.mostly(lambda value: re.match(r"\[\s*[{\"'].*\]$", value, re.DOTALL)):
        raise AmbiguousError(f"{heading!r} holds several texts in each cell")
    if file.holds != "text" and plain_header(heading) == "text" and describe_sounds(column.values):
        raise AmbiguousError(f"{heading!r} may hold spoken words, or a caption of the sound")


def _choose_words(
    file: ListFile, header: Sequence[str], names: list[str], columns: list[Column]
) -> None:
    """Find the text, the caption or the labels under a header in which we know no word for them."""
    unknown = [
        column for column in columns if column.values and names[column.position].startswith(EXTRA)
    ]
    if file.holds != "text":
        captions = [column for column in unknown if describe_sounds(column.values)]
        if len(captions) == 1 and re.search("prompt|desc|summary", header[captions[0].position]):
            names[captions[0].position] = "caption"
            return
    free = [
        column
        for column in unknown
        if not NOT_SPOKEN.search(header[column.position]) and not column.mostly(has_codes)
    ]
    spoken = [
        column
        for column in free
        if column.kind >= Kind.PHRASE and _SPOKEN.fullmatch(plain_header(header[column.position]))
    ]
    if spoken:
        _choose_text(header, names, spoken)
        return
    phrases = most_varied([column for column in free if column.kind >= Kind.PHRASE])
    words = [
        column for column in free if column.kind == Kind.NAME and not column.mostly(has_digits)
    ]
    is_for_text = "text" in (file.holds, file.expects) or len(unknown) <= _FEW_COLUMNS
    sentences = [column for column in phrases if column.kind == Kind.SENTENCE]
    prompts = [column for column in unknown if plain_header(header[column.position]) == "prompt"]
    if phrases and is_for_text and "labels" not in names:
        # A short text is a word, and then the sentences beside it may be remarks.
        rivals = [column for column in words if column.is_unique and len(column.values) > 1]
        _choose_text(header, names, phrases + rivals)
    elif sentences and is_for_text:
        _choose_text(header, names, sentences)
    elif any(not column.repeats for column in sentences):
        raise AmbiguousError(f"{header[sentences[0].position]!r} may hold spoken words, or remarks")
    elif len(unknown) == len(words) == 1 and "labels" not in names and not file.recording:
        column = words[0]
        if not column.repeats and file.holds is None:
            raise AmbiguousError(f"{header[column.position]!r} may hold spoken words, or labels")
        if file.holds != "text":
            names[column.position] = "labels"
    elif "labels" not in names and any(column.mostly(_is_sentence) for column in prompts):
        raise AmbiguousError("'prompt' may hold spoken words, or a caption of the sound")


def _choose_text(header: Sequence[str], names: list[str], candidates: list[Column]) -> None:
    """Of columns that are one text in several forms, the one that its header calls the best."""
    best = [column for column in candidates if _BEST_TEXT.search(header[column.position])]
    if len(best) == 1 and all(best[0].resembles(column) for column in candidates):
        candidates = best
    headings = [repr(header[column.position]) for column in candidates]
    if len(candidates) > 1:
        raise AmbiguousError(f"the text may be {' or '.join(headings)}")
    (column,) = candidates
    if describe_sounds(column.values):
        raise AmbiguousError(f"{headings[0]} may hold spoken words, or a caption of the sound")
    if column.distinct > len(column.cells) / 4:
        names[column.position] = "text"

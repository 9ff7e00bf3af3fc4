"""Read the cells of a table, whatever held them. Its columns are known by header and by content."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from audionorm.audio import has_audio_extension
from audionorm.core.batches import batched
from audionorm.core.config.conditions import EXTRA
from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, warning
from audionorm.metadata.lists.by_header import flag_of, names_by_header
from audionorm.metadata.lists.cells import (
    AmbiguousError,
    columns_of,
    is_like_a_file,
    path_position,
)
from audionorm.metadata.lists.columns import audio_text_pairs
from audionorm.metadata.lists.events import EVENTS
from audionorm.metadata.lists.guess import guess_columns
from audionorm.metadata.lists.headed import FLAG
from audionorm.metadata.lists.listing import ListFile, Rows
from audionorm.metadata.lists.rows import bad_row, make_row
from audionorm.metadata.lists.units import Unit, in_seconds, unit_of_times
from audionorm.metadata.times import without_thousands_marks

UNNAMED = "(value)"
"""The header of a column that has none, in a table whose others have."""

_GROUPED_DIGITS = re.compile(r"(\d{1,3}([.,]\d{3})*)?")
_KEY_OVER_WORDS = re.compile(
    r"""'(text|transcript|caption|label|content)\w{0,4}': \[?(\{'[^']*': )?['"] ?\w"""
)
_BATCH = 5000
_OTHER_MEANINGS = "In place of text, a column may be labels, caption, speaker or skip"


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
            self._require_no_nested_words(sample)
            self._unit = unit_of_times(file, self.names, rows, self._counts_samples())
        except AmbiguousError as doubt:
            raise ConfigError(
                f"{file.path} can be read in more than one way: {doubt}. {self._remedy(rows, width)}."
            ) from None
        if self._unit is Unit.ELSEWHERE:
            for name in ("start", "end"):
                position = self.names.index(name)
                self.names[position] = EXTRA + self._heading(position, name)
        self._has_grouped_digits = _has_grouped_digits(self.names, rows)
        has_paths = self.header and "path" in self.names and any(self._path_in(row) for row in rows)
        self._may_lack_audio = bool(has_paths) and not file.recording
        self._positions = sorted(range(len(self.names)), key=self._caption_heading)
        self._further_audio = {
            audio: text
            for audio, text in audio_text_pairs(self.header or ()).items()
            if self.names[audio].startswith(EXTRA) and self.names[text].startswith(EXTRA)
        }

    def _path_in(self, cells: Sequence[Any]) -> str:
        position = self.names.index("path")
        return _as_text(cells[position]).strip() if position < len(cells) else ""

    def _counts_samples(self) -> bool:
        return (
            "start" in self.names
            and "sample" in self._heading(self.names.index("start"), "").lower()
        )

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
        return names_by_header(self.file, self.header, rows)

    def _require_no_nested_words(self, sample: Sequence[Sequence[Any]]) -> None:
        """A list that gives no words may have them deeper down, where they would be lost."""
        if not {"text", "labels", "caption", FLAG}.isdisjoint(self.names):
            return
        for row in sample:
            for name, cell in zip(self.names, row, strict=False):
                key = name.removeprefix(EXTRA)
                if (
                    name != EXTRA + EVENTS
                    and isinstance(cell, list | dict)
                    and has_words({key: cell})
                ):
                    raise ConfigError(
                        f"{self.file.path} has texts or labels inside {key!r}, "
                        "where they are not read. Give each row a key text, caption or labels."
                    )

    def _remedy(self, rows: list[list[str]], width: int) -> str:
        if self.header and UNNAMED not in self.header:
            setting = "name the columns, as in text.columns: {path: HEADER, text: HEADER}"
        else:
            names = ["text", *["skip"] * (width - 2)]
            names.insert(path_position(self.file, rows, width), "path")
            example = ", ".join(names)
            setting = f"give each column its meaning, as in text.columns: [{example}]"
        return f"To say which, {setting}. {_OTHER_MEANINGS}"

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
        named = self._named_rows(records)
        if self._unit in (Unit.SAMPLES, Unit.MILLISECONDS):
            named = self._in_seconds(named)
        for batch in batched(named):
            yield from [
                row if isinstance(row, Finding) else make_row(self.file.path, *row) for row in batch
            ]

    def _named_rows(self, records: Records) -> Iterator[_NamedRow]:
        """A record with further audio and its text, as in `ref_wav,ref_text`, has a row for that too."""
        for record in records:
            if isinstance(record, Finding):
                yield record
                continue
            record = Cells(*record)
            yield self._named(record)
            for audio, text in self._further_audio.items():
                cells = dict(enumerate(map(_as_text, record.cells)))
                if self._is_audio_with_text(cells.get(audio, ""), cells.get(text, "")):
                    splits = [
                        pair
                        for pair in zip(self.names, record.cells, strict=False)
                        if pair[0] == "split"
                    ]
                    yield record.line, [*splits, ("path", cells[audio]), ("text", cells[text])]

    def _is_audio_with_text(self, name: str, text: str) -> bool:
        is_known = self.file.is_known_audio
        is_of_input = is_known and has_audio_extension(name) and is_known(name)
        is_whole = not (self.file.recording or {"start", "start_ms"} & set(self.names))
        return bool(is_of_input and is_whole and text and not is_like_a_file(text))

    def _in_seconds(self, rows: Iterator[_NamedRow]) -> Iterator[_NamedRow]:
        """Many rows at a time, since workers have to read the rates of their audio."""
        for batch in batched(rows, _BATCH):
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
            elif name == FLAG:
                heading = self._heading(position, name)
                if (is_set := flag_of(str(cell))) is None:
                    problem = f"{heading} is {str(cell)[:40]!r}"
                    return bad_row(self.file.path, record.line, problem, "Write 0 or 1.")
                named += [(EXTRA + heading, cell), ("labels", heading if is_set else None)]
            elif self._has_grouped_digits and name in ("start_ms", "end_ms"):
                named.append((name, without_thousands_marks(str(cell))))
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


def has_words(nested: object) -> bool:
    """Whether a value of JSON has a text, a caption or a label at any depth."""
    return _KEY_OVER_WORDS.search(str(nested)) is not None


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

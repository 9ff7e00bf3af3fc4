"""Work out what the columns of a list mean from what they hold. Doubt raises AmbiguousError."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from audionorm.audio import has_audio_extension
from audionorm.core.config.conditions import EXTRA
from audionorm.core.languages import is_known_language
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point
from audionorm.metadata.splits import SPLIT_WORDS

_SENTENCE_END = re.compile(r"[.!?,;。！？、…\"”]$")  # noqa: RUF001
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*(?:e[-+]?\d+)?", re.IGNORECASE)
_NOT_SPOKEN = re.compile(
    r"descri|title|note|comment|remark|label|categor|class|tag|transla|artist|album|licen[cs]e|url|"
    r"genre|source|author|name|summary|mids|phon|prompt|hyp|pred|emotion|location|date|defini",
    re.IGNORECASE,
)
"""Headers of columns that hold words, but not those of the audio."""

_COMPARED = 40


class AmbiguousError(Exception):
    """The columns can be read in more than one way. The argument says which ones."""


class Kind(IntEnum):
    """What a cell looks like. The higher, the surer it is a text. A phrase may be a name too."""

    NUMBER = 0
    INTEGER = 1
    NAME = 2
    PHRASE = 3
    SENTENCE = 4


def kind_of(value: str) -> Kind:
    if without_point(value).isdecimal():
        return Kind.INTEGER
    if _NUMBER.fullmatch(value) and value[-1].isdigit():
        return Kind.NUMBER
    words, unspaced = value.split(), sum(letter >= "\u0e00" for letter in value[:50])
    if len(words) > 3 or unspaced > 12 or _SENTENCE_END.search(value):
        return Kind.SENTENCE
    return (
        Kind.PHRASE if unspaced > 5 or any(word[0].islower() for word in words[1:]) else Kind.NAME
    )


class _Column:
    def __init__(self, position: int, cells: Sequence[str]) -> None:
        self.position, self.cells = position, cells
        self.values = [cell for cell in cells if cell]
        self.distinct = len(set(self.values))
        self.is_unique = self.distinct == len(self.values)

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(value)) for value in self.values) > len(self.values)

    @cached_property
    def kind(self) -> Kind:
        """The kind of its middle cell, or of numbers if it holds nothing else."""
        kinds = sorted(map(kind_of, self.values))
        if kinds[-1] <= Kind.INTEGER:
            return kinds[0]
        return max(Kind.NAME, kinds[(len(kinds) - 1) // 2])

    def repeats_beside(self, other: "_Column") -> bool:
        """Whether its values repeat as speakers do beside their texts."""
        return not self.is_unique and self.distinct < other.distinct

    def resembles(self, other: "_Column") -> bool:
        """Whether two columns are one text, as written and as spoken."""
        pairs = [(a.lower(), b.lower()) for a, b in zip(self.cells, other.cells, strict=True) if b]
        pairs = pairs[:_COMPARED]
        is_varied = 2 * self.distinct > other.distinct and other.kind > Kind.INTEGER
        return (
            is_varied
            and self.kind > Kind.INTEGER
            and 2 * sum(_are_alike(*at) for at in pairs) >= len(pairs)
        )


def _are_alike(written: str, spoken: str) -> bool:
    words = [set(re.findall(r"\w+", text)) for text in (written, spoken)]
    if written == spoken or 3 * len(words[0] & words[1]) >= max(map(len, words)) > 0:
        return True
    is_amount = kind_of(written) > Kind.INTEGER and "".join(words[0]).isdigit()
    if is_amount and not _has_digits(spoken):
        return True
    return SequenceMatcher(None, written[:200], spoken[:200], autojunk=False).ratio() > 0.55


def _has_digits(value: str) -> bool:
    return any(map(str.isdigit, value))


def _columns(rows: Sequence[Sequence[str]], width: int) -> list[_Column]:
    return [_Column(at, [row[at] if at < len(row) else "" for row in rows]) for at in range(width)]


def path_position(file: ListFile, rows: Sequence[Sequence[str]], width: int) -> int:
    """The column of audio files, or else that which names the most audio, or else the first."""
    columns = _columns(rows[:: max(1, len(rows) // 12)], width)
    for column in columns:
        if column.mostly(has_audio_extension):
            return column.position
    counts = []
    for column in columns:
        counts.append(sum(map(file.names_audio, set(column.values))))
        if counts[-1] == len(column.cells):
            break
    return counts.index(max(counts))


def guess_columns(rows: Sequence[Sequence[str]], width: int, path: int) -> list[str]:
    """Our name for each column of a list that has no header."""
    names = ["path" if at == path else "skip" for at in range(width)]
    columns = [c for c in _columns(rows, width) if c.position != path and c.values]
    # A column before the path may number the rows.
    columns = [
        c for c in columns if not (c.position < path and c.kind == Kind.INTEGER and c.is_unique)
    ]
    if not columns:  # A form in which no text has been typed yet.
        return [*names[:-1], "text"] if path < width - 1 else names
    numbers = [column for column in columns if column.kind == Kind.NUMBER]
    if len(numbers) > 1 or numbers == columns:
        raise AmbiguousError(f"{_numbered(numbers)} may hold times, or other numbers")
    if numbers != columns[-1:] or any(column.kind == Kind.SENTENCE for column in columns):
        columns = [column for column in columns if column not in numbers]  # Durations.
    texts = _text_columns(columns)
    for column in texts:
        names[column.position] = "text"
    others = [column for column in columns if column not in texts]
    for column in list(others):
        if all(value.lower() in SPLIT_WORDS for value in column.values):
            names[column.position] = "split"
            others.remove(column)
    if [column.position for column in (*others, *texts)] == [1, 2, 3] and len(others) == 2:
        language = others.pop()  # GPT-SoVITS writes path|speaker|language|text.
        names[2] = "language" if language.mostly(is_known_language) else f"{EXTRA}column 3"
    elif (
        others and others[-1].position > texts[-1].position and others[-1].mostly(is_known_language)
    ):
        names[others.pop().position] = "language"
    if len(others) > 1:
        raise AmbiguousError(f"the speaker may be in any of {_numbered(others)}")
    if others:
        names[others[0].position] = "speaker"
    return names


def _text_columns(columns: list[_Column]) -> list[_Column]:
    """The column of the text, or the two that hold one text as written and as spoken."""
    sentences = [column for column in columns if column.kind == Kind.SENTENCE]
    sentences = [c for c in sentences if not any(2 * c.distinct <= at.distinct for at in sentences)]
    for first, second in pairwise(columns):
        if {first, second} >= set(sentences) and first.resembles(second):
            return [first, second]
    if len(columns) == 1 or len(sentences) == 1:
        return sentences or columns
    if not sentences and (text := _short_text(*columns[-2:])):
        return [text]
    raise AmbiguousError(f"the text may be in any of {_numbered(sentences or columns)}")


def _short_text(first: _Column, last: _Column) -> _Column | None:
    """Of two columns without sentences, the text. It comes last, unless the values speak against that."""
    if first.kind <= Kind.INTEGER or first.repeats_beside(last):
        return last
    if first.kind > last.kind:
        if last.repeats_beside(first):
            return first
        return first if (first.kind, last.kind) == (Kind.PHRASE, Kind.INTEGER) else None
    if first.kind == last.kind and (last.repeats_beside(first) or first.kind == Kind.PHRASE):
        return None if first.is_unique else last
    return last


def guess_text_column(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int | None:
    """The position of the text, under a header in which we know no word for it."""
    free = [
        column
        for column, name in zip(_columns(rows, len(names)), names, strict=True)
        if column.values
        and name.startswith(EXTRA)
        and not _NOT_SPOKEN.search(name.removeprefix(EXTRA))
    ]
    worded = [column for column in free if column.kind >= Kind.PHRASE]
    varied = [c for c in worded if not any(2 * c.distinct <= other.distinct for other in worded)]
    # A short text is a word, and then the sentences beside it may be remarks.
    words = [c for c in free if c.kind == Kind.NAME and c.is_unique and not c.mostly(_has_digits)]
    varied += words if varied and len(rows) > 1 else []
    if len(varied) > 1:
        headers = " or ".join(repr(names[c.position].removeprefix(EXTRA)) for c in varied)
        raise AmbiguousError(f"the text may be {headers}")
    return varied[0].position if varied and 4 * varied[0].distinct > len(rows) else None


def _numbered(columns: Sequence[_Column]) -> str:
    numbers = [str(column.position + 1) for column in columns]
    return f"column{'s' * (len(numbers) > 1)} {' and '.join(numbers)}"

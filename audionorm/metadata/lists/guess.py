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
from audionorm.core.split_names import SPLIT_WORDS
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point

_SENTENCE_END = re.compile(r"[.!?,;。！？、…\"”]$")  # noqa: RUF001
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*(?:e[-+]?\d+)?", re.IGNORECASE)
_NOT_SPOKEN = re.compile(
    r"descri|title|note|comment|remark|label|categor|class|tag|transla|artist|album|licen[cs]e|url|"
    r"genre|source|author|name|summary|mids|phon|prompt|hyp|pred|emotion|location|date|defini",
    re.IGNORECASE,
)
"""Headers of columns that hold words, but not those of the audio."""

_FIRST_UNSPACED_LETTER = "\u0e00"
"""From Thai on, most scripts put no spaces between words."""

_ROWS_COMPARED = 40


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
    words = value.split()
    unspaced_letters = sum(letter >= _FIRST_UNSPACED_LETTER for letter in value[:50])
    if len(words) > 3 or unspaced_letters > 12 or _SENTENCE_END.search(value):
        return Kind.SENTENCE
    if unspaced_letters > 5 or any(word[0].islower() for word in words[1:]):
        return Kind.PHRASE
    return Kind.NAME


class _Column:
    def __init__(self, position: int, cells: Sequence[str]) -> None:
        self.position = position
        self.cells = cells
        self.values = [cell for cell in cells if cell]
        self.distinct = len(set(self.values))
        self.is_unique = self.distinct == len(self.values)

    def mostly(self, test: Callable[[str], object]) -> bool:
        return sum(1 for value in self.values if test(value)) > len(self.values) / 2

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
        if min(self.kind, other.kind) <= Kind.INTEGER or 2 * self.distinct <= other.distinct:
            return False
        rows = zip(self.cells, other.cells, strict=True)
        pairs = [(written, spoken) for written, spoken in rows if spoken][:_ROWS_COMPARED]
        alike = sum(_are_alike(written.lower(), spoken.lower()) for written, spoken in pairs)
        return alike >= len(pairs) / 2


def _are_alike(written: str, spoken: str) -> bool:
    written_words = set(re.findall(r"\w+", written))
    spoken_words = set(re.findall(r"\w+", spoken))
    shared = len(written_words & spoken_words)
    if written == spoken or (shared and 3 * shared >= max(len(written_words), len(spoken_words))):
        return True
    is_amount = kind_of(written) > Kind.INTEGER and "".join(written_words).isdigit()
    if is_amount and not _has_digits(spoken):
        return True
    return SequenceMatcher(None, written[:200], spoken[:200], autojunk=False).ratio() > 0.55


def _has_digits(value: str) -> bool:
    return any(map(str.isdigit, value))


def _columns(rows: Sequence[Sequence[str]], width: int) -> list[_Column]:
    return [
        _Column(position, [row[position] if position < len(row) else "" for row in rows])
        for position in range(width)
    ]


def _most_varied(columns: list[_Column]) -> list[_Column]:
    """The columns that have over half as many different values as the one with the most."""
    most = max((column.distinct for column in columns), default=0)
    return [column for column in columns if 2 * column.distinct > most]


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
    names = ["skip"] * width
    names[path] = "path"
    columns = [column for column in _columns(rows, width) if _may_be_label(column, path)]
    if not columns:  # No text has been typed yet.
        if path < width - 1:
            names[-1] = "text"
        return names
    columns = _without_durations(columns)
    texts = _text_columns(columns)
    others = []
    for column in columns:
        if column in texts:
            names[column.position] = "text"
        elif all(value.lower() in SPLIT_WORDS for value in column.values):
            names[column.position] = "split"
        else:
            others.append(column)
    if len(others) == 2 and [column.position for column in (*others, *texts)] == [1, 2, 3]:
        language = others.pop()  # GPT-SoVITS writes path|speaker|language|text.
        names[2] = "language" if language.mostly(is_known_language) else f"{EXTRA}column 3"
    elif others:
        is_after_text = others[-1].position > texts[-1].position
        if is_after_text and others[-1].mostly(is_known_language):
            names[others.pop().position] = "language"
    if len(others) > 1:
        raise AmbiguousError(f"the speaker may be in any of {_numbered(others)}")
    if others:
        names[others[0].position] = "speaker"
    return names


def _may_be_label(column: _Column, path: int) -> bool:
    if column.position == path or not column.values:
        return False
    numbers_the_rows = column.position < path and column.kind == Kind.INTEGER and column.is_unique
    return not numbers_the_rows


def _without_durations(columns: list[_Column]) -> list[_Column]:
    """One column of numbers holds durations, unless it is the last and may be the text."""
    numbers = [column for column in columns if column.kind == Kind.NUMBER]
    if len(numbers) > 1 or numbers == columns:
        raise AmbiguousError(f"{_numbered(numbers)} may hold times, or other numbers")
    has_sentences = any(column.kind == Kind.SENTENCE for column in columns)
    if numbers == columns[-1:] and not has_sentences:
        return columns
    return [column for column in columns if column not in numbers]


def _text_columns(columns: list[_Column]) -> list[_Column]:
    """The column of the text, or the two that hold one text as written and as spoken."""
    sentences = _most_varied([column for column in columns if column.kind == Kind.SENTENCE])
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
    candidates = _most_varied([column for column in free if column.kind >= Kind.PHRASE])
    if not candidates:
        return None
    if len(rows) > 1:  # A short text is a word, and then the sentences beside it may be remarks.
        candidates += [column for column in free if _holds_words(column)]
    if len(candidates) > 1:
        headers = [repr(names[column.position].removeprefix(EXTRA)) for column in candidates]
        raise AmbiguousError(f"the text may be {' or '.join(headers)}")
    text = candidates[0]
    return text.position if text.distinct > len(rows) / 4 else None


def _holds_words(column: _Column) -> bool:
    return column.kind == Kind.NAME and column.is_unique and not column.mostly(_has_digits)


def _numbered(columns: Sequence[_Column]) -> str:
    numbers = " and ".join(str(column.position + 1) for column in columns)
    return f"columns {numbers}" if len(columns) > 1 else f"column {numbers}"

"""What a cell looks like, and what a column of them does: numbers, names, codes or sentences."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import TypeVar

from audionorm.audio import has_audio_extension
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.lists.rows import without_point

_SENTENCE_END = re.compile(r"[.!?,;。！？、…\"”]$")  # noqa: RUF001
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*(?:e[-+]?\d+)?", re.IGNORECASE)
_ABOUT_SOUND = (
    r"(?i)\b(sounds?|noises?|music|melod\w+|background|distance|playing|plays|bark\w*|chirp\w*|engine|"
    r"beats?|drums?|guitars?|piano|synth\w*|bass|tempo|bpm|instrumental|ambient|vocals?|rain|wind|"
    r"hum(s|ming)|speak(s|ing)|talk(s|ing)|followed by|loud(ly)?|track|genre)\b"
)
_CODE = re.compile(r"\S*[^\W_][_/][^\W_]\S*|[-+]?\d*\.\d+|-")
"""Such as `dog_bark`, a path or a measure. Nobody says these."""

_FILE = re.compile(r"https?://\S+|\S*[\w/]\.[a-z][a-z\d]{1,3}(:\d+)?")
_PATH_OR_ARRAY = re.compile(
    r"\./\S+|(/[^\s/,;]+){3,}|\[[-+\d.e\[\]]+[,\s][-+\d.e,;\s\[\]]+\]|(\d++\s++){20}[\d\s]*+"
)
_LIKE_A_CAPTION = re.compile(r"(?i)(an?|some(one|body)|people|several) ")
_FIRST_UNSPACED_LETTER = "\u0e00"
"""From Thai on, most scripts put no spaces between words."""

_ROWS_COMPARED = 40
_ENOUGH_ROWS = 4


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
    if without_point(value).removeprefix("-").isdecimal():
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


def _is_long_phrase(value: str) -> bool:
    unspaced_letters = sum(letter >= _FIRST_UNSPACED_LETTER for letter in value[:50])
    is_long = unspaced_letters > 3 or (len(value.split()) > 2 and kind_of(value) >= Kind.PHRASE)
    return is_long and not (re.search(r"[;|,]", value) or has_codes(value))


def mentions_sound(text: str) -> bool:
    return re.search(_ABOUT_SOUND, text) is not None


def describe_sounds(texts: Sequence[str]) -> bool:
    """Whether some texts read as captions do. It takes three to tell.

    Most must mention a sound. Of many texts a third will do, if as many start as `A dog` does.
    """
    about_sound = sum(map(mentions_sound, texts))
    descriptions = sum(1 for text in texts if _LIKE_A_CAPTION.match(text))
    are_many = min(about_sound, descriptions) >= 0.3 * len(texts) + 6
    return are_many or about_sound >= max(3, 0.6 * len(texts))


def is_like_a_file(value: str) -> bool:
    """Kaldi adds an offset, as in `feats.ark:13`."""
    return _FILE.fullmatch(value) is not None


def is_machine_data(value: str) -> bool:
    """Whether a cell is a file, a path or an array of numbers. Nobody says those."""
    return is_like_a_file(value) or _PATH_OR_ARRAY.fullmatch(value) is not None


def has_codes(text: str) -> bool:
    """Whether a third of a text's words are such as nobody says."""
    words = text.split()
    return 3 * sum(1 for word in words if _CODE.fullmatch(word)) >= max(1, len(words))


class Column:
    """The cells of one column, in a sample of the rows."""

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

    @property
    def repeats(self) -> bool:
        return 3 * self.distinct <= 2 * len(self.values)

    @property
    def has_sentences(self) -> bool:
        sentences = sum(kind_of(value) == Kind.SENTENCE for value in self.values)
        return 10 * sentences >= len(self.values)

    @property
    def has_unique_phrases(self) -> bool:
        """Whether it reads as short utterances do. Classes recur, and have shorter names."""
        return self.is_unique and len(self.values) >= _ENOUGH_ROWS and self.mostly(_is_long_phrase)

    def repeats_beside(self, other: "Column") -> bool:
        """Whether its values repeat as speakers do beside their texts."""
        return not self.is_unique and self.distinct < other.distinct

    def resembles(self, other: "Column") -> bool:
        """Whether two columns are one text, as written and as spoken."""
        rows = zip(self.cells, other.cells, strict=True)
        pairs = [(written, spoken) for written, spoken in rows if written and spoken]
        is_varied = 2 * self.distinct > len({spoken for _, spoken in pairs})
        if min(self.kind, other.kind) <= Kind.INTEGER or not (pairs and is_varied):
            return False
        pairs = pairs[:_ROWS_COMPARED]
        alike = sum(_are_alike(written.lower(), spoken.lower()) for written, spoken in pairs)
        return alike >= len(pairs) / 2


AnyColumn = TypeVar("AnyColumn", bound=Column)


def _are_alike(written: str, spoken: str) -> bool:
    from difflib import SequenceMatcher

    written_words = set(re.findall(r"\w+", written))
    spoken_words = set(re.findall(r"\w+", spoken))
    shared = len(written_words & spoken_words)
    if written == spoken or (shared and 3 * shared >= max(len(written_words), len(spoken_words))):
        return True
    is_amount = kind_of(written) > Kind.INTEGER and "".join(written_words).isdigit()
    if is_amount and not has_digits(spoken):
        return True
    return SequenceMatcher(None, written[:200], spoken[:200], autojunk=False).ratio() > 0.55


def has_digits(value: str) -> bool:
    return any(map(str.isdigit, value))


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[Column]:
    return [
        Column(position, [row[position] if position < len(row) else "" for row in rows])
        for position in range(width)
    ]


def most_varied(columns: list[AnyColumn]) -> list[AnyColumn]:
    """The columns that have over half as many different values as the one with the most."""
    most = max((column.distinct for column in columns), default=0)
    return [column for column in columns if 2 * column.distinct > most]


def path_position(file: ListFile, rows: Sequence[Sequence[str]], width: int) -> int:
    """The column that names the most audio of the input, or else audio files, or else the first."""
    columns = columns_of(rows[:: max(1, len(rows) // 12)], width)
    with_extensions = [column for column in columns if column.mostly(has_audio_extension)]
    if with_extensions:
        is_known = file.is_known_audio or has_audio_extension
        return max(with_extensions, key=lambda column: sum(map(is_known, column.values))).position
    counts = []
    for column in columns:
        counts.append(sum(map(file.names_audio, set(column.values))))
        if counts[-1] == len(column.cells):
            break
    return counts.index(max(counts))

"""A long text, and the place in it of what was heard. Memory is linear in its length."""

import bisect
import re
from collections import Counter
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.metadata import letters
from audionorm.models.spoken_forms import spoken_forms

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u200c\u200d\u00ad"
"""Accents, Indic vowel signs and joiners, which `\\w` leaves out."""

_OPENING = "(\\[\u201e\u2018\u300c\u300e\u00bf\u00a1\uff08"
_LETTER = rf"(?![{_UNSPACED}_])[\w{_MARKS}]|(?<=\w)['\u2019](?=\w)|(?<=\d)[.,:](?=\d)"
_WORD = re.compile(
    rf"[\"'\u2019\u201c\u00ab\u00bb$\u00a3\u20ac{_OPENING}]*(?:[{_UNSPACED}]|(?:{_LETTER})+)"
    rf"(?:[^\w\s{_OPENING}\u201c]|\u201c(?!\w)|[ \u00a0\u202f][!?;:\u00bb]+(?!\w))*"
)
"""A word with its punctuation. In a script without spaces, each character is one."""

_ENDS_SENTENCE = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u0964\u061f]|\n\s*\n")
_ENDS_CLAUSE = re.compile(
    r"[,;:()\"\u2013\u2014\u201c\u201d\u3001\u300d\uff0c\uff1a\uff1b\u060c]|--"
)
_TITLE = re.compile(r"\W*(?:Mrs?|Ms|Dr|St|[A-HJ-Z])\.")
SENTENCE, CLAUSE, WORD = 2, 1, 0

_MOST_REPEATS, _SLACK = 20, 12
_EDIT = 10
"""The cost of one wrong letter. An edge with no punctuation costs a little, which settles ties."""


class Place(NamedTuple):
    """Words `first` up to `stop`, and how like them some letters are, from 0 to 1."""

    first: int
    stop: int
    likeness: float


@lru_cache(maxsize=2)
def book_of(text: str, language: str | None) -> "Book":
    return Book(text, language or "en")


class Book:
    """Words are counted from 0. A range of them includes its first, and not its last."""

    def __init__(self, text: str, language: str) -> None:
        self._text, self._language = text, language
        self._spans = [match.span() for match in _WORD.finditer(text)]
        spoken = [self.as_spoken(text[start:end]) for start, end in self._spans]
        self._letters, self._starts = "".join(spoken), [0, *accumulate(map(len, spoken))]
        self.has_spaces = len(self._letters) > 2 * len(spoken)
        lines = sorted(len(line) for line in text.splitlines() if line.strip()) or [0]
        self._is_wrapped = lines[len(lines) // 2] >= 50 and lines[-1] <= 100
        self._gram = 8 if self.has_spaces else 3
        self._codes = _codes(self._letters)
        hashes = self._hashes(self._codes)
        self._order = np.argsort(hashes, kind="stable")
        self._sorted = hashes[self._order]

    def __len__(self) -> int:
        return len(self._spans)

    def as_spoken(self, text: str) -> str:
        """The letters of a text, with its numbers in words."""
        is_plain = text.isalpha() and len(text) > 3
        return letters(text if is_plain else spoken_forms(text, self._language)[0]).replace("_", "")

    def text_of(self, first: int, stop: int) -> str:
        """Some words as the book has them, without its line breaks and its marks for italics."""
        text = self._text[self._spans[first][0] : self._spans[stop - 1][1]].replace("_", "")
        unwrapped = re.sub(rf"(?<=[{_UNSPACED}\u3001\u3002])\s*\n\s*", "", text)
        return " ".join(unwrapped.split())

    def letters_of(self, first: int, stop: int) -> str:
        """The letters of some words as they are spoken."""
        return self._letters[self._starts[first] : self._starts[stop]]

    def border(self, word: int) -> int:
        """What ends before a word: a SENTENCE, a CLAUSE or only a WORD."""
        if not 0 < word < len(self):
            return SENTENCE
        before = self._text[self._spans[word - 1][0] : self._spans[word][0]]
        marks = re.split(r"[^\W_]", before)[-1]
        if _ENDS_SENTENCE.search(marks) and not _TITLE.match(before):
            return SENTENCE
        ends_line = "\n" in marks and not self._is_wrapped
        return CLAUSE if ends_line or _ENDS_CLAUSE.search(marks) else WORD

    def find(self, heard: str, after: int | None = None, before: int | None = None) -> Place | None:
        """The words that are most like some letters. Of equal places, one next to a given word wins."""
        if not (heard and self._letters):
            return None
        starts = [] if after is None else [self._starts[after]]
        starts += [] if before is None else [self._starts[before] - len(heard)]
        places = [self._near(heard, start, after, before) for start in starts]
        if not any(place.likeness > 0.9 for place in places):
            places += (self._near(heard, start, after, before) for start in self._anchors(heard))
        return max(places, key=lambda place: place.likeness, default=None)

    def _hashes(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        """A number for each run of a few letters."""
        hashes = np.zeros(max(0, len(codes) - self._gram + 1), np.int64)
        for at in range(self._gram):
            hashes = hashes * 1_000_003 + codes[at : at + len(hashes)]
        return hashes

    def _anchors(self, heard: str) -> list[int]:
        """The two places at which most runs of these letters say that they start."""
        hashes, votes = self._hashes(_codes(heard)), Counter[int]()
        lows, highs = self._sorted.searchsorted(hashes), self._sorted.searchsorted(hashes, "right")
        for at, (low, high) in enumerate(zip(lows, highs, strict=True)):
            if high - low <= _MOST_REPEATS:
                votes.update(((self._order[low:high] - at) // _SLACK).tolist())
        return [slot * _SLACK for slot, _ in votes.most_common(2)]

    def _near(self, heard: str, start: int, after: int | None, before: int | None) -> Place:
        """The whole words around a letter that the fewest edits turn into what was heard."""
        first = max(0, bisect.bisect_right(self._starts, start - 2 * _SLACK) - 1)
        stop = bisect.bisect_left(self._starts, max(0, start) + len(heard) * 5 // 4 + 3 * _SLACK)
        words = range(first, min(stop, len(self)) + 1)
        offsets = np.array([self._starts[word] - self._starts[first] for word in words])
        bare = _EDIT - 1 if self.has_spaces else _EDIT * 3 // 2
        edges = [1 if self.border(at) else bare for at in words]
        heads, tails = (
            np.array([0 if at == free else cost for at, cost in zip(words, edges, strict=True)])
            for free in (after, before)
        )
        # A cell holds its cost in its high digits, and the word that it starts at in its low ones.
        unit, window = len(words), self._codes[self._starts[first] :][: offsets[-1]]
        step = _EDIT * unit
        slope, cells = np.arange(len(window) + 1) * step, np.full(len(window) + 1, 2**40)
        cells[offsets] = heads * unit + np.arange(unit)
        for code in _codes(heard):
            cells = np.minimum.accumulate(cells - slope) + slope
            along = cells[:-1] + (window != code) * step
            cells += step
            np.minimum(cells[1:], along, out=cells[1:])
        ends = (np.minimum.accumulate(cells - slope) + slope)[offsets]
        last = int((ends + tails * unit).argmin())
        cost, head = divmod(int(ends[last]), unit)
        longer = max(len(heard), int(offsets[last] - offsets[head]))
        return Place(first + head, first + last, 1 - (cost - int(heads[head])) / _EDIT / longer)


def _codes(text: str) -> NDArray[np.int64]:
    return np.fromiter(map(ord, text), np.int64, len(text))

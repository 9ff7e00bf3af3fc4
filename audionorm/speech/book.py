"""A long text, and the place in it of what was heard in a clip. Memory is linear in its length."""

import bisect
import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import accumulate

from audionorm.metadata.markup import letters
from audionorm.speech.spoken_forms import spoken_forms

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"[\"'(\[\u2018\u2019\u201c\u300c\u300e]*(?:[{_UNSPACED}]|(?:(?![{_UNSPACED}])\w|(?<=\w)['\u2019](?=\w)|(?<=\d)[.,](?=\d))+)"
    r"[^\w\s\u300c\u300e]*"
)
"""A word with its punctuation. In a script without spaces, each character is one."""

_MOST_REPEATS, _SLACK = 20, 12


class Book:
    """Words are counted from 0. A range of them includes its first, and not its last."""

    def __init__(self, text: str, language: str) -> None:
        self._text, self._language = text, language
        self._spans = [match.span() for match in _WORD.finditer(text)]
        spoken = [self.as_spoken(text[start:end]) for start, end in self._spans]
        self._letters, self._starts = "".join(spoken), [0, *accumulate(map(len, spoken))]
        self._gram = 8 if len(self._letters) > 2 * len(spoken) else 3
        self._places = defaultdict(list)
        for at in range(len(self._letters) - self._gram + 1):
            self._places[self._letters[at : at + self._gram]].append(at)

    def __len__(self) -> int:
        return len(self._spans)

    def as_spoken(self, text: str) -> str:
        """The letters of a text, with its numbers in words."""
        return letters(text if text.isalpha() else spoken_forms(text, self._language)[0])

    def text_of(self, first: int, stop: int) -> str:
        return " ".join(self._text[self._spans[first][0] : self._spans[stop - 1][1]].split())

    def letters_of(self, first: int, stop: int) -> str:
        """The letters of some words as they are spoken."""
        return self._letters[self._starts[first] : self._starts[stop]]

    def find(self, heard: str, expected: int) -> tuple[int, int] | None:
        """The words that are most like some letters. Of equal places, that at the `expected` word wins."""
        votes = Counter[int]()
        for at in range(len(heard) - self._gram + 1):
            places = self._places.get(heard[at : at + self._gram], ())
            if len(places) <= _MOST_REPEATS:
                votes.update((place - at) // _SLACK for place in places)
        starts = [self._starts[expected], *(slot * _SLACK for slot, _ in votes.most_common(2))]
        ranges = [found for start in starts if (found := self._near(heard, start))]
        return max(ranges, key=lambda found: self.likeness(heard, *found), default=None)

    def likeness(self, heard: str, first: int, stop: int) -> float:
        return SequenceMatcher(None, heard, self.letters_of(first, stop), autojunk=False).ratio()

    def _near(self, heard: str, start: int) -> tuple[int, int] | None:
        low = max(0, start - 2 * _SLACK)
        window = self._letters[low : max(0, start) + len(heard) + 3 * _SLACK]
        blocks = SequenceMatcher(None, heard, window, autojunk=False).get_matching_blocks()
        if not (
            blocks := [
                block for block in blocks if block.size >= min(3, self._gram - 1, len(heard))
            ]
        ):
            return None
        first = self._nearest_word(low + blocks[0].b - blocks[0].a)
        stop = self._nearest_word(low + blocks[-1].b + len(heard) - blocks[-1].a)
        around = [
            (a, b)
            for a in (first, first - 1, first + 1)
            for b in (stop, stop - 1, stop + 1)
            if 0 <= a < b <= len(self)
        ]
        return max(around, key=lambda found: self.likeness(heard, *found), default=None)

    def _nearest_word(self, letter: int) -> int:
        after = min(bisect.bisect_left(self._starts, letter), len(self))
        return min(after, max(0, after - 1), key=lambda word: abs(self._starts[word] - letter))

"""A long text, and the passage of it that a transcript is most like. Memory is linear in its length."""

import bisect
import re
from collections import Counter
from enum import Enum, auto
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audionorm.core.texts import SENTENCE_MARK, UNSPACED_LETTERS, letters
from audionorm.models.spoken_forms import spoken

_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u200c\u200d\u00ad"
"""Accents, Indic vowel signs and joiners, which `\\w` leaves out."""

_OPENING = "(\\[\u201e\u2018\u300c\u300e\u00bf\u00a1\uff08"
_LETTER = rf"(?![{UNSPACED_LETTERS}_])[\w{_MARKS}]|(?<=\w)['\u2019](?=\w)|(?<=\d)[.,:](?=\d)"
_WORD = re.compile(
    rf"[\"'\u2019\u201c\u00ab\u00bb$\u00a3\u20ac{_OPENING}]*(?:[{UNSPACED_LETTERS}]|(?:{_LETTER})+)"
    rf"(?:[^\w\s{_OPENING}\u201c]|\u201c(?!\w)|[ \u00a0\u202f][!?;:\u00bb]+(?!\w))*"
)
"""A word with its punctuation. In a script without spaces, each character is one."""

_ENDS_SENTENCE = re.compile(rf"{SENTENCE_MARK}|\n\s*\n")
_ENDS_CLAUSE = re.compile(
    r"[,;:()\"\u2013\u2014\u201c\u201d\u3001\u300d\uff0c\uff1a\uff1b\u060c]|--"
)
_TITLE = re.compile(r"\W*(?:Mrs?|Ms|Dr|St|[A-HJ-Z])\.")

_MOST_REPEATS = 20
"""An n-gram that is more common than this says nothing about a place."""

_SLACK_LETTERS = 12
_SURE_SIMILARITY = 0.9
_EDIT_COST = 10
"""The cost of one wrong letter. An edge with no punctuation costs a little, which settles ties."""

_UNREACHABLE = 2**40


class Boundary(Enum):
    """What ends between two words."""

    WORD = auto()
    CLAUSE = auto()
    SENTENCE = auto()


class Passage(NamedTuple):
    """Words `first` up to `stop`, and how like them a transcript is, from 0 to 1."""

    first: int
    stop: int
    similarity: float

    @property
    def words(self) -> tuple[int, int]:
        return self.first, self.stop

    @property
    def is_empty(self) -> bool:
        return self.first >= self.stop


@lru_cache(maxsize=2)
def reference_text(text: str, language: str | None) -> "ReferenceText":
    """The index of a text. Many recordings may share one."""
    return ReferenceText(text, language or "en")


class ReferenceText:
    """Words are counted from 0. A range of them includes its first, and not its last."""

    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._language = language
        self._word_spans = [match.span() for match in _WORD.finditer(text)]
        spoken_words = [self.as_spoken(text[start:end]) for start, end in self._word_spans]
        self._letters = "".join(spoken_words)
        self._word_starts = [0, *accumulate(map(len, spoken_words))]
        """The position of each word in `_letters`."""

        self.has_spaces = len(self._letters) > 2 * len(spoken_words)
        line_lengths = sorted(len(line) for line in text.splitlines() if line.strip()) or [0]
        self._is_wrapped = line_lengths[len(line_lengths) // 2] >= 50 and line_lengths[-1] <= 100
        self._ngram_length = 8 if self.has_spaces else 3
        self._codes = _code_points(self._letters)
        hashes = self._ngram_hashes(self._codes)
        self._ngram_positions = np.argsort(hashes, kind="stable")
        self._sorted_hashes = hashes[self._ngram_positions]

    def __len__(self) -> int:
        return len(self._word_spans)

    def as_spoken(self, text: str) -> str:
        """The letters of a text, with its numbers in words."""
        is_plain_word = text.isalpha() and len(text) > 3
        if not is_plain_word:
            text = spoken(text, self._language)
        return letters(text).replace("_", "")

    def text_of(self, first: int, stop: int) -> str:
        """Some words as they are written, without line breaks and marks for italics."""
        text = self._text[self._word_spans[first][0] : self._word_spans[stop - 1][1]]
        unwrapped = re.sub(
            rf"(?<=[{UNSPACED_LETTERS}\u3001\u3002])\s*\n\s*", "", text.replace("_", "")
        )
        return " ".join(unwrapped.split())

    def words_between(self, start: int, end: int) -> tuple[int, int] | None:
        """The words that start between two positions of the text, if any do."""
        first, stop = (bisect.bisect_left(self._word_spans, (edge, 0)) for edge in (start, end))
        return (first, stop) if first < stop else None

    def letters_of(self, first: int, stop: int) -> str:
        """The letters of some words as they are spoken."""
        return self._letters[self._word_starts[first] : self._word_starts[stop]]

    def boundary_before(self, word: int) -> Boundary:
        if not 0 < word < len(self):
            return Boundary.SENTENCE
        previous = self._text[self._word_spans[word - 1][0] : self._word_spans[word][0]]
        marks = re.split(r"[^\W_]", previous)[-1]
        if _ENDS_SENTENCE.search(marks) and not _TITLE.match(previous):
            return Boundary.SENTENCE
        ends_line = "\n" in marks and not self._is_wrapped
        return Boundary.CLAUSE if ends_line or _ENDS_CLAUSE.search(marks) else Boundary.WORD

    def find(
        self, transcript: str, after: int | None = None, before: int | None = None
    ) -> Passage | None:
        """The passage that is most like some spoken letters.

        Of equal passages, one that starts at word `after` or stops at word `before` wins.
        """
        if not (transcript and self._letters):
            return None
        expected_starts = []
        if after is not None:
            expected_starts.append(self._word_starts[after])
        if before is not None:
            expected_starts.append(self._word_starts[before] - len(transcript))
        passages = [self._best_near(start, transcript, after, before) for start in expected_starts]
        if not any(passage.similarity > _SURE_SIMILARITY for passage in passages):
            for start in self._likely_starts(transcript):
                passages.append(self._best_near(start, transcript, after, before))
        return max(passages, key=lambda passage: passage.similarity, default=None)

    def _ngram_hashes(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        hashes = np.zeros(max(0, len(codes) - self._ngram_length + 1), np.int64)
        for offset in range(self._ngram_length):
            hashes = hashes * 1_000_003 + codes[offset : offset + len(hashes)]
        return hashes

    def _likely_starts(self, transcript: str) -> list[int]:
        """The two positions at which most of a transcript's n-grams say that it starts."""
        hashes = self._ngram_hashes(_code_points(transcript))
        lows = self._sorted_hashes.searchsorted(hashes)
        highs = self._sorted_hashes.searchsorted(hashes, "right")
        votes = Counter[int]()
        for offset, (low, high) in enumerate(zip(lows, highs, strict=True)):
            if high - low <= _MOST_REPEATS:
                starts = self._ngram_positions[low:high] - offset
                votes.update((starts // _SLACK_LETTERS).tolist())
        return [bucket * _SLACK_LETTERS for bucket, _ in votes.most_common(2)]

    def _best_near(
        self, start: int, transcript: str, after: int | None, before: int | None
    ) -> Passage:
        """The whole words near letter `start` that the fewest edits turn into the transcript."""
        first_word = max(0, bisect.bisect_right(self._word_starts, start - 2 * _SLACK_LETTERS) - 1)
        end = max(0, start) + len(transcript) * 5 // 4 + 3 * _SLACK_LETTERS
        last_word = min(bisect.bisect_left(self._word_starts, end), len(self))
        words = range(first_word, last_word + 1)
        origin = self._word_starts[first_word]
        edges = np.array([self._word_starts[word] - origin for word in words])
        edge_costs = np.array([self._edge_cost(word) for word in words])
        start_costs = np.where([word == after for word in words], 0, edge_costs)
        end_costs = np.where([word == before for word in words], 0, edge_costs)
        window = self._codes[origin : origin + edges[-1]]
        first, stop, edits = _fewest_edits(
            _code_points(transcript), window, edges, start_costs, end_costs
        )
        longer = max(len(transcript), int(edges[stop] - edges[first]))
        return Passage(first_word + first, first_word + stop, 1 - edits / longer)

    def _edge_cost(self, word: int) -> int:
        """The cost for a passage to start or stop before a word."""
        if self.boundary_before(word) is not Boundary.WORD:
            return 1
        return _EDIT_COST - 1 if self.has_spaces else _EDIT_COST * 3 // 2


def _fewest_edits(
    transcript: NDArray[np.int64],
    window: NDArray[np.int64],
    edges: NDArray[np.int64],
    start_costs: NDArray[np.int64],
    end_costs: NDArray[np.int64],
) -> tuple[int, int, float]:
    """The part of `window` between two `edges` that is nearest to a transcript, by Levenshtein.

    Returns the indexes of the two edges, and the number of edits. The table is filled one row at a
    time. A cell holds its cost times `scale`, plus the index of the edge that its path starts at.
    """
    scale = len(edges)
    edit = _EDIT_COST * scale
    deletions = np.arange(len(window) + 1) * edit

    def with_deletions(row: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.minimum.accumulate(row - deletions) + deletions

    row = np.full(len(window) + 1, _UNREACHABLE)
    row[edges] = start_costs * scale + np.arange(scale)
    for code in transcript:
        row = with_deletions(row)
        substitutions = row[:-1] + (window != code) * edit
        row += edit  # An insertion.
        np.minimum(row[1:], substitutions, out=row[1:])
    at_edges = with_deletions(row)[edges]
    stop = int((at_edges + end_costs * scale).argmin())
    cost, first = divmod(int(at_edges[stop]), scale)
    return first, stop, (cost - int(start_costs[first])) / _EDIT_COST


def _code_points(text: str) -> NDArray[np.int64]:
    return np.fromiter(map(ord, text), np.int64, len(text))

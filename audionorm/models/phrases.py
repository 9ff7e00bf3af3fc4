"""Join the phrases of a reading into clips that end with their sentences, where the limits allow."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from audionorm.audio import ChunkOptions
from audionorm.core.records import Cut
from audionorm.models.book import CLAUSE, SENTENCE, WORD, Book

_CUT_COSTS = {SENTENCE: -1.0, CLAUSE: 3.0, WORD: 8.0}
_SHORT_PAUSE_COST, _SHORT_CLIP_COST, _FORCED_COST, _UNFIT_COST = 4.0, 3.0, 50.0, 200.0
_LEAST_PAUSE_SECONDS, _SHORT_CLIP_SECONDS, _LONGEST_JOINED_PAUSE_SECONDS = 0.08, 1.5, 2


class Phrase(NamedTuple):
    """The sound between two pauses, in samples of the output, and its words if they were found."""

    start: int
    end: int
    words: tuple[int, int] | None


def join_phrases(
    phrases: Sequence[Phrase],
    book: Book,
    options: ChunkOptions,
    rate: int,
    fits: Callable[[str, int], bool],
) -> Iterator[Cut]:
    """The cheapest cuts, by dynamic programming. `fits` says whether a trainer takes a text and length."""
    # Index i of these lists is the border before phrase i.
    gaps = [math.inf, *(b.start - a.end for a, b in pairwise(phrases)), math.inf]
    margins = [int(min(options.margin, gap / 2)) for gap in gaps]
    forced = [gap < _LEAST_PAUSE_SECONDS * rate for gap in gaps]

    def cut(first: int, stop: int) -> Cut:
        head, tail = phrases[first], phrases[stop - 1]
        return Cut(
            start=max(0, head.start - margins[first]), end=tail.end + margins[stop],
            words=head.words and tail.words and (head.words[0], tail.words[1]),
            forced=forced[first] or forced[stop],
        )  # fmt: skip

    def cost_of(clip: Cut, stop: int) -> float:
        if not clip.words:
            return 0.0
        length = clip.end - clip.start
        is_fit = options.shortest <= length and fits(book.text_of(*clip.words), length)
        return (
            _CUT_COSTS[book.border(clip.words[1])]
            + _SHORT_PAUSE_COST * max(0.0, 1 - gaps[stop] / options.pause)
            + _SHORT_CLIP_COST * (length < _SHORT_CLIP_SECONDS * rate)
            + _FORCED_COST * forced[stop]
            + (0 if is_fit else _UNFIT_COST * length / rate)
        )

    def joins(border: int) -> bool:
        before, after = phrases[border - 1].words, phrases[border].words
        is_near = gaps[border] <= _LONGEST_JOINED_PAUSE_SECONDS * rate
        return bool(before and after and before[1] == after[0] and is_near)

    best = [(0.0, 0)]
    for stop in range(1, len(phrases) + 1):
        choices = list[tuple[float, int]]()
        for first in reversed(range(stop)):
            clip = cut(first, stop)
            if choices and clip.end - clip.start > options.longest:
                break
            choices.append((best[first][0] + cost_of(clip, stop), first))
            if not (first and joins(first)):
                break
        best.append(min(choices))
    borders = [len(phrases)]
    while borders[-1]:
        borders.append(best[borders[-1]][1])
    return (cut(first, stop) for first, stop in pairwise(reversed(borders)))

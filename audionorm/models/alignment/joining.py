"""Join the phrases of a reading into clips that end with their sentences, where the limits allow."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from audionorm.audio import ChunkOptions
from audionorm.core.records import AlignedSpan
from audionorm.models.alignment.reference_text import Boundary, ReferenceText

_BOUNDARY_COSTS = {Boundary.SENTENCE: -1.0, Boundary.CLAUSE: 3.0, Boundary.WORD: 8.0}
_SHORT_PAUSE_COST = 4.0
_SHORT_CLIP_COST = 3.0
_FORCED_CUT_COST = 50.0
_UNFIT_COST_PER_SECOND = 200.0

_LEAST_PAUSE_SECONDS = 0.08
"""A cut in a shorter pause is forced."""

_SHORT_CLIP_SECONDS = 1.5
_LONGEST_JOINED_PAUSE_SECONDS = 2


class Phrase(NamedTuple):
    """The sound between two pauses, in samples of the output, and its words if they were found."""

    start: int
    end: int
    words: tuple[int, int] | None


def join_phrases(
    phrases: Sequence[Phrase],
    reference: ReferenceText,
    options: ChunkOptions,
    rate: int,
    fits: Callable[[str, int], bool],
) -> list[AlignedSpan]:
    """The cheapest cuts, by dynamic programming. `fits` says whether a trainer takes a text and length."""
    # Border i lies before phrase i. These lists have an entry for each border.
    pauses = [
        math.inf,
        *(after.start - before.end for before, after in pairwise(phrases)),
        math.inf,
    ]
    margins = [int(min(options.margin, pause / 2)) for pause in pauses]
    is_forced = [pause < _LEAST_PAUSE_SECONDS * rate for pause in pauses]

    def span_between(first: int, stop: int) -> AlignedSpan:
        head = phrases[first]
        tail = phrases[stop - 1]
        return AlignedSpan(
            start=max(0, head.start - margins[first]),
            end=tail.end + margins[stop],
            words=(head.words[0], tail.words[1]) if head.words and tail.words else None,
            forced=is_forced[first] or is_forced[stop],
        )

    def cost_of(span: AlignedSpan, stop: int) -> float:
        if not span.words:
            return 0.0
        length = span.end - span.start
        cost = _BOUNDARY_COSTS[reference.boundary_before(span.words[1])]
        cost += _SHORT_PAUSE_COST * max(0.0, 1 - pauses[stop] / options.pause)
        if length < _SHORT_CLIP_SECONDS * rate:
            cost += _SHORT_CLIP_COST
        if is_forced[stop]:
            cost += _FORCED_CUT_COST
        if length < options.shortest or not fits(reference.text_of(*span.words), length):
            cost += _UNFIT_COST_PER_SECOND * length / rate
        return cost

    def may_join_at(border: int) -> bool:
        if border == 0 or pauses[border] > _LONGEST_JOINED_PAUSE_SECONDS * rate:
            return False
        before = phrases[border - 1].words
        after = phrases[border].words
        return bool(before and after and before[1] == after[0])

    # For each border, the least cost of the clips before it, and where the last of them starts.
    least_costs = [0.0]
    last_starts = [0]
    for stop in range(1, len(phrases) + 1):
        choices: list[tuple[float, int]] = []
        for first in reversed(range(stop)):
            span = span_between(first, stop)
            if choices and span.end - span.start > options.longest:
                break
            choices.append((least_costs[first] + cost_of(span, stop), first))
            if not may_join_at(first):
                break
        cost, first = min(choices)
        least_costs.append(cost)
        last_starts.append(first)
    borders = [len(phrases)]
    while borders[-1]:
        borders.append(last_starts[borders[-1]])
    return [span_between(first, stop) for first, stop in pairwise(reversed(borders))]

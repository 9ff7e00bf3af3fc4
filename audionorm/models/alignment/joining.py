"""Join the phrases of a reading into clips that end with their sentences, where the limits allow."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio import ChunkOptions
from audionorm.core.segmentation import AlignedSpan, Segmentation
from audionorm.models.alignment.reference_text import Boundary, ReferenceText
from audionorm.models.model import LONGEST_SECONDS
from audionorm.models.spoken_forms import spoken
from audionorm.targets import Settings

_BOUNDARY_COSTS = {Boundary.SENTENCE: -1.0, Boundary.CLAUSE: 3.0, Boundary.WORD: 8.0}
_SHORT_PAUSE_COST = 4.0
_SHORT_CLIP_COST = 3.0
_FORCED_CUT_COST = 50.0
_UNFIT_COST_PER_SECOND = 200.0

_LEAST_PAUSE_SECONDS = 0.08
"""A cut in a shorter pause is forced."""

SHORT_CLIP_SECONDS = 1.5
LONGEST_JOINED_PAUSE_SECONDS = 2


class Phrase(NamedTuple):
    """The sound between two pauses, and its words if they were found."""

    start: int
    end: int
    words: tuple[int, int] | None
    turn: int = 0
    """Only the phrases of one speaker's turn are joined."""


def longest_cut(settings: Settings) -> int:
    """The most samples that suit both the trainer and the models that check a text."""
    chunk, rate = settings.recipe.chunk, settings.recipe.output.sample_rate
    return min(chunk.longest, LONGEST_SECONDS * rate) - chunk.multiple_of + 1


def cut_reading(
    phrases: Sequence[Phrase],
    reference: ReferenceText,
    known: Segmentation,
    settings: Settings,
) -> Iterator[AlignedSpan]:
    """The cuts, in samples, that suit a trainer and lie within turns. Phrases are in milliseconds."""
    chunk, rate = settings.recipe.chunk, settings.recipe.output.sample_rate
    options, language = replace(chunk, longest=longest_cut(settings)), known.language

    def fits(text: str, length: int) -> bool:
        return settings.target.text_fits(spoken(text, language or "en"), language, length)

    for index, turn in groupby(phrases, lambda phrase: known.turn_of(phrase.start, phrase.end)):
        in_samples = [
            phrase._replace(start=phrase.start * rate // 1000, end=phrase.end * rate // 1000)
            for phrase in turn
        ]
        for cut in join_phrases(in_samples, reference, options, rate, fits):
            if known.turns:
                start, end = known.turns[index].in_samples(rate, cut.end)
                cut = replace(cut, start=max(cut.start, start), end=end)
            yield cut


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
        if length < SHORT_CLIP_SECONDS * rate:
            cost += _SHORT_CLIP_COST
        if is_forced[stop]:
            cost += _FORCED_CUT_COST
        if length < options.shortest or not fits(reference.text_of(*span.words), length):
            cost += _UNFIT_COST_PER_SECOND * length / rate
        return cost

    def may_join_at(border: int) -> bool:
        if border == 0 or pauses[border] > LONGEST_JOINED_PAUSE_SECONDS * rate:
            return False
        before, after = phrases[border - 1], phrases[border]
        if not (before.words and after.words):
            return False
        return before.words[1] == after.words[0] and before.turn == after.turn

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

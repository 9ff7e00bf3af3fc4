"""Clips that start and end at pauses.

The recording is a row of pieces of sound. Any gap between two pieces can be a cut, and dynamic
programming picks the cheapest set of cuts that keeps every clip within the hard limits: a real
pause is free, joining across one costs its length, a cut inside a phrase costs more, and losing
speech costs most.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple
from audionorm.audio.chunking.turns import sounds_by_turn
from audionorm.core.lengths import ceil_div
from audionorm.core.segmentation import Turn

_MAX_JOINED_PAUSE_SECONDS = 2
_MAX_NEEDLESS_JOINS = 2
"""How many pauses a clip may be joined across when it is long enough without that."""

_FORCED_CUT_COST = 8.0
_MISFIT_COST_PER_SECOND = 6.0
_LOSS_COST_PER_SECOND = 400.0


class _Piece(NamedTuple):
    start: int
    end: int


class _Group(NamedTuple):
    """The pieces from `first` to `last`, which make one clip or are lost."""

    first: int
    last: int
    is_kept: bool


def cut_at_silences(
    activity: Activity, options: ChunkOptions, rate: int, turns: Sequence[Turn] | None = None
) -> list[Span]:
    """The spans of speech, and the rest of the recording as `pause`. With `turns`, each is cut alone."""
    multiple = options.multiple_of
    options = replace(
        options,
        shortest=ceil_div(options.shortest, multiple) * multiple,
        longest=options.longest // multiple * multiple,
        tail="drop",
    )
    runs = activity.runs(options.pause)
    others = [Span(start, end, reason="not_speech") for start, end in activity.other_sounds]
    if not runs:
        return [Span(0, activity.total, reason="not_speech" if others else "silent")]
    spans = [Span(0, activity.total, reason="pause"), *others]
    for part, sounds in sounds_by_turn(runs, turns, activity.total, rate):
        if part.reason:
            spans += [Span(start, end, reason=part.reason) for start, end in sounds]
            continue
        pieces = _pieces(sounds, activity, options)
        cutter = _Cutter(activity, part, pieces, options, rate)
        for group in cutter.cheapest_groups():
            if group.is_kept:
                spans += cutter.clip(group.first, group.last)
            else:
                start, end = pieces[group.first].start, pieces[group.last].end
                spans.append(Span(start, end, reason="too_short"))
    return spans


def _pieces(runs: list[tuple[int, int]], activity: Activity, options: ChunkOptions) -> list[_Piece]:
    """Stretches of sound, each short enough that a few of them make a clip."""
    if options.longest >= activity.total:  # No cut will be needed inside a phrase.
        return _joined(runs, min_gap=options.pause)
    few_frames = 4 * activity.frame
    slack = max(options.longest - options.shortest, options.longest // 8)
    max_length = min(max(slack // 2, few_frames), options.longest)
    min_length = max_length // 4
    pieces = []
    for start, end in _joined(runs, min_gap=min(options.pause, few_frames)):
        while end - start > max_length:
            latest = min(start + max_length, end - min_length)
            cut = activity.quietest(start + min_length + 1, latest)
            pieces.append(_Piece(start, cut))
            start = cut
        pieces.append(_Piece(start, end))
    return pieces


def _joined(runs: list[tuple[int, int]], min_gap: int) -> list[_Piece]:
    """The stretches of sound, joined across gaps that are shorter than `min_gap`."""
    sounds: list[_Piece] = []
    for start, end in runs:
        if sounds and start - sounds[-1].end < min_gap:
            start = sounds.pop().start
        sounds.append(_Piece(start, end))
    return sounds


class _Cutter:
    """Item i of `gaps`, `borders` and `cut_costs` is about the place before piece i."""

    def __init__(
        self, activity: Activity, part: Span, pieces: list[_Piece], options: ChunkOptions, rate: int
    ) -> None:
        self.pieces = pieces
        self.options = options
        self.rate = rate
        gaps = [right.start - left.end for left, right in pairwise(pieces)]
        middles = [(left.end + right.start) // 2 for left, right in pairwise(pieces)]
        self.gaps = [options.pause, *gaps, options.pause]
        self.borders = [part.start, *middles, part.end]
        self.cut_costs = [
            self._cut_cost(activity, gap, border)
            for gap, border in zip(self.gaps, self.borders, strict=True)
        ]

    def cheapest_groups(self) -> list[_Group]:
        """The groups, in order, that cover all pieces at the least cost."""
        costs = [0.0]  # Item i is the least cost of the first i pieces, with the cut after them.
        best_groups = []  # Item i is the last group of the cheapest way to end with piece i.
        for last in range(len(self.pieces)):
            cost, group = self._best_group(last, costs)
            costs.append(cost + self.cut_costs[last + 1])
            best_groups.append(group)
        groups = [best_groups[-1]]
        while groups[-1].first:
            groups.append(best_groups[groups[-1].first - 1])
        return groups[::-1]

    def clip(self, first: int, last: int) -> list[Span]:
        """The span of a group of pieces, with its margins."""
        options = self.options
        min_start, max_end = self.borders[first], self.borders[last + 1]
        sound_start, sound_end = self.pieces[first].start, self.pieces[last].end
        wanted_start = max(min_start, sound_start - options.margin)
        wanted_end = min(max_end, sound_end + options.margin)
        length = min(max(wanted_end - wanted_start, options.shortest), options.longest)
        rounded_up = ceil_div(length, options.multiple_of) * options.multiple_of
        if rounded_up <= max_end - min_start:
            length = rounded_up
        centred_start = (wanted_start + wanted_end - length) // 2
        start = min(centred_start, sound_start, max_end - length)
        start = max(start, min_start, sound_end - length)
        forced = min(self.gaps[first], self.gaps[last + 1]) < options.pause
        return to_multiple(Span(start, start + length, forced=forced), options, max_end)

    def _best_group(self, last: int, costs: list[float]) -> tuple[float, _Group]:
        """The best group that ends with a piece, and the cost of all pieces up to its end."""
        options = self.options
        start, end = self.pieces[last]
        best_cost = costs[last] + _LOSS_COST_PER_SECOND * (end - start) / self.rate
        best_first = last
        is_kept = False
        joined_seconds = 0.0
        needless_joins = 0
        for first in range(last, -1, -1):
            length = end - self.pieces[first].start
            if length > options.longest:
                break
            cost = costs[first] + joined_seconds
            if cost < best_cost:  # The misfit only adds to it.
                cost += self._misfit_cost(first, last, length)
                if cost < best_cost:
                    best_cost = cost
                    best_first = first
                    is_kept = True
            gap = self.gaps[first]
            if gap < options.pause:
                continue
            joined_seconds += gap / self.rate
            if length >= options.shortest:
                needless_joins += 1
            if gap > _MAX_JOINED_PAUSE_SECONDS * self.rate or needless_joins > _MAX_NEEDLESS_JOINS:
                break
        return best_cost, _Group(best_first, last, is_kept)

    def _cut_cost(self, activity: Activity, gap: int, position: int) -> float:
        """A cut in a pause is free. Any other costs more where the gap is short, or loud."""
        if gap >= self.options.pause:
            return 0.0
        loudness_db = max(0.0, activity.loudness_over_pause_db(position))
        return _FORCED_CUT_COST * (2 - gap / self.options.pause) + loudness_db / 2

    def _misfit_cost(self, first: int, last: int, sound_length: int) -> float:
        """The cost of widening or narrowing a group's margins to meet the limits."""
        options = self.options
        if self.borders[last + 1] - self.borders[first] < options.shortest:
            return math.inf
        if 2 * sound_length < options.shortest:  # It would be mostly pause.
            return math.inf
        length = sound_length + 2 * options.margin
        misfit = max(options.shortest - length, length - options.longest, 0)
        return _MISFIT_COST_PER_SECOND * misfit / self.rate

"""Clips that start and end at pauses.

The recording is a row of pieces of sound. Any gap between two pieces can be a cut, and dynamic
programming picks the cheapest set of cuts that keeps every clip within the hard limits: a real
pause is free, joining across one costs its length, a cut inside a phrase costs more, and losing
speech costs most.
"""

import math
from itertools import pairwise

from msgspec.structs import replace

from audionorm.audio.chunking.activity import Activity
from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple

_LONGEST_JOINED_PAUSE_SECONDS = 2
_FORCED_CUT_COST = 8.0
_STRETCH_COST_PER_SECOND = 6.0
_LOSS_COST_PER_SECOND = 400.0

Piece = tuple[int, int]


def cut_at_silences(activity: Activity, options: ChunkOptions, rate: int) -> list[Span]:
    """The spans of speech, and the rest of the recording as `pause`."""
    multiple = options.multiple_of
    options = replace(
        options,
        shortest=-(-options.shortest // multiple) * multiple,
        longest=options.longest // multiple * multiple,
    )
    pieces = _pieces(activity, options)
    others = [Span(start, end, reason="not_speech") for start, end in activity.other_sounds]
    if not pieces:
        return [Span(0, activity.total, reason="not_speech" if others else "silent")]
    cutter = _Cutter(activity, pieces, options, rate)
    spans = [Span(0, activity.total, reason="pause"), *others]
    for first, last, kept in cutter.cheapest():
        if kept:
            spans += cutter.clip(first, last)
        else:
            spans.append(Span(pieces[first][0], pieces[first][1], reason="too_short"))
    return spans


def _pieces(activity: Activity, options: ChunkOptions) -> list[Piece]:
    """Stretches of sound, each short enough that a few of them make a clip."""
    unlimited = options.longest >= activity.total
    least_gap = options.pause if unlimited else min(options.pause, 4 * activity.frame)
    merged: list[Piece] = []
    for start, end in activity.runs():
        if merged and start - merged[-1][1] < least_gap:
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    if unlimited:
        return merged
    slack = max(options.longest - options.shortest, options.longest // 8)
    most = max(min(slack // 2, options.longest), min(4 * activity.frame, options.longest))
    pieces = []
    for start, end in merged:
        at = start
        while end - at > most:
            cut = activity.quietest(at + most // 4 + 1, min(at + most, end - most // 4))
            pieces.append((at, cut))
            at = cut
        pieces.append((at, end))
    return pieces


class _Cutter:
    def __init__(
        self, activity: Activity, pieces: list[Piece], options: ChunkOptions, rate: int
    ) -> None:
        self.pieces, self.options, self.rate = pieces, options, rate
        neighbours = list(pairwise(pieces))
        # Index i of these lists is the border before piece i.
        self.gaps = [options.pause, *(b[0] - a[1] for a, b in neighbours), options.pause]
        self.borders = [0, *((a[1] + b[0]) // 2 for a, b in neighbours), activity.total]
        self.cut_costs = [
            0.0
            if gap >= options.pause
            else _FORCED_CUT_COST * (2 - gap / options.pause)
            + max(0.0, activity.loudness_over_pause_db(border)) / 2
            for gap, border in zip(self.gaps, self.borders, strict=True)
        ]

    def cheapest(self) -> list[tuple[int, int, bool]]:
        """(first piece, last piece, kept) for each group, in order."""
        options, pieces = self.options, self.pieces
        costs, choices = [0.0], [(0, False)]
        for last, (start, end) in enumerate(pieces):
            best = costs[last] + _LOSS_COST_PER_SECOND * (end - start) / self.rate
            choice, joining, spare_pauses = (last, False), 0.0, 2
            for first in range(last, -1, -1):
                sound = end - pieces[first][0]
                if sound > options.longest:
                    break
                cost = costs[first] + joining
                if cost < best and (cost := cost + self._misfit(first, last, sound)) < best:
                    best, choice = cost, (first, True)
                gap = self.gaps[first]
                if gap >= options.pause:
                    joining += gap / self.rate
                    spare_pauses -= sound >= options.shortest
                    if gap > _LONGEST_JOINED_PAUSE_SECONDS * self.rate or spare_pauses < 0:
                        break
            costs.append(best + self.cut_costs[last + 1])
            choices.append(choice)
        groups, last = [], len(pieces)
        while last:
            first, kept = choices[last]
            groups.append((first, last - 1, kept))
            last = first
        return groups[::-1]

    def _misfit(self, first: int, last: int, sound: int) -> float:
        """The cost of widening or narrowing a group's margins to meet the limits."""
        options = self.options
        if self.borders[last + 1] - self.borders[first] < options.shortest:
            return math.inf
        if 2 * sound < options.shortest:  # It would be mostly pause.
            return math.inf
        length = sound + 2 * options.margin
        off = max(options.shortest - length, length - options.longest, 0)
        return _STRETCH_COST_PER_SECOND * off / self.rate

    def clip(self, first: int, last: int) -> list[Span]:
        """The span of a group of pieces, with its margins."""
        options = self.options
        low, high = self.borders[first], self.borders[last + 1]
        start, end = self.pieces[first][0], self.pieces[last][1]
        wide_start, wide_end = max(low, start - options.margin), min(high, end + options.margin)
        length = min(max(wide_end - wide_start, options.shortest), options.longest)
        if (rounded := -(-length // options.multiple_of) * options.multiple_of) <= high - low:
            length = rounded
        centred = (wide_start + wide_end - length) // 2
        at = max(low, end - length, min(centred, start, high - length))
        forced = min(self.gaps[first], self.gaps[last + 1]) < options.pause
        return to_multiple(
            Span(at, at + length, forced=forced), replace(options, tail="drop"), high
        )

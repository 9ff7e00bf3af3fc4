"""Clips that start and end at pauses.

The recording is a row of pieces of sound. Any gap between two pieces can be a cut, and dynamic
programming picks the cheapest set of cuts that keeps every clip within the hard limits: a real
pause is free, joining across one costs its length, a cut inside a phrase costs more, and losing
speech costs most.
"""

import math
from itertools import pairwise

from audionorm.cut.activity import Activity
from audionorm.cut.spans import Rules, Span, to_multiple

_LONGEST_JOINED_PAUSE_SECONDS = 2
_FORCED_CUT_COST = 8.0
_STRETCH_COST_PER_SECOND = 6.0
_LOSS_COST_PER_SECOND = 400.0

Piece = tuple[int, int]


def cut_at_silences(activity: Activity, rules: Rules, rate: int) -> list[Span]:
    """The spans of speech, and the rest of the recording as `pause`."""
    multiple = rules.multiple_of
    rules = rules._replace(
        shortest=-(-rules.shortest // multiple) * multiple,
        longest=rules.longest // multiple * multiple,
    )
    pieces = _pieces(activity, rules)
    if not pieces:
        return [Span(0, activity.total, reason="silent")]
    cutter = _Cutter(activity, pieces, rules, rate)
    spans = [Span(0, activity.total, reason="pause")]
    for first, last, kept in cutter.cheapest():
        if kept:
            spans += cutter.clip(first, last)
        else:
            spans.append(Span(pieces[first][0], pieces[first][1], reason="too_short"))
    return spans


def _pieces(activity: Activity, rules: Rules) -> list[Piece]:
    """Stretches of sound, each short enough that a few of them make a clip."""
    unlimited = rules.longest >= activity.total
    least_gap = rules.pause if unlimited else min(rules.pause, 4 * activity.frame)
    merged: list[Piece] = []
    for start, end in activity.runs():
        if merged and start - merged[-1][1] < least_gap:
            merged[-1] = (merged[-1][0], end)
        else:
            merged.append((start, end))
    if unlimited:
        return merged
    slack = max(rules.longest - rules.shortest, rules.longest // 8)
    most = max(min(slack // 2, rules.longest), min(4 * activity.frame, rules.longest))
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
    def __init__(self, activity: Activity, pieces: list[Piece], rules: Rules, rate: int) -> None:
        self.pieces, self.rules, self.rate = pieces, rules, rate
        neighbours = list(pairwise(pieces))
        # Index i of these lists is the border before piece i.
        self.gaps = [rules.pause, *(b[0] - a[1] for a, b in neighbours), rules.pause]
        self.borders = [0, *((a[1] + b[0]) // 2 for a, b in neighbours), activity.total]
        self.cut_costs = [
            0.0
            if gap >= rules.pause
            else _FORCED_CUT_COST * (2 - gap / rules.pause)
            + max(0.0, activity.loudness_over_pause_db(border)) / 2
            for gap, border in zip(self.gaps, self.borders, strict=True)
        ]

    def cheapest(self) -> list[tuple[int, int, bool]]:
        """(first piece, last piece, kept) for each group, in order."""
        rules, pieces = self.rules, self.pieces
        costs, choices = [0.0], [(0, False)]
        for last, (start, end) in enumerate(pieces):
            best = costs[last] + _LOSS_COST_PER_SECOND * (end - start) / self.rate
            choice, joining, spare_pauses = (last, False), 0.0, 2
            for first in range(last, -1, -1):
                sound = end - pieces[first][0]
                if sound > rules.longest:
                    break
                cost = costs[first] + joining
                if cost < best and (cost := cost + self._misfit(first, last, sound)) < best:
                    best, choice = cost, (first, True)
                gap = self.gaps[first]
                if gap >= rules.pause:
                    joining += gap / self.rate
                    spare_pauses -= sound >= rules.shortest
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
        rules = self.rules
        if self.borders[last + 1] - self.borders[first] < rules.shortest:
            return math.inf
        if 2 * sound < rules.shortest:  # It would be mostly pause.
            return math.inf
        length = sound + 2 * rules.margin
        off = max(rules.shortest - length, length - rules.longest, 0)
        return _STRETCH_COST_PER_SECOND * off / self.rate

    def clip(self, first: int, last: int) -> list[Span]:
        """The span of a group of pieces, with its margins."""
        rules = self.rules
        low, high = self.borders[first], self.borders[last + 1]
        start, end = self.pieces[first][0], self.pieces[last][1]
        wide_start, wide_end = max(low, start - rules.margin), min(high, end + rules.margin)
        length = min(max(wide_end - wide_start, rules.shortest), rules.longest)
        if (rounded := -(-length // rules.multiple_of) * rules.multiple_of) <= high - low:
            length = rounded
        centred = (wide_start + wide_end - length) // 2
        at = max(low, end - length, min(centred, start, high - length))
        forced = min(self.gaps[first], self.gaps[last + 1]) < rules.pause
        return to_multiple(Span(at, at + length, forced=forced), rules._replace(tail="drop"), high)

"""Clips by the times of subtitles. These are approximate, so each cut is checked against the audio.

Recognizers put the border between two cues up to a quarter of a second into a word. After a full
stop or a comma, the pause beside it is the right place. In the middle of a phrase, a pause that
near is a whole word away, so the cues are joined. What can be neither moved nor joined is flagged.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from audionorm.audio.chunking.pauses import Pause, Pauses
from audionorm.audio.chunking.segments import sample_times
from audionorm.audio.chunking.spans import ChunkOptions, Span, to_multiple
from audionorm.core.records import Segment

# In seconds.
_TOUCHING = 0.05
_REACH, _REACH_IN_A_PHRASE, _REACH_OF_WHOLE_SECONDS, _REACH_OF_A_DIP = 0.35, 0.06, 0.7, 0.1
_LONGEST_JOINED = 30

_ENDS_A_PHRASE = re.compile(r"[.,;:!?…。、\uff01\uff0c\uff1f\u2014]\W*$")
IN_A_PHRASE, AFTER_A_PHRASE, NEW_SPEAKER = "in a phrase", "after a phrase", "new speaker"


class Cue(NamedTuple):
    """A cue in samples. `border` is the kind of its end, if the next cue starts there."""

    start: int
    end: int
    border: str | None = None


def cues_in_samples(segments: Sequence[Segment], rate: int) -> list[Cue]:
    cues = [Cue(*times) for times in sample_times(segments, rate)]
    for at, (segment, following) in enumerate(pairwise(segments)):
        if 0 <= cues[at + 1].start - cues[at].end <= _TOUCHING * rate:
            border = AFTER_A_PHRASE if _ENDS_A_PHRASE.search(segment.text or "") else IN_A_PHRASE
            is_turn = following.starts_turn or segment.speaker != following.speaker
            cues[at] = cues[at]._replace(border=NEW_SPEAKER if is_turn else border)
    return cues


@dataclass
class _Cut:
    """A clip of the cues `first` to `last`. It may grow from `low` to `high`."""

    first: int
    last: int
    start: int
    end: int
    low: int
    high: int
    doubtful_start: bool = False
    doubtful_end: bool = False


def cut_cues(
    cues: Sequence[Cue],
    total: int,
    options: ChunkOptions,
    rate: int,
    pauses: Pauses | None = None,
    trim: Callable[[int, int], tuple[int, int]] | None = None,
) -> list[Span]:
    """The spans of cues that are in order of their starts. Without `pauses`, no cut is checked."""
    cues = _within_the_recording(cues, total, rate, pauses)
    cuts, spans = _with_margins(cues, total, options.margin)
    if pauses:
        borders = _move_to_pauses(cuts, cues, pauses, options.margin, rate)
        cuts = _join(
            cuts, borders, cues, pauses, min(options.longest, _LONGEST_JOINED * rate), rate
        )
    for cut in cuts:
        start, end = cut.start, cut.end
        said = max(start, cues[cut.first].start), min(end, cues[cut.last].end)
        if trim:
            spans.append(Span(start, end, reason="trimmed"))
            start, end = trim(start, end)
        elif (
            said[1] - said[0] <= options.longest < end - start
        ):  # The margins give way to the limit.
            start = max(start, said[0] - (options.longest - (said[1] - said[0])) // 2)
            end = min(end, start + options.longest)
        whole = Span(start, end, segment=cut.first, joined=cut.last - cut.first)
        for span in to_multiple(whole, options, max(cut.high, end)):
            is_loud = pauses is not None and pauses.cuts_speech(span.start, span.end)
            spans.append(span._replace(in_speech=is_loud or cut.doubtful_start or cut.doubtful_end))
    return spans


def _within_the_recording(
    cues: Sequence[Cue], total: int, rate: int, pauses: Pauses | None
) -> list[Cue]:
    """Shorten cues that pass an end by a little. The last may by more, if the audio ends in a pause."""
    shortened = []
    for cue in cues:
        slack = min(rate, (cue.end - cue.start) // 2)
        is_all_there = cue is cues[-1] and pauses is not None and pauses.holds(total)
        start = max(0, cue.start) if -cue.start < slack else cue.start
        fits = cue.end - total < slack or (is_all_there and total - start > rate // 2)
        shortened.append(cue._replace(start=start, end=min(total, cue.end) if fits else cue.end))
    return shortened


def _with_margins(cues: Sequence[Cue], total: int, margin: int) -> tuple[list[_Cut], list[Span]]:
    """A cut for each cue that can have one, and the spans of all else.

    A margin reaches at most halfway to the next cue. Cues that overlap hold two voices, and those
    that leave the recording lack part of their text, so both are left out as `filtered`.
    """
    cuts, spans = [], [Span(0, total, reason="no_cue")]
    previous_end: int | None = None
    for index, (start, end, _) in enumerate(cues):
        following = cues[index + 1].start if index + 1 < len(cues) else None
        low = 0 if previous_end is None else max(0, (previous_end + start) // 2)
        high = total if following is None else min(total, (end + following) // 2)
        previous_end = end if previous_end is None else max(previous_end, end)
        if low <= start < end <= high and (following is None or following >= end):
            cuts.append(
                _Cut(index, index, max(low, start - margin), min(high, end + margin), low, high)
            )
        else:
            first, last = (min(max(at, 0), total) for at in (start, max(start, end)))
            spans.append(Span(first, last, reason="filtered", segment=index))
    return cuts, spans


def _edges_in(pause: Pause, margin: int, edge: int) -> tuple[int, int]:
    """Where the clip before a pause ends, and where the one after it starts."""
    margin, middle = max(margin, edge), sum(pause) // 2
    return min(pause[0] + margin, middle), max(pause[1] - margin, middle)


def _move_to_pauses(
    cuts: list[_Cut], cues: Sequence[Cue], pauses: Pauses, margin: int, rate: int
) -> list[int]:
    """Move edges out of speech. Returns the cuts, by position, that still end in the next one's."""
    is_coarse = not any(cue.start % rate for cue in cues) and len(cues) > 1
    wide = round(rate * (_REACH_OF_WHOLE_SECONDS if is_coarse else _REACH))
    narrow = round(rate * _REACH_IN_A_PHRASE)
    has_phrases = any(cue.border == AFTER_A_PHRASE for cue in cues)
    in_a_phrase, borders, touches = wide if is_coarse and not has_phrases else narrow, [], False
    for at, (cut, following) in enumerate(zip(cuts, [*cuts[1:], None], strict=False)):
        cue = cues[cut.first]
        if not (touches or pauses.holds(cut.start)) and (
            pause := pauses.near(cue.start, wide, narrow)
        ):
            start = max(pause[0], pause[1] - max(margin, pauses.edge))
            earliest = cuts[at - 1].end if at and cuts[at - 1].last == cut.first - 1 else cut.low
            if max(start, earliest) < min(pause[1], cut.end):
                cut.start = max(start, earliest)
        touches = following is not None and following.first == cut.last + 1 and bool(cue.border)
        if pauses.holds(cut.end):
            continue
        if following and touches:
            reach = in_a_phrase if cue.border == IN_A_PHRASE else wide
            pause = pauses.near(cut.end, reach, reach)
            if pause and cut.start < pause[0] and pause[1] < following.end:
                cut.end, following.start = _edges_in(pause, margin, pauses.edge)
                cut.high = following.start
            else:
                borders.append(at)
        elif (pause := pauses.near(cue.end, narrow, wide)) and cut.start < pause[0] < cut.high:
            cut.end = min(pause[1], pause[0] + max(margin, pauses.edge), cut.high)
    return borders


def _join(
    cuts: list[_Cut],
    borders: list[int],
    cues: Sequence[Cue],
    pauses: Pauses,
    longest: int,
    rate: int,
) -> list[_Cut]:
    """Join cuts across their loudest borders while they fit. The others move to a dip nearby."""
    reach = round(rate * _REACH_OF_A_DIP)

    def dip(at: int) -> int:
        before, after = cuts[at], cuts[at + 1]
        low = max(before.end - reach, (before.start + before.end) // 2 + 1)
        return pauses.quietest(low, min(after.start + reach, (after.start + after.end) // 2))

    dips = {at: dip(at) for at in borders}
    for at, sample in dips.items():
        cuts[at].end = cuts[at].high = cuts[at + 1].start = sample
        cuts[at].doubtful_end = cuts[at + 1].doubtful_start = True
    first_of, last_of, joined = list(range(len(cuts))), list(range(len(cuts))), set()
    for at in sorted(
        dips, key=lambda at: -pauses.loudness(dips[at] - pauses.edge, dips[at] + pauses.edge)
    ):
        first, last = first_of[at], last_of[at + 1]
        if (
            cues[cuts[at].first].border != NEW_SPEAKER
            and cuts[last].end - cuts[first].start <= longest
        ):
            last_of[first], first_of[last] = last, first
            joined.add(at + 1)
    kept = []
    for at, cut in enumerate(cuts):
        if at not in joined:
            end = cuts[last_of[at]]
            cut.last, cut.end, cut.high, cut.doubtful_end = (
                end.last,
                end.end,
                end.high,
                end.doubtful_end,
            )
            kept.append(cut)
    return kept

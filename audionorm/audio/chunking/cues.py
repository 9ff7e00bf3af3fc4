"""Clips by the times of subtitles. These are approximate, so each cut is checked against the audio.

Recognizers put the border between two cues up to a quarter of a second into a word. After a full
stop or a comma, the pause beside it is the right place. In the middle of a phrase, a pause that
near is a whole word away, so the cues are joined. What can be neither moved nor joined is flagged.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from audionorm.audio.chunking.pauses import Pauses
from audionorm.audio.chunking.segments import sample_times
from audionorm.audio.chunking.spans import ChunkOptions, Span, Trim, filtered_span, to_multiple
from audionorm.core.records import Segment

_TOUCHING_SECONDS = 0.05
_MAX_JOINED_SECONDS = 30

# How far a cut may move.
_WIDE_REACH_SECONDS = 0.35
_NARROW_REACH_SECONDS = 0.06
_COARSE_REACH_SECONDS = 0.7
"""For subtitles whose times are whole seconds."""

_DIP_REACH_SECONDS = 0.1

_ENDS_A_PHRASE = re.compile(r"[.,;:!?…。、\uff01\uff0c\uff1f\u2014]\W*$")
_ENDS_A_SENTENCE = re.compile(r"[.!?…。\uff01\uff1f]\W*$")

# The kinds of border. The id of a source's recipe holds these words.
IN_A_PHRASE = "in a phrase"
AFTER_A_PHRASE = "after a phrase"
NEW_SPEAKER = "new speaker"


class Cue(NamedTuple):
    """A cue in samples. `border` is the kind of its end, if the next cue starts there."""

    start: int
    end: int
    border: str | None = None
    ends_sentence: bool = False


def cues_in_samples(segments: Sequence[Segment], rate: int) -> list[Cue]:
    """The cues of segments that are in order of their starts."""
    cues = [Cue(start, end) for start, end in sample_times(segments, rate)]
    for index, (segment, following) in enumerate(pairwise(segments)):
        if 0 <= cues[index + 1].start - cues[index].end <= _TOUCHING_SECONDS * rate:
            cues[index] = cues[index]._replace(
                border=_border_between(segment, following),
                ends_sentence=bool(_ENDS_A_SENTENCE.search(segment.text or "")),
            )
    return cues


def _border_between(segment: Segment, following: Segment) -> str:
    if following.starts_turn or segment.speaker != following.speaker:
        return NEW_SPEAKER
    return AFTER_A_PHRASE if _ENDS_A_PHRASE.search(segment.text or "") else IN_A_PHRASE


@dataclass
class _Draft:
    """A clip of the cues `first` to `last`, whose edges may still move."""

    first: int
    last: int
    start: int
    end: int
    min_start: int
    max_end: int
    starts_in_speech: bool = False
    ends_in_speech: bool = False


def cut_cues(
    cues: Sequence[Cue],
    total: int,
    options: ChunkOptions,
    rate: int,
    pauses: Pauses | None = None,
    trim: Trim | None = None,
    text_shares: Sequence[float] = (),
) -> list[Span]:
    """The spans of cues that are in order of their starts. Without `pauses`, no cut is checked.

    With `text_shares`, no cues are joined whose shares add up to over 1.
    """
    cues = _within_the_recording(cues, total, rate, pauses)
    drafts, spans = _with_margins(cues, total, options.margin)
    if pauses:
        borders = _EdgeMover(cues, pauses, options.margin, rate).move_all(drafts)
        for index, dip in _dips(drafts, borders, pauses, rate).items():
            _cut_in_speech(drafts[index], drafts[index + 1], dip)
        longest = min(options.longest, _MAX_JOINED_SECONDS * rate)
        if options.at_sentences:
            borders = list(_borders_to_join(drafts, borders, cues, longest))
        drafts = _join(drafts, borders, cues, pauses, longest, text_shares)
    for draft in drafts:
        if trim:
            spans.append(Span(draft.start, draft.end, reason="trimmed"))
            start, end = trim(draft.start, draft.end)
        else:
            start, end = _with_narrower_margins(draft, cues, options.longest)
        clip = Span(start, end, segment=draft.first, joined=draft.last - draft.first)
        for span in to_multiple(clip, options, max(draft.max_end, end)):
            is_loud = pauses is not None and pauses.cuts_speech(span.start, span.end)
            in_speech = is_loud or draft.starts_in_speech or draft.ends_in_speech
            spans.append(span._replace(in_speech=in_speech))
    return spans


def _within_the_recording(
    cues: Sequence[Cue], total: int, rate: int, pauses: Pauses | None
) -> list[Cue]:
    """Shorten cues that pass an end by a little. The last may by more, if the audio ends in a pause."""
    shortened = []
    for cue in cues:
        start, end = cue.start, cue.end
        slack = min(rate, (end - start) // 2)
        if -slack < start < 0:
            start = 0
        ends_in_pause = cue is cues[-1] and pauses is not None and pauses.holds(total)
        if end - total < slack or (ends_in_pause and total - start > rate // 2):
            end = min(total, end)
        shortened.append(cue._replace(start=start, end=end))
    return shortened


def _with_margins(cues: Sequence[Cue], total: int, margin: int) -> tuple[list[_Draft], list[Span]]:
    """A draft for each cue that can be a clip, and the spans of all else.

    A margin reaches at most halfway to the next cue. Cues that overlap hold two voices, and those
    that leave the recording lack part of their text, so both are left out as `filtered`.
    """
    drafts = []
    spans = [Span(0, total, reason="no_cue")]
    latest_end: int | None = None
    for index, cue in enumerate(cues):
        next_start = cues[index + 1].start if index + 1 < len(cues) else None
        min_start = 0 if latest_end is None else max(0, (latest_end + cue.start) // 2)
        max_end = total if next_start is None else min(total, (cue.end + next_start) // 2)
        latest_end = cue.end if latest_end is None else max(latest_end, cue.end)
        overlaps_next = next_start is not None and next_start < cue.end
        if min_start <= cue.start < cue.end <= max_end and not overlaps_next:
            start = max(min_start, cue.start - margin)
            end = min(max_end, cue.end + margin)
            drafts.append(_Draft(index, index, start, end, min_start, max_end))
        else:
            spans.append(filtered_span(cue.start, cue.end, total, index))
    return drafts, spans


def _with_narrower_margins(draft: _Draft, cues: Sequence[Cue], longest: int) -> tuple[int, int]:
    """A draft's start and end. If only its margins make it too long, they give way."""
    speech_start = max(draft.start, cues[draft.first].start)
    speech_length = min(draft.end, cues[draft.last].end) - speech_start
    if not speech_length <= longest < draft.end - draft.start:
        return draft.start, draft.end
    start = max(draft.start, speech_start - (longest - speech_length) // 2)
    return start, min(draft.end, start + longest)


class _EdgeMover:
    """Moves the edges of drafts, which hold one cue each, out of speech and into a pause nearby."""

    def __init__(self, cues: Sequence[Cue], pauses: Pauses, margin: int, rate: int) -> None:
        self._cues = cues
        self._pauses = pauses
        self._margin = max(margin, pauses.edge)
        is_coarse = len(cues) > 1 and all(cue.start % rate == 0 for cue in cues)
        has_punctuation = any(cue.border == AFTER_A_PHRASE for cue in cues)
        self._wide = round(rate * (_COARSE_REACH_SECONDS if is_coarse else _WIDE_REACH_SECONDS))
        self._narrow = round(rate * _NARROW_REACH_SECONDS)
        self._reach_in_phrase = self._wide if is_coarse and not has_punctuation else self._narrow

    def move_all(self, drafts: Sequence[_Draft]) -> list[int]:
        """Returns the index of each draft whose border with the next one stays in speech."""
        stuck = []
        for index, draft in enumerate(drafts):
            previous = drafts[index - 1] if index else None
            following = drafts[index + 1] if index + 1 < len(drafts) else None
            if not (previous and self._touch(previous, draft)):
                self._move_start(draft, previous)
            if self._pauses.holds(draft.end):
                continue
            if not (following and self._touch(draft, following)):
                self._move_end(draft)
            elif not self._move_border(draft, following):
                stuck.append(index)
        return stuck

    def _touch(self, draft: _Draft, following: _Draft) -> bool:
        return following.first == draft.last + 1 and self._cues[draft.last].border is not None

    def _move_start(self, draft: _Draft, previous: _Draft | None) -> None:
        if self._pauses.holds(draft.start):
            return
        pause = self._pauses.near(self._cues[draft.first].start, self._wide, self._narrow)
        if pause is None:
            return
        earliest = draft.min_start
        if previous and previous.last == draft.first - 1:
            earliest = previous.end
        start = max(pause.start, pause.end - self._margin, earliest)
        if start < min(pause.end, draft.end):
            draft.start = start

    def _move_end(self, draft: _Draft) -> None:
        pause = self._pauses.near(self._cues[draft.last].end, self._narrow, self._wide)
        if pause and draft.start < pause.start < draft.max_end:
            draft.end = min(pause.end, pause.start + self._margin, draft.max_end)

    def _move_border(self, draft: _Draft, following: _Draft) -> bool:
        """Let two drafts that touch share a pause. Returns whether there is one."""
        is_in_phrase = self._cues[draft.last].border == IN_A_PHRASE
        reach = self._reach_in_phrase if is_in_phrase else self._wide
        pause = self._pauses.near(draft.end, reach, reach)
        if not (pause and draft.start < pause.start and pause.end < following.end):
            return False
        middle = (pause.start + pause.end) // 2
        draft.end = min(pause.start + self._margin, middle)
        following.start = max(pause.end - self._margin, middle)
        draft.max_end = following.start
        return True


def _dips(
    drafts: Sequence[_Draft], borders: Sequence[int], pauses: Pauses, rate: int
) -> dict[int, int]:
    """The quietest point near each border, by the index of the draft before it."""
    reach = round(rate * _DIP_REACH_SECONDS)
    dips = {}
    for index in borders:
        before, after = drafts[index], drafts[index + 1]
        low = max(before.end - reach, (before.start + before.end) // 2 + 1)
        high = min(after.start + reach, (after.start + after.end) // 2)
        dips[index] = pauses.quietest(low, high)
    return dips


def _cut_in_speech(before: _Draft, after: _Draft, position: int) -> None:
    before.end = before.max_end = after.start = position
    before.ends_in_speech = after.starts_in_speech = True


def _borders_to_join(
    drafts: Sequence[_Draft], borders: Sequence[int], cues: Sequence[Cue], longest: int
) -> Iterator[int]:
    """A run of cues that is too long for one clip is cut in speech anyway, so at each sentence."""
    for _, numbered in groupby(enumerate(borders), key=lambda pair: pair[1] - pair[0]):
        run = [index for _, index in numbered]
        fits = drafts[run[-1] + 1].end - drafts[run[0]].start <= longest
        yield from (index for index in run if fits or not cues[drafts[index].last].ends_sentence)


def _join(
    drafts: Sequence[_Draft],
    borders: Sequence[int],
    cues: Sequence[Cue],
    pauses: Pauses,
    longest: int,
    text_shares: Sequence[float],
) -> list[_Draft]:
    """Join drafts across `borders`, the loudest first, as long as they fit and have one speaker."""
    # Joined drafts form a chain. These give the index of a chain's other end.
    first_of = list(range(len(drafts)))
    last_of = list(range(len(drafts)))
    for index in sorted(borders, key=lambda index: -pauses.power_around(drafts[index].end)):
        first, last = first_of[index], last_of[index + 1]
        is_one_speaker = cues[drafts[index].last].border != NEW_SPEAKER
        text_fits = sum(text_shares[drafts[first].first : drafts[last].last + 1]) <= 1
        if is_one_speaker and text_fits and drafts[last].end - drafts[first].start <= longest:
            last_of[first] = last
            first_of[last] = first
    joined = []
    first = 0
    while first < len(drafts):
        head, tail = drafts[first], drafts[last_of[first]]
        head.last = tail.last
        head.end = tail.end
        head.max_end = tail.max_end
        head.ends_in_speech = tail.ends_in_speech
        joined.append(head)
        first = last_of[first] + 1
    return joined

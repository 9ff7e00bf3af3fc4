"""Make utterances of captions. Captions are timed for reading, so they repeat, roll and overlap."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby, pairwise

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error, warning
from audionorm.core.formatting import count
from audionorm.core.records import Segment
from audionorm.core.texts import join_texts
from audionorm.metadata.timed.speaker_marks import TURN, names_in_use
from audionorm.metadata.timed.spoken_text import plain_lines, spoken
from audionorm.metadata.timed.timed_file import Caption

_TOUCHING_SECONDS = Decimal("0.1")
_SHORT_TEXT = 12
_SHORTEST_LOOP = 3


@dataclass
class _Utterance:
    """The spoken words of a caption. Its times may move."""

    caption: Caption
    text: str
    speaker: str | None
    start: Decimal
    end: Decimal

    def as_cue(self, path: str, offset: Decimal) -> Segment:
        return Segment(
            start=self.start + offset,
            end=self.end + offset,
            text=self.text,
            speaker=self.speaker,
            starts_turn=bool(TURN.match(self.caption.lines[0])),
            language=self.caption.language,
            extra=dict(self.caption.extra),
            text_source="cues",
            file=path,
            line=self.caption.line,
        )


def utterances(
    path: str, items: Iterable[Caption | Segment | Finding], offset_seconds: float = 0
) -> Iterator[Segment | Finding]:
    """The cues of a file's captions, in time order, each with the words of one voice.

    Items that are not captions are passed on, so findings about lines keep the file's order.
    """
    in_order = []
    for item in items:
        if not isinstance(item, Caption):
            yield item
        elif item.end > item.start:
            in_order.append(item)
        elif item.end < item.start:
            fix = "Correct its times."
            yield warning("bad_row", path, "The cue ends before it starts.", fix, item.line)
    in_order.sort(key=lambda caption: (caption.start, caption.end))
    captions = _without_repeats(in_order)
    if _is_bilingual(captions):
        raise ConfigError(
            f"{path} has cues in two scripts, as a text and its translation are. Take out the lines "
            "that are not spoken."
        )
    if _rolls(captions):
        captions = _unrolled(captions)
    names = names_in_use([caption.lines for caption in captions])
    of_one_speaker = []
    of_two_speakers = []
    for caption in captions:
        text, speakers = spoken(caption.lines, names)
        if len(speakers) > 1:
            of_two_speakers.append(caption)
        elif text:
            speaker = speakers[0] or caption.speaker
            of_one_speaker.append(_Utterance(caption, text, speaker, caption.start, caption.end))
    _resolve_overlaps(of_one_speaker)
    offset = Decimal(round(1000 * offset_seconds)) / 1000
    for utterance in of_one_speaker:
        yield utterance.as_cue(path, offset)
    if not any(utterance.speaker for utterance in of_one_speaker):
        yield from _nameless_turns(path, captions)
    if of_two_speakers:
        first = of_two_speakers[0]
        cues = count(len(of_two_speakers), "cue")
        message = f"{cues} with two speakers gave no clip, from {first.start} s."
        yield warning("bad_row", path, message, "Give each speaker a cue.", first.line)


def _nameless_turns(path: str, captions: Sequence[Caption]) -> Iterator[Finding]:
    turns = sum(caption.lines[0].startswith(">>") for caption in captions)
    if turns > 1:
        message = (
            f"It marks {turns:,} changes of speaker with >>, and names none, so all count as one."
        )
        fix = (
            "Put a name after each, as in >> ANN: If it is one voice, set ignore: [several_voices]."
        )
        yield error("several_voices", path, message, fix)


def _script(line: str) -> str:
    """The script of most of a line's letters, such as LATIN. It is empty if there are none."""
    letters = [letter for letter in line[:40] if letter.isalpha()]
    scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in letters)
    name = scripts.most_common(1)[0][0] if scripts else ""
    return "CJK" if name in ("HIRAGANA", "KATAKANA") else name


def _is_bilingual(captions: Sequence[Caption]) -> bool:
    sample = captions[:50]
    mixed = [caption for caption in sample if len(set(map(_script, caption.lines)) - {""}) > 1]
    return len(mixed) > 1 and len(mixed) >= 0.75 * len(sample)


def _touch(first: Caption, second: Caption) -> bool:
    return second.start - first.end <= _TOUCHING_SECONDS


def _without_repeats(captions: Sequence[Caption]) -> list[Caption]:
    """Captions in plain lines. One that is shown again, as for each highlighted word, is extended."""
    runs = groupby(caption.lines for caption in captions)
    loops = {lines for lines, run in runs if len(list(run)) >= _SHORTEST_LOOP}
    merged: list[Caption] = []
    for before, caption in zip([None, *captions], captions, strict=False):
        lines = tuple(plain_lines(caption.lines))
        if before and merged[-1].lines == lines and _touch(merged[-1], caption):
            # A short phrase may well be said twice. A recognizer's loop must stay in sight.
            may_recur = len(" ".join(lines)) <= _SHORT_TEXT or caption.lines in loops
            is_said_again = before.lines == caption.lines and may_recur
            if before.speaker == caption.speaker and (
                caption.start < before.end or not is_said_again
            ):
                merged[-1] = merged[-1]._replace(end=max(merged[-1].end, caption.end))
                continue
        merged.append(caption._replace(lines=lines))
    return [caption for caption in merged if caption.lines]


def _words(caption: Caption) -> list[str]:
    return " ".join(caption.lines).split()


def _carried_over(before: Caption, caption: Caption) -> int:
    """How many of its first words a caption takes over from the end of the one before."""
    old, new = _words(before)[-100:], _words(caption)
    least = min(2, len(before.lines[-1].split()))
    lengths = range(min(len(old), len(new)), least - 1, -1)
    return next((length for length in lengths if old[-length:] == new[:length]), 0)


def _rolls(captions: Sequence[Caption]) -> bool:
    pairs = [pair for pair in pairwise(captions) if _touch(*pair)]
    rolling = sum(old.lines != new.lines and _carried_over(old, new) > 0 for old, new in pairs)
    return rolling > 1 and 2 * rolling >= len(pairs)


def _unrolled(captions: Sequence[Caption]) -> list[Caption]:
    """Each caption with only its new words. A line that grows word by word is one caption."""
    unrolled = [captions[0]]
    for before, caption in pairwise(captions):
        carried = _carried_over(before, caption) if _touch(before, caption) else 0
        lines = list(caption.lines)
        left = carried
        while lines and left >= len(lines[0].split()):
            left -= len(lines.pop(0).split())
        if left:
            lines[0] = " ".join(lines[0].split()[left:])
        if not lines or (left and len(_words(caption)) - carried <= 2):
            *earlier, last = unrolled[-1].lines
            grown = (*earlier, join_texts([last, *lines]))
            unrolled[-1] = unrolled[-1]._replace(
                end=max(caption.end, unrolled[-1].end), lines=grown
            )
        else:
            unrolled.append(caption._replace(lines=tuple(lines)))
    return unrolled


def _lingers(first: _Utterance, second: _Utterance) -> bool:
    """Whether a caption stays on the screen after the same speaker's next has come."""
    return first.speaker == second.speaker and first.start < second.start < first.end <= second.end


def _resolve_overlaps(in_order: list[_Utterance]) -> None:
    """End each where the next starts, if most linger. Divide an overlap of under a second."""
    pairs = list(pairwise(in_order))
    lingering = [_lingers(first, second) for first, second in pairs]
    most_linger = sum(lingering) > 1 and sum(lingering) > len(pairs) / 2
    for (first, second), lingers in zip(pairs, lingering, strict=True):
        overlap = first.end - second.start
        shorter = min(first.end - first.start, second.end - second.start)
        if most_linger and lingers:
            first.end = second.start
        elif 0 < overlap < min(Decimal(1), shorter / 2):
            first.end = second.start = second.start + overlap / 2

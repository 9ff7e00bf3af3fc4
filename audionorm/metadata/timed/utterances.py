"""Make utterances of captions. Captions are timed for reading, so they repeat, roll and overlap."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise

from msgspec.structs import replace

from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count
from audionorm.core.records import Segment
from audionorm.metadata.markup import join_texts
from audionorm.metadata.timed.caption import Caption
from audionorm.metadata.timed.speaker_marks import TURN, names_in_use
from audionorm.metadata.timed.spoken_text import plain_lines, spoken

_TOUCHING = Decimal("0.1")
_SHORT_TEXT = 12


def utterances(path: str, items: Iterable[Caption | Finding]) -> Iterator[Segment | Finding]:
    """The cues of a file's captions, in time order, each with the words of one voice."""
    captions = []
    for item in items:
        if isinstance(item, Finding):
            yield item
        elif item.end > item.start:
            captions.append(item)
        elif item.end < item.start:
            fix = "Correct its times."
            yield warning("bad_row", path, "The cue ends before it starts.", fix, item.line)
    captions.sort(key=lambda caption: (caption.start, caption.end))
    captions = _without_repeats(captions)
    if _is_bilingual(captions):
        message = (
            "Its cues are in two scripts, as a text and its translation are, so none was used."
        )
        yield warning("unused_metadata", path, message, "Take out the lines that are not spoken.")
        return
    captions = _unrolled(captions) if _rolls(captions) else captions
    names, cues, shared = names_in_use([caption.lines for caption in captions]), [], []
    for caption in captions:
        text, speakers = spoken(caption.lines, names)
        if len(speakers) > 1:
            shared.append(caption)
        elif text:
            cue = Segment(
                start=caption.start, end=caption.end, text=text, speaker=speakers[0] or caption.speaker,
                starts_turn=bool(TURN.match(caption.lines[0])), text_source="cues",
                file=path, line=caption.line,
            )  # fmt: skip
            cues.append(cue)
    yield from _without_overlaps(cues)
    turns = sum(caption.lines[0].startswith(">>") for caption in captions)
    if turns > 1 and not any(cue.speaker for cue in cues):
        message = (
            f"It marks {turns:,} changes of speaker with >>, and names none, so all count as one."
        )
        yield warning(
            "speaker_id", path, message, "For a voice, put a name after each, as in >> ANN:"
        )
    if shared:
        message = (
            f"{count(len(shared), 'cue')} with two speakers gave no clip, from {shared[0].start} s."
        )
        yield warning("bad_row", path, message, "Give each speaker a cue.", shared[0].line)


def _is_bilingual(captions: Sequence[Caption]) -> bool:
    def script(line: str) -> str:
        scripts = Counter(
            unicodedata.name(letter, "?").split()[0] for letter in line[:40] if letter.isalpha()
        )
        name = scripts.most_common(1)[0][0] if scripts else ""
        return "CJK" if name in ("HIRAGANA", "KATAKANA") else name

    sample = captions[:50]
    mixed = sum(len({script(line) for line in caption.lines} - {""}) > 1 for caption in sample)
    return mixed > 1 and 4 * mixed >= 3 * len(sample)


def _touch(first: Caption, second: Caption) -> bool:
    return second.start - first.end <= _TOUCHING


def _without_repeats(captions: Sequence[Caption]) -> list[Caption]:
    """Captions in plain lines. One that is shown again, as for each highlighted word, is extended."""
    merged: list[Caption] = []
    for before, caption in zip([None, *captions], captions, strict=False):
        lines = tuple(plain_lines(caption.lines))
        if before and merged[-1].lines == lines and _touch(merged[-1], caption):
            # A short phrase may well be said twice.
            is_said_again = before.lines == caption.lines and len(" ".join(lines)) <= _SHORT_TEXT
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
        lines, left = list(caption.lines), carried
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


def _without_overlaps(cues: list[Segment]) -> list[Segment]:
    """End a cue where the next starts, if all linger. Divide an overlap of under a second."""
    times = [[cue.start or Decimal(0), cue.end or Decimal(0)] for cue in cues]
    lingers = [
        one.speaker == other.speaker and first[0] < second[0] < first[1] <= second[1]
        for (one, first), (other, second) in pairwise(zip(cues, times, strict=True))
    ]
    all_linger = sum(lingers) > 1 and 2 * sum(lingers) > len(lingers)
    for (first, second), lingering in zip(pairwise(times), lingers, strict=True):
        overlap = first[1] - second[0]
        if all_linger and lingering:
            first[1] = second[0]
        elif 0 < overlap < min(Decimal(1), (first[1] - first[0]) / 2, (second[1] - second[0]) / 2):
            first[1] = second[0] = second[0] + overlap / 2
    return [
        replace(cue, start=start, end=end) for cue, (start, end) in zip(cues, times, strict=True)
    ]

"""Tell the labels of phrases from those of words, phones and classes. Only phrases are utterances."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from audionorm.core.records import Segment
from audionorm.core.texts import join_texts
from audionorm.metadata.timed.speaker_marks import names_in_use, without_name

_PAUSE_LABEL = re.compile(r"sil|sp|pau|epi|h#|<?(sil|eps|p:?)>|silen(t|ce)|sounding|[#_-]|", re.I)
_PHONE = re.compile(r"[^\s\u3040-\ud7ff]{1,4}")
_PHONE_IN_CONTEXT = re.compile(r"[^\s-]+-[^\s+]+\+\S+")
"""As HTK and HTS write them."""

_NUMBERED = re.compile(
    r"(?:(speaker|spk)|sound|label|marker|region|track|segment|clip)[ _]?\d+", re.I
)
"""What diarizers and editors call the stretches that they find."""

_ONE_NAME = re.compile(r"[^\s.,!?。、]{1,30}")
_CODE = re.compile(r"[A-Za-z]|\w+[:#]\S+|\S*_\S+|[A-Za-z]+\d\w*", re.ASCII)
_SCORE = re.compile(r"\t-?\d*\.\d+(?=\t|$)")
"""A detector writes its confidence in a column after the class."""

_MOST_CLASSES = 50

_SLOWEST_WORD_SECONDS = 2
_LONGEST_WORD_SECONDS = Decimal("0.7")
_LONGEST_PHONE_SECONDS = Decimal("0.16")
_PAUSE_SECONDS = Decimal("0.3")


def is_pause_label(label: str) -> bool:
    return _PAUSE_LABEL.fullmatch(label) is not None


def _median_seconds(intervals: Sequence[Segment]) -> Decimal:
    return median([(interval.end or Decimal(0)) - (interval.start or 0) for interval in intervals])


def are_phones(labels: Sequence[str], intervals: Sequence[Segment] = ()) -> bool:
    """Whether labels are phones: short, and with marks for pauses among them, or quick."""
    others = [label for label in labels if not is_pause_label(label)]
    if others and all(map(_PHONE_IN_CONTEXT.fullmatch, others)):
        return True
    short = [label for label in others if _PHONE.fullmatch(label)]
    if 10 * len(short) < 9 * len(others):
        return False
    if intervals:
        return _median_seconds(intervals) < _LONGEST_PHONE_SECONDS
    return any(label and is_pause_label(label) for label in labels)


def are_classes(intervals: Sequence[Segment]) -> bool:
    """Whether labels name kinds of sound: single words that recur, are codes, or last too long."""
    labels = [interval.text or "" for interval in intervals]
    if not labels or not all(map(_ONE_NAME.fullmatch, labels)):
        return False
    if all(map(_NUMBERED.fullmatch, labels)) or are_phones(labels, intervals):
        return False
    if len(set(labels)) <= min(len(labels) / 2, _MOST_CLASSES):
        return True
    codes = list(filter(_CODE.fullmatch, labels))
    are_slow = "".join(labels).isascii() and _median_seconds(intervals) > _SLOWEST_WORD_SECONDS
    return are_slow or len(codes) > len(labels) / 2


def count_the_intervals(labels: Sequence[str]) -> bool:
    """Whether labels are 1, 2, 3 and so on. Two such may be the numbers of classes."""
    numbers = [str(number) for number in range(1, len(labels) + 1)]
    return len(labels) > 2 and [label.lstrip("0") for label in labels] == numbers


def are_plainly_classes(intervals: Sequence[Segment]) -> bool:
    """Whether labels are classes even in a tier, where single words are usually spoken."""
    are_codes = all("_" in (interval.text or "") for interval in intervals)
    return are_classes(intervals) and (
        are_codes or _median_seconds(intervals) > _SLOWEST_WORD_SECONDS
    )


def as_classes(intervals: Sequence[Segment]) -> list[Segment]:
    return [
        replace(interval, text=None, labels=(" ".join(_SCORE.sub("", interval.text).split()),))
        for interval in intervals
        if interval.text and interval.text.lower() != "sil"
    ]


def _without_numbered_label(interval: Segment) -> Segment:
    match = _NUMBERED.fullmatch(interval.text or "")
    is_speaker = match and match[1]
    return replace(interval, text=None, speaker=interval.text if is_speaker else None)


def as_utterances(intervals: Sequence[Segment], *, are_words: bool = False) -> list[Segment]:
    """The phrases among one speaker's intervals. Words are joined up to each pause."""
    intervals = [interval for interval in intervals if not is_pause_label(interval.text or "")]
    labels = [interval.text or "" for interval in intervals]
    if not intervals or are_phones(labels, intervals):
        return []
    counts_them = len(labels) > 1 and labels == [f"{n:02}" for n in range(1, len(labels) + 1)]
    if counts_them or all(map(_NUMBERED.fullmatch, labels)):
        return [_without_numbered_label(interval) for interval in intervals]
    with_spaces = [label for label in labels if " " in label]
    are_words = are_words or _median_seconds(intervals) <= _LONGEST_WORD_SECONDS
    if are_words and 5 * len(with_spaces) <= len(labels):
        return _joined_words(intervals)
    names = names_in_use([[label] for label in labels])
    phrases = []
    for interval, label in zip(intervals, labels, strict=True):
        speaker, text = without_name(label, names)
        phrases.append(replace(interval, speaker=speaker, text=text or None))
    return phrases


def _joined_words(words: Sequence[Segment]) -> list[Segment]:
    phrases = [[words[0]]]
    for previous, word in pairwise(words):
        if (word.start or 0) - (previous.end or 0) >= _PAUSE_SECONDS:
            phrases.append([])
        phrases[-1].append(word)
    return [
        replace(
            phrase[0], end=phrase[-1].end, text=join_texts([word.text or "" for word in phrase])
        )
        for phrase in phrases
    ]

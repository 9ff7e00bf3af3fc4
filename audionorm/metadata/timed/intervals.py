"""Tell the labels of phrases from those of words and phones. Only phrases are utterances."""

import re
from collections.abc import Sequence
from decimal import Decimal
from statistics import median

from msgspec.structs import replace

from audionorm.core.records import Segment
from audionorm.metadata.markup import join_texts
from audionorm.metadata.timed.speaker_marks import names_in_use, without_name

_PAUSE_LABEL = re.compile(r"sil|sp|pau|epi|h#|<?(sil|eps|p:?)>|silen(t|ce)|sounding|[#_-]|", re.I)
_PHONE = re.compile(r"[^\s\u3040-\ud7ff]{1,4}")
_PHONE_IN_CONTEXT = re.compile(r"[^\s-]+-[^\s+]+\+\S+")
"""As HTK and HTS write them."""

_NUMBERED = re.compile(
    r"(?:(speaker|spk)|sound|label|marker|region|track|segment|clip)[ _]?\d+", re.I
)
"""What diarizers and editors call the stretches that they find."""

_LONGEST_WORD, _LONGEST_PHONE, _PAUSE = Decimal("0.7"), Decimal("0.16"), Decimal("0.3")


def is_pause_label(label: str) -> bool:
    return _PAUSE_LABEL.fullmatch(label) is not None


def _median_seconds(intervals: Sequence[Segment]) -> Decimal:
    return median([(each.end or Decimal(0)) - (each.start or 0) for each in intervals])


def are_phones(labels: Sequence[str], intervals: Sequence[Segment] = ()) -> bool:
    """Whether labels are phones: short, and with marks for pauses among them, or quick."""
    others = [label for label in labels if not is_pause_label(label)]
    if others and all(map(_PHONE_IN_CONTEXT.fullmatch, others)):
        return True
    if 10 * sum(bool(_PHONE.fullmatch(label)) for label in others) < 9 * len(others):
        return False
    if intervals:
        return _median_seconds(intervals) < _LONGEST_PHONE
    return any(label and is_pause_label(label) for label in labels)


def _speaker_in(label: str) -> str | None:
    match = _NUMBERED.fullmatch(label)
    return label if match and match[1] else None


def as_utterances(intervals: Sequence[Segment]) -> list[Segment]:
    """The phrases among one speaker's intervals. Words are joined up to each pause."""
    said = [each for each in intervals if not is_pause_label(each.text or "")]
    labels = [each.text or "" for each in said]
    if not said or are_phones(labels, said):
        return []
    if all(map(_NUMBERED.fullmatch, labels)):
        return [replace(each, text=None, speaker=_speaker_in(each.text or "")) for each in said]
    if (
        5 * sum(" " in label for label in labels) > len(labels)
        or _median_seconds(said) > _LONGEST_WORD
    ):
        names = names_in_use([[label] for label in labels])
        named = ((each, *without_name(each.text or "", names)) for each in said)
        return [replace(each, speaker=name, text=text or None) for each, name, text in named]
    phrases = [[said[0]]]
    for word in said[1:]:
        if (word.start or 0) - (phrases[-1][-1].end or 0) >= _PAUSE:
            phrases.append([])
        phrases[-1].append(word)
    return [
        replace(words[0], end=words[-1].end, text=join_texts([word.text or "" for word in words]))
        for words in phrases
    ]

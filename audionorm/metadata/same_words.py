"""Whether two files give a recording the same words. Case and punctuation do not count."""

import os
import re
from collections.abc import Sequence

from audionorm.core.records import Segment
from audionorm.core.texts import is_most_of, letters

_SHARE_IN_CUES = 0.9


def differ(first: Segment, second: Segment) -> bool:
    """Whether two rows have different words. One may spell out the other's numbers."""
    one, other = letters(first.text or ""), letters(second.text or "")
    if not (one and other) or one == other:
        return False
    return not (_spells_out(first, second) or _spells_out(second, first))


def _spells_out(spoken: Segment, written: Segment) -> bool:
    """Whether `written` has digits, and `spoken` has none, and about half of its words or more."""
    if re.search(r"\d", spoken.text or "") or not re.search(r"\d", written.text or ""):
        return False
    words = re.findall(r"[^\W\d]{2,}", (written.text or "").casefold())
    spoken_letters = letters(spoken.text or "")
    return 2 * sum(word in spoken_letters for word in words) >= len(words) - 1


def spelled_out_first(rows: list[Segment]) -> list[Segment]:
    """Of files of one kind with one text, that which spells out its numbers has the spoken words."""
    best = rows[0]
    for row in rows[1:]:
        if os.path.basename(row.file) == os.path.basename(best.file) and _spells_out(row, best):
            return [row, *(other for other in rows if other is not row)]
    return rows


def have_words_of(segments: Sequence[Segment], whole: Segment) -> bool:
    """Cues have lost their repeats, names and sounds, so they may lack a few words."""
    timed_letters = letters("".join([segment.text or "" for segment in segments]))
    all_letters = letters(whole.text or "")
    share = _SHARE_IN_CUES if segments[0].text_source == "cues" else 1
    return is_most_of(timed_letters, all_letters, share)

"""Tell the user's edits of a list from an editor's doing: an old copy, or a wrong encoding."""

import re
from collections.abc import Iterable, Iterator, Mapping

from audionorm.core.languages import language_code
from audionorm.core.records import Segment

_WORD = re.compile(r"\w+(?:[^\w\s]\w+)*")
_CODE_PAGES = ("cp1252", "latin-1", "cp1250", "cp1251", "mac-roman", "gbk", "cp932", "cp949")

Rows = dict[str, Segment]
"""The rows of one list, by the id of their clip."""


def version_behind(edited: Rows, current: Rows, earlier: Iterable[Rows]) -> Rows | None:
    """The earlier version of a list that `edited` was made from, or None if it is from `current`.

    It is from an earlier one if it has none of the changes that were made since. A single change
    is taken to be meant, and so is the deletion of half of a list.
    """
    edits = differences(edited, current)
    if len(edits) < 2:
        return None
    best, fewest_edits = None, len(edits)
    for version in earlier:
        has_later_change = not differences(version, current) <= edits
        is_mostly_deleted = 2 * len(version.keys() - edited.keys()) >= max(2, len(version))
        count = len(differences(edited, version))
        if count < fewest_edits and not (has_later_change or is_mostly_deleted):
            best, fewest_edits = version, count
    return best


def differences(one: Mapping[str, Segment], other: Mapping[str, Segment]) -> set[str]:
    """The clips that only one version of a list has, or that the two label differently."""
    shared = one.keys() & other.keys()
    return (one.keys() ^ other.keys()) | {
        clip for clip in shared if not _agree(one[clip], other[clip])
    }


def _agree(one: Segment, other: Segment) -> bool:
    """A list need not have a column for each label."""
    labels = [
        (one.text, other.text),
        (one.speaker, other.speaker),
        (language_code(one.language), language_code(other.language)),
    ]
    return all(first == second for first, second in labels if first and second)


def garbled_word(old: str, new: str) -> tuple[str, str] | None:
    """A word of the old text, and its garbled form if the new text has that in its place."""
    if old == new or old.isascii():
        return None
    for word in _WORD.findall(old):
        if word.isascii() or word in new:
            continue
        for form in _garbled_forms(word):
            if form in new and form not in old:
                return word, form
    return None


def _garbled_forms(word: str) -> Iterator[str]:
    """The word when it is read in the wrong encoding, or saved in one that lacks its letters."""
    for code_page in ("ascii", *_CODE_PAGES):
        yield word.encode(errors="replace").decode(code_page, "replace")
        saved = word.encode(code_page, "replace").decode(code_page)
        if saved != "?":  # A word of one letter may have given way to a question mark.
            yield saved
            yield saved.encode(code_page).decode(errors="replace")

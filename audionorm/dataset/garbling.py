"""Tell a user's edit of a text from what an editor's wrong encoding did to it."""

import re
from collections.abc import Iterator

_WORD = re.compile(r"\w+(?:[^\w\s]\w+)*")
_CODE_PAGES = ("cp1252", "latin-1", "cp1250", "cp1251", "mac-roman", "gbk", "cp932", "cp949")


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

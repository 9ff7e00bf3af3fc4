"""Join, compare and measure transcripts, in any script."""

import math
import re
import unicodedata
from collections.abc import Iterable

from audionorm.core.findings import Finding, warning

# Left for `re` to compile on first use: the wide ranges take milliseconds.
HANGUL = "[\uac00-\ud7a3]"
KANA = "[\u3040-\u30ff]"
HAN = "[\u3400-\u9fff]"
UNSPACED_LETTERS = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, kana and Han, as ranges for a character class. Each letter counts as a word."""

_UNSPACED = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
_THAI_AND_LAO = "[\u0e00-\u0eff]"
SENTENCE_MARK = "[.!?\u2026\u3002\uff01\uff1f\u0964\u061f]"
_SENTENCE_END = rf"{SENTENCE_MARK}[^\w,;:]*$"
_NOT_LETTERS = re.compile(r"\W+")

TEXTS_BY_MODELS = ("aligned", "recognized")
"""The values of `text_source` for a text that a model chose or wrote."""

TIMED_TEXTS = "timed_texts"
"""The key of `extra` under which a packed clip has the start, end and text of each of its parts."""

_SLOWEST = 3
_FASTEST = 35
"""Letters per second. Read English has 10 to 16."""

_LOOP_LETTERS = 16
"""A text loops if this many of its letters only repeat what stands right before them."""

_LONGEST_PHRASE = 200


def join_texts(texts: Iterable[str]) -> str:
    """Texts in a row, with spaces between them unless their script has none."""
    return re.sub(f"(?<={_UNSPACED})\0(?={_UNSPACED})", "", "\0".join(texts)).replace("\0", " ")


def in_case(text: str, case: str, language: str | None) -> str:
    """A text in the case that `text.case` names. Turkish has an i with a dot, and one without."""
    if case == "keep":
        return text
    if language in ("tr", "az"):
        text = text.replace("I", "\u0131") if case == "lower" else text.replace("i", "\u0130")
    return text.replace("\u0130", "i").lower() if case == "lower" else text.upper()


def letters(text: str) -> str:
    """What is left of a text without case, spaces and punctuation."""
    return _NOT_LETTERS.sub("", text).casefold()


def is_most_of(part: str, whole: str, share: float) -> bool:
    """Whether `part` is `whole` with some letters left out, and keeps at least that share of them."""
    unread = iter(whole)
    return len(part) >= share * len(whole) and all(letter in unread for letter in part)


def similarity(one: str, other: str) -> float:
    """How alike the letters of two texts are, from 0 to 1."""
    from difflib import SequenceMatcher

    return SequenceMatcher(None, letters(one), letters(other), autojunk=False).ratio()


def main_difference(one: str, other: str) -> tuple[str, str]:
    """The words of each text where they differ most, with two on each side."""
    from difflib import SequenceMatcher

    ones, others = one.split(), other.split()
    matcher = SequenceMatcher(None, [*map(letters, ones)], [*map(letters, others)], autojunk=False)
    _, start, end, other_start, other_end = max(
        matcher.get_opcodes(),
        key=lambda change: (
            0 if change[0] == "equal" else change[2] - change[1] + change[4] - change[3]
        ),
        default=("", 0, 0, 0, 0),
    )
    return (
        " ".join(ones[max(0, start - 2) : end + 2])[:100],
        " ".join(others[max(0, other_start - 2) : other_end + 2])[:100],
    )


def starts_a_word(before: str, piece: str) -> bool:
    """Whether a piece of text starts a word. In a script without spaces, each letter does."""
    if not re.search(r"\w", before):
        return False
    if piece.startswith(" "):
        return not re.fullmatch(r" [!?;:\u00bb]+", piece)  # French has a space before these.
    is_opening = piece and unicodedata.category(piece[0]) == "Ps"
    return bool(
        re.match(f"{_UNSPACED}|{_THAI_AND_LAO}", piece) and (is_opening or piece[0].isalpha())
    )


def is_whole_sentence(text: str) -> bool:
    """Whether a text starts and ends as sentences do."""
    first_letter = re.search(r"\w", text)
    return bool(first_letter and not first_letter[0].islower() and re.search(_SENTENCE_END, text))


def spoken_letters(text: str) -> float:
    """The length of a text without its spaces. A CJK syllable counts as 2.5."""
    length = float(len(text) - text.count(" "))
    if not text.isascii():
        length += 1.5 * sum(len(re.findall(script, text)) for script in (HANGUL, KANA, HAN))
    return length


def repeated_phrase(text: str) -> str | None:
    """The letters of a long phrase that is said twice in a row, or of a short one said many times.

    "No, no, no" has none.
    """
    plain = letters(text)
    if not plain:
        return None
    width = math.ceil(_LOOP_LETTERS * len(plain) / spoken_letters(plain))
    if not _has_a_piece_twice(plain, width // 2):
        return None
    last_start: dict[str, int] = {}
    for start in range(len(plain) - width + 1):
        window = plain[start : start + width]
        earlier = last_start.get(window)
        last_start[window] = start
        if earlier is None or start - earlier > _LONGEST_PHRASE:
            continue
        if plain.startswith(phrase := plain[earlier:start], start):
            return phrase
    return None


def _has_a_piece_twice(plain: str, size: int) -> bool:
    """A quick test that few texts pass, and each one does that repeats twice as many letters."""
    return any(
        plain.find(plain[start : start + size], start + 1, start + size + _LONGEST_PHRASE) > 0
        for start in range(0, len(plain) - size, size)
    )


def check_text_rate(path: str, text: str, seconds: float) -> Finding | None:
    """The warning for a text that nobody would speak in this time."""
    length = spoken_letters(text)
    # Two seconds of lead-in and lead-out say nothing about the text.
    if seconds <= 0 or _SLOWEST * (seconds - 2) <= length <= _FASTEST * seconds:
        return None
    message = (
        f"Its text, {text[:30]!r}, has {length / seconds:.1f} letters a second, and speech has "
        f"{_SLOWEST} to {_FASTEST}."
    )
    return warning("text_rate", path, message, "Check that text and audio belong together.")

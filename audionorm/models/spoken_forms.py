"""The ways in which a written text may be read aloud, as far as numbers and titles go."""

import re
from functools import partial

from num2words import num2words

_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+)(\.\d+|st\b|nd\b|rd\b|th\b)?")
_ENGLISH_ABBREVIATIONS = {
    r"\bMr\b": "mister",
    r"\bMrs\b": "missus",
    r"\bDr\b": "doctor",
    r"\bSt\.": "saint",
    r"\betc\b": "et cetera",
    "%": " percent",
    "&": " and ",
}


def spoken_forms(text: str, language: str) -> list[str]:
    """The text with its numbers in words: read as years where they can be, and as plain numbers."""
    if language == "en":
        for pattern, words in _ENGLISH_ABBREVIATIONS.items():
            text = re.sub(pattern, words, text, flags=re.IGNORECASE)
    forms = (
        _NUMBER.sub(partial(_in_words, language=language, kind=kind), text)
        for kind in ("year", "cardinal")
    )
    return list(dict.fromkeys(forms))


def _in_words(match: re.Match[str], language: str, kind: str) -> str:
    """A number in words, or as it is written if num2words cannot say it."""
    digits = match[1].replace(",", "")
    ending = match[2] or ""
    if ending.isalpha():
        kind = "ordinal"
    elif ending or len(match[1]) != 4:
        kind = "cardinal"
        digits += ending
    try:
        number = float(digits) if "." in digits else int(digits)
        return f" {num2words(number, lang=language, to=kind)} "
    except (NotImplementedError, ArithmeticError, LookupError, TypeError, ValueError):
        return match[0]

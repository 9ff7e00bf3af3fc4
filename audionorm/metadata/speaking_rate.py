"""Check that a text could be spoken in the time that its audio takes."""

import re

from audionorm.core.findings import Finding, warning

# Left for `re` to compile on first use: the wide ranges take milliseconds.
HANGUL, KANA, HAN = "[\uac00-\ud7a3]", "[\u3040-\u30ff]", "[\u3400-\u9fff]"

_SLOWEST, _FASTEST = 3, 35
"""Letters per second. Read English has 10 to 16."""


def spoken_letters(text: str) -> float:
    """The length of a text without its spaces. A CJK syllable counts as 2.5."""
    letters = float(len(text) - text.count(" "))
    if not text.isascii():
        letters += 1.5 * sum(len(re.findall(script, text)) for script in (HANGUL, KANA, HAN))
    return letters


def check_text_rate(path: str, text: str, seconds: float) -> Finding | None:
    """The warning for a text that nobody would speak in this time."""
    letters = spoken_letters(text)
    # Two seconds of lead-in and lead-out say nothing about the text.
    if seconds <= 0 or _SLOWEST * (seconds - 2) <= letters <= _FASTEST * seconds:
        return None
    message = (
        f"Its text, {text[:30]!r}, has {letters / seconds:.1f} letters a second, and speech has "
        f"{_SLOWEST} to {_FASTEST}."
    )
    fix = "Check that text and audio belong together, or set filters.drop: [text_rate]."
    return warning("text_rate", path, message, fix)

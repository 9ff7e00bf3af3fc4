"""Tags, stage directions and placeholders in a text: find them, or take them out."""

import re
from collections.abc import Sequence
from functools import cache

from audionorm.core.config.schema import Text
from audionorm.core.findings import Finding, warning
from audionorm.core.texts import letters

SOUNDS = (
    "(?:laugh|chuckl|giggl|sigh|cough|sneez|sniffl?|gasp|groan|grunt|scream|sobb?|cry|cri|whisper|breath|"
    "applaus|applaud|cheer|music|nois|silenc|paus|clears|inaudibl|unintelligibl|crosstalk)"
    r"(?:e?s|e|ed|ing|ter)?\b"
)
_PLACEHOLDER = (
    r"[<\[{(](?:unk|unknown|spoken_noise|\?+|(?:inaudible|unintelligible|indistinct|unclear|foreign|"
    r"crosstalk|bleep|beep|bracketed)[^<>\[\]{}()]*)[>\]})]|\(\([^()]*\)\)|\bxxx+\b|\?{3,}|\ufffd|"
    r"\[\s*_+\s*\]|\bspn\b|\(%\w+\)|\{[^{}/]*/[^{}]*\}|^(?:todo|tbd|n/a|nan|null|#[a-z/0]+[?!])$"
)
"""Stands for words that were spoken and not written down."""

_TAG = (
    r"</?[a-z][^<>]*>|<\|[^<>]*\|>|<[\d:.]+>|\[[^\[\]]*\]|\{[^{}]*\}|(?<=[a-z'])\(\d\)|"
    rf"\([^()]{{0,30}}\b(?:{SOUNDS})[^()]{{0,30}}\)|\*[^*]{{0,30}}\b(?:{SOUNDS})[^*]{{0,30}}\*|"
    r"[\u3010\uff3b][^\u3011\uff3d]*[\u3011\uff3d]|\([\w.]+-[\d.]+-[\d.]+-[\w-]+\)|"
    r"\uff08[^\uff08\uff09]{0,6}[笑泣音][^\uff08\uff09]{0,6}\uff09|[♪♫♬]"
)
_MARKUP = rf"(?:^|(?![a-rt-wyz ]))(?:{_PLACEHOLDER}|{_TAG})"
"""Within a text, none starts with a space or with a letter but s and x. To say so saves time."""

_PUNCTUATION = {"comma": ",", "period": ".", "questionmark": "?", "exclamationpoint": "!"}
"""GigaSpeech writes these as tags."""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def find_markup(text: str) -> str | None:
    """The first tag, stage direction or placeholder in a text."""
    match = _compiled(_MARKUP).search(text)
    return match[0] if match else None


def markup_finding(path: str, texts: Sequence[str]) -> Finding:
    """The warning for the texts of one file that hold markup."""
    subject = "Its text holds"
    if len(texts) > 1:
        subject = f"{len(texts):,} of its texts hold markup such as"
    example = (find_markup(texts[0]) or "")[:40]
    message = f"{subject} {example!r}, which a trainer takes for speech."
    fix = "Set text.strip_markup: true, or change it with text.replace."
    return warning("markup", path, message, fix)


def has_placeholder(text: str) -> bool:
    return _compiled(_PLACEHOLDER).search(text) is not None


def with_punctuation(text: str) -> str:
    """`WE GO, NOW.` for `WE GO <COMMA> NOW <PERIOD>`."""
    marks = _compiled(rf" ?<({'|'.join(_PUNCTUATION)})>")
    return marks.sub(lambda match: _PUNCTUATION.get(match[1].lower(), ""), text)


def strip_markup(text: str) -> str:
    """A text without its tags and stage directions.

    One that has a placeholder, or no words besides, stays as it is, and its clip is left out.
    """
    if has_placeholder(text) or not find_markup(text):
        return text
    plain = with_punctuation(" ".join(text.split()))
    plain = _compiled(r"</?(?:[biu]|em|font[^<>]*)>").sub("", plain)  # These may lie within a word.
    plain = re.sub(r"[\0 ]*\0 ?(?=[,.!?;:])", "", _compiled(_TAG).sub("\0", plain))
    return " ".join(plain.replace("\0", " ").split()) if letters(plain) else text


def tidy_text(text: str, options: Text) -> str | None:
    """A text after `text.replace`, and then `text.strip_markup`."""
    for pattern, replacement in options.replace:
        text = re.sub(pattern, replacement, text)
    return (strip_markup(text) if options.strip_markup else text).strip() or None

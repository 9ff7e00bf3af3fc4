"""Times as lists and subtitles write them."""

import re
import unicodedata
from decimal import Decimal

from audionorm.core import limits

_TIME = re.compile(
    r"(?:(?:(\d{1,4}):)?(\d{1,4}):)?(\d{1,15}(?:[.,]\d{0,30})?(?:e[-+]?\d\d?)?|\.\d{1,30})",
    re.ASCII,
)
_WITH_THOUSANDS = r"\d{1,3}([,.])\d{3}(?!\1)[.,]\d+"
"""As in 1,200.5. With no fraction after it, the comma is a decimal one."""


def _match(text: str) -> re.Match[str] | None:
    plain = unicodedata.normalize("NFKC", text).strip().lower()
    if match := _TIME.fullmatch(plain):
        return match
    plain = re.sub(r"(?<=\d) ?s(?:ecs?)?$|(?<=\d) (?=\d{3}\b)", "", plain)
    if grouped := re.fullmatch(_WITH_THOUSANDS, plain):
        plain = plain.replace(grouped[1], "")
    return _TIME.fullmatch(plain)


def without_thousands_marks(whole_number: str) -> str:
    return re.sub(r"(?<=\d)[., ](?=\d{3}\b)", "", whole_number)


def is_time(text: str) -> bool:
    return _match(text) is not None


def parse_seconds(text: str, per_second: int = 1) -> Decimal:
    """`62.5`, `62,5`, `1:02.5` or `00:01:02,500`, in seconds. Raises ValueError."""
    if per_second == 1000:
        text = text.removesuffix("ms")
    if not (match := _match(text)):
        raise ValueError(f"{text[:40]!r} is not a time")
    hours, minutes, rest = match.groups("0")
    seconds = (int(hours) * 60 + int(minutes)) * 60 + Decimal(rest.replace(",", ".")) / per_second
    if seconds > limits.MAX_HOURS * 3600:
        raise ValueError(f"{text[:40]} is over {limits.MAX_HOURS} hours")
    return seconds

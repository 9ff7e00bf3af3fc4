"""A caption as its file has it, before it is made an utterance."""

from decimal import Decimal
from typing import NamedTuple


class Caption(NamedTuple):
    """Times are in seconds. `lines` still hold their markup. `line` is its place in its file."""

    start: Decimal
    end: Decimal
    lines: tuple[str, ...]
    speaker: str | None = None
    line: int | None = None

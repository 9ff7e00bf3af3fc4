"""Write text so that no file name can steer the terminal, and no console can refuse it."""

import io
import os
import re
import sys
from collections.abc import Iterable
from typing import TextIO

from audionorm.names import as_text

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"error": "1;31", "warning": "1;33", "good": "1;32", "strong": "1"}

Styled = str | tuple[str, str]
"""A line, or a style and a line."""


def prepare_streams() -> None:
    """Let a console with a legacy encoding show escapes for what it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def show(lines: Iterable[Styled], stream: TextIO) -> None:
    """Print lines, with their control characters escaped."""
    coloured = stream.isatty() and os.name != "nt" and not os.environ.get("NO_COLOR")
    for line in lines:
        style, text = line if isinstance(line, tuple) else ("", line)
        text = _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], as_text(text))
        print(f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if style and coloured else text, file=stream)

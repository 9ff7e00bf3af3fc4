"""Write text so that no file name can steer the terminal, and no console can refuse it."""

import io
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from audionorm.core.ids import as_text

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_STYLES = {"error": "bold red", "warning": "bold yellow", "good": "bold green", "strong": "bold"}

Styled = str | tuple[str, str]
"""A line, or a style and a line."""


def prepare_streams() -> None:
    """Let a console with a legacy encoding show escapes for what it lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _escaped(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], as_text(text))


def show(lines: Iterable[Styled], stream: TextIO) -> None:
    """Print lines, with their control characters escaped."""
    for line in lines:
        style, text = line if isinstance(line, tuple) else ("", line)
        if style and stream.isatty():
            with suppress(ImportError):  # A broken install must still be able to say so.
                from rich.console import Console

                Console(file=stream).out(_escaped(text), style=_STYLES[style], highlight=False)
                continue
        print(_escaped(text), file=stream)


def show_log() -> None:
    """Send the package's log to stderr, for --verbose."""
    import logging

    class Escaping(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return _escaped(super().format(record))

    handler = logging.StreamHandler()
    handler.setFormatter(Escaping("%(asctime)s %(message)s"))
    logging.getLogger("audionorm").addHandler(handler)
    logging.getLogger("audionorm").setLevel(logging.DEBUG)

"""Numbers, lists and commands as messages show them."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Sequence

_SEPARATORS = re.compile(r" *(?:[|\x00-\x1f\x85\u2028\u2029] *)+")


def count(number: int, noun: str) -> str:
    """`1 clip`, `1,200 clips`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Audio time in the unit that suits it."""
    if seconds >= 3600:
        return f"{seconds / 3600:,.2f} h"
    if seconds >= 60:
        return f"{seconds / 60:.1f} min"
    return f"{seconds:.3g} s"


def size(byte_count: float) -> str:
    """Bytes in the unit that suits them."""
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if byte_count >= scale:
            return f"{byte_count / scale:.1f} {unit}"
    return f"{byte_count:.0f} bytes"


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, and how many are left."""
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


class Command(str):
    """A command line among sentences, so that the summary can set it apart."""


def command(*words: object) -> Command:
    """A command line that can be pasted into this platform's shell."""
    text = [str(word) for word in words]
    return Command(subprocess.list2cmdline(text) if os.name == "nt" else shlex.join(text))


def did_you_mean(word: str, choices: Iterable[str], prefix: str = "") -> str:
    """A sentence that names the choice which is spelled like `word`, or nothing if none is."""
    import difflib

    near = difflib.get_close_matches(word[:100].lower(), list(choices), n=1, cutoff=0.66)
    return f" Did you mean {prefix}{near[0]}?" if near else ""


def one_field(text: str) -> str:
    """`text` for a list that is split at pipes and line breaks, with spaces in their place."""
    if text.isprintable() and "|" not in text:
        return text.strip()
    return _SEPARATORS.sub(" ", text).strip()

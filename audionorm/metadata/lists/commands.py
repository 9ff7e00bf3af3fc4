"""Find the file that a command in wav.scp reads. No command is ever run."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from audionorm.ids import stem


class _Program(NamedTuple):
    """The options that change only the encoding, by whether they take a value."""

    switches: str
    with_value: str
    channel: str | None = None
    """The one of `with_value` that picks a channel, counted from 1."""


_PROGRAMS = {
    "sph2pipe": _Program(r"-[pua]", r"-[fc]", "-c"),
    "flac": _Program(r"-[cdsf]+|--(decode|stdout|silent|totally-silent|force)", r"$^"),
    "sox": _Program(
        r"-[qGDR]|-V\d?|-[trcbe]\w+|--(guard|no-dither|ignore-length)|dither|-",
        r"-[trcbe]|--(type|rate|channels|bits|encoding)|rate|channels|remix",
        "remix",
    ),
    "ffmpeg": _Program(
        r"-(i|y|vn|nostdin|nostats|hide_banner|bitexact)|-|pipe:1?",
        r"-(f|ar|ac|ab|b:a|acodec|c:a|sample_fmt|v|loglevel|threads|map_metadata)",
    ),
    "cat": _Program(r"$^", r"$^"),
}


def file_of_command(command: str) -> tuple[str, int | None]:
    """The file and the channel that a plain conversion reads. Raises ValueError for the rest."""
    lexer = shlex.shlex(
        re.sub(r"\s2>\s*/dev/null", " ", command), posix=True, punctuation_chars=True
    )
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    program, *words = [*lexer] or [""]
    if any(re.search(r"[$`]|^[|&;<>()]+$", word) for word in words):
        raise ValueError("its command needs a shell")
    if stem(program) not in _PROGRAMS:
        raise ValueError(f"its command runs {program[:40]}, and commands are never run")
    return _file_among(words, _PROGRAMS[stem(program)])


def _file_among(words: Sequence[str], program: _Program) -> tuple[str, int | None]:
    others, channel, rest = [], None, iter(words)
    for word in rest:
        if re.fullmatch(program.with_value, word):
            value = next(rest, "")
            if word == program.channel and value.isdecimal() and int(value[:4]) > 0:
                channel = int(value[:4]) - 1
            elif word == program.channel and value != "-":
                others.append(word)
        elif not re.fullmatch(program.switches, word):
            others.append(word)
    if len(others) != 1 or others[0].startswith("-"):
        raise ValueError("its command does more than convert one file, and commands are never run")
    return others[0], channel

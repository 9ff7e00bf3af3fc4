"""Find the file that a command in wav.scp reads. No command is ever run."""

import re
import shlex
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from audionorm.core.ids import stem


class _Program(NamedTuple):
    """The options that change only the encoding, by whether they take a value."""

    switches: str
    with_value: str
    channel: str | None = None
    """The one of `with_value` that picks a channel: a number from 1, or ffmpeg's 0.0.N from 0."""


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
        r"-(f|ar|ac|ab|b:a|acodec|c:a|sample_fmt|v|loglevel|threads|map_metadata|map_channel)",
        "-map_channel",
    ),
    "cat": _Program(r"$^", r"$^"),
}


def file_of_command(command: str) -> tuple[str, int | None]:
    """The file and the channel that a plain conversion reads. Raises ValueError for the rest."""
    lexer = shlex.shlex(
        re.sub(r"\s2>\s*/dev/null", " ", command), posix=True, punctuation_chars=True
    )
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.escape = ""
    groups = groupby(lexer, key=lambda word: word == "|")
    stages = [list(words) for is_pipe, words in groups if not is_pipe]
    (files, channel), *later = map(_files_of_stage, stages or [[""]])
    if len(files) != 1 or any(stage != ([], None) for stage in later):
        raise ValueError("its command does more than convert one file, and commands are never run")
    return files[0], channel


def _files_of_stage(stage: Sequence[str]) -> tuple[list[str], int | None]:
    """What is left of one program's words without its plain options, and the channel that it picks."""
    if any(re.search(r"[$`]|^[|&;<>()]+$", word) for word in stage):
        raise ValueError("its command needs a shell")
    if not (program := _PROGRAMS.get(stem(stage[0]))):
        raise ValueError(f"its command runs {stage[0][:40]}, and commands are never run")
    others = []
    channel = None
    words = iter(stage[1:])
    for word in words:
        if re.fullmatch(program.with_value, word):
            value = next(words, "")
            if word != program.channel or value == "-":
                continue
            if (index := _channel_index(value)) is None:
                others += [word, value]
            else:
                channel = index
        elif not re.fullmatch(program.switches, word):
            others.append(word)
    return others, channel


def _channel_index(value: str) -> int | None:
    if re.fullmatch(r"[1-9]\d?", value):
        return int(value) - 1
    if match := re.fullmatch(r"0\.0\.(\d\d?)", value):
        return int(match[1])
    return None

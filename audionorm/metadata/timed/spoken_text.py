"""Take from a caption's lines the words that are spoken, and who speaks them."""

import html
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from audionorm.core.markup import SOUNDS, has_placeholder
from audionorm.metadata.timed.speaker_marks import TURN, VOICE_MARKS, without_name

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
_MARKUP = re.compile(r"<r[tp]>[^<]*(?:</r[tp]>)?|</?(?!unk>)[A-Za-z][^<>]*>|<[\d:.]+>|\{[^{}]*\}")
_INVISIBLE = re.compile(r"[\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069]")
"""Marks for the direction of writing, and for a place where a line may break."""

_LATER_TURN = re.compile(r"\s>>|[.?!]\s+[-\u2013]\s?[A-Z]")
_OPEN, _CLOSE = "(\uff08", ")\uff09"
_INSIDE = f"[^{_OPEN}{_CLOSE}*]{{0,30}}"
_READING = re.compile(rf"(?<=[\u3400-\u9fff])[{_OPEN}][\u3040-\u30ff]+[{_CLOSE}]")
_DESCRIPTION = re.compile(
    rf"\[[^\[\]]*\]|[\u3010\uff3b][^\u3011\uff3d]*[\u3011\uff3d]|^\*[^*]+\*$|^\([^()]*\)$|"
    rf"^[{_OPEN}](?:[^\s{_CLOSE}]++ ?){{1,3}}[{_CLOSE}]|\([A-Z '-]{{5,}}\)|"
    rf"[{_OPEN}*]{_INSIDE}\b(?i:{SOUNDS}){_INSIDE}[{_CLOSE}*]"
)
"""Brackets, and parentheses that fill a line, open one briefly, are in capitals or name a sound."""

_SUNG = re.compile("[♪♫♬]")


class Spoken(NamedTuple):
    """`speakers` has an entry for each voice, which is None where it has no name."""

    text: str
    speakers: Sequence[str | None]


def plain_lines(lines: Iterable[str]) -> list[str]:
    """Lines without tags, styles and the times of words. A voice's name starts a line of its own."""
    voiced = (_VOICE.sub("\n{}\\1{}".format(*VOICE_MARKS), line) for line in lines)
    plain = (_INVISIBLE.sub("", html.unescape(_MARKUP.sub("", line))) for line in voiced)
    return [" ".join(part.split()) for line in plain for part in line.split("\n") if part.strip()]


def spoken(lines: Sequence[str], names: Collection[str]) -> Spoken:
    """The words of a caption's plain lines. A song has none. Placeholders for words stay."""
    parts: list[str] = []
    speakers: list[str | None] = []
    name = None
    is_new_turn = True
    for line in _with_closed_brackets(lines):
        runs_on = bool(parts) and parts[-1][-1].isalnum() and re.match(r"-[a-z]", line)
        unmarked = line if runs_on else TURN.sub("", line)
        name_in_line, rest = without_name(unmarked, names)
        is_new_turn = is_new_turn or unmarked != line or bool(name_in_line)
        name = name_in_line or name
        words = " ".join(_DESCRIPTION.sub(_unless_placeholder, _READING.sub("", rest)).split())
        if _SUNG.search(words) and re.search(r"\w", words):
            return Spoken("", [])
        if re.search(r"\w", words):
            if is_new_turn and (name is None or name not in speakers):
                speakers.append(name)
            if _LATER_TURN.search(words):
                speakers.append(None)
            parts.append(words)
            name = None
            is_new_turn = False
    text = " ".join(parts)
    has_words = re.search(r"\w", _DESCRIPTION.sub("", text))
    return Spoken(text, speakers) if has_words else Spoken("", [])


def _unless_placeholder(match: re.Match[str]) -> str:
    return match[0] if has_placeholder(match[0]) else " "


def _with_closed_brackets(lines: Sequence[str]) -> list[str]:
    """The lines, joined where a description runs over from one to the next."""
    joined: list[str] = []
    for line in lines:
        if joined and re.search(rf"[\[{_OPEN}][^\]{_CLOSE}]*$", joined[-1][-200:]):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined

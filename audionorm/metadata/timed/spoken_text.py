"""Take from a caption's lines the words that are spoken, and who speaks them."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from audionorm.metadata.markup import SOUNDS

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]+)>")
_MARKUP = re.compile(
    r"<rt>[^<]*</rt>|</?[A-Za-z][^<>]*>|<[\d:.]+>|\{[^{}]*\}|[\u200b-\u200f\u202a-\u202e]"
)
_TURN = re.compile(r"^(?:>>+|[-\u2010-\u2014](?![-\d]))\s*")
_LATER_TURN = re.compile(r"\s>>|[.?!]\s+[-\u2013]\s?[A-Z]")
_OPEN, _CLOSE = "(\uff08", ")\uff09"
_ROUND = rf"[{_OPEN}][^{_OPEN}{_CLOSE}]*[{_CLOSE}]"
_NAME_IN_BRACKETS = re.compile(
    r"[\[(]([^\[\]()]{1,40})[\])]\s*:|\[((?i:speaker)[ _]?\w+)\]|\uff08([^\uff08\uff09]{1,12})\uff09"
)
_NAME_AND_COLON = re.compile(rf"(\w[\w.'#-]*(?: [\w.'#-]+){{0,2}}) ?(?:{_ROUND})?(?::\s|:$|\uff1a)")
_JAPANESE_SOUND = re.compile("[音声笑泣鳴息♪]")
_READING = re.compile(rf"(?<=[\u3400-\u9fff])[{_OPEN}][\u3040-\u30ff]+[{_CLOSE}]")
_DESCRIPTION = re.compile(
    rf"\[[^\[\]]*\]|\u3010[^\u3011]*\u3011|\*[^*]+\*$|^\*[^*]+\*|^\s*{_ROUND}|"
    rf"[{_OPEN}][^a-z\d{_CLOSE}\u3040-\u9fff]*[{_CLOSE}]|[{_OPEN}][^{_CLOSE}]*\b(?i:{SOUNDS})[^{_CLOSE}]*[{_CLOSE}]"
)
"""Brackets, and those parentheses that open a line, are in capitals, or name a sound."""

_SUNG = re.compile("[♪♫♬]")


class Spoken(NamedTuple):
    """`speakers` has an entry for each voice, which is None where it has no name."""

    text: str
    speakers: Sequence[str | None]


def plain_lines(lines: Iterable[str]) -> list[str]:
    """Lines without tags, styles and the times of words. A voice tag becomes a name in brackets."""
    plain = (html.unescape(_MARKUP.sub("", _VOICE.sub(r"\n[\1]: ", line))) for line in lines)
    return [" ".join(part.split()) for line in plain for part in line.split("\n") if part.strip()]


def names_before_colons(captions: Sequence[Sequence[str]]) -> Collection[str]:
    """The words that stand before a colon as names do. `Note:` in one cue of many is spoken."""
    found = (_NAME_AND_COLON.match(_TURN.sub("", line)) for lines in captions for line in lines)
    counts = Counter(
        match[1]
        for match in found
        if match
        and not match[1].isdigit()
        and not any(word[0].islower() for word in match[1].split())
    )
    is_usual = counts.total() > 1 and 2 * counts.total() >= len(captions)
    is_mixed_case = any(line != line.upper() for lines in captions for line in lines)
    return {
        name
        for name, count in counts.items()
        if is_usual or count > 2 or (name.isupper() and is_mixed_case) or name.startswith("Speaker")
    }


def spoken(lines: Sequence[str], names: Collection[str]) -> Spoken:
    """The words of a caption's plain lines. A song has none."""
    parts, speakers, name, is_new_turn = [], list[str | None](), None, True
    for line in _with_closed_brackets(lines):
        unmarked = _TURN.sub("", line)
        named, rest = _without_name(unmarked, names)
        is_new_turn = is_new_turn or unmarked != line or bool(named)
        name = named or name
        words = " ".join(_DESCRIPTION.sub(" ", _READING.sub("", rest)).split())
        if _SUNG.search(words) and re.search(r"\w", words):
            return Spoken("", [])
        if re.search(r"\w", words):
            if is_new_turn and (name is None or name not in speakers):
                speakers.append(name)
            speakers += [None] * bool(_LATER_TURN.search(words))
            parts.append(words)
            name, is_new_turn = None, False
    return Spoken(" ".join(parts), speakers)


def _with_closed_brackets(lines: Sequence[str]) -> list[str]:
    """The lines, joined where a description runs over from one to the next."""
    joined: list[str] = []
    for line in lines:
        if joined and re.search(rf"[\[{_OPEN}][^\]{_CLOSE}]*$", joined[-1][-200:]):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _without_name(line: str, names: Collection[str]) -> tuple[str | None, str]:
    if match := _NAME_IN_BRACKETS.match(line):
        is_sound = match[3] and _JAPANESE_SOUND.search(match[3])
        name = None if is_sound else (match[1] or match[2] or match[3]).strip()
        return name, line[match.end() :].lstrip()
    if (match := _NAME_AND_COLON.match(line)) and match[1] in names:
        return match[1], line[match.end() :]
    return None, line

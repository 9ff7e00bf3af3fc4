"""The names that captions and labels put before their words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from audionorm.core.markup import SOUNDS, has_placeholder

VOICE_MARKS = "\x02", "\x03"
"""Around a name that is known to be one, which may hold any other character."""

TURN = re.compile(r"^(?:>>+|[-\u2010-\u2014](?![-\d]))\s*")
_CERTAIN = re.compile(
    r"\x02([^\x03]*)\x03|[\[(]([^\[\]()]{1,40})[\])]\s*:|[\[(]((?i:speaker)[ _]?\w+)[\])]|"
    r"\uff08((?:(?![音声笑泣鳴息♪\uff08\uff09]).){1,12})\uff09"
)
"""A voice, `[Ann]:`, `(speaker 1)`, or the parentheses of Japanese captions unless they hold a sound."""

_POSSIBLE = re.compile(
    r"\[([^\[\]]{1,40})\](?=\s*\w|$)|([^:\uff1a\[(]{1,60}?) ?(?:\([^()]*\))?(?::\s|:$|\uff1a)"
)
_PLAIN_NAME = re.compile(r"(?:(?![a-z\d])\w[\w.'#-]*)(?: (?![a-z])[\w.'#-]+){0,2}")
_NO_NAME = re.compile(
    rf".*[说說道问問]$|(?:ok|note|chapter|part|step|tip|rule|number|warning|question)\b|.*\b(?:{SOUNDS})",
    re.I,
)


def names_in_use(captions: Sequence[Sequence[str]]) -> Collection[str]:
    """The prefixes that a file uses as names. One `Look:` among many captions is spoken."""
    all_lines = [line for lines in captions for line in lines]
    in_brackets = Counter[str]()
    before_colons = Counter[str]()
    for line in all_lines:
        match = _POSSIBLE.match(TURN.sub("", line))
        if not match or _NO_NAME.match(match[1] or match[2]) or has_placeholder(match[0]):
            continue
        if match[2]:
            before_colons[match[2]] += 1
        elif match[1].istitle():
            in_brackets[match[1]] += 1
    names = set(in_brackets)
    if not _is_usual(in_brackets, len(captions)):
        names = {name for name, count in in_brackets.items() if count > 1}
    is_mixed_case = any(line != line.upper() for line in all_lines)
    return names | _names_before_colons(before_colons, len(captions), is_mixed_case=is_mixed_case)


def _names_before_colons(prefixes: Counter[str], captions: int, *, is_mixed_case: bool) -> set[str]:
    # A meeting's transcript has a name before every caption, in whatever form its owner typed it.
    if 10 * prefixes.total() >= 9 * captions and _has_repeats(prefixes):
        return set(prefixes)
    plain = Counter(
        {name: count for name, count in prefixes.items() if _PLAIN_NAME.fullmatch(name)}
    )
    if _is_usual(plain, captions) and (_has_repeats(plain) or plain.total() >= captions):
        return set(plain)
    return {
        name for name in plain if name.startswith("Speaker") or (name.isupper() and is_mixed_case)
    }


def _has_repeats(names: Counter[str]) -> bool:
    return len(names) < names.total()


def _is_usual(names: Counter[str], captions: int) -> bool:
    return names.total() > 1 and names.total() >= captions / 2


def without_name(line: str, names: Collection[str]) -> tuple[str | None, str]:
    """The name that a line starts with, if any, and the rest of it."""
    certain = _CERTAIN.match(line)
    if match := certain or _POSSIBLE.match(line):
        name = match[match.lastindex or 0]
        if certain or name in names:
            return name.strip(), line[match.end() :].lstrip()
    return None, line

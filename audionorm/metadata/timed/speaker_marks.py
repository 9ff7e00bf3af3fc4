"""The names that captions and labels put before their words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from audionorm.metadata.markup import SOUNDS, has_placeholder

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
    found = (_POSSIBLE.match(TURN.sub("", line)) for lines in captions for line in lines)
    matches = [
        m for m in found if m and not _NO_NAME.match(m[1] or m[2]) and not has_placeholder(m[0])
    ]
    bracketed = Counter(match[1] for match in matches if match[1] and match[1].istitle())
    before_colons = Counter(match[2] for match in matches if match[2])
    names = {
        name for name, count in bracketed.items() if count > 1 or _is_usual(bracketed, captions)
    }
    # A meeting's transcript has a name before every caption, in whatever form its owner typed it.
    if (
        10 * before_colons.total() >= 9 * len(captions)
        and len(before_colons) < before_colons.total()
    ):
        return names | before_colons.keys()
    plain = Counter(
        {name: count for name, count in before_colons.items() if _PLAIN_NAME.fullmatch(name)}
    )
    is_mixed_case = any(line != line.upper() for lines in captions for line in lines)
    is_the_rule = _is_usual(plain, captions) and (
        len(plain) < plain.total() or plain.total() >= len(captions)
    )
    return names | {
        name
        for name in plain
        if is_the_rule or (name.isupper() and is_mixed_case) or name.startswith("Speaker")
    }


def _is_usual(names: Counter[str], captions: Sequence[object]) -> bool:
    return names.total() > 1 and 2 * names.total() >= len(captions)


def without_name(line: str, names: Collection[str]) -> tuple[str | None, str]:
    """The name that a line starts with, if any, and the rest of it."""
    certain = _CERTAIN.match(line)
    if match := certain or _POSSIBLE.match(line):
        name = match[match.lastindex or 0]
        if certain or name in names:
            return name.strip(), line[match.end() :].lstrip()
    return None, line

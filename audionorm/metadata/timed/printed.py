"""Take out of a text what only its printed page had: page numbers, and hyphens at the ends of lines."""

import re

_PAGE_NUMBER = re.compile(r"(?<=[^\s.!?])[ \t]*\n\s*\n[ \t\[-]*\d{1,4}[ \t\]-]*\n\s*\n[ \t]*(\w)")
_BROKEN_WORD = re.compile(r"\b([^\W\d]+)-[ \t]*\n[ \t]*([^\W\d]+)")


def as_spoken(text: str) -> str:
    """Remove page numbers, and join the words that the end of a line has broken.

    A page number stands between blank lines, inside a sentence. A broken word keeps its hyphen if
    the text has it elsewhere too.
    """
    if "\n" not in text.strip():
        return text
    text = _PAGE_NUMBER.sub(lambda match: f"\n{match[1]}" if match[1].islower() else match[0], text)
    compounds = set(re.findall(r"\b\w+-\w+", text.lower()))

    def rejoined(match: re.Match[str]) -> str:
        start, end = match.groups()
        hyphenated = f"{start}-{end}"
        return hyphenated if hyphenated.lower() in compounds or not end.islower() else start + end

    return _BROKEN_WORD.sub(rejoined, text)

"""The lists of Baker (CSMSC) and KAN-TTS: an id and a text, and the text's pinyin on the next line."""

import re
from itertools import islice, zip_longest

from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.rows import bad_row, make_row

_PINYIN = re.compile(r"\s*([a-z]+[1-6]\s*)+")
_BREAK = re.compile(r"#[1-4]")
"""How long a pause follows a word."""


def _is_baker(file: ListFile) -> bool:
    with_pinyin = sum(1 for line in file.head[1::2] if _PINYIN.fullmatch(line[:500]))
    return 4 * with_pinyin > len(file.head) and not file.head[0].isascii()


def _rows(file: ListFile) -> Rows:
    for (number, line), following in zip_longest(file.lines, islice(file.lines, 1, None)):
        if line.isascii() and not file.names_audio(line.split()[0]):
            continue  # It is the pinyin of the row above.
        audio, *text = line.split(None, 1)
        if not text:
            yield bad_row(file.path, number, "it has no text", "Write it as: id, a tab, text.")
            continue
        cells = {"path": audio, "text": _BREAK.sub("", text[0]), "extra.prosody": text[0]}
        if following and following[1].isascii():
            cells["extra.pinyin"] = following[1]
        yield make_row(file.path, number, cells)


BAKER = ListFormat(read=lambda file: Listing(rows=_rows(file)), recognizes=_is_baker)

"""The lists of Baker (CSMSC) and KAN-TTS: an id and a text, and the text's pinyin on the next line."""

import re
from itertools import chain, dropwhile, pairwise

from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import without_filler
from audionorm.metadata.lists.records import split_records
from audionorm.metadata.lists.rows import bad_row, make_row

_PINYIN = re.compile(r'[\s"]*([a-z]+[1-6] *)+"?|[\s"]*([a-z]+[1-6] +)+[a-z]+[1-6]"?\t.*')
"""One syllable before a tab would be an id, such as `a1`."""

_BREAK = re.compile(r"#[1-4]")
"""How long a pause follows a word."""


def _is_baker(file: ListFile) -> bool:
    with_pinyin = sum(1 for line in file.head if line.isascii() and _PINYIN.fullmatch(line[:500]))
    with_text = sum(1 for line in file.head if not line.isascii())
    return 3 * min(with_pinyin, with_text) >= len(file.head) > 0


def _rows(file: ListFile) -> Rows:
    """Titles may stand above the first row. Its id is the cell that is not in Chinese."""
    records = split_records(without_filler(file.lines), "\t")
    filled = ((number, list(filter(None, cells))) for number, cells in records if any(cells))
    body = dropwhile(lambda record: "".join(record[1]).isascii(), filled)
    for (number, cells), (_, following) in pairwise(chain(body, [(0, [""])])):
        if "".join(cells).isascii() and not file.names_audio(cells[0]):
            continue  # It is the pinyin of the row above.
        if len(cells) < 2:
            yield bad_row(file.path, number, "it has no text", "Write it as: id, a tab, text.")
            continue
        audio, text = sorted(cells[:2], key=str.isascii, reverse=True)
        is_pinyin = "".join(following).isascii() and not file.names_audio(following[0])
        row = {
            "path": audio,
            "text": _BREAK.sub("", text),
            "extra.prosody": text,
            "extra.pinyin": following[0] if is_pinyin else None,
        }
        yield make_row(file.path, number, row)


BAKER = ListFormat(read=lambda file: Listing(rows=_rows(file)), recognizes=_is_baker)

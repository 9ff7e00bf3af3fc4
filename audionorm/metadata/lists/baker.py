"""The lists of Baker (CSMSC) and KAN-TTS: an id and a text, and the text's pinyin on the next line."""

import re
from itertools import chain, pairwise

from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import without_filler
from audionorm.metadata.lists.records import split_records
from audionorm.metadata.lists.rows import bad_row, make_row

_PINYIN = re.compile(r'[\s"]*([a-z]+[1-6] *)+"?(\t.*)?')
_BREAK = re.compile(r"#[1-4]")
"""How long a pause follows a word."""


def _is_baker(file: ListFile) -> bool:
    with_pinyin = sum(1 for line in file.head if line.isascii() and _PINYIN.fullmatch(line[:500]))
    with_text = sum(1 for line in file.head if not line.isascii())
    return 3 * min(with_pinyin, with_text) >= len(file.head) > 0


def _rows(file: ListFile) -> Rows:
    records = split_records(without_filler(file.lines), "\t")
    for record, following in pairwise(chain(records, [(0, [])])):
        number, (audio, text, *_) = record[0], [*record[1], "", ""]
        if not audio:  # It is the pinyin of the row above.
            continue
        if not text:
            yield bad_row(file.path, number, "it has no text", "Write it as: id, a tab, text.")
            continue
        cells = {"path": audio, "text": _BREAK.sub("", text), "extra.prosody": text}
        next_audio, pinyin, *_ = *following[1], "", ""
        yield make_row(file.path, number, cells | ({} if next_audio else {"extra.pinyin": pinyin}))


BAKER = ListFormat(read=lambda file: Listing(rows=_rows(file)), recognizes=_is_baker)

"""The manifests of wav2vec 2.0 and HuBERT: a folder, and then a path and a length on each line.

The texts are in a .wrd file of the same name, in the same order.
"""

import os
import posixpath
import re
from collections.abc import Iterable
from itertools import islice

from audionorm.core.errors import ConfigError
from audionorm.core.text_files import unquoted
from audionorm.metadata.lists.listing import ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.rows import make_row

_ROW = re.compile(r'[^\t]+\.\w+"?\t"?\d[\d.,e+ ]*"?', re.IGNORECASE)


def _is_fairseq(file: ListFile) -> bool:
    folder, *rows = file.head or [""]
    is_folder = folder == "." or ("\t" not in folder and re.match(r"[^\s#]*[/\\]", folder))
    return bool(is_folder and rows) and 2 * sum(1 for row in rows if _ROW.fullmatch(row)) > len(
        rows
    )


def _read(file: ListFile) -> Listing:
    base = os.path.splitext(file.path)[0]
    words, letters = (file.fs.in_any_case(base + extension) for extension in (".wrd", ".ltr"))
    texts = _texts(file, words) if file.fs.isfile(words) else ()
    return Listing(rows=_rows(file, texts), companions=[words, letters])


def _texts(file: ListFile, path: str) -> Iterable[str]:
    """A blank line is an empty text, unless the other lines are just enough for the rows."""
    lines = file.fs.read_lines(path, file.encoding)
    rows = len(file.lines) - 1
    texts = sum(1 for line in lines if line.strip())
    if texts == rows:
        return filter(str.strip, lines)
    if len(lines) < rows or any(map(str.strip, islice(lines, rows, None))):
        raise ConfigError(
            f"{path} does not have one line for each row of {file.path}: it has {texts}, for {rows}."
        )
    return lines


def _rows(file: ListFile, texts: Iterable[str]) -> Rows:
    remaining_texts = iter(texts)
    for number, line in islice(file.lines, 1, None):
        path = posixpath.join(unquoted(file.head[0]), unquoted(line.partition("\t")[0]))
        yield make_row(file.path, number, {"path": path, "text": next(remaining_texts, None)})


FAIRSEQ = ListFormat(read=_read, recognizes=_is_fairseq)

"""The manifests of wav2vec 2.0 and HuBERT: a folder, and then a path and a length on each line.

The texts are in a .wrd file of the same name, in the same order.
"""

import os
import posixpath
import re
from collections.abc import Sequence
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
    texts: Sequence[str] = ()
    if file.fs.isfile(f"{base}.wrd"):
        texts = file.fs.read_lines(f"{base}.wrd", file.encoding)
        rows = len(file.lines) - 1
        if len(texts) < rows or any(islice(texts, rows, None)):
            raise ConfigError(f"{base}.wrd does not have one line for each row of {file.path}.")
    return Listing(rows=_rows(file, texts), companions=[f"{base}.wrd", f"{base}.ltr"])


def _rows(file: ListFile, texts: Sequence[str]) -> Rows:
    for index, (number, line) in enumerate(islice(file.lines, 1, None)):
        path = posixpath.join(unquoted(file.head[0]), unquoted(line.partition("\t")[0]))
        yield make_row(file.path, number, {"path": path, "text": texts[index] if texts else None})


FAIRSEQ = ListFormat(read=_read, recognizes=_is_fairseq)

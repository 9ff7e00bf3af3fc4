"""The transcripts of CMU Sphinx and of NIST's scoring tools: `text (id)` on each line."""

import os
import re

from audionorm.metadata.lists.listing import Lines, ListFile, ListFormat, Listing, Rows
from audionorm.metadata.lists.marks import is_filler
from audionorm.metadata.lists.noise_words import without_noise_words
from audionorm.metadata.lists.rows import bad_row, make_row

_ROW = re.compile(r"(?P<text>[^|]*)\((?P<id>[^\s()]+)\)")


def _is_sphinx(file: ListFile) -> bool:
    """A row of another list starts with its audio, and may end in a word such as (laughs)."""
    lines = [line for line in file.head if not is_filler(line)]
    rows = list(filter(None, map(_ROW.fullmatch, lines)))
    if len(rows) <= len(lines) / 2:
        return False
    ids = [row["id"] for row in rows]
    if any(map(file.names_audio, ids)):
        return True
    starts_with_audio = any(file.names_audio(re.split(r"[\s,;]", line)[0]) for line in lines)
    are_ids = all(re.search(r"\d", name) and not name.isdecimal() for name in ids)
    return are_ids and not starts_with_audio and (len(ids) > 2 or file.is_known_audio is None)


def _read(file: ListFile) -> Listing:
    paths_file = os.path.splitext(file.path)[0] + ".fileids"
    has_paths = paths_file != file.path and file.fs.isfile(paths_file)
    paths = file.fs.read_names(paths_file, file.encoding) if has_paths else ()
    rows = without_noise_words(_rows(file, paths))
    return Listing(rows=rows, companions=[paths_file] if has_paths else [])


def _rows(file: ListFile, paths: Lines) -> Rows:
    """An id may recur in each speaker's folder. The same line of `paths` says which is meant."""
    all_paths = (path for _, path in paths)
    for number, line in file.lines:
        if is_filler(line) and not _ROW.fullmatch(line.strip()):
            continue
        path = next(all_paths, "")
        if row := _ROW.fullmatch(line.strip()):
            audio = path if path.endswith("/" + row["id"]) else row["id"]
            yield make_row(file.path, number, {"path": audio, "text": row["text"]})
        else:
            yield bad_row(file.path, number, "it does not end in an id", "Write it as: text (id).")


SPHINX = ListFormat(read=_read, recognizes=_is_sphinx)

"""The rows that name our clips: in a list, a drop list or the corrections."""

import re
from collections.abc import Iterator

from audionorm.core.ids import id_prefix, named_clip_key, prefix_of
from audionorm.core.index import Table
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem


class ClipRows:
    """Rows in the order that they came. Which audio they mean is known only after decoding."""

    def __init__(self) -> None:
        self.rows = Table(Segment)
        self.any_text = False
        self._prefixes = Table(bool)

    def add(self, row: Segment) -> None:
        self.rows.add("", row)
        self._prefixes.add(prefix_of(named_clip_key(row.audio) or ""), True)
        self.any_text |= bool(row.text or row.extra.get("text"))

    def names_clips_of(self, source_name: str) -> bool:
        return bool(self.rows) and id_prefix(source_name) in self._prefixes


def read_drop_list(fs: InputFileSystem, path: str, encoding: str) -> Iterator[Segment]:
    """A row for each clip. Only a line's first field counts, so it may be copied from a list."""
    for number, line in fs.read_names(path, encoding):
        name = re.split(r"[\t;|]", line, maxsplit=1)[0].strip(' ",')
        if not name.startswith("#"):
            yield Segment(audio=name, file=str(path), line=number)

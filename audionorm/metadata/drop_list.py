"""The setting `drop_list`: a text file that names clips to leave out."""

import re
from collections.abc import Iterator

from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem


def read_drop_list(fs: InputFileSystem, path: str, encoding: str) -> Iterator[Segment]:
    """A row for each clip. Only a line's first field counts, so it may be copied from a list."""
    for number, line in fs.read_names(path, encoding):
        name = re.split(r"[\t;|]", line, maxsplit=1)[0].strip(' ",')
        if not name.startswith("#"):
            yield Segment(audio=name, file=str(path), line=number)

"""Read a cache's folder of JSONL files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from audionorm.core import files

Row = TypeVar("Row")


def read_rows(folder: str, row_type: type[Row]) -> Iterator[Row]:
    """The rows of all files in a folder, which need not exist. Torn lines are skipped."""
    decoder = msgspec.json.Decoder(row_type)
    for name in files.names_in(folder):
        path = os.path.join(folder, name)
        with suppress(FileNotFoundError, IsADirectoryError), open(path, "rb") as file:
            for line in file:
                try:
                    row = decoder.decode(line)
                except (ValueError, RecursionError):
                    continue
                yield row

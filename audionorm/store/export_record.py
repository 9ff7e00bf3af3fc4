"""The record of an export: which files in its folder it wrote, and in what state it left them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from audionorm.core.ids import hash64

EXPORT_RECORD = ".audionorm-export"
"""The file's name. Its temporary file and its locks start with the same name."""


def record_line(kind: str, name: str, state: str) -> bytes:
    return json.dumps([kind, name, state]).encode() + b"\n"


class ExportRecord:
    """Its first line names the output. Each other line has a file's format, name, size and time."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, EXPORT_RECORD)

    def __iter__(self) -> Iterator[tuple[str, str, str]]:
        with suppress(OSError), open(self.path, "rb") as record:
            for line in record:
                with suppress(ValueError, TypeError, RecursionError):
                    kind, name, state = json.loads(line)
                    yield str(kind), str(name), str(state)

    @staticmethod
    def heading(output: str) -> bytes:
        return b'{"output": "%016x"}\n' % hash64(os.path.realpath(output))

    def is_from(self, output: str) -> bool:
        with suppress(OSError), open(self.path, "rb") as record:
            return record.readline() == self.heading(output)
        return False

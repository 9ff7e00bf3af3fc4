"""The record of an export: which files in its folder it wrote, and in what state it left them."""

import json
import os
from contextlib import suppress

from audionorm.ids import hash64

EXPORT_RECORD = ".audionorm-export"
"""The file's name. Its temporary file and its locks start with the same name."""


class ExportRecord:
    """Its first line names the output. Each other line has a file's format, name, size and time."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, EXPORT_RECORD)
        self.formats: set[str] = set()
        self.files: set[tuple[str, str]] = set()
        self._first_line = b""
        with suppress(OSError), open(self.path, "rb") as record:
            for line in record:
                self._first_line = self._first_line or line
                with suppress(ValueError, TypeError, RecursionError):
                    kind, name, state = json.loads(line)
                    self.files.add((str(name), str(state)))
                    self.formats.add(str(kind))

    @staticmethod
    def heading(output: str) -> bytes:
        return b'{"output": "%016x"}\n' % hash64(os.path.realpath(output))

    def is_from(self, output: str) -> bool:
        return self._first_line == self.heading(output)

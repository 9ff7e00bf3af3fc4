"""The record of an export: which files in its folder it wrote, and in what state it left them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from audionorm.core.ids import hash64
from audionorm.store.lock import WHOLE, hold

EXPORT_RECORD = ".audionorm-export"
"""The file's name. Its temporary file and its locks start with the same name."""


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

    @staticmethod
    def line(kind: str, name: str, state: str) -> bytes:
        return json.dumps([kind, name, state]).encode() + b"\n"

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other exports out of the folder."""
        leases = f"{self.path}.locks"
        try:
            with hold(os.path.dirname(self.path), leases, WHOLE):
                yield
        finally:
            with suppress(OSError):
                os.rmdir(leases)

    def is_from(self, output: str) -> bool:
        with suppress(OSError), open(self.path, "rb") as record:
            return record.readline() == self.heading(output)
        return False

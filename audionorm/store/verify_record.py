"""What `verify` found since the last run: altered clips to make again, and findings for the report."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from audionorm.core import files
from audionorm.core.findings import Finding
from audionorm.store.output import Output

_MARKS = "marks"
_FINDINGS = "verified"


def mark_of(path: str, status: os.stat_result) -> tuple[str, str]:
    """A clip's mark. It holds no folder, since the clip can have a second link among the held ones."""
    return path.rpartition("/")[2], files.state_of(status)


class VerifyRecord:
    """In an output that cannot be written to, nothing is recorded."""

    def __init__(self, output: Output) -> None:
        self._output = output

    def mark_altered(self, paths: Iterable[str]) -> None:
        """Have the next run make these clips again."""
        with suppress(OSError):
            marks = [mark_of(path, os.stat(self._output.path(path))) for path in paths]
            if marks and os.path.isdir(self._output.private("")):
                self._write(f"{_MARKS}/{files.unique()}.json", marks)

    def marks(self) -> set[tuple[str, str]]:
        """The `mark_of` each altered clip."""
        return set(self._read(_MARKS, list[tuple[str, str]]))

    def save_findings(self, shard: str, findings: Sequence[Finding]) -> bool:
        """Keep the findings of a check of one shard, or of all. Returns whether they have changed."""
        before = self.findings()
        index, count = shard.split("/")
        name = f"{index}-of-{count}.json"
        with suppress(OSError):
            for other in files.names_in(self._output.private(_FINDINGS)):
                if other == name or not other.endswith(f"-of-{count}.json"):
                    files.remove(self._output.private(f"{_FINDINGS}/{other}"))
            if findings:
                self._write(f"{_FINDINGS}/{name}", findings)
        return self.findings() != before

    def findings(self) -> list[Finding]:
        return list(self._read(_FINDINGS, list[Finding]))

    def clear(self) -> None:
        for folder in (_MARKS, _FINDINGS):
            for name in files.names_in(self._output.private(folder)):
                files.remove(self._output.private(f"{folder}/{name}"))

    def _write(self, name: str, values: Sequence[object]) -> None:
        data = msgspec.json.encode(values)
        files.write_whole(self._output.private(name), data, self._output.private(""))

    def _read(self, folder: str, list_type: Any) -> Iterator[Any]:
        """The values in all readable files of a folder."""
        for name in files.names_in(self._output.private(folder)):
            path = self._output.private(f"{folder}/{name}")
            with suppress(OSError, ValueError), open(path, "rb") as file:
                yield from msgspec.json.decode(file.read(), type=list_type)

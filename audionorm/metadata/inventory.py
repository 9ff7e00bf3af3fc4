"""Which metadata was used, and how, and which was seen and not used."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, warning
from audionorm.core.formatting import count
from audionorm.core.ids import split_extension
from audionorm.core.index import Table

_NAMED_ONE_BY_ONE = 3


class Inventory:
    """Its lines go in the summary, and its findings are `unused_metadata`."""

    def __init__(self) -> None:
        self._seen = Table(bool)
        self._reported = Table(bool)
        self._notes: dict[str, None] = {}
        self._first_list: dict[str, str] = {}
        self._list_counts = Counter[str]()
        self._row_counts = Counter[str]()
        self._sidecar_counts = Counter[str]()
        self._unused: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        self._unused_counts = Counter[tuple[str, str]]()

    def __contains__(self, path: str) -> bool:
        return path in self._seen

    def pass_over(self, path: str) -> None:
        """Take note of a file that needs no report."""
        self._seen.add(path, True)

    def note(self, line: str) -> None:
        """Add a line to the summary, once."""
        self._notes[line] = None

    def used_list(self, path: str, description: str, rows: int) -> None:
        """Take note of a list, how it was read, and how many of its rows matched."""
        self.pass_over(path)
        self._first_list.setdefault(description, path)
        self._list_counts[description] += 1
        self._row_counts[description] += rows

    def used_file(self, path: str) -> None:
        """Take note of a file that is about one recording."""
        if path not in self:
            self.pass_over(path)
            self._sidecar_counts[split_extension(os.path.basename(path))[1]] += 1

    def unused(self, path: str, message: str, fix: str) -> None:
        """Report a file, unless it has been used or reported already."""
        if path not in self:
            self.partly_unused(path, message, fix)

    def partly_unused(self, path: str, message: str, fix: str) -> None:
        """Report a file once, even if its other columns have been used."""
        if path in self._reported:
            return
        self.pass_over(path)
        self._reported.add(path, True)
        extension = split_extension(os.path.basename(path))[1].lower()
        cause = fix + message.replace(path, "")
        kind = extension, cause
        self._unused_counts[kind] += 1
        if len(self._unused[kind]) < _NAMED_ONE_BY_ONE:
            self._unused[kind].append(warning("unused_metadata", path, message, fix))

    def unusable(self, path: str, cause: ConfigError) -> None:
        """Report a file that cannot be read, or that can be read in several ways."""
        self.unused(path, f"This file was not used. {cause}", "Fix it, if it holds transcripts.")

    def lines(self) -> list[str]:
        """What was recognized, and the decision about each kind of list."""
        lines = list(self._notes)
        for description, path in self._first_list.items():
            more = self._list_counts[description] - 1
            lists = f"{path} and {more:,} more" if more else path
            lines.append(f"{lists} as {description}: {count(self._row_counts[description], 'row')}")
        if self._sidecar_counts:
            kinds = (count(files, f"{kind} file") for kind, files in self._sidecar_counts.items())
            lines.append(f"{', '.join(kinds)}, each for one recording")
        return lines

    def findings(self) -> Iterator[Finding]:
        """A few for each kind of file and cause. The last of them counts the rest."""
        for kind, (*first, last) in self._unused.items():
            extension, _ = kind
            message = last.message
            if more := self._unused_counts[kind] - len(first) - 1:
                message += f" The same holds for {count(more, f'more {extension} file')}."
            yield from first
            yield warning(last.code, last.path, message, last.fix)

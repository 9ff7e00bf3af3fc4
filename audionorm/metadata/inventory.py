"""What became of each file that describes audio: it was used, it was set aside, or it is an error."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count
from audionorm.core.ids import split_extension
from audionorm.core.index import Table
from audionorm.core.record import Record

OR_EXCLUDE = "To do without it, leave it out with `exclude`."

_NAMED_ONE_BY_ONE = 3
_WEAKEST_FIRST = ("set_aside", "used", "unused_metadata")


class Outcome(Record, frozen=True):
    """The `reason` and the `message` of a file's row in sources.jsonl."""

    reason: Literal["used", "set_aside", "unused_metadata"]
    message: str | None = None


class Inventory:
    """Its lines go in the summary, and its findings are `unused_metadata` errors."""

    def __init__(self) -> None:
        self._outcomes = Table(Outcome)
        self._notes: dict[str, None] = {}
        self._first_list: dict[str, str] = {}
        self._list_counts = Counter[str]()
        self._row_counts = Counter[str]()
        self._sidecar_counts = Counter[str]()
        self._errors: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        self._error_counts = Counter[tuple[str, str]]()
        self._any_set_aside = False

    def __contains__(self, path: str) -> bool:
        return path in self._outcomes

    def outcome(self, path: str) -> Outcome | None:
        """None for a file that says nothing about the audio. One that is used in part is an error."""
        return max(self._outcomes.get(path), key=_strength, default=None)

    def note(self, line: str) -> None:
        """Add a line to the summary, once."""
        self._notes[line] = None

    def pass_over(self, path: str) -> None:
        """Record a file that was used, and that needs no line in the summary."""
        self._outcomes.add(path, Outcome("used"))

    def used_list(self, path: str, description: str, rows: int) -> None:
        """Record a list, how it was read, and how many of its rows matched."""
        self._outcomes.add(path, Outcome("used", f"{description}: {count(rows, 'row')}"))
        self._first_list.setdefault(description, path)
        self._list_counts[description] += 1
        self._row_counts[description] += rows

    def used_file(self, path: str) -> None:
        """Record a file that is about one recording."""
        if not any(outcome.reason == "used" for outcome in self._outcomes.get(path)):
            self.pass_over(path)
            self._sidecar_counts[_extension(path)] += 1

    def set_aside(self, path: str, why: str) -> None:
        """Record a file that the set is right without. `why` is a clause, such as "it is a log"."""
        if path not in self:
            self._outcomes.add(path, Outcome("set_aside", why))
            self._any_set_aside = True

    def unused(self, path: str, message: str, fix: str) -> None:
        """Report a file, unless something else has become of it already."""
        if path not in self:
            self.partly_unused(path, message, fix)

    def partly_unused(self, path: str, message: str, fix: str) -> None:
        """Report a file once, even if other parts of it have been used."""
        if any(outcome.reason == "unused_metadata" for outcome in self._outcomes.get(path)):
            return
        self._outcomes.add(path, Outcome("unused_metadata"))
        kind = _extension(path).lower(), fix + message.replace(path, "")
        self._error_counts[kind] += 1
        if len(self._errors[kind]) < _NAMED_ONE_BY_ONE:
            self._errors[kind].append(error("unused_metadata", path, message, fix))

    def unusable(self, path: str, cause: ConfigError) -> None:
        """Report a file that cannot be read, or that can be read in several ways."""
        self.unused(path, not_used(path, cause), OR_EXCLUDE)

    def lines(self) -> Iterator[str]:
        """What was recognized, how each kind of list was read, and what was set aside."""
        yield from self._notes
        for description, path in self._first_list.items():
            lists = _and_more(path, self._list_counts[description])
            yield f"{lists} as {description}: {count(self._row_counts[description], 'row')}"
        if self._sidecar_counts:
            kinds = (count(files, f"{kind} file") for kind, files in self._sidecar_counts.items())
            yield f"{', '.join(kinds)}, each for one recording"
        if self._any_set_aside:
            yield from self._set_aside_lines()

    def _set_aside_lines(self) -> Iterator[str]:
        first_paths: dict[str | None, str] = {}
        counts = Counter[str | None]()
        for path, outcomes in self._outcomes.groups():
            outcome = max(outcomes, key=_strength)
            if outcome.reason == "set_aside":
                first_paths.setdefault(outcome.message, path)
                counts[outcome.message] += 1
        for why, path in first_paths.items():
            yield f"Set aside {_and_more(path, counts[why])}: {why}"

    def findings(self) -> Iterator[Finding]:
        """A few for each kind of file and cause. The last of them counts the rest."""
        for kind, (*first, last) in self._errors.items():
            extension, _ = kind
            message = last.message
            if more := self._error_counts[kind] - len(first) - 1:
                message += f" The same holds for {count(more, f'more {extension} file')}."
            yield from first
            yield error(last.code, last.path, message, last.fix)


def not_used(path: str, cause: ConfigError) -> str:
    """The message for a file that was refused. Its finding shows the path already."""
    why = str(cause)
    if re.match(r", line| [a-z]", rest := why.removeprefix(path)):
        why = f"It{rest}".replace("It, line", "Line", 1)
    return f"This file was not used. {why}"


def _strength(outcome: Outcome) -> int:
    return _WEAKEST_FIRST.index(outcome.reason)


def _extension(path: str) -> str:
    return split_extension(os.path.basename(path))[1]


def _and_more(path: str, files: int) -> str:
    return f"{path} and {files - 1:,} more" if files > 1 else path

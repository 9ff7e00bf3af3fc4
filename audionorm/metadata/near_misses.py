"""Rows without audio, and audio without a row, whose names are nearly the same.

Either alone is usual, since an input may be a part of a corpus. Together they are lost words.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from audionorm.core.records import Segment
from audionorm.core.spool import Spool
from audionorm.core.texts import is_most_of, letters
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.match import bare_name

_SEVERAL = 3
"""Fewer are slips of the hand, and each has a warning."""

_LEAST_SHARE = 0.8
_MAX_RECORDINGS = 10_000
_MAX_OF_ONE_NUMBER = 50
_MAX_COMPARED_ROWS = 1000


class NearMisses:
    """Give it the rows and the recordings that found no match, and then call `report`."""

    def __init__(self) -> None:
        self._rows = Spool[tuple[str, str]]()
        self._recordings = defaultdict[tuple[str, ...], list[str]](list)

    def add_rows(self, rows: Iterable[Segment]) -> None:
        for row in rows:
            if row.text or row.labels or row.caption:
                self._rows.append((row.file, row.audio))

    def add_recording(self, path: str) -> None:
        if self._rows and len(self._recordings) < _MAX_RECORDINGS:
            name = bare_name(path)
            alike = self._recordings[_numbers_in(name)]
            if len(alike) < _MAX_OF_ONE_NUMBER:
                alike.append(name)

    def report(self, inventory: Inventory) -> None:
        if not self._recordings:
            return
        names = ((path, bare_name(audio)) for path, audio in self._rows)
        with_numbers = (row for row in names if _numbers_in(row[1]) in self._recordings)
        misses_by_list = defaultdict[str, dict[str, str]](dict)
        for path, name in islice(with_numbers, _MAX_COMPARED_ROWS):
            for recording in self._recordings[_numbers_in(name)]:
                if _are_nearly_equal(name, recording):
                    misses_by_list[path][recording] = name
                    break
        for path, misses in misses_by_list.items():
            if len(misses) >= _SEVERAL:
                recording, name = next(iter(misses.items()))
                message = (
                    "Some of its rows match no audio, while audio with nearly their names has no row, "
                    f"such as the row {name} and the recording {recording}."
                )
                fix = f"Correct the names. If they differ by a pattern, set text.key. {OR_EXCLUDE}"
                inventory.partly_unused(path, message, fix)


def _are_nearly_equal(name: str, other: str) -> bool:
    """Whether one name only has a few more letters, or other marks.

    A row with the very same name is about a namesake in another folder.
    """
    shorter, longer = sorted(map(letters, (name, other)), key=len)
    return name != other and is_most_of(shorter, longer, _LEAST_SHARE)


def _numbers_in(name: str) -> tuple[str, ...]:
    return tuple(digits.lstrip("0") for digits in re.findall(r"\d+", name))

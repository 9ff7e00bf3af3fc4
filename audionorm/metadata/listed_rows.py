"""The rows that lists have for each audio file, and what they come to when taken together."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import replace

from audionorm.core.findings import Finding, warning
from audionorm.core.index import Table
from audionorm.core.records import Record, Segment
from audionorm.core.split_names import held_out_first
from audionorm.metadata.lists.rows import bad_row


class Rank(IntEnum):
    """Whose text counts. A file beside the audio ranks between `FOUND` and `CORPUS`."""

    FOUND = 0
    CORPUS = 1
    METADATA_CSV = 2
    GIVEN = 3


class _Match(Record, frozen=True, kw_only=True):
    """A row that names a file. `fit` is from `PathMatcher.find`."""

    row: Segment
    rank: Rank
    fit: int

    def priority(self) -> tuple[bool, int, int]:
        return self.row.text is not None, self.rank, self.fit


class Listed(NamedTuple):
    """What the lists say of a file as a whole, and of its parts. With no row, `rank` is None."""

    whole: Segment = Segment()
    segments: Sequence[Segment] = ()
    rank: Rank | None = None
    by_stem_alone: bool = False


def fill_labels(row: Segment, other: Segment) -> Segment:
    """`row`, with the labels that it lacks taken from `other`."""
    return replace(
        row,
        speaker=row.speaker or other.speaker,
        language=row.language or other.language,
        split=row.split or other.split,
        group=row.group or other.group,
        extra=other.extra | row.extra if other.extra else row.extra,
    )


def in_time_order(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda segment: (segment.start or 0, segment.end or 0)))


class ListedRows:
    """The rows of all lists, by the path of their audio. Conflicts are added to `findings`."""

    def __init__(self, findings: list[Finding]) -> None:
        self._matches = Table(_Match)
        self._findings = findings

    def add(self, path: str, row: Segment, rank: Rank, fit: int = 1) -> None:
        self._matches.add(path, _Match(row=row, rank=rank, fit=fit))

    def of(self, path: str) -> Listed:
        """The best text for a file, with the labels of all its rows. Conflicts are reported."""
        if not (matches := self._matches.get(path)):
            return Listed()
        timed_lists = {match.row.file for match in matches if match.row.start is not None}
        untimed = []
        by_times = defaultdict(list)
        for match in matches:
            row = match.row
            if row.start is None and row.end is not None and row.file in timed_lists:
                row = replace(row, start=Decimal(0))  # NeMo may leave out an offset of 0.
            if row.start is None:
                untimed.append(match)
            else:
                times = round(row.start, 2), row.end and round(row.end, 2), row.channel
                by_times[times].append(replace(match, row=row))
        whole = self._merge(untimed) if untimed else None
        timed = [self._merge(same_span) for same_span in by_times.values()]
        rank = max((match.rank for match in timed), default=None)
        if whole and (rank is None or (whole.row.text and whole.rank > rank)):
            return Listed(whole.row, (), whole.rank, by_stem_alone=not whole.fit)
        segments = in_time_order([match.row for match in timed if match.rank == rank])
        return Listed(whole.row if whole else Segment(), segments, rank)

    def _merge(self, matches: list[_Match]) -> _Match:
        """One row for the rows about one stretch of audio."""
        if len(matches) == 1:
            return matches[0]
        best, *others = sorted(matches, key=_Match.priority, reverse=True)
        row = best.row
        for other in others:
            if other.rank == best.rank and _disagree(best.row, other.row):
                # Of two lists that no setting names, neither is more likely to be right.
                is_tie = best.rank == Rank.FOUND and other.priority() == best.priority()
                loses_text = is_tie and other.row.text != best.row.text
                if loses_text:
                    row = replace(row, text=None)
                self._findings.append(_conflict(best.row, other.row, loses_text=loses_text))
            elif other.fit:
                row = fill_labels(row, other.row)
        about_this_file = [match.row for match in matches if match.fit or not best.fit]
        return replace(best, row=replace(row, split=self._choose_split(about_this_file)))

    def _choose_split(self, rows: Sequence[Segment]) -> str | None:
        """The split that is furthest from training. Rows that give several are reported."""
        row_by_split = {row.split: row for row in rows if row.split}
        split = held_out_first(row_by_split)
        if split and len(row_by_split) > 1:
            kept = row_by_split.pop(split)
            other = next(iter(row_by_split.values()))
            message = f"{other.audio} is in {kept.file} too, so it is kept in {split} alone."
            fix = "Keep it in one list."
            self._findings.append(warning("leakage", other.file, message, fix, other.line))
        return split


def _conflict(best: Segment, other: Segment, *, loses_text: bool) -> Finding:
    field = "speaker" if other.text == best.text else "text"
    problem = f"line {best.line} of {best.file} gives {other.audio} another {field}"
    if loses_text:
        problem += ", so it has neither"
    return bad_row(other.file, other.line, problem, "Keep one of the rows.")


def _disagree(one: Segment, other: Segment) -> bool:
    pairs = (one.text, other.text), (one.speaker, other.speaker)
    return any(first and second and first != second for first, second in pairs)

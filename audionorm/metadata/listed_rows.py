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

    def merit(self) -> tuple[bool, int, int]:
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
        row, speaker=row.speaker or other.speaker, language=row.language or other.language,
        split=row.split or other.split, group=row.group or other.group,
        extra=other.extra | row.extra if other.extra else row.extra,
    )  # fmt: skip


def in_time_order(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda each: (each.start or 0, each.end or 0)))


class ListedRows:
    def __init__(self, findings: list[Finding]) -> None:
        self._matches, self._findings = Table(_Match), findings

    def add(self, path: str, row: Segment, rank: Rank, fit: int = 1) -> None:
        self._matches.add(path, _Match(row=row, rank=rank, fit=fit))

    def of(self, path: str) -> Listed:
        """The best text for a file, with the labels of all its rows. Conflicts are reported."""
        if not (matches := self._matches.get(path)):
            return Listed()
        timed_lists = {match.row.file for match in matches if match.row.start is not None}
        untimed, by_times = [], defaultdict(list)
        for match in matches:
            row = match.row
            if row.start is None and row.end is not None and row.file in timed_lists:
                row = replace(row, start=Decimal(0))  # NeMo may leave out an offset of 0.
            if row.start is None:
                untimed.append(match)
            else:
                times = round(row.start, 2), row.end and round(row.end, 2), row.channel
                by_times[times].append(replace(match, row=row))
        whole = self._settle(untimed) if untimed else None
        timed = [self._settle(rivals) for rivals in by_times.values()]
        rank = max((match.rank for match in timed), default=None)
        if whole and (rank is None or (whole.row.text and whole.rank > rank)):
            return Listed(whole.row, (), whole.rank, by_stem_alone=not whole.fit)
        segments = in_time_order([match.row for match in timed if match.rank == rank])
        return Listed(whole.row if whole else Segment(), segments, rank)

    def _settle(self, rivals: list[_Match]) -> _Match:
        """One row for the rows about one stretch of audio."""
        if len(rivals) == 1:
            return rivals[0]
        best, *others = sorted(rivals, key=_Match.merit, reverse=True)
        row = best.row
        for other in others:
            if other.rank != best.rank or not _disagree(best.row, other.row):
                row = fill_labels(row, other.row) if other.fit else row
                continue
            problem = (
                f"line {best.row.line} of {best.row.file} gives {other.row.audio} another text"
            )
            if other.row.text == best.row.text:
                problem = problem.removesuffix("text") + "speaker"
            elif best.rank == Rank.FOUND and other.merit() == best.merit():
                row, problem = replace(row, text=None), f"{problem}, so it has neither"
            self._findings.append(
                bad_row(other.row.file, other.row.line, problem, "Keep one of the rows.")
            )
        splits = {
            each.row.split: each.row
            for each in rivals
            if each.row.split and each.fit >= min(1, best.fit)
        }
        split = held_out_first(splits)
        if split and len(splits) > 1:
            loser = next(each for name, each in splits.items() if name != split)
            message = (
                f"{loser.audio} is in {splits[split].file} too, so it is kept in {split} alone."
            )
            self._findings.append(
                warning("leakage", loser.file, message, "Keep it in one list.", loser.line)
            )
        return replace(best, row=replace(row, split=split))


def _disagree(one: Segment, other: Segment) -> bool:
    pairs = (one.text, other.text), (one.speaker, other.speaker)
    return any(first and second and first != second for first, second in pairs)

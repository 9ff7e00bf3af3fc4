"""The rows that lists have for each audio file, and what they come to when taken together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from audionorm.core.findings import Finding, as_error, warning
from audionorm.core.index import Table
from audionorm.core.record import Record
from audionorm.core.records import Segment
from audionorm.core.split_names import held_out_first
from audionorm.core.texts import letters
from audionorm.metadata.inventory import OR_EXCLUDE, Inventory
from audionorm.metadata.lists.rows import bad_row


class Rank(IntEnum):
    """Whose text counts. A file beside the audio ranks between `FOUND` and `CORPUS`."""

    FOUND = 0
    CORPUS = 1
    METADATA_CSV = 2
    GIVEN = 3


_NEITHER_IS_SURE = Rank.METADATA_CSV, Rank.FOUND
_ANOTHER_TEXT = "another text"
_MANY = 3


class _Match(Record, frozen=True, kw_only=True):
    """A row that names a file. `fit` is from `PathMatcher.find`."""

    row: Segment
    rank: Rank
    fit: int

    def priority(self) -> tuple[bool, int, int, bool]:
        return self.row.text is not None, self.rank, self.fit, not self.row.cleaned


class Listed(NamedTuple):
    """What the lists say of a file as a whole, and of its parts. With no row, `rank` is None."""

    whole: Segment = Segment()
    segments: Sequence[Segment] = ()
    rank: Rank | None = None
    by_stem_alone: bool = False
    events: Sequence[Segment] = ()


def fill_labels(row: Segment, other: Segment) -> Segment:
    """`row`, with the labels that it lacks taken from `other`."""
    return replace(
        row,
        labels=row.labels or other.labels,
        caption=row.caption or other.caption,
        speaker=row.speaker or other.speaker,
        language=row.language or other.language,
        split=row.split or other.split,
        group=row.group or other.group,
        extra=other.extra | row.extra if other.extra else row.extra,
    )


def common_labels(segments: Sequence[Segment]) -> Segment:
    """What all segments share, and the split that is furthest from training."""
    return Segment(
        speaker=_only(segment.speaker for segment in segments),
        language=_only(segment.language for segment in segments),
        split=held_out_first(segment.split for segment in segments),
        extra={
            name: value
            for name, value in segments[0].extra.items()
            if all(segment.extra.get(name) == value for segment in segments)
        },
    )


def _only(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def is_event(row: Segment) -> bool:
    """Whether a row only says that something is heard at some time. Such a row is no cut."""
    return (
        bool(row.labels) and row.start is not None and not (row.text or row.caption or row.speaker)
    )


def in_time_order(segments: Sequence[Segment]) -> tuple[Segment, ...]:
    return tuple(sorted(segments, key=lambda segment: (segment.start or 0, segment.end or 0)))


class ListedRows:
    """The rows of all lists, by the path of their audio. Rows that contradict each other are errors."""

    def __init__(self, findings: list[Finding], inventory: Inventory) -> None:
        self._matches = Table(_Match)
        self._findings = findings
        self._inventory = inventory
        self._with_split = 0
        self._in_several_splits = 0
        self._rival_lists = ("", "")

    def add(self, path: str, row: Segment, rank: Rank, fit: int = 1) -> None:
        self._matches.add(path, _Match(row=row, rank=rank, fit=fit))

    def of(self, path: str) -> Listed:
        """The best text for a file, with the labels of all its rows. Conflicts are reported."""
        if not (matches := self._matches.get(path)):
            return Listed()
        self._with_split += 1 if any(match.row.split for match in matches) else 0
        timed_lists = {match.row.file for match in matches if match.row.start is not None}
        if not timed_lists:
            best = self._merge(matches)
            return Listed(best.row, (), best.rank, by_stem_alone=not best.fit)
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
        events = in_time_order([match.row for match in timed if is_event(match.row)])
        cuts = [match for match in timed if not is_event(match.row)]
        row = whole.row if whole else Segment()
        if events:
            row = _with_split_of(fill_labels(row, common_labels(events)), events)
        rank = max((match.rank for match in cuts), default=None)
        if whole and (rank is None or (row.text and whole.rank > rank)):
            row = _with_split_of(row, [match.row for match in cuts])
            return Listed(row, (), whole.rank, by_stem_alone=not whole.fit, events=events)
        segments = self._one_set_of_cuts([match.row for match in cuts if match.rank == rank])
        if rank is None:
            rank = max(match.rank for match in timed)
        return Listed(row, segments, rank, events=events)

    def _one_set_of_cuts(self, rows: list[Segment]) -> tuple[Segment, ...]:
        """Lists may share a recording. Where they overlap, those with texts count."""
        with_texts = {row.file for row in rows if row.text}
        segments = in_time_order([row for row in rows if row.file in with_texts or not with_texts])
        for first, second in pairwise(segments):
            if first.file != second.file and first.channel == second.channel:
                start, end = second.start or 0, second.end or 0
                if end and 2 * (min(end, first.end or end) - start) > end - start:
                    self._report_contradiction(first, second, "other times")
        return segments

    def _merge(self, matches: list[_Match]) -> _Match:
        """One row for the rows about one stretch of audio."""
        if len(matches) == 1:
            return matches[0]
        by_list = defaultdict(list)
        for match in matches:
            by_list[match.row.file].append(match)
        merged = map(self._merge_within_list, by_list.values())
        best, *others = sorted(merged, key=_Match.priority, reverse=True)
        row = best.row
        about_this_file = [row]
        for other in others:
            difference = _difference(row, other.row)
            if other.rank < Rank.GIVEN and _have_other_captions(row, other.row):
                difference = difference or "another caption"
                other = replace(other, row=_without_captions(other.row))
            if difference and best.fit and not other.fit:
                continue  # It is about a file of the same name.
            about_this_file.append(other.row)
            is_settled = best.rank > other.rank and (best.rank, other.rank) != _NEITHER_IS_SURE
            if difference and not is_settled:
                self._report_contradiction(best.row, other.row, difference)
                if difference == _ANOTHER_TEXT and best.rank == Rank.FOUND:
                    row = replace(row, text=None)
            row = _combined(row, other.row, other_wins=other.rank > best.rank)
        return replace(best, row=replace(row, split=self._choose_split(about_this_file)))

    def _merge_within_list(self, matches: list[_Match]) -> _Match:
        """Several rows for one file are several labels or captions. It can have only one text."""
        best = max(matches, key=_Match.priority)
        if len(matches) == 1:
            return best
        rows = [match.row for match in matches if match.fit == best.fit]
        for row in rows:
            if difference := _difference(replace(best.row, labels=()), row):
                problem = f"line {best.row.line} gives {row.audio} {difference}"
                finding = bad_row(row.file, row.line, problem, "Keep one of the rows.")
                self._findings.append(as_error(finding))
        row = replace(
            best.row,
            labels=tuple(dict.fromkeys(label for row in rows for label in row.labels)),
            speaker=next((row.speaker for row in rows if row.speaker), None),
            split=self._choose_split(rows)
            if len({row.split for row in rows}) > 1
            else best.row.split,
            extra=_all_extras(rows),
        )
        return replace(best, row=_with_captions_of(row, rows))

    def _report_contradiction(self, best: Segment, other: Segment, difference: str) -> None:
        message = f"It gives {other.audio} {difference} than {best.file} does."
        fix = f"Give the right list as text.file. {OR_EXCLUDE}"
        self._inventory.partly_unused(other.file, message, fix)

    def report_rival_splits(self) -> None:
        """Lists that divide the same audio in several ways, as folds do, leave little to train on."""
        if self._in_several_splits >= max(_MANY, self._with_split / 2):
            path, rival = self._rival_lists
            message = (
                f"Most audio is in several splits, as by this list and {rival}. They may be folds."
            )
            fix = "Keep the lists of one fold, and leave the others out with `exclude`."
            self._inventory.partly_unused(path, message, fix)

    def _choose_split(self, rows: Sequence[Segment]) -> str | None:
        """The split that is furthest from training. Rows that give several are reported."""
        row_by_split = {row.split: row for row in rows if row.split}
        split = held_out_first(row_by_split)
        if split and len(row_by_split) > 1:
            kept = row_by_split.pop(split)
            other = next(iter(row_by_split.values()))
            self._in_several_splits += 1
            self._rival_lists = other.file, kept.file
            message = f"{other.audio} is in {kept.file} too, so it is kept in {split} alone."
            fix = "Keep it in one list."
            self._findings.append(warning("leakage", other.file, message, fix, other.line))
        return split


def _difference(one: Segment, other: Segment) -> str | None:
    """What two rows disagree about. A text in phonemes is not compared with one in letters."""
    are_comparable = one.text and other.text and one.cleaned == other.cleaned
    if are_comparable and _spoken_letters(one) != _spoken_letters(other):
        return _ANOTHER_TEXT
    if one.speaker and other.speaker and one.speaker != other.speaker:
        return "another speaker"
    labels, others = set(one.labels), set(other.labels)
    if not (labels <= others or others <= labels) and _are_ids(one) == _are_ids(other):
        return "other labels"
    return None


def _spoken_letters(row: Segment) -> str:
    """Case, punctuation and marks such as `[noise]` do not count."""
    return letters(re.sub(r"\[[^\[\]]*\]|<[^<>]*>", "", row.text or ""))


def _are_ids(row: Segment) -> bool:
    return all(map(str.isdecimal, row.labels))


def _combined(row: Segment, other: Segment, *, other_wins: bool) -> Segment:
    """`row`, with what another list adds. The names of classes are better than their numbers."""
    has_more = set(row.labels) < set(other.labels) or (_are_ids(row) and not _are_ids(other))
    if other.labels and (has_more or other_wins):
        row = replace(row, labels=other.labels)
    if row.start is None and row.end and other.end and other.text and not _difference(row, other):
        row = replace(row, end=max(row.end, other.end))  # One may be of a faster take.
    return _with_captions_of(fill_labels(row, other), [row, other])


def _captions(row: Segment) -> list[str]:
    if not row.caption:
        return []
    listed = row.extra.get("captions")
    return listed if isinstance(listed, list) else [row.caption]


def _have_other_captions(one: Segment, other: Segment) -> bool:
    """Whether two lists share no caption. The second may be a model's, or shuffled for a test."""
    ones, others = (set(map(letters, _captions(row))) for row in (one, other))
    return bool(ones and others) and ones.isdisjoint(others)


def _without_captions(row: Segment) -> Segment:
    extra = {name: value for name, value in row.extra.items() if name != "captions"}
    return replace(row, caption=None, extra=extra)


def _with_captions_of(row: Segment, rows: Sequence[Segment]) -> Segment:
    captions = dict.fromkeys(caption for source in rows for caption in _captions(source))
    if not captions:
        return row
    extra = row.extra | {"captions": list(captions)} if len(captions) > 1 else row.extra
    return replace(row, caption=next(iter(captions)), extra=extra)


def _all_extras(rows: Sequence[Segment]) -> dict[str, Any]:
    """Each column's value or, if the rows differ in it, a list with the value of each."""
    extras = {}
    for name in dict.fromkeys(name for row in rows for name in row.extra):
        values = [row.extra.get(name) for row in rows]
        extras[name] = values[0] if values.count(values[0]) == len(values) else values
    return extras


def _with_split_of(row: Segment, others: Sequence[Segment]) -> Segment:
    return replace(row, split=held_out_first([row.split, *(other.split for other in others)]))

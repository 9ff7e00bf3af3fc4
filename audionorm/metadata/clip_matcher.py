"""Match the rows that name clips, in a list, a drop list or the corrections, to this run's clips."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from audionorm.core.ids import clip_key, id_prefix, match_key, named_clip_key, prefix_of, stem
from audionorm.core.index import Table
from audionorm.core.records import Clip, Segment

_SLACK_MS = 60
"""At another rate, a cut at the same pause lies a few frames of 10 ms away."""


class _Span(NamedTuple):
    """The times of a clip in milliseconds, and its position among its source's clips."""

    start: int
    end: int
    position: int


class ClipMatcher:
    """Rows by the clip that they name: a source, a start and an end."""

    def __init__(self) -> None:
        self.rows = Table(Segment)
        self._matched = Table(bool)
        self.shared_prefixes: set[str] = set()
        """Where recordings share the start of their ids, a row has to give the whole id."""

    def add(self, row: Segment) -> None:
        self.rows.add(prefix_of(named_clip_key(row.audio) or ""), row)

    def names_clips_of(self, source_name: str) -> bool:
        return bool(self.rows) and id_prefix(source_name) in self.rows

    def match(self, clips: Sequence[Clip], *, replaced: bool = False) -> dict[int, list[Segment]]:
        """The rows of each of one source's clips, by position, in the order that they came.

        If the source was ever `replaced` by other audio, a row has to give the whole id.
        """
        if not (self.rows and clips):
            return {}
        positions_by_prefix = defaultdict[str, dict[str, int]](
            dict
        )  # Split channels have one each.
        for position, clip in enumerate(clips):
            positions_by_prefix[prefix_of(clip_key(clip.id))][clip.id] = position
        rows: dict[int, list[Segment]] = {}
        for prefix, positions in positions_by_prefix.items():
            needs_whole_id = replaced or prefix in self.shared_prefixes
            rows |= self._match_prefix(prefix, positions, needs_whole_id=needs_whole_id)
        return rows

    def _match_prefix(
        self, prefix: str, position_by_id: dict[str, int], *, needs_whole_id: bool
    ) -> dict[int, list[Segment]]:
        spans = sorted(
            _Span(*_times(clip_key(clip_id)), position)
            for clip_id, position in position_by_id.items()
        )
        rows = defaultdict(list)
        for row in self.rows.get(prefix):
            position = position_by_id.get(stem(match_key(row.audio)))
            if position is None and not needs_whole_id and (key := named_clip_key(row.audio)):
                position = _nearest(spans, *_times(key))
            if position is not None:
                rows[position].append(row)
                self._matched.add(row.audio, True)
        return rows

    def unmatched(self) -> list[Segment]:
        """One row for each name that `match` has never used, in the order of their files."""
        left = {row.audio: row for row in self.rows if row.audio not in self._matched}
        return sorted(left.values(), key=lambda row: (row.file, row.line or 0))


def shared_prefixes(names: Iterable[str]) -> set[str]:
    """The id prefixes that several sources have. Among millions with one stem, some will."""
    sources = Table(str)
    for name in names:
        sources.add(id_prefix(name), name)
    return {prefix for prefix, group in sources.groups() if len(set(group)) > 1}


def _times(key: str) -> tuple[int, int]:
    """The start and the end that a clip's key ends with."""
    return int(key[-19:-10]), int(key[-9:])


def _nearest(spans: list[_Span], start: int, end: int) -> int | None:
    """The position of the clip with about these times. Of two that are as near, it is neither."""
    slack = min(_SLACK_MS, (end - start) // 10)
    first = bisect.bisect_left(spans, start - slack, key=lambda span: span.start)
    stop = bisect.bisect_right(spans, start + slack, key=lambda span: span.start)
    positions_by_distance = defaultdict(list)
    for span in spans[first:stop]:
        if abs(span.end - end) <= slack:
            distance = abs(span.start - start) + abs(span.end - end)
            positions_by_distance[distance].append(span.position)
    if not positions_by_distance:
        return None
    nearest = positions_by_distance[min(positions_by_distance)]
    return nearest[0] if len(nearest) == 1 else None

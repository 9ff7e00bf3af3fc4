"""Match the rows that name clips, in a list, a drop list or the corrections, to this run's clips."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence

from audionorm.core.ids import clip_key, id_prefix, match_key, named_clip_key, prefix_of, stem
from audionorm.core.index import Table
from audionorm.core.records import Clip, Segment

_SLACK_MS = 60
"""At another rate, a cut at the same pause lies a few frames of 10 ms away."""


def _times(key: str) -> tuple[int, int]:
    return int(key[-19:-10]), int(key[-9:])


class ClipMatcher:
    """Rows by the clip that they name: a source, a start and an end."""

    def __init__(self) -> None:
        self.rows, self._matched = Table(Segment), Table(bool)
        self.shared_prefixes: set[str] = set()
        """Where recordings share the start of their ids, only the hash of the audio tells them apart."""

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
        by_prefix = defaultdict[str, dict[str, int]](dict)  # Split channels have one each.
        for at, clip in enumerate(clips):
            by_prefix[prefix_of(clip_key(clip.id))][clip.id] = at
        found = dict[int, list[Segment]]()
        for prefix, by_id in by_prefix.items():
            found |= self._match(
                prefix, by_id, is_strict=replaced or prefix in self.shared_prefixes
            )
        return found

    def _match(
        self, prefix: str, by_id: dict[str, int], *, is_strict: bool
    ) -> dict[int, list[Segment]]:
        by_times = sorted((*_times(clip_key(name)), at) for name, at in by_id.items())
        found = defaultdict(list)
        for row in self.rows.get(prefix):
            at = by_id.get(stem(match_key(row.audio)))
            if at is None and not is_strict and (key := named_clip_key(row.audio)):
                at = _nearest(by_times, *_times(key))
            if at is not None:
                found[at].append(row)
                self._matched.add(row.audio, True)
        return found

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


def _nearest(clips: list[tuple[int, int, int]], start: int, end: int) -> int | None:
    """The clip with about these times. Of two channels with the same times, neither is."""
    slack = min(_SLACK_MS, (end - start) // 10)
    near = clips[
        bisect.bisect(clips, (start - slack,)) : bisect.bisect(clips, (start + slack + 1,))
    ]
    close = sorted(
        (abs(first - start) + abs(last - end), at)
        for first, last, at in near
        if abs(last - end) <= slack
    )
    is_tie = len(close) > 1 and close[0][0] == close[1][0]
    return close[0][1] if close and not is_tie else None

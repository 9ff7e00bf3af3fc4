"""Match the rows that name clips, in a transcript list or a drop list, to the clips of this run."""

import bisect
from collections.abc import Iterable, Sequence

from audionorm.ids import clip_key, id_prefix, match_key, named_clip_key, prefix_of, stem
from audionorm.store.index import Table
from audionorm.types import Clip, Segment

_SLACK_MS = 60
"""At another rate, a cut at the same pause lies a few frames of 10 ms away."""


def _times(key: str) -> tuple[int, int]:
    return int(key[-19:-10]), int(key[-9:])


def _by_key(rows: list[Segment], *, whole_id: bool) -> dict[str, Segment]:
    """Of several rows for one clip, the last that has text counts, or else the first."""
    found: dict[str, Segment] = {}
    for row in rows:
        key = stem(match_key(row.audio)) if whole_id else named_clip_key(row.audio) or row.audio
        if row.text or key not in found:
            found[key] = row
    return found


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

    def match(self, clips: Sequence[Clip]) -> dict[int, Segment]:
        """The row of each of one source's clips that has one, by position. Exact times come first."""
        if not (self.rows and clips):
            return {}
        prefix = prefix_of(clip_key(clips[0].id))
        whole_id = prefix in self.shared_prefixes
        rows, found = _by_key(self.rows.get(prefix), whole_id=whole_id), {}
        positions = {c.id if whole_id else clip_key(c.id): at for at, c in enumerate(clips)}
        free = (
            [] if whole_id else [(*_times(k), at) for k, at in positions.items() if k not in rows]
        )
        free.sort()
        for key, row in rows.items():
            at = (
                _nearest(free, *_times(key))
                if free and key not in positions
                else positions.get(key)
            )
            if at is not None:
                found[at] = row
                self._matched.add(key, True)
        return found

    def unmatched(self) -> list[Segment]:
        """The rows that `match` has never used, in the order of their files."""
        left = []
        for prefix, group in self.rows.groups():
            rows = _by_key(group, whole_id=prefix in self.shared_prefixes)
            left += [row for key, row in rows.items() if key not in self._matched]
        return sorted(left, key=lambda row: (row.file, row.line))


def shared_prefixes(names: Iterable[str]) -> set[str]:
    """The id prefixes that several sources have. Among millions with one stem, some will."""
    sources = Table(str)
    for name in names:
        sources.add(id_prefix(name), name)
    return {prefix for prefix, group in sources.groups() if len(set(group)) > 1}


def _nearest(clips: list[tuple[int, int, int]], start: int, end: int) -> int | None:
    slack = min(_SLACK_MS, (end - start) // 10)
    near = clips[
        bisect.bisect(clips, (start - slack,)) : bisect.bisect(clips, (start + slack + 1,))
    ]
    close = [(abs(first - start), at) for first, last, at in near if abs(last - end) <= slack]
    return min(close)[1] if close else None

"""Match the rows that name clips, in a transcript list or a drop list, to the clips of this run."""

import bisect
from collections.abc import Sequence

from audionorm.ids import clip_key, id_prefix, named_clip_key, prefix_of
from audionorm.store.index import Table
from audionorm.types import Clip, Segment

_SLACK_MS = 60
"""At another rate, a cut at the same pause lies a few frames of 10 ms away."""


def _times(key: str) -> tuple[int, int]:
    return int(key[-19:-10]), int(key[-9:])


def _by_key(rows: list[Segment]) -> dict[str, Segment]:
    """Of several rows for one clip, the last that has text counts, or else the first."""
    found: dict[str, Segment] = {}
    for row in rows:
        key = named_clip_key(row.audio) or row.audio
        if row.text or key not in found:
            found[key] = row
    return found


class ClipMatcher:
    """Rows by the clip that they name: a source, a start and an end."""

    def __init__(self) -> None:
        self.rows, self._matched = Table(Segment), Table(bool)

    def add(self, row: Segment) -> None:
        self.rows.add(prefix_of(named_clip_key(row.audio) or ""), row)

    def names_clips_of(self, source_name: str) -> bool:
        return bool(self.rows) and id_prefix(source_name) in self.rows

    def match(self, clips: Sequence[Clip]) -> dict[int, Segment]:
        """The row of each of one source's clips that has one, by position. Exact times come first."""
        if not (self.rows and clips):
            return {}
        positions = {clip_key(clip.id): at for at, clip in enumerate(clips)}
        rows = _by_key(self.rows.get(prefix_of(clip_key(clips[0].id))))
        free = sorted((*_times(key), at) for key, at in positions.items() if key not in rows)
        found = {}
        for key, row in rows.items():
            at = positions[key] if key in positions else _nearest(free, *_times(key))
            if at is not None:
                found[at] = row
                self._matched.add(key, True)
        return found

    def unmatched(self) -> list[Segment]:
        """The rows that `match` has never used, in the order of their files."""
        rows = (item for _, group in self.rows.groups() for item in _by_key(group).items())
        left = [row for key, row in rows if key not in self._matched]
        return sorted(left, key=lambda row: (row.file, row.line))


def _nearest(clips: list[tuple[int, int, int]], start: int, end: int) -> int | None:
    slack = min(_SLACK_MS, (end - start) // 10)
    near = clips[
        bisect.bisect(clips, (start - slack,)) : bisect.bisect(clips, (start + slack + 1,))
    ]
    close = [(abs(first - start), at) for first, last, at in near if abs(last - end) <= slack]
    return min(close)[1] if close else None

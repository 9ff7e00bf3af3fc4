"""The clips under review: the manifest's rows, with the corrections that no run has applied yet."""

import hashlib
import math
import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.doubts import DOUBTS
from audionorm.core.ids import match_key, named_clip_key, stem
from audionorm.core.records import Segment
from audionorm.core.rows import ClipRow
from audionorm.metadata import read_corrections
from audionorm.models import LOOSE
from audionorm.store import CORRECTIONS, ClipLayout, Output, clip_rows
from audionorm.targets import recorded_settings

_Filter = Callable[[ClipRow], object]
_ROW_MEASURES = ("duration", "peak_db", "rms_db", "gain_db")
_ANY_FLAG = "any flag"
_SOURCES_OFFERED = 1001
"""One more than the page offers, so that it can tell when there are too many."""

_FLAG_WEIGHTS = dict.fromkeys(DOUBTS, 4) | {"damaged": 3, "forced_cut": 2}
"""The flags that say most against a clip's text. Any other counts as 1."""


class Clips:
    """One state of an output. The page names a clip by its id, or by its position in `rows`."""

    def __init__(self, output: Output) -> None:
        info = output.info()
        assert info is not None
        self.output = output
        self.info = info
        self.settings = recorded_settings(info, also=("speech", "layout", "track", "text.encoding"))
        self.rows = list(clip_rows(output))
        self.held: set[str] = set()
        """The clips that a correction has taken out of the manifest. Their other labels are not known."""

        self._positions = {row.id: position for position, row in enumerate(self.rows)}
        self.read_corrections()

    def read_corrections(self) -> None:
        """Read corrections.jsonl again."""
        self.corrected: set[str] = set()
        self.unapplied = 0
        self._changes: dict[str, dict[str, Any]] = {}
        lines_applied = self._lines_applied()
        path = self.output.path(CORRECTIONS)
        for correction in read_corrections(path, self.settings.config.text.encoding):
            if not isinstance(correction, Segment):
                continue
            clip_id = stem(match_key(correction.audio))
            self.corrected.add(clip_id)
            if correction.extra.get("drop") and clip_id not in self._positions:
                self._add_held(clip_id)
            is_new = (correction.line or 0) > lines_applied
            if is_new:
                self.unapplied += 1
            if is_new or clip_id in self.held:
                self._changes.setdefault(clip_id, {}).update(correction.extra)

    def _lines_applied(self) -> int:
        """Count the lines that the file had at the last run, which recorded their hash."""
        data = files.read_if_there(self.output.path(CORRECTIONS)) or b""
        if hashlib.sha256(data).hexdigest() == self.info.corrections:
            return len(data)  # No fewer than its lines, in any encoding.
        digest = hashlib.sha256()
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            digest.update(line)
            if digest.hexdigest() == self.info.corrections:
                return number
        return 0

    def _add_held(self, clip_id: str) -> None:
        """Add a row for a dropped clip whose file is still there. Its id gives its times in ms."""
        config = self.settings.config
        layout = ClipLayout(
            scheme=config.layout, extension=config.format, roles=tuple(config.pairs)
        )
        path = layout.paths(clip_id, None, held=True)[0]
        key = named_clip_key(clip_id)
        if not key or not os.path.isfile(self.output.path(path)):
            return
        start_ms, end_ms = map(int, key.split("-")[-2:])
        row = ClipRow(
            id=clip_id,
            path=path,
            sample_rate=1000,
            num_samples=end_ms - start_ms,
            duration=(end_ms - start_ms) / 1000,
            source="",
            start_sample=start_ms,
            pad_samples=0,
            gain_db=0,
            peak_db=0,
            rms_db=0,
            sha256="",
            split="",
            speaker=None,
            text=None,
            flags=(),
            language=None,
            text_source=None,
            extra={},
            scores={},
            channels=1,
            sample_format="",
            labels=(),
            caption=None,
            events=(),
        )
        self._positions[clip_id] = len(self.rows)
        self.rows.append(row)
        self.held.add(clip_id)

    def row(self, clip_id: str) -> ClipRow | None:
        position = self.position(clip_id)
        return None if position is None else self.rows[position]

    def position(self, clip_id: str) -> int | None:
        return self._positions.get(clip_id)

    def labels(self, row: ClipRow) -> dict[str, Any]:
        """What the user can change, as it is now."""
        changes = self._changes.get(row.id, {})
        speaker = changes.get("speaker", row.speaker)
        return {
            "text": changes.get("text", row.text) or None,
            "speaker": None if speaker is None else str(speaker),
            "drop": changes.get("drop", False),
            "accepted": changes.get("drop") is False,
        }

    def _corrected_rows(self) -> list[ClipRow]:
        rows = self.rows.copy()
        for clip_id in self._changes.keys() & self._positions.keys():
            position = self._positions[clip_id]
            labels = self.labels(rows[position])
            rows[position] = replace(rows[position], text=labels["text"], speaker=labels["speaker"])
        return rows

    @cached_property
    def _doubtful_first(self) -> list[int]:
        """The default order. It goes by the manifest alone, so that a correction moves no clip."""
        expects_text = self.settings.target.needs_text or any(row.text for row in self.rows)

        def trust(position: int) -> tuple[bool, bool, float, bool, int, bool, float, float]:
            row = self.rows[position]
            text_match = row.scores.get("text_match", 1)
            return (
                row.id in self.held,
                not row.doubts,
                min(text_match, LOOSE),
                bool(row.text) or not expects_text,
                -sum([_FLAG_WEIGHTS.get(flag, 1) for flag in row.flags]),
                row.text_source != "recognized",
                text_match,
                row.scores.get("background", 5),
            )

        return sorted(range(len(self.rows)), key=trust)

    @cached_property
    def measures(self) -> list[str]:
        """The numbers that clips can be sorted by."""
        return [*_ROW_MEASURES, *sorted({name for row in self.rows for name in row.scores})]

    def choices(self) -> dict[str, list[str]]:
        """The values that the exact filters can take."""
        rows = self._corrected_rows()
        return {
            "speaker": sorted({row.speaker for row in rows if row.speaker}),
            "split": sorted({row.split for row in rows if row.split}),
            "flag": sorted({flag for row in rows for flag in row.flags}),
            "source": sorted({row.source for row in rows if row.source})[:_SOURCES_OFFERED],
        }

    def select(self, query: Mapping[str, str], reviewed: set[str]) -> list[int]:
        """The positions of the clips that pass a query's filters, in its order."""
        rows = self._corrected_rows()
        added_since = range(len(self._doubtful_first), len(rows))
        positions = [*self._doubtful_first, *added_since]
        for test in self._filters(query, reviewed):
            positions = [position for position in positions if test(rows[position])]
        if sort := query.get("sort"):
            positions.sort(key=lambda position: _sort_key(rows[position], sort))
        return positions

    def _filters(self, query: Mapping[str, str], reviewed: set[str]) -> list[_Filter]:
        tests: list[_Filter] = []
        if speaker := query.get("speaker"):
            tests.append(lambda row: row.speaker == speaker)
        if split := query.get("split"):
            tests.append(lambda row: row.split == split)
        if source := query.get("source"):
            tests.append(lambda row: row.source == source)
        if (flag := query.get("flag")) == _ANY_FLAG:
            tests.append(lambda row: row.flags)
        elif flag:
            tests.append(lambda row: flag in row.flags)
        if (status := query.get("status")) == "dropped":
            tests.append(lambda row: self._changes.get(row.id, {}).get("drop"))
        elif status == "unlisted":
            is_listed = self.settings.target.is_listed
            tests.append(lambda row: row.id not in self.held and not is_listed(row))
        elif status == "reviewed":
            tests.append(lambda row: row.id in reviewed)
        elif status:
            tests.append(lambda row: row.id not in reviewed)
        for word in match_key(query.get("filter", "")).split():
            tests.append(partial(_mentions, word))
        return tests


def _mentions(word: str, row: ClipRow) -> bool:
    events = [event["label"] for event in row.events]
    words = [row.text or "", row.caption or "", *row.labels, *events, row.source, row.id]
    return word in match_key(" ".join(words))


def _sort_key(row: ClipRow, sort: str) -> Any:
    """`sort` is `source` or a measure. A minus puts the highest first. Clips without it come last."""
    measure = sort.removeprefix("-")
    if measure == "source":
        return row.source, row.start_sample
    value = getattr(row, measure) if measure in _ROW_MEASURES else row.scores.get(measure)
    if value is None:
        return math.inf
    return -value if sort.startswith("-") else value

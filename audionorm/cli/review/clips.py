"""The clips that an output's last run kept or dropped: their order, their filters and their neighbours."""

import math
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from audionorm.core.doubts import DOUBTS
from audionorm.core.errors import AudionormError
from audionorm.core.ids import clip_key, clip_times, named_clip_key, prefix_of
from audionorm.core.rows import ClipRow, SourceRow
from audionorm.models import LOOSE
from audionorm.store import SOURCES, Output, clip_rows, dropped_clips, read_rows, read_voices
from audionorm.targets import recorded_settings

_SETTINGS = ("speech", "track", "decoder_restarts", "text.encoding", "text.strip_markup")
_ROW_MEASURES = ("duration", "peak_db", "rms_db", "gain_db")
_ANY_FLAG = "any flag"
_MOST_CHOICES = 5000
_NEIGHBOURS = 3
_WAITING_REASONS = ("text_length", "no_text", "no_labels")
"""A clip that was dropped for one of these only waits for the user to type something."""

_FLAG_WEIGHTS = dict.fromkeys(DOUBTS, 4) | {"forced_cut": 2}
"""The flags that say most against a clip's text. Any other counts as 1."""


def span_of(row: ClipRow) -> tuple[float, float]:
    """A clip's start and end, in seconds of its source."""
    end_sample = row.start_sample + row.num_samples - row.pad_samples
    return row.start_sample / row.sample_rate, end_sample / row.sample_rate


def folded(text: str) -> str:
    """The form in which a search compares texts."""
    return unicodedata.normalize("NFKC", text).casefold()


class Clips:
    """The page names a clip by its id, or by its position in `rows`."""

    def __init__(self, output: Output) -> None:
        info = output.info()
        assert info is not None
        self.info = info
        self.settings = recorded_settings(info, also=_SETTINGS)
        self.voices = {voice.voice: voice for voice in read_voices(output)}
        self.dropped = {dropped.clip.id: dropped for dropped in dropped_clips(output)}
        self.rows = [*clip_rows(output), *(dropped.clip for dropped in self.dropped.values())]
        self.positions = {row.id: position for position, row in enumerate(self.rows)}
        self.waiting = {row.id for row in self.rows if self._waits(row)}
        self.source_samples: dict[str, int | None] = {}
        with suppress(AudionormError, OSError):  # Without them, a clip cannot be made longer.
            for source in read_rows(output.path(SOURCES), SourceRow):
                self.source_samples[source.source] = source.total_samples
        self.by_source = defaultdict[str, list[ClipRow]](list)
        for row in sorted(self.rows, key=_start):
            self.by_source[row.source].append(row)
        self.fields = self._fields()
        self.choices = self._choices()
        self._doubtful_first = self._default_order()
        self._searched = [self._words(row, {}) for row in self.rows]

    def row(self, clip_id: str) -> ClipRow | None:
        position = self.positions.get(clip_id)
        return None if position is None else self.rows[position]

    def reason(self, clip_id: str) -> str | None:
        """Why the last run dropped a clip, if it did."""
        return self.dropped[clip_id].reason if clip_id in self.dropped else None

    def is_dropped(self, clip_id: str) -> bool:
        return clip_id in self.dropped and clip_id not in self.waiting

    def _waits(self, row: ClipRow) -> bool:
        if reason := self.reason(row.id):
            return reason in _WAITING_REASONS
        return not self.settings.target.is_listed(row)

    def successor(self, clip_id: str) -> int | None:
        """The position of a clip or, if new cuts have replaced it, of the first in its place."""
        if clip_id in self.positions or not (key := named_clip_key(clip_id)):
            return self.positions.get(clip_id)
        start_ms, end_ms = clip_times(f"{key}-0")
        for position, row in enumerate(self.rows):
            if prefix_of(clip_key(row.id)) == prefix_of(key):
                start, end = span_of(row)
                if start_ms < 1000 * end - 1 and 1000 * start + 1 < end_ms:
                    return position
        return None

    def neighbours(self, row: ClipRow) -> list[ClipRow]:
        """The nearest clips on both sides of a clip, in its channel of its source."""
        siblings = self.by_source[row.source]
        middle = bisect_left(siblings, row.start_sample, key=_start)
        reach = _NEIGHBOURS if row.extra.get("channel") is None else 4 * _NEIGHBOURS
        return [
            other
            for other in siblings[max(0, middle - reach) : middle + reach + 1]
            if other is not row and other.extra.get("channel") == row.extra.get("channel")
        ]

    def _default_order(self) -> list[int]:
        """It goes by the last run alone, so that a correction moves no clip."""
        expects_text = "text" in self.fields

        def trust(position: int) -> tuple[bool, bool, float, bool, int, bool, float, float]:
            row = self.rows[position]
            text_match = row.scores.get("text_match", 1)
            return (
                row.id not in self.waiting,
                row.id in self.dropped,
                min(text_match, LOOSE),
                bool(row.text) or not expects_text,
                -sum([_FLAG_WEIGHTS.get(flag, 1) for flag in row.flags]),
                row.text_source != "recognized",
                text_match,
                row.scores.get("background", 5),
            )

        return sorted(range(len(self.rows)), key=trust)

    def _fields(self) -> list[str]:
        """The boxes that this set needs. Where nothing tells, that is all of them."""
        target = self.settings.target
        is_used = {
            "text": target.needs_text or any(row.text for row in self.rows),
            "caption": target.takes_captions or any(row.caption for row in self.rows),
            "labels": target.needs_labels or any(row.labels for row in self.rows),
        }
        return [name for name, used in is_used.items() if used] or list(is_used)

    def _choices(self) -> dict[str, list[str]]:
        """The values of the exact filters, the labels in use, and the measures to sort by."""
        rows = self.rows
        reasons = {dropped.reason for dropped in self.dropped.values()}
        values = {
            "speaker": {row.speaker or "" for row in rows},
            "split": {row.split for row in rows},
            "flag": {flag for row in rows for flag in row.flags} | reasons,
            "labels": {label for row in rows for label in row.labels},
            "sort": {*_ROW_MEASURES, *(name for row in rows for name in row.scores)},
        }
        return {name: sorted(used - {""})[:_MOST_CHOICES] for name, used in values.items()}

    def _words(self, row: ClipRow, changes: Mapping[str, Any]) -> str:
        """All that a search finds a clip by."""
        words = [changes.get(name, getattr(row, name)) for name in ("text", "caption", "speaker")]
        words += changes.get("labels", row.labels)
        words += [part.get("text") for part in changes.get("cuts") or ()]
        words += [event["label"] for event in row.events]
        words += [*row.flags, self.reason(row.id), row.source, row.id]
        return folded(" ".join([str(word) for word in words if word]))

    def select(
        self, query: Mapping[str, str], changes: Mapping[str, Mapping[str, Any]]
    ) -> list[int]:
        """The positions of the clips that pass a query's filters, in its order.

        `changes` are the corrections that no run has applied, by clip.
        """
        rows, positions = self.rows, self._doubtful_first.copy()
        if words := folded(query.get("filter", "")).split():
            searched = self._searched.copy()
            for clip_id in changes.keys() & self.positions.keys():
                position = self.positions[clip_id]
                searched[position] = self._words(rows[position], changes[clip_id])
            for word in words:
                positions = [position for position in positions if word in searched[position]]
        for test in self._filters(query, changes):
            positions = [position for position in positions if test(rows[position])]
        if sort := query.get("sort"):
            positions.sort(key=lambda position: _sort_key(rows[position], sort))
        return positions

    def _filters(
        self, query: Mapping[str, str], changes: Mapping[str, Mapping[str, Any]]
    ) -> list[Callable[[ClipRow], object]]:
        tests: list[Callable[[ClipRow], object]] = []
        if speaker := query.get("speaker"):
            tests.append(lambda row: changes.get(row.id, {}).get("speaker", row.speaker) == speaker)
        if split := query.get("split"):
            tests.append(lambda row: row.split == split)
        if source := query.get("source"):
            tests.append(lambda row: row.source == source)
        if (flag := query.get("flag")) == _ANY_FLAG:
            tests.append(lambda row: row.flags)
        elif flag:
            tests.append(lambda row: flag in row.flags or flag == self.reason(row.id))
        return tests


def _start(row: ClipRow) -> int:
    return row.start_sample


def _sort_key(row: ClipRow, sort: str) -> Any:
    """`sort` is `source` or a measure. A minus puts the highest first. Clips without it come last."""
    measure = sort.removeprefix("-")
    if measure == "source":
        return row.source, row.start_sample
    value = getattr(row, measure) if measure in _ROW_MEASURES else row.scores.get(measure)
    if value is None:
        return math.inf
    return -value if sort.startswith("-") else value

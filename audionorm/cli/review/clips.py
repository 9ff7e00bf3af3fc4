"""The clips under review: the manifest's rows, with the corrections that no run has applied yet."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from audionorm.core import files
from audionorm.core.ids import match_key, named_clip_key, stem
from audionorm.core.records import Clip, Segment
from audionorm.core.rows import ClipRow
from audionorm.metadata import read_corrections
from audionorm.models import LOOSE
from audionorm.store import CORRECTIONS, ClipLayout, Output, clip_rows
from audionorm.targets import recorded_settings

MEASURES = ("duration", "peak_db", "rms_db", "gain_db")
ANY_FLAG = "any flag"
_DOUBT = {"text_rate": 4, "cut_in_speech": 4, "markup": 4, "damaged": 3, "forced_cut": 2}
"""The flags that say most against a clip's text. Any other counts as 1."""


class Clips:
    """One state of an output. A clip is known by its position in `rows`."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self.settings = recorded_settings(
            output.info(), also=("speech", "layout", "track", "text.encoding")
        )
        self.rows = list(clip_rows(output))
        info = output.info()
        assert info is not None
        self.info = info
        self.held = set[str]()
        """The clips that a correction has taken out of the manifest. Their other labels are not known."""
        self._positions = {row.id: at for at, row in enumerate(self.rows)}
        self.read_corrections()

    def read_corrections(self) -> None:
        path, applied = self.output.path(CORRECTIONS), self._lines_applied()
        rows = read_corrections(path, self.settings.config.text.encoding)
        self._changes, self.corrected = dict[str, dict[str, Any]](), set[str]()
        self.unapplied = 0
        for row in (row for row in rows if isinstance(row, Segment)):
            name, is_new = stem(match_key(row.audio)), (row.line or 0) > applied
            self.corrected.add(name)
            self.unapplied += is_new
            if row.extra.get("drop") and name not in self._positions:
                self._add_held(name)
            if is_new or name in self.held:
                self._changes.setdefault(name, {}).update(row.extra)

    def _lines_applied(self) -> int:
        """How many lines the file had at the last run, which recorded their hash."""
        digest, data = hashlib.sha256(), files.read_if_there(self.output.path(CORRECTIONS)) or b""
        if hashlib.sha256(data).hexdigest() == (recorded := self.info.corrections):
            return len(data)
        for number, line in enumerate(data.splitlines(keepends=True), 1):
            digest.update(line)
            if digest.hexdigest() == recorded:
                return number
        return 0

    def _add_held(self, name: str) -> None:
        config, key = self.settings.config, named_clip_key(name)
        layout = ClipLayout(
            scheme=config.layout, extension=config.format, roles=tuple(config.pairs)
        )
        path = layout.paths(Clip(id=name, start=0, end=0, drop_reason="drop_list"), None)[0]
        if key and os.path.isfile(self.output.path(path)):
            start, length = int(key[-19:-10]), int(key[-9:]) - int(key[-19:-10])
            row = ClipRow(
                id=name, path=path, sample_rate=1000, num_samples=length, duration=length / 1000,
                source="", start_sample=start, pad_samples=0, gain_db=0, peak_db=0, rms_db=0,
                sha256="", split="", speaker=None, text=None, flags=(),
            )  # fmt: skip
            self._positions[name] = len(self.rows)
            self.rows.append(row)
            self.held.add(name)

    def row(self, name: str) -> ClipRow | None:
        return self.rows[self._positions[name]] if name in self._positions else None

    def position(self, name: str) -> int | None:
        return self._positions.get(name)

    def labels(self, row: ClipRow) -> dict[str, Any]:
        """What the user can change, as it is now."""
        own = {"text": row.text, "speaker": row.speaker, "drop": False} | self._changes.get(
            row.id, {}
        )
        speaker = None if own["speaker"] is None else str(own["speaker"])
        return {"text": own["text"] or None, "speaker": speaker, "drop": own["drop"]}

    def _current(self) -> list[ClipRow]:
        rows = self.rows.copy()
        for at in (self._positions[name] for name in self._changes if name in self._positions):
            labels = self.labels(rows[at])
            rows[at] = replace(rows[at], text=labels["text"], speaker=labels["speaker"])
        return rows

    @cached_property
    def _by_doubt(self) -> list[int]:
        """It goes by the manifest alone, so that a correction does not move its clip."""
        any_text = self.settings.profile.needs_text or any(row.text for row in self.rows)

        def trust(row: ClipRow) -> tuple[bool, float, bool, int, bool, float]:
            match = row.scores.get("text_match", 1)
            return (
                row.id in self.held, min(match, LOOSE), bool(row.text) or not any_text,
                -sum([_DOUBT.get(flag, 1) for flag in row.flags]), row.text_source != "recognized", match,
            )  # fmt: skip

        return sorted(range(len(self.rows)), key=list(map(trust, self.rows)).__getitem__)

    @cached_property
    def measures(self) -> list[str]:
        return [*MEASURES, *sorted({name for row in self.rows for name in row.scores})]

    def choices(self) -> dict[str, list[str]]:
        """The values that the exact filters can take."""
        rows = self._current()
        return {
            "speaker": sorted({row.speaker for row in rows if row.speaker}),
            "split": sorted({row.split for row in rows if row.split}),
            "flag": sorted({flag for row in rows for flag in row.flags}),
            "source": sorted({row.source for row in rows if row.source})[:1001],
        }

    def select(self, query: Mapping[str, str], reviewed: set[str]) -> list[int]:
        """The positions of the clips that pass a query's filters, in its order."""
        rows, order = (
            self._current(),
            self._by_doubt + list(range(len(self._by_doubt), len(self.rows))),
        )
        for name in ("speaker", "split", "source"):
            if wanted := query.get(name):
                order = [at for at in order if getattr(rows[at], name) == wanted]
        if flag := query.get("flag"):
            order = [
                at
                for at in order
                if flag in rows[at].flags or (flag == ANY_FLAG and rows[at].flags)
            ]
        if (status := query.get("status")) == "dropped":
            order = [at for at in order if self._changes.get(rows[at].id, {}).get("drop")]
        elif status:
            order = [at for at in order if (rows[at].id in reviewed) == (status == "reviewed")]
        for word in match_key(query.get("filter", "")).split():
            order = [
                at
                for at in order
                if word in match_key(f"{rows[at].text or ''} {rows[at].source} {rows[at].id}")
            ]
        return self._sorted(order, rows, query.get("sort", ""))

    def _sorted(self, order: list[int], rows: list[ClipRow], sort: str) -> list[int]:
        """`sort` is `source` or a measure. A minus puts the highest first. Clips without it come last."""
        measure, sign = sort.removeprefix("-"), -1 if sort.startswith("-") else 1
        if measure == "source":
            order.sort(key=lambda at: (rows[at].source, rows[at].start_sample))
        elif measure in MEASURES:
            order.sort(key=lambda at: sign * getattr(rows[at], measure))
        elif measure:
            order.sort(key=lambda at: sign * rows[at].scores.get(measure, sign * 1e9))
        return order

    def state_of_corrections(self) -> Iterator[object]:
        """It changes with corrections.jsonl, which others may write to as well."""
        with suppress(OSError):
            status = os.stat(self.output.path(CORRECTIONS))
            yield from (status.st_size, status.st_mtime_ns, status.st_ino)

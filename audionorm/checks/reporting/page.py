"""Gather what the report shows, in bounded memory, and fill its template."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from audionorm.checks.coverage import Coverage, coverage_of
from audionorm.checks.reporting.paths import ShortPaths, paths_in
from audionorm.checks.reporting.template import embedded, fill_template
from audionorm.core.findings import Finding, grouped, jsonable
from audionorm.core.rows import ClipRow, Event, SourceRow
from audionorm.core.shares import input_seconds, percents
from audionorm.core.verdict import Verdict
from audionorm.store import REPORT, DatasetInfo, Output
from audionorm.targets import Settings

TABLE_ROWS = 20_000
_TABLE_BYTES = 6_000_000
_TEXT_CHARACTERS = 300
_EVENTS_OF_A_CLIP = 20
_FINDINGS_OF_A_KIND = 50
_PROBLEM_FILES = 500
_WITHOUT_CLIPS = ("failed", "dropped", "skipped")
_BARS = 100
UNLISTED = "unlisted"
_OUR_TITLE = b"<title>audionorm report</title>"

_SecondsBySplit = dict[str, dict[str, float]]


class TableRow(NamedTuple):
    """A clip. `address` is a URL, absolute or relative to the report."""

    id: str
    address: str
    seconds: float
    peak_db: float | None
    speaker: str | None
    split: str
    flags: tuple[str, ...]
    text: str | None
    source: str
    rms_db: float | None = None
    start: float | None = None
    labels: tuple[str, ...] = ()
    caption: str | None = None
    events: tuple[Event, ...] = ()


class Page:
    """A report's data. The charts count every clip, and the table takes flagged clips first."""

    def __init__(
        self,
        title: str,
        settings: Settings,
        verdict: Verdict,
        coverage: Coverage,
        paths: ShortPaths,
        steps: Sequence[str] = (),
    ) -> None:
        self._paths = paths
        chunk = settings.recipe.chunk
        least_peak = settings.recipe.level.min_peak_db
        lengths = [limit for limit in (chunk.shortest, chunk.longest) if 2 < limit < 2**30]
        self.data: dict[str, Any] = {
            "title": paths.in_sentence(title),
            "profile": settings.config.profile,
            "exitCode": verdict.exit_code,
            "verdict": verdict.text,
            "checked": coverage.checked,
            "notChecked": coverage.not_checked,
            "steps": list(map(paths.in_sentence, steps)),
            "findings": [
                {"count": total, "items": list(map(self._shown_finding, some))}
                for total, some in grouped(verdict.findings, _FINDINGS_OF_A_KIND)
            ],
            "durationLimits": [length / settings.recipe.output.sample_rate for length in lengths],
            "levelLimits": [] if least_peak is None else [least_peak],
        }
        self._durations: Counter[int] = Counter()
        self._levels: Counter[int] = Counter()
        self._speakers: _SecondsBySplit = defaultdict(lambda: defaultdict(float))
        self._classes: _SecondsBySplit = defaultdict(lambda: defaultdict(float))
        self._formats: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0])
        self._problems: dict[str, list[tuple[str | None, ...]]] = {
            status: [] for status in _WITHOUT_CLIPS
        }
        self._problem_count = 0
        self._flagged: list[TableRow] = []
        self._plain: list[TableRow] = []

    def _shown_finding(self, finding: Finding) -> dict[str, Any]:
        return finding.to_dict() | {
            "path": finding.path and self._paths.of_path(finding.path),
            "message": self._paths.in_sentence(finding.message),
            "fix": self._paths.in_sentence(finding.fix),
        }

    def _shown_text(self, text: str | None) -> str | None:
        if not text:
            return text
        text = self._paths.in_text(text)
        return text if len(text) <= _TEXT_CHARACTERS else f"{text[:_TEXT_CHARACTERS]}…"

    def add_clip(self, row: TableRow) -> None:
        """Count a clip, and keep it for the table if there is room."""
        self._durations[round(row.seconds * 100)] += 1
        if row.peak_db is not None:
            self._levels[math.floor(row.peak_db)] += 1
        self._speakers[row.speaker or ""][row.split] += row.seconds
        for label in row.labels:
            self._classes[label][row.split] += row.seconds
        kept = self._flagged if row.flags else self._plain
        if len(kept) >= TABLE_ROWS:
            return
        shown = row._replace(
            id=self._paths.of_path(row.id),
            source=self._paths.of_path(row.source),
            speaker=row.speaker and self._paths.of_path(row.speaker),
            text=self._shown_text(row.text),
            labels=tuple(map(self._paths.in_text, row.labels)),
            caption=self._shown_text(row.caption),
            events=row.events[:_EVENTS_OF_A_CLIP],
        )
        kept.append(shown)

    def add_format(
        self, codec: str | None, rate: int, channels: int | None, seconds: float
    ) -> None:
        """Count an input file."""
        sums = self._formats[codec, rate, channels]
        sums[0] += 1
        sums[1] += seconds

    def add_problem(self, name: str, status: str, reason: str | None, message: str | None) -> None:
        """Count a file that gave no clip."""
        self._problem_count += 1
        if len(self._problems[status]) < _PROBLEM_FILES:
            message = message and self._paths.in_sentence(message)
            self._problems[status].append((self._paths.of_path(name), status, reason, message))

    def _table(self) -> list[TableRow]:
        rows = (self._flagged + self._plain)[:TABLE_ROWS]
        while len(embedded(rows)) > _TABLE_BYTES:
            rows = rows[: len(rows) * 3 // 4]
        return rows

    def _bars(self, seconds_by_name: _SecondsBySplit) -> list[tuple[str, dict[str, float]]]:
        """The speakers or classes with most audio, and one row for all others."""
        rows = sorted(seconds_by_name.items(), key=lambda item: (-sum(item[1].values()), item[0]))
        shown, others = rows[:_BARS], rows[_BARS:]
        shown = [(self._paths.of_path(name), splits) for name, splits in shown]
        if others:
            total: dict[str, float] = defaultdict(float)
            for _, splits in others:
                for split, seconds in splits.items():
                    total[split] += seconds
            shown.append((f"{len(others):,} others", total))
        return shown

    def render(self) -> bytes:
        """The page."""
        formats = [(*kind, *sums) for kind, sums in self._formats.items()]
        counted = {
            "clips": self._durations.total(),
            "speakers": self._bars(self._speakers),
            "classes": self._bars(self._classes),
            "formats": sorted(formats, key=lambda row: -row[-1])[:30],
            "problems": [row for rows in self._problems.values() for row in rows],
            "problemCount": self._problem_count,
        }
        data = jsonable(self.data | counted) | {
            "durations": sorted(self._durations.items()),
            "levels": sorted(self._levels.items()),
            "table": self._table(),
        }
        return fill_template(os.path.dirname(__file__), "report", data)


def report_name(output: Output) -> str:
    """report.html or, if the user has put another file there, a name beside it."""
    name = REPORT
    while os.path.lexists(output.path(name)):
        with suppress(OSError), open(output.path(name), "rb") as file:
            if _OUR_TITLE in file.read(2000):
                break
        name = name.replace(".html", ".new.html")
    return name


def page_of_output(
    output: Output,
    settings: Settings,
    info: DatasetInfo,
    verdict: Verdict,
    clips: Iterable[ClipRow],
    sources: Iterable[SourceRow],
) -> bytes:
    """The report of a finished output."""
    coverage = coverage_of(settings.target, info.totals, info.settings)
    paths = ShortPaths([output.root, *paths_in(info.settings), *paths_in(info.history)])
    page = Page(os.path.basename(output.root), settings, verdict, coverage, paths)
    by_fate = input_seconds(info.totals)
    page.data |= {
        "rate": None if settings.config.keeps_rate else settings.config.output_rate,
        "format": f"{settings.config.channels.replace('split', 'mono')} {settings.config.sample_format}",
        "hours": [(fate, by_fate[fate], percent) for fate, percent in percents(by_fate).items()],
        "isOutput": True,
    }
    for row in clips:
        address = row.path if row.path.isascii() else quote(row.path)
        split = row.split if settings.target.is_listed(row) else UNLISTED
        shown = TableRow(
            id=row.id,
            address=address,
            seconds=row.duration,
            peak_db=row.peak_db,
            text=row.text,
            speaker=row.speaker,
            split=split,
            flags=row.flags,
            source=row.source,
            rms_db=row.rms_db,
            start=round(row.start_sample / row.sample_rate, 2),
            labels=row.labels,
            caption=row.caption,
            events=row.events,
        )
        page.add_clip(shown)
    for source in sources:
        if source.source_rate and source.source_samples:
            seconds = source.source_samples / source.source_rate
            page.add_format(source.codec, source.source_rate, source.channels, seconds)
        if source.status in _WITHOUT_CLIPS:
            page.add_problem(source.source, source.status, source.reason, source.message)
    return page.render()

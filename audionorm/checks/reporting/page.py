"""Gather what the report shows, in bounded memory, and fill its template."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from audionorm.checks.coverage import Coverage
from audionorm.checks.reporting.paths import ShortPaths
from audionorm.checks.reporting.table import ClipTable, TableRow
from audionorm.checks.reporting.template import fill_template
from audionorm.core.findings import Finding, grouped, jsonable
from audionorm.core.verdict import Verdict
from audionorm.targets import Settings

UNLISTED = "unlisted"
"""Stands for the split of a clip that the trainer is not given."""

_FINDINGS_OF_A_KIND = 50
_PROBLEM_FILES = 500
_WITHOUT_CLIPS = ("failed", "dropped", "skipped")
_BARS = 100

_SecondsBySplit = dict[str, dict[str, float]]


class Page:
    """A report's data. The charts count every clip, and the table holds those that fit."""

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
            "durationLimits": [length / settings.recipe.output.sample_rate for length in lengths],
            "levelLimits": [] if least_peak is None else [least_peak],
        }
        self._groups = grouped(verdict.findings, _FINDINGS_OF_A_KIND)
        self._linked_clips: dict[Finding, int] = {}
        self._table = ClipTable(paths)
        self._clips = 0
        self._durations: Counter[int] = Counter()
        self._levels: Counter[int] = Counter()
        self._speakers: _SecondsBySplit = defaultdict(lambda: defaultdict(float))
        self._classes: _SecondsBySplit = defaultdict(lambda: defaultdict(float))
        self._formats: dict[tuple[Any, ...], list[float]] = defaultdict(lambda: [0, 0.0])
        self._problems: dict[str, list[tuple[str | None, ...]]] = {
            status: [] for status in _WITHOUT_CLIPS
        }
        self._problem_count = 0

    @property
    def findings(self) -> list[Finding]:
        """Those that the page shows: the first of each kind."""
        return [finding for _, first_few in self._groups for finding in first_few]

    def _shown_finding(self, finding: Finding) -> dict[str, Any]:
        return finding.to_dict() | {
            "path": finding.path and self._paths.of_path(finding.path),
            "message": self._paths.in_sentence(finding.message),
            "fix": self._paths.in_sentence(finding.fix),
            "clip": self._linked_clips.get(finding),
        }

    def add_clip(self, row: TableRow, findings: Iterable[Finding]) -> None:
        """Count a clip. Each of the `findings` about it links to it, unless it has a link already."""
        self._durations[round(row.seconds * 100)] += 1
        if row.peak_db is not None:
            self._levels[math.floor(row.peak_db)] += 1
        self._speakers[row.speaker or ""][row.split] += row.seconds
        for label in row.labels:
            self._classes[label][row.split] += row.seconds
        unlinked = [finding for finding in findings if finding not in self._linked_clips]
        self._linked_clips |= dict.fromkeys(unlinked, self._clips)
        self._table.add(replace(row, position=self._clips), is_linked=bool(unlinked))
        self._clips += 1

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
            "findings": [
                {"count": total, "items": list(map(self._shown_finding, first_few))}
                for total, first_few in self._groups
            ],
            "clips": self._clips,
            "speakers": self._bars(self._speakers),
            "classes": self._bars(self._classes),
            "formats": sorted(formats, key=lambda row: -row[-1])[:30],
            "problems": [row for rows in self._problems.values() for row in rows],
            "problemCount": self._problem_count,
        }
        data = jsonable(self.data | counted) | {
            "durations": sorted(self._durations.items()),
            "levels": sorted(self._levels.items()),
            "table": self._table.rows(),
        }
        return fill_template(data)

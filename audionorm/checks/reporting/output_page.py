"""The report of an output."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote

from audionorm.checks.coverage import coverage_of
from audionorm.checks.reporting.page import UNLISTED, Page
from audionorm.checks.reporting.paths import ShortPaths, paths_in
from audionorm.checks.reporting.table import TableRow
from audionorm.core.doubts import DOUBTS
from audionorm.core.findings import Finding
from audionorm.core.ids import as_text
from audionorm.core.rows import ClipRow, SourceRow
from audionorm.core.shares import input_seconds, percents
from audionorm.core.verdict import Verdict
from audionorm.store import REPORT, DatasetInfo, Output
from audionorm.targets import Settings

_OUR_TITLE = b"<title>audionorm report</title>"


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
    config = settings.config
    coverage = coverage_of(settings.target, info.totals, info.settings)
    paths = ShortPaths([output.root, *paths_in(info.settings), *paths_in(info.history)])
    page = Page(os.path.basename(output.root), settings, verdict, coverage, paths)
    by_fate = input_seconds(info.totals)
    page.data |= {
        "rate": None if config.keeps_rate else config.output_rate,
        "format": f"{config.channels.replace('split', 'mono')} {config.sample_format}",
        "hours": [(fate, by_fate[fate], percent) for fate, percent in percents(by_fate).items()],
        "isOutput": True,
    }
    links = _FindingLinks(page.findings, info.settings.get("input"))
    for source in sources:
        links.add_source(source.source)
        if source.source_rate and source.source_samples:
            seconds = source.source_samples / source.source_rate
            page.add_format(source.codec, source.source_rate, source.channels, seconds)
        if source.status != "ok" and source.reason != "used":  # A transcript that was read.
            page.add_problem(source.source, source.status, source.reason, source.message)
    for row in clips:
        shown = TableRow(
            id=row.id,
            address=row.path if row.path.isascii() else quote(row.path),
            seconds=row.duration,
            peak_db=row.peak_db,
            text=row.text,
            speaker=row.speaker,
            split=row.split if settings.target.is_listed(row) else UNLISTED,
            flags=row.flags,
            source=row.source,
            rms_db=row.rms_db,
            start=round(row.start_sample / row.sample_rate, 2),
            labels=row.labels,
            caption=row.caption,
            events=row.events,
        )
        page.add_clip(shown, links.findings_of(row))
    return page.render()


class _FindingLinks:
    """Tells which findings are about a clip: those that name its file, or its source and its flag.

    Findings hold whole paths, and rows only names. So a path belongs to the source with the
    longest name that it ends in. All sources must be added first, also those that gave no clip.
    """

    def __init__(self, findings: Iterable[Finding], inputs: object) -> None:
        folder = as_text(inputs) + os.sep if isinstance(inputs, str) else ""
        self._by_ending: dict[str, list[Finding]] = defaultdict(list)
        self._source_of: dict[str | None, str] = {}
        for finding in findings:
            parts = (finding.path or "").removeprefix(folder).split(os.sep)
            for first in range(len(parts)):
                self._by_ending["/".join(parts[first:])].append(finding)

    def add_source(self, name: str) -> None:
        for finding in self._by_ending.get(name, ()):
            if len(name) > len(self._source_of.get(finding.path, "")):
                self._source_of[finding.path] = name

    def findings_of(self, row: ClipRow) -> Iterator[Finding]:
        yield from self._by_ending.get(row.path, ())
        if row.source not in self._by_ending:
            return
        flags = {*row.flags, *(code for code, doubt in DOUBTS.items() if doubt.flag in row.flags)}
        findings = [
            finding
            for finding in self._by_ending.get(row.source, ())
            if finding.code in flags and self._source_of.get(finding.path) == row.source
        ]
        for finding in findings:
            # Where a source has several findings of one code, each quotes its clip's text.
            is_alone = sum(other.code == finding.code for other in findings) == 1
            if is_alone or (row.text and row.text[:60] in finding.message):
                yield finding

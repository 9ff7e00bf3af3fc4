"""The page that `audit --report` writes."""

import os
from collections import defaultdict
from urllib.parse import quote

from audionorm.checks.collect import Collection
from audionorm.checks.coverage import Coverage
from audionorm.checks.probing import Inspected
from audionorm.checks.reporting.output_page import report_name
from audionorm.checks.reporting.page import UNLISTED, Page
from audionorm.checks.reporting.paths import ShortPaths, paths_in
from audionorm.checks.reporting.table import TableRow
from audionorm.core import files
from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.findings import Finding
from audionorm.core.ids import as_text, raw_bytes
from audionorm.core.index import Table
from audionorm.core.input_paths import is_url
from audionorm.core.records import Failure
from audionorm.core.verdict import Verdict
from audionorm.store import Output
from audionorm.targets import Settings


def check_report_path(report: str) -> None:
    """Raise ConfigError if the page would replace an output's report, or a file that is no page."""
    if os.path.lexists(report) and not report.lower().endswith((".html", ".htm")):
        raise ConfigError(f"The report would replace {report}. Give a name that ends in .html.")
    folder, name = os.path.split(os.path.realpath(report))
    output = Output(folder)
    if output.exists() and name.lower() == report_name(output):
        raise ConfigError(f"{report} is the output's own report. Give another name, as audit.html.")


def write_audit_report(
    report: str,
    audited_path: str,
    collection: Collection,
    inspected: Inspected,
    settings: Settings,
    verdict: Verdict,
    coverage: Coverage,
    steps: list[str],
) -> None:
    """Write the page to the path `report`, with a row for each item."""
    paths = ShortPaths([*_folders_of_audio(collection), *paths_in(settings.describe())])
    if steps:
        steps = [*steps, "Paths are shortened here. The terminal gives the commands in full."]
    page = Page(f"Audit of {audited_path}", settings, verdict, coverage, paths, steps)
    folder = os.path.dirname(os.path.abspath(report))
    codes = Table(str)
    for finding in verdict.findings:
        codes.add(finding.path or "", finding.code)
    shown_findings = defaultdict[str | None, list[Finding]](list)
    for finding in page.findings:
        shown_findings[finding.path].append(finding)
    for item in collection.items:
        path, name = item.file.path, as_text(item.file.name)
        info = inspected.of(path)
        if isinstance(info, Failure):
            page.add_problem(name, "failed", info.reason, info.message)
            continue
        page.add_format(info.codec, info.sample_rate, info.channels, info.seconds)
        row = TableRow(
            id=name,
            address="" if item.file.stored or is_url(path) else _address(path, folder),
            seconds=info.seconds,
            peak_db=info.peak_db,
            speaker=item.row.speaker,
            split=UNLISTED if collection.is_unlisted(item) else item.split,
            flags=tuple(dict.fromkeys(codes.get(as_text(path)))),
            text=item.row.text,
            source="",
            labels=item.row.labels,
            caption=item.row.caption,
        )
        page.add_clip(row, shown_findings.get(as_text(path), ()))
    with writing_to(report):
        files.write_whole(os.path.abspath(report), page.render())


def _folders_of_audio(collection: Collection) -> list[str]:
    if collection.output:
        return [collection.output.root]
    if not collection.lists:
        return collection.folders
    listed = {os.path.dirname(item.file.path) for item in collection.items}
    try:
        return [*collection.folders, os.path.commonpath(list(listed))]
    except ValueError:  # There are none, or they lie on several drives.
        return collection.folders


def _address(path: str, folder: str) -> str:
    """A file's URL from the report's folder, so that the two can be moved or served together."""
    try:
        return "./" + quote(raw_bytes(os.path.relpath(path, folder).replace(os.sep, "/")))
    except ValueError:  # On Windows, no relative path leads to another drive.
        return ""

"""`report`: write an output's report.html again."""

import msgspec

from audionorm import files
from audionorm.errors import writing_to
from audionorm.findings import Finding, Result
from audionorm.reporting.page import page_of_output
from audionorm.rows import SourceRow
from audionorm.settings import recorded_settings
from audionorm.store.manifest import clip_rows, read_rows
from audionorm.store.output import REPORT, SOURCES, Output


def rewrite_report(folder: str) -> Result:
    """Write the report from the output's own files, so the input is not needed."""
    output = Output(folder)
    output.require_existing()
    if unfinished := output.incomplete():
        return Result("report", 1, (unfinished,))
    description = output.description() or {}
    findings = msgspec.convert(description["findings"], list[Finding])
    with writing_to(output.root):
        settings, sources = (
            recorded_settings(description),
            read_rows(output.path(SOURCES), SourceRow),
        )
        page = page_of_output(output, settings, description, findings, clip_rows(output), sources)
        files.write_whole(output.path(REPORT), page)
    return Result("report", totals=description["totals"], details={"report": output.path(REPORT)})

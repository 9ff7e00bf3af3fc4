"""`report`: write an output's report.html again."""

import msgspec

from audionorm.errors import writing_to
from audionorm.profiles.settings import recorded_settings
from audionorm.records import Finding, Result, SourceRow
from audionorm.reporting.page import page_of_output
from audionorm.store import files
from audionorm.store.manifest import clip_rows, read_rows
from audionorm.store.output import REPORT, SOURCES, Output


def rewrite_report(folder: str) -> Result:
    """The report is made from the output's own files, so the input is not needed."""
    output = Output(folder)
    output.require_existing()
    if unfinished := output.incomplete():
        return Result("report", 1, (unfinished,))
    description = output.description() or {}
    findings = msgspec.convert(description["findings"], list[Finding])
    with writing_to(output.root):
        sources = read_rows(output.path(SOURCES), SourceRow)
        page = page_of_output(
            output,
            recorded_settings(description),
            description,
            findings,
            clip_rows(output),
            sources,
        )
        files.write_whole(output.path(REPORT), page)
    return Result("report", totals=description["totals"], details={"report": output.path(REPORT)})

"""Write an output's report again: for `report`, and after `verify`."""

import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice

from audionorm.checks.reporting.output_page import page_of_output, report_name
from audionorm.core import files
from audionorm.core.errors import AudionormError, writing_to
from audionorm.core.findings import Finding, Result
from audionorm.core.rows import SourceRow
from audionorm.core.shares import failed_share
from audionorm.core.spool import PAGE
from audionorm.core.verdict import judge
from audionorm.store import (
    SOURCES,
    ManifestRows,
    Output,
    VerifyRecord,
    findings_of_run,
    input_errors,
    read_rows,
)
from audionorm.targets import recorded_settings


def rewrite_report(folder: str) -> Result:
    """Write the report from the output's own files, so the input is not needed."""
    output = Output(folder)
    output.require_existing()
    if unfinished := output.incomplete():
        return Result("report", 1, (unfinished,))
    info = output.info()
    assert info is not None
    rows = ManifestRows(output)
    settings = recorded_settings(info)
    path = output.path(report_name(output))
    too_many_failed = failed_share(info.totals) > settings.config.max_failed
    deque(rows, maxlen=0)  # Reading the rows finds the broken ones.
    findings = chain(VerifyRecord(output).findings(), findings_of_run(output, info), rows.findings)
    verdict = judge(findings, settings.config.ignore, too_many_failed=too_many_failed)
    with writing_to(output.root):
        sources = read_rows(output.path(SOURCES), SourceRow)
        files.write_whole(path, page_of_output(output, settings, info, verdict, rows, sources))
    return Result("report", totals=info.totals, details={"report": path})


def update_report(output: Output, shard: str, findings: Sequence[Finding]) -> None:
    """Put what `verify` found, beyond what the run did, into the report, if there is one."""
    new = dict.fromkeys(islice(findings, PAGE))
    if new and (info := output.info()):
        for known in chain(findings_of_run(output, info), input_errors(output)):
            new.pop(known, None)
    changed = VerifyRecord(output).save_findings(shard, list(new))
    if changed and os.path.exists(output.path(report_name(output))):
        with suppress(AudionormError):  # A check must work on an output that is read-only.
            rewrite_report(output.root)

"""An output's findings: all of them in findings.jsonl, and the first of each kind in dataset.json."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from audionorm.core.findings import Finding, grouped
from audionorm.store.info import DatasetInfo
from audionorm.store.manifest import scan_rows
from audionorm.store.output import FINDINGS, Output

_MOST_OF_A_CODE = 100


def first_errors(findings: Iterable[Finding]) -> list[Finding]:
    """As many errors of each code as dataset.json holds."""
    errors = (finding for finding in findings if finding.severity == "error")
    return [finding for _, first_few in grouped(errors, _MOST_OF_A_CODE) for finding in first_few]


def input_errors(output: Output) -> Iterator[Finding]:
    """The last run's errors that a check of its output would not find again."""
    if info := output.info():
        for finding in info.input_errors:
            yield replace(finding, fix=f"{finding.fix} Then run `audionorm normalize` again.")


def describe_findings(findings: Iterable[Finding]) -> dict[str, Any]:
    """The keys `findings` and `finding_counts` of dataset.json."""
    findings_shown: list[Finding] = []
    counts: dict[str, dict[str, int]] = {}
    for total, first_few in grouped(findings, _MOST_OF_A_CODE):
        findings_shown += first_few
        counts.setdefault(first_few[0].severity, {})[first_few[0].code] = total
    return {"findings": findings_shown, "finding_counts": counts}


def findings_of_run(output: Output, info: DatasetInfo) -> Iterator[Finding]:
    """All that an output's last run found."""
    total = sum(sum(by_code.values()) for by_code in info.finding_counts.values())
    if total > len(info.findings) and os.path.isfile(output.path(FINDINGS)):
        return scan_rows(output.path(FINDINGS), Finding)
    return iter(info.findings)

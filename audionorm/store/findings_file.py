"""An output's findings: all of them in findings.jsonl, and the first of each kind in dataset.json."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from audionorm.core.findings import Finding, grouped
from audionorm.store.info import DatasetInfo
from audionorm.store.manifest import scan_rows
from audionorm.store.output import FINDINGS, Output

IN_THE_DESCRIPTION = 100


def describe_findings(findings: Iterable[Finding]) -> dict[str, Any]:
    """The keys `findings` and `finding_counts` of dataset.json."""
    groups, counts = grouped(findings, IN_THE_DESCRIPTION), dict[str, dict[str, int]]()
    for total, (first, *_) in groups:
        counts.setdefault(first.severity, {})[first.code] = total
    return {"findings": [each for _, some in groups for each in some], "finding_counts": counts}


def findings_of_run(output: Output, info: DatasetInfo) -> Iterator[Finding]:
    """All that an output's last run found."""
    total = sum(sum(by_code.values()) for by_code in info.finding_counts.values())
    if total > len(info.findings) and os.path.isfile(output.path(FINDINGS)):
        return scan_rows(output.path(FINDINGS), Finding)
    return iter(info.findings)

"""An output's findings: all of them in findings.jsonl, and the first of each kind in dataset.json."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from audionorm.core.findings import Finding, grouped
from audionorm.store.manifest import scan_rows
from audionorm.store.output import FINDINGS, Output

IN_THE_DESCRIPTION = 100


def describe_findings(findings: Iterable[Finding]) -> dict[str, Any]:
    """The keys `findings` and `finding_counts` of dataset.json."""
    groups, counts = grouped(findings, IN_THE_DESCRIPTION), dict[str, dict[str, int]]()
    for total, (first, *_) in groups:
        counts.setdefault(first.severity, {})[first.code] = total
    return {"findings": [each for _, some in groups for each in some], "finding_counts": counts}


def findings_of_run(output: Output, description: Mapping[str, Any]) -> Iterator[Finding]:
    """All that an output's last run found. Release 1 put them all in dataset.json."""
    described = msgspec.convert(description.get("findings", []), list[Finding])
    is_whole = all(total < IN_THE_DESCRIPTION for total, _ in grouped(described, 1))
    if is_whole or "finding_counts" not in description or not os.path.isfile(output.path(FINDINGS)):
        return iter(described)
    return scan_rows(output.path(FINDINGS), Finding)

"""The rule for trainers that train on every file in their folder."""

from collections.abc import Iterator

from audionorm.core.findings import Finding, error
from audionorm.core.formatting import count
from audionorm.targets.stats import DatasetStats
from audionorm.targets.target import Target


def holds_nothing_out(target: Target, stats: DatasetStats) -> Iterator[Finding]:
    held_out = stats.clips - stats.splits["train"]
    if held_out:
        message = (
            f"It holds {count(held_out, 'file')} of val or test, and {target.title} trains on its "
            "whole folder."
        )
        fix = "Move them out, or let `audionorm normalize` with this profile leave them out."
        yield error("leakage", stats.path, message, fix)

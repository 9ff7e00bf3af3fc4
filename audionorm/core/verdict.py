"""The one place that decides whether a dataset is fit to train on."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from audionorm.core.findings import Finding, as_warning
from audionorm.core.formatting import count
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_url
from audionorm.core.records import Record
from audionorm.core.spool import Spool

FIT, NOT_FIT, TOO_MANY_FAILED = 0, 1, 3


class Verdict(Record, frozen=True, kw_only=True):
    """An exit code, the sentence that says it, and the findings behind it, errors first."""

    exit_code: int
    text: str
    findings: Sequence[Finding]


def judge(
    findings: Iterable[Finding],
    ignore: Collection[str] = (),
    *,
    too_many_failed: bool = False,
    unchecked: str | None = None,
    estimate: bool = False,
) -> Verdict:
    """The verdict of `normalize`, `merge`, `verify`, `audit` and the report.

    `unchecked` says what the command did not look at. Errors whose codes are in `ignore` become warnings.
    """
    errors, warnings, ignored = Spool[Finding](), Spool[Finding](), set[str]()
    for finding in one_for_each_missing_folder(_distinct(findings)):
        if finding.severity == "error" and finding.code in ignore:
            ignored.add(finding.code)
            finding = as_warning(finding)
        (errors if finding.severity == "error" else warnings).append(finding)
    if errors:
        code, text = NOT_FIT, "Not fit to train on"
    else:
        code, text = FIT, "Fit to train on"
        if too_many_failed:
            code, text = TOO_MANY_FAILED, "The clips are fit to train on, but too many files failed"
        if ignored:
            text += f", ignoring {', '.join(sorted(ignored))}"
        if unchecked:
            text += f", as far as was checked: {unchecked}"
    if estimate:
        text = f"By the estimate: {text[0].lower()}{text[1:]}"
    errors += warnings
    return Verdict(exit_code=code, text=f"{text}.", findings=errors.frozen())


def _distinct(findings: Iterable[Finding]) -> Iterator[Finding]:
    seen = Table(bool)
    for finding in findings:
        if (key := f"{hash(finding):x}") not in seen:
            seen.add(key, True)
            yield finding


def failed_share(totals: Mapping[str, Any]) -> float:
    """Failed files over all audio files, from the totals of a run."""
    audio_files = sum(totals.get(status, 0) for status in ("ok", "dropped", "failed"))
    return float(totals.get("failed", 0) / max(1, audio_files))


def input_shares(totals: Mapping[str, Any]) -> dict[str, float]:
    """The seconds of all of a run's input, by what became of them. `kept` is what the trainer gets."""
    kept, unlisted = totals["kept_seconds"], totals.get("untranscribed_seconds")
    shares = {"kept": kept}
    if unlisted:  # Clips can overlap or be padded, so their time is not the input's.
        no_text = kept * unlisted / totals["clip_seconds"]
        shares = {"kept": round(kept - no_text, 3), "no text, so not in the lists": no_text}
    listed = totals.get("split_seconds")
    removed = totals["clip_seconds"] - (unlisted or 0) - sum(listed.values()) if listed else 0
    if removed > 0.01:
        shares["taken out of the lists"] = kept * removed / totals["clip_seconds"]
        shares["kept"] = max(0, round(shares["kept"] - shares["taken out of the lists"], 3))
    estimates = {f"{why} (estimated)": n for why, n in totals.get("estimated_seconds", {}).items()}
    return {**shares, **totals["unused_seconds"], **estimates}


def one_for_each_missing_folder(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings, with one for a folder that does not exist in place of one for each file in it."""

    @lru_cache(maxsize=1000)
    def topmost_missing(folder: str) -> str | None:
        if is_url(folder) or ARCHIVE_IN_PATH.search(folder):  # Only lists lie in these.
            return None
        if os.path.lexists(folder) or folder == os.path.dirname(folder):
            return None
        return topmost_missing(os.path.dirname(folder)) or folder

    firsts, totals = dict[str, Finding](), Counter[str]()
    for finding in findings:
        path = finding.path if finding.code == "missing" else None
        if folder := topmost_missing(os.path.dirname(path)) if path else None:
            firsts.setdefault(folder, finding)
            totals[folder] += 1
        else:
            yield finding
    for folder, first in firsts.items():
        files = count(totals[folder], "file")
        message = f"This folder does not exist, and {files} should be in it, such as {first.path}."
        yield (
            replace(first, path=folder, line=None, message=message) if totals[folder] > 1 else first
        )

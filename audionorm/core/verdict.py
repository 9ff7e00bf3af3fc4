"""The one place that decides whether a dataset is fit to train on."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from audionorm.core.findings import Finding, as_warning
from audionorm.core.formatting import count
from audionorm.core.index import Table
from audionorm.core.input_paths import ARCHIVE_IN_PATH, is_url
from audionorm.core.record import Record
from audionorm.core.spool import Spool

FIT = 0
NOT_FIT = 1
TOO_MANY_FAILED = 3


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
    errors = Spool[Finding]()
    warnings = Spool[Finding]()
    ignored = set()
    for finding in _merge_missing_folders(_distinct(findings)):
        if finding.severity != "error":
            warnings.append(finding)
        elif finding.code in ignore:
            ignored.add(finding.code)
            warnings.append(as_warning(finding))
        else:
            errors.append(finding)

    if errors:
        exit_code, text = NOT_FIT, "Not fit to train on"
    elif too_many_failed:
        exit_code = TOO_MANY_FAILED
        text = "The clips are fit to train on, but too many files failed"
    else:
        exit_code, text = FIT, "Fit to train on"
    if ignored and not errors:
        text += f", ignoring {', '.join(sorted(ignored))}"
    if unchecked and not errors:
        text += f", as far as was checked: {unchecked}"
    if estimate:
        text = f"By the estimate: {text[0].lower()}{text[1:]}"

    errors_first = errors
    errors_first += warnings
    return Verdict(exit_code=exit_code, text=f"{text}.", findings=errors_first.frozen())


def _distinct(findings: Iterable[Finding]) -> Iterator[Finding]:
    seen = Table(bool)
    for finding in findings:
        if (key := f"{hash(finding):x}") not in seen:
            seen.add(key, True)
            yield finding


def _merge_missing_folders(findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings, with one for a folder that does not exist in place of one for each file in it."""

    @lru_cache(maxsize=1000)
    def topmost_missing(folder: str) -> str | None:
        if is_url(folder) or ARCHIVE_IN_PATH.search(folder):  # Only lists lie in these.
            return None
        if os.path.lexists(folder) or folder == os.path.dirname(folder):
            return None
        return topmost_missing(os.path.dirname(folder)) or folder

    first_by_folder: dict[str, Finding] = {}
    missing_files = Counter[str]()
    for finding in findings:
        folder = None
        if finding.code == "missing" and finding.path:
            folder = topmost_missing(os.path.dirname(finding.path))
        if folder:
            first_by_folder.setdefault(folder, finding)
            missing_files[folder] += 1
        else:
            yield finding

    for folder, first in first_by_folder.items():
        if missing_files[folder] == 1:
            yield first
            continue
        files = count(missing_files[folder], "file")
        message = f"This folder does not exist, and {files} should be in it, such as {first.path}."
        yield replace(first, path=folder, line=None, message=message)

"""The one place that decides whether a dataset is fit to train on."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from audionorm.findings import Finding, as_warning
from audionorm.formatting import count
from audionorm.input_paths import exists
from audionorm.types import Record

FIT, NOT_FIT, TOO_MANY_FAILED = 0, 1, 3


class Verdict(Record, frozen=True, kw_only=True):
    """An exit code, the sentence that says it, and the findings behind it, errors first."""

    exit_code: int
    text: str
    findings: tuple[Finding, ...]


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
    found = one_for_each_missing_folder(dict.fromkeys(findings))
    ignored = sorted(
        {each.code for each in found if each.severity == "error" and each.code in ignore}
    )
    found = [as_warning(each) if each.code in ignore else each for each in found]
    found.sort(key=lambda each: each.severity != "error")
    if found and found[0].severity == "error":
        code, text = NOT_FIT, "Not fit to train on"
    else:
        code, text = FIT, "Fit to train on"
        if too_many_failed:
            code, text = TOO_MANY_FAILED, "The clips are fit to train on, but too many files failed"
        if ignored:
            text += f", ignoring {', '.join(ignored)}"
        if unchecked:
            text += f", as far as was checked: {unchecked}"
    if estimate:
        text = f"By the estimate: {text[0].lower()}{text[1:]}"
    return Verdict(exit_code=code, text=f"{text}.", findings=tuple(found))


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


def one_for_each_missing_folder(findings: Iterable[Finding]) -> list[Finding]:
    """The findings, with one for a folder that does not exist in place of one for each file in it."""

    @lru_cache(maxsize=1000)
    def topmost_missing(folder: str) -> str | None:
        if exists(folder) or folder == os.path.dirname(folder):
            return None
        return topmost_missing(os.path.dirname(folder)) or folder

    others, by_folder = [], defaultdict(list)
    for finding in findings:
        path = finding.path if finding.code == "missing" else None
        if folder := topmost_missing(os.path.dirname(path)) if path else None:
            by_folder[folder].append(finding)
        else:
            others.append(finding)
    for folder, (first, *more) in by_folder.items():
        files = count(1 + len(more), "file")
        message = f"This folder does not exist, and {files} should be in it, such as {first.path}."
        others.append(replace(first, path=folder, line=None, message=message) if more else first)
    return others

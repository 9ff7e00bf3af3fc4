"""Turn a result into the lines that the terminal shows."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from audionorm.cli.terminal import Styled
from audionorm.core.findings import Finding, Result, grouped
from audionorm.core.formatting import Command, count, duration, size, some
from audionorm.core.rows import SPLITS
from audionorm.core.shares import KEPT, input_seconds, percents

_SHOWN = {"error": 10, "warning": 3}
_FAILED_SHOWN = 20
_READ_SHOWN = 12
_CLASSES_SHOWN = 50
_OTHER_KINDS_SHOWN = 4
_FIX_WITH_SETTING = re.compile(r" +Fix: .*(\b[Ss]et `?\w|\w: \S)")


def _relative(text: str) -> str:
    """Shorten the paths in `text` that lie under the working directory."""
    here = os.path.join(os.getcwd(), "")
    if len(here) < 4:  # The root of a disk.
        return text
    return f" {text}".replace(f" {here}", " ")[1:]


def _findings(findings: Sequence[Finding]) -> Iterator[Styled]:
    for total, group in grouped(findings, _FAILED_SHOWN):
        severity, code = group[0].severity, group[0].code
        most = _FAILED_SHOWN if code in ("unreadable", "damaged") else _SHOWN[severity]
        yield ""
        yield severity, f"{severity}: {code}" + (f" ({total:,})" if total > 1 else "")
        one_fix = len({finding.fix for finding in group[:most]}) == 1
        for finding in group[:most]:
            place = (finding.path or "") + (f", line {finding.line}" if finding.line else "")
            yield _relative(f"  {place}: {finding.message}")
            if not one_fix:
                yield _relative(f"    Fix: {finding.fix}")
        if total > most:
            yield f"  ... and {total - most:,} more. --json lists them all."
        if one_fix:
            yield _relative(f"  Fix: {group[0].fix}")


def _other_files(skipped_files: Mapping[str, Mapping[str, int]]) -> str:
    """The files that are not audio. The largest kinds come first, since they may hide some."""
    by_size = sorted(skipped_files.items(), key=lambda item: -item[1]["bytes"])
    kinds = [kind.replace("(none)", "no extension") for kind, _ in by_size]
    files = count(sum(sums["files"] for _, sums in by_size), "other file")
    total_size = size(sum(sums["bytes"] for _, sums in by_size))
    return f"{files} ({total_size}: {some(kinds, _OTHER_KINDS_SHOWN)})"


def _input(totals: Mapping[str, Any], reused: int) -> str:
    files = count(totals["files"] - totals["skipped"], "audio file")
    text = f"{duration(totals['input_seconds'])} in {files}"
    if totals["unmeasured_files"]:
        text += f" ({totals['unmeasured_files']:,} not measured)"
    if reused:
        text += f", {reused:,} of them unchanged"
    if totals["skipped_files"]:
        text += f", and {_other_files(totals['skipped_files'])}"
    return text


def _kept(totals: Mapping[str, Any]) -> str:
    seconds = input_seconds(totals)
    percent = f"{percents(seconds)[KEPT]}%"
    if totals["unmeasured_files"]:
        percent = f"about {percent}, with an estimate for the files that were not measured"
    return f"{duration(seconds[KEPT])} ({percent})"


def _left_out(seconds: Mapping[str, float], whole_files: Mapping[str, int]) -> str:
    parts = []
    for reason in {**seconds, **whole_files}:
        text = reason
        if reason in seconds:
            text += f" {duration(seconds[reason])}"
        if reason in whole_files:
            text += f" ({count(whole_files[reason], 'whole file')})"
        parts.append(text)
    return ", ".join(parts)


def _splits(clips: Mapping[str, int], seconds: Mapping[str, float]) -> str:
    present = [split for split in SPLITS if split in clips]
    return ", ".join(f"{split} {clips[split]:,} ({duration(seconds[split])})" for split in present)


def _clips(totals: Mapping[str, Any]) -> str:
    parts = []
    if totals["speakers"]:
        parts.append(count(totals["speakers"], "speaker"))
    if totals["texts"]:
        parts.append(f"median length {totals['median_seconds']:g} s")
        if whole := totals["whole_sentences"]:  # Texts with no punctuation say nothing of this.
            parts.append(f"{whole / sum(totals['texts'].values()):.0%} whole sentences")
    return ", ".join(parts)


def _waiting(clips_by_doubt: Mapping[str, int], seconds: float) -> str:
    clips = count(sum(clips_by_doubt.values()), "clip")
    doubts = ", ".join(f"{doubt} {number:,}" for doubt, number in clips_by_doubt.items())
    return f"{clips} ({duration(seconds)}), not in the lists and waiting in review: {doubts}"


def _changes(changes: Mapping[str, int]) -> str:
    parts = [f"{clips:,} {change}" for change, clips in changes.items() if clips]
    return f"{', '.join(parts) or 'none'} since the last run"


def _classes(classes: Mapping[str, Mapping[str, int]]) -> str:
    """The clips of each class, most first."""
    clips = Counter({label: sum(splits.values()) for label, splits in classes.items()})
    counts = [f"{label} {total:,}" for label, total in clips.most_common()]
    return f"{len(clips):,}: {some(counts, _CLASSES_SHOWN)}"


def _first_few(lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:_READ_SHOWN]
    if len(lines) > _READ_SHOWN:
        yield f"... and {len(lines) - _READ_SHOWN:,} more. --json lists them all."


def _run_heading(totals: Mapping[str, Any], details: Mapping[str, Any]) -> str:
    text = count(totals["clips"], "clip")
    if details["clip_samples"]:
        text += f" of {details['clip_samples']:,} samples"
    text += (
        f" at {details['sample_rate']} Hz" if details["sample_rate"] else " at the sources' rates"
    )
    if details["channels"] == 2:
        text += ", stereo"
    if details["sample_format"] != "int16":
        text += f", {details['sample_format']}"
    text += f" ({duration(totals['clip_seconds'])})"
    if details.get("dry_run"):
        return f"Dry run: expect about {text}"
    return _relative(f"{text} in {details['output']}")


def _run_table(totals: Mapping[str, Any], details: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The label and the text of each line under the heading."""
    yield "Input", _input(totals, details.get("reused", 0))
    if totals["input_seconds"]:
        yield "Kept", _kept(totals)
    if totals["unused_seconds"] or totals["dropped_files"]:
        yield "Left out", _left_out(totals["unused_seconds"], totals["dropped_files"])
    if totals["failed"]:
        yield "Failed", count(totals["failed"], "file")
    if len(totals["splits"]) > 1:
        yield "Split", _splits(totals["splits"], totals["split_seconds"])
    if description := _clips(totals):
        yield "Clips", description
    if totals["untranscribed"]:
        clips = count(totals["untranscribed"], "clip")
        yield "No text", f"{clips} ({duration(totals['untranscribed_seconds'])}), not in the lists"
    if totals["waiting"]:
        yield "In doubt", _waiting(totals["waiting"], totals["waiting_seconds"])
    for line in _first_few(details.get("recognized", ())):
        yield "Read", _relative(line)
    if totals["classes"]:
        yield "Classes", _classes(totals["classes"])
    changes = details.get("changes")
    if changes and (changes["removed"] or changes["added"] < totals["clips"]):  # Not a first run.
        yield "Changes", _changes(changes)
    yield "Resampler", f"{details['resampler']} ({details['resampler_reason']})"
    if details.get("dry_run"):
        yield "Disk", f"{size(details['new_bytes'])} to write, {size(details['free_bytes'])} free"
    if details.get("model_seconds"):
        yield "Models", f"about {duration(details['model_seconds'])} on this machine"
    if details.get("report"):
        yield "Report", _relative(details["report"])


def _run(result: Result) -> Iterator[Styled]:
    totals, details = result.totals, result.details
    if "shard" in details:
        made = f"{count(totals['clips'], 'clip')} from {count(totals['files'], 'source')}"
        text = f"Shard {details['shard']} has finished: {made}, with {details['resampler']}"
        yield "strong", text
    if "input_seconds" in totals:
        yield "strong", _run_heading(totals, details)
        for label, text in _run_table(totals, details):
            yield f"  {label:<10} {text}"


def _probe(result: Result) -> Iterator[Styled]:
    yield "strong", f"{'seconds':>10} {'samples':>11} {'Hz':>6} {'ch':>3}  {'codec':<10} file"
    for row in result.details["files"]:
        if row["status"] == "ok":
            flags = f"  [{', '.join(row['flags'])}]" if row["flags"] else ""
            length = f"{row['duration']:10.3f} {row['num_samples']:11}"
            figures = f"{length} {row['sample_rate']:6} {row['channels']:3}"
            yield f"{figures}  {row['codec']:<10} {_relative(row['path'])}{flags}"
    decoded = all(row["decoded"] or row["reason"] for row in result.details["files"])
    claimed = "" if decoded else ", by their headers"
    yield f"{count(result.totals['files'], 'file')}, {duration(result.totals['seconds'])}{claimed}"


def _audit(result: Result) -> Iterator[Styled]:
    files = f"{count(result.totals['files'], 'file')} ({duration(result.totals['seconds'])})"
    yield "strong", f"Audited {files} by the rules of the {result.details['profile']} profile"
    yield from (_relative(f"  Read: {line}") for line in _first_few(result.details["recognized"]))
    if result.details["report"]:
        yield f"  Report: {result.details['report']}"


def _verify(result: Result) -> Iterator[Styled]:
    clips = count(result.totals["clips"], "clip")
    yield "strong", _relative(f"Checked {clips} in {result.details['output']}")


def _export(result: Result) -> Iterator[Styled]:
    if "clips" in result.totals:
        written = f"{count(result.totals['clips'], 'clip')} as {result.details['format']}"
        yield "strong", _relative(f"Exported {written} to {result.details['to']}")
        for reason, clips in result.totals["left_out"].items():
            yield f"  Left out   {count(clips, 'clip')} ({reason})"


def _report(result: Result) -> Iterator[Styled]:
    if not result.exit_code:
        yield _relative(f"Wrote {result.details['report']}")


def _review(result: Result) -> Iterator[Styled]:
    if "reviewed" in result.totals:
        yield f"{result.totals['reviewed']:,} of {count(result.totals['clips'], 'clip')} are reviewed."


def _doctor(result: Result) -> Iterator[Styled]:
    for check in result.details["checks"]:
        if check["ok"]:
            state = "ok"
        elif check["required"]:
            state = "BROKEN"
        else:
            state = "absent"
        yield f"{state:<7} {check['name']:<11} {check['found']}"
        if check["fix"]:
            yield f"{'':<20}{check['fix']}"


def _init(result: Result) -> Iterator[Styled]:
    yield from result.details["config"].splitlines()


_OPENING_LINES: dict[str, Callable[[Result], Iterator[Styled]]] = {
    "normalize": _run,
    "merge": _run,
    "probe": _probe,
    "audit": _audit,
    "verify": _verify,
    "export": _export,
    "report": _report,
    "review": _review,
    "doctor": _doctor,
    "init": _init,
}


def summary(result: Result) -> Iterator[Styled]:
    """Say what was done, then the findings by kind, the verdict, and what to do next."""
    yield from _OPENING_LINES[result.command](result)
    findings = list(_findings(result.findings))
    yield from findings
    names_setting = any(_FIX_WITH_SETTING.match(line) for line in findings if isinstance(line, str))
    if names_setting and result.command in ("normalize", "audit"):
        yield ""
        yield "To change a setting, add --set KEY=VALUE to the command, or edit your config file."
    if result.notes:
        yield ""
        yield from map(_relative, result.notes)
    if "verdict" in result.details:
        style = "error" if result.exit_code else "good"
        yield ""
        yield style, result.details["verdict"]
        if not_checked := result.details.get("not_checked"):
            yield f"Not checked: {'; '.join(not_checked)}."
    if result.next_steps:
        yield ""
    for step in result.next_steps:
        yield f"  {step}" if isinstance(step, Command) else step

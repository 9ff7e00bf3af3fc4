"""A result, as a person reads it."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from audionorm.cli.terminal import Styled
from audionorm.core.findings import Finding, Result, grouped
from audionorm.core.formatting import Command, count, duration, size, some
from audionorm.core.verdict import input_shares

_SHOWN = {"error": 10, "warning": 3}
_FAILED_SHOWN, _READ_SHOWN = 20, 12


def _near(text: str) -> str:
    """`text` with paths under the working directory made relative."""
    here = os.path.join(os.getcwd(), "")
    return text if len(here) < 4 else f" {text}".replace(f" {here}", " ")[1:]


def _findings(findings: Sequence[Finding]) -> Iterator[Styled]:
    for total, group in grouped(findings, _FAILED_SHOWN):
        severity, code = group[0].severity, group[0].code
        most = _FAILED_SHOWN if code in ("unreadable", "damaged") else _SHOWN[severity]
        yield ""
        yield severity, f"{severity}: {code}" + (f" ({total:,})" if total > 1 else "")
        one_fix = len({found.fix for found in group[:most]}) == 1
        for found in group[:most]:
            place = (found.path or "") + (f", line {found.line}" if found.line else "")
            yield _near(f"  {place}: {found.message}")
            if not one_fix:
                yield _near(f"    Fix: {found.fix}")
        if total > most:
            yield f"  ... and {total - most:,} more. --json lists them all."
        if one_fix:
            yield _near(f"  Fix: {group[0].fix}")


def _input_lines(
    totals: Mapping[str, Any], details: Mapping[str, Any]
) -> Iterator[tuple[str, str]]:
    audio, whole = totals["files"] - totals["skipped"], totals["input_seconds"]
    reused = ""
    if details.get("reused"):
        reused = f", {details['reused']:,} unchanged since the last run"
    unmeasured = totals["unmeasured_files"]
    if unmeasured:
        reused = f" ({unmeasured:,} not measured){reused}"
    yield "Input", f"{duration(whole)} in {count(audio, 'audio file')}{reused}"
    if whole:
        shares = input_shares(totals)
        share = f"{math.floor(100 * shares['kept'] / sum(shares.values()) + 1e-6)}%"
        if unmeasured:
            share = f"about {share}, with an estimate for the files that were not measured"
        yield "Kept", f"{duration(shares['kept'])} ({share})"
    unused, dropped = totals["unused_seconds"], totals["dropped_files"]
    left = [
        " ".join([reason, *([duration(unused[reason])] if reason in unused else [])])
        + (f" ({count(dropped[reason], 'whole file')})" if reason in dropped else "")
        for reason in unused | dropped
    ]
    skipped = [
        f"{n['files']:,} {kind} ({size(n['bytes'])})" for kind, n in totals["skipped_files"].items()
    ]
    yield "Left out", ", ".join(left)
    yield "Failed", count(totals["failed"], "file") if totals["failed"] else ""
    yield "Not audio", some(skipped, 8)


def _first_few(lines: Sequence[str]) -> Sequence[str]:
    more = len(lines) - _READ_SHOWN
    return (
        [*lines[:_READ_SHOWN], f"... and {more:,} more. --json lists them all."]
        if more > 0
        else lines
    )


def _run(result: Result) -> Iterator[Styled]:
    totals, details = result.totals, result.details
    if "shard" in details:
        made = f"{count(totals['clips'], 'clip')} from {count(totals['files'], 'source')}"
        yield (
            "strong",
            f"Shard {details['shard']} has finished: {made}, with {details['resampler']}",
        )
    if "input_seconds" not in totals:
        return
    dry, length = details.get("dry_run"), details["clip_samples"]
    clips = count(totals["clips"], "clip") + (f" of {length:,} samples" if length else "")
    rate = f"{details['sample_rate']} Hz" if details["sample_rate"] else "the sources' rates"
    rate += ", stereo" * (details["channels"] == 2)
    rate += f", {details['sample_format']}" * (details["sample_format"] != "int16")
    made = f"{clips} at {rate} ({duration(totals['clip_seconds'])})"
    heading = f"Dry run: expect about {made}" if dry else f"{made} in {details['output']}"
    yield "strong", _near(heading)
    lines = list(_input_lines(totals, details))
    if len(totals["splits"]) > 1:
        times = {name: duration(seconds) for name, seconds in totals["split_seconds"].items()}
        splits = (f"{name} {n:,} ({times[name]})" for name, n in totals["splits"].items())
        lines.append(("Split", ", ".join(splits)))
    if totals["untranscribed"]:
        clips, time = (
            count(totals["untranscribed"], "clip"),
            duration(totals["untranscribed_seconds"]),
        )
        lines.append(("No text", f"{clips} ({time}), not in the lists"))
    lines += (("Read", _near(line)) for line in _first_few(details.get("recognized", ())))
    lines.append(("Speakers", f"{totals['speakers'] or ''}"))
    lines.append(("Resampler", f"{details['resampler']} ({details['resampler_reason']})"))
    if dry:
        disk = f"{size(details['new_bytes'])} to write, {size(details['free_bytes'])} free"
        lines.append(("Disk", disk))
    if details.get("model_seconds"):
        lines.append(("Models", f"about {duration(details['model_seconds'])} on this machine"))
    lines.append(("Report", _near(details.get("report") or "")))
    yield from (f"  {label:<10} {text}" for label, text in lines if text)


def _probe(result: Result) -> Iterator[Styled]:
    yield "strong", f"{'seconds':>10} {'samples':>11} {'Hz':>6} {'ch':>3}  {'codec':<10} file"
    for row in result.details["files"]:
        if row["status"] == "ok":
            flags = f"  [{', '.join(row['flags'])}]" if row["flags"] else ""
            length = f"{row['duration']:10.3f} {row['num_samples']:11}"
            figures = f"{length} {row['sample_rate']:6} {row['channels']:3}"
            yield f"{figures}  {row['codec']:<10} {_near(row['path'])}{flags}"
    decoded = all(row["decoded"] or row["reason"] for row in result.details["files"])
    claimed = "" if decoded else ", by their headers"
    yield f"{count(result.totals['files'], 'file')}, {duration(result.totals['seconds'])}{claimed}"


def _audit(result: Result) -> Iterator[Styled]:
    files = f"{count(result.totals['files'], 'file')} ({duration(result.totals['seconds'])})"
    yield "strong", f"Audited {files} by the rules of the {result.details['profile']} profile"
    yield from (_near(f"  Read: {line}") for line in _first_few(result.details["recognized"]))
    if result.details["report"]:
        yield f"  Report: {result.details['report']}"


def _verify(result: Result) -> Iterator[Styled]:
    clips = count(result.totals["clips"], "clip")
    yield "strong", _near(f"Checked {clips} in {result.details['output']}")


def _export(result: Result) -> Iterator[Styled]:
    if "clips" in result.totals:
        written = f"{count(result.totals['clips'], 'clip')} as {result.details['format']}"
        yield "strong", _near(f"Exported {written} to {result.details['to']}")
        for reason, clips in result.totals["left_out"].items():
            yield f"  Left out   {count(clips, 'clip')} ({reason})"


def _report(result: Result) -> Iterator[Styled]:
    if not result.exit_code:
        yield _near(f"Wrote {result.details['report']}")


def _review(result: Result) -> Iterator[Styled]:
    if "reviewed" in result.totals:
        yield f"{result.totals['reviewed']:,} of {count(result.totals['clips'], 'clip')} are reviewed."


def _doctor(result: Result) -> Iterator[Styled]:
    for check in result.details["checks"]:
        state = "ok" if check["ok"] else "BROKEN" if check["required"] else "absent"
        yield f"{state:<7} {check['name']:<11} {check['found']}"
        if check["fix"]:
            yield f"{'':<20}{check['fix']}"


_HEADS: dict[str, Callable[[Result], Iterator[Styled]]] = {
    "normalize": _run, "merge": _run, "probe": _probe, "audit": _audit, "verify": _verify,
    "export": _export, "report": _report, "review": _review, "doctor": _doctor,
    "init": lambda result: iter(result.details["config"].splitlines()),
}  # fmt: skip


def summary(result: Result) -> Iterator[Styled]:
    """What was done, the findings by kind, the verdict, and what to do next."""
    yield from _HEADS[result.command](result)
    yield from _findings(result.findings)
    if result.findings and result.command in ("normalize", "audit"):
        yield from (
            "",
            "Settings go in the config file, or on the command line as --set KEY=VALUE.",
        )
    if result.notes:
        yield from ("", *map(_near, result.notes))
    if "verdict" in result.details:
        yield from ("", ("error" if result.exit_code else "good", result.details["verdict"]))
    for step in result.next_steps:
        yield f"  {step}" if isinstance(step, Command) else step

"""`verify`: read every clip again, and compare it with the manifest."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import chain

from audionorm.audio import DecodeOptions, OutputFormat, inspect_file
from audionorm.checks.by_path import ByPath
from audionorm.checks.coverage import coverage_of
from audionorm.checks.outputs import check_output
from audionorm.checks.reporting.rewrite import update_report
from audionorm.core.batches import batched
from audionorm.core.config.schema import parse_shard
from audionorm.core.findings import Finding, Result, error
from audionorm.core.formatting import count
from audionorm.core.ids import shard_of
from audionorm.core.index import Table
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.records import AudioRef, Failure
from audionorm.core.rows import ClipRow
from audionorm.core.spool import Spool
from audionorm.core.threads import in_order
from audionorm.core.verdict import judge
from audionorm.store import (
    REMAKE,
    ManifestRows,
    Output,
    VerifyRecord,
    format_of,
    missing_clip,
    no_clips,
)
from audionorm.targets import (
    REPATH,
    moved_from,
    recorded_settings,
)
from audionorm.workers import usable_cores

_ROWS_IN_A_BATCH = 64


def _check_file(path: str, sha256: str, row: ClipRow) -> Finding | None:
    try:
        if not os.path.isfile(path):
            return missing_clip(path)
        with open(path, "rb") as file:
            head = file.read(OutputFormat.HEADER_BYTES)
            file.seek(0)
            digest, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    except OSError as cause:
        fix = "Check the disk, and its permissions."
        return error("unreadable", path, f"The clip cannot be read: {cause.strerror}.", fix)
    if digest != sha256:
        message = f"Its content has changed: its sha256 is {digest[:16]}..., not {sha256[:16]}..."
        return error("checksum", path, message, REMAKE)
    if not format_of(row).describes(head, size, row.num_samples):
        message = (
            f"It is not what its row says: {row.num_samples} samples of {row.sample_format} at "
            f"{row.sample_rate} Hz, in {count(row.channels, 'channel')}."
        )
        return error("bad_row", path, message, REMAKE)
    return _check_flac_header(path) if path.endswith(".flac") else None


def _check_flac_header(path: str) -> Finding | None:
    info = inspect_file(AudioRef(path=path), DecodeOptions(), quick=True)
    fault = info.message if isinstance(info, Failure) else info.header_fault
    if not fault:
        return None
    fix = "Delete it, and run the same `audionorm normalize` command."
    return error("damaged", path, f"Its header is wrong: {fault}.", fix)


def _check_files(
    output: Output, rows: Iterable[ClipRow], meter: Meter
) -> Iterator[tuple[str, Finding]]:
    """The finding for each clip that is not as its row says. Hashing frees the GIL, so threads do it."""

    def check(batch: list[ClipRow]) -> list[tuple[str, Finding]]:
        meter(sum(row.duration for row in batch), len(batch))
        faults = []
        for row in batch:
            for path, sha256 in row.files():
                if fault := _check_file(output.path(path), sha256, row):
                    faults.append((path, fault))
        return faults

    for faults in in_order(check, batched(rows, _ROWS_IN_A_BATCH), usable_cores()):
        yield from faults


def _check_held_out(output: Output, rows: Iterable[ClipRow]) -> Iterator[Finding]:
    """The errors for training clips that are the same file as a held-out one. All silence is alike."""
    held_out = Table(str)
    for row in rows:
        if row.split != "train" and row.peak_db != row.rms_db:
            held_out.add(row.sha256, row.id)
    if not held_out:
        return
    fix = "Run the same `audionorm normalize` command, which takes it out of train."
    for row in rows:
        if row.split == "train" and (twin := held_out.last(row.sha256)):
            message = f"It is in train, and holds the same audio as the held-out clip {twin}."
            yield error("leakage", output.path(row.path), message, fix)


def verify(
    folder: str, shard: str | None = None, progress: ProgressCallback | None = None
) -> Result:
    """Check an output, or one shard of it. Altered clips are marked, for the next run to make again."""
    output = Output(folder)
    output.require_existing()
    info = output.info()
    settings = recorded_settings(info, {"shard": shard})
    index, shards = parse_shard(shard) if shard else (0, 1)
    written = info.clips if info else 0
    rows, checked = ManifestRows(output), 0

    def rows_of_shard() -> Iterator[ClipRow]:
        nonlocal checked
        for row in rows:
            if shards == 1 or shard_of(row.source, shards) == index:
                checked += 1
                yield row

    faults = ByPath(Finding)
    for path, fault in _check_files(
        output, rows_of_shard(), Meter(written // shards, progress, "Checking clips")
    ):
        faults[path] = fault
    VerifyRecord(output).mark_altered(
        path for path, fault in faults.items() if fault.code == "checksum"
    )
    unfinished = output.incomplete()
    findings = Spool(chain(filter(None, [unfinished]), rows.findings, faults.values()))
    if index == 0 and info and not unfinished:
        stats, set_findings = check_output(output, settings.target, rows)
        findings += set_findings
        if not stats.all_clips:
            findings.append(no_clips(output))
        if not settings.target.splits_itself:
            findings += _check_held_out(output, rows)
    unchecked = "the other shards were not read" if shards > 1 else None
    verdict = judge(findings, settings.config.ignore, unchecked=unchecked)
    if not unfinished:
        update_report(output, f"{index}/{shards}", verdict.findings)
    totals = {"clips": checked, "bad_files": len(faults)}
    old_place = moved_from(output, info)
    notes = (f"Its lists hold paths under {old_place}. {REPATH}",) if old_place else ()
    coverage = coverage_of(
        settings.target, info.totals if info else {}, info.settings if info else {}
    )
    if shards > 1:
        coverage.add("the clips of the other shards", False, "verify without --shard")
    details = {"output": output.root, "verdict": verdict.text, **coverage.details()}
    return Result("verify", verdict.exit_code, verdict.findings, totals, notes, details=details)

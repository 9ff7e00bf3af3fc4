"""`verify`: read every clip again, and compare it with the manifest."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from audionorm.audio import OutputFormat
from audionorm.checks.by_path import ByPath
from audionorm.checks.reporting.rewrite import update_report
from audionorm.core.config.schema import parse_shard
from audionorm.core.findings import Finding, Result, error
from audionorm.core.formatting import count
from audionorm.core.ids import shard_of
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.rows import ClipRow
from audionorm.core.spool import Spool
from audionorm.core.verdict import judge
from audionorm.metadata import SPEAKERS, read_speaker_ids
from audionorm.models import IN_DOUBT, WRONG, are_mostly_wrong
from audionorm.store import (
    MANIFEST,
    REMAKE,
    DatasetInfo,
    ManifestRows,
    Output,
    corrupt_clips,
    format_of,
    missing_clip,
    no_clips,
)
from audionorm.targets import (
    REPATH,
    DatasetStats,
    Profile,
    check_lists,
    check_output_folder,
    check_place,
    locator,
    moved_from,
    recorded_settings,
)
from audionorm.workers import in_threads, usable_cores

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
    return None


def _check_files(
    output: Output, rows: Iterable[ClipRow], meter: Meter
) -> Iterator[tuple[str, Finding]]:
    """The finding for each clip that is not as its row says. Hashing frees the GIL, so threads do it."""

    def check(batch: list[ClipRow]) -> list[tuple[str, Finding | None]]:
        meter(sum(row.duration for row in batch), len(batch))
        return [
            (at, _check_file(output.path(at), sha, row)) for row in batch for at, sha in row.files()
        ]

    source = iter(rows)
    batches = iter(lambda: list(islice(source, _ROWS_IN_A_BATCH)), [])
    for results in in_threads(check, batches, usable_cores()):
        yield from ((path, found) for path, found in results if found)


def stats_of(output: Output, profile: Profile, rows: Iterable[ClipRow]) -> DatasetStats:
    """The counts of a finished output, taken from its manifest."""
    stats = profile.new_stats(output.root)
    stats.speaker_ids = read_speaker_ids(output.path(SPEAKERS))
    for row in rows:
        size = OutputFormat.file_size(row.num_samples)
        stats.add(row.split, size, row.num_samples, row.speaker, row.text, row.language, row.path)
    return stats


def _check_whole(
    output: Output, profile: Profile, rows: ManifestRows, info: DatasetInfo
) -> Iterator[Finding]:
    written = info.clips
    stats = stats_of(output, profile, rows)
    present = stats.clips + stats.unlisted
    if present + len(rows.findings) != written:
        message = f"It has {present} rows, and dataset.json counts {written}."
        yield error("incomplete", output.path(MANIFEST), message, REMAKE)
    if present:
        yield from profile.check_set(stats)
    else:
        yield no_clips(output)
    matches = (row.scores["text_match"] for row in rows if "text_match" in row.scores)
    least = IN_DOUBT if are_mostly_wrong(matches) else WRONG
    for row in rows:
        if row.scores.get("text_match", 1) < least:
            message, fix = (
                "Other words than its text were heard in it.",
                "Correct its text, or leave it out.",
            )
            yield error("text_mismatch", output.path(row.path), message, fix)
    yield from check_output_folder(output, profile, rows)
    yield from check_place(output, info)
    locate = locator(output, info.path_prefix or info.written_at)
    yield from check_lists(output, profile, stats, locate)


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

    def mine() -> Iterator[ClipRow]:
        nonlocal checked
        for row in rows:
            if shards == 1 or shard_of(row.source, shards) == index:
                checked += 1
                yield row

    faults = ByPath(Finding)
    for path, fault in _check_files(output, mine(), Meter(written // shards, progress)):
        faults[path] = fault
    corrupt_clips.mark(output, (path for path, fault in faults.items() if fault.code == "checksum"))
    unfinished = output.incomplete()
    found = Spool(chain(filter(None, [unfinished]), rows.findings, faults.values()))
    if index == 0 and info and not unfinished:
        found += _check_whole(output, settings.profile, rows, info)
    unchecked = "the other shards were not read" if shards > 1 else None
    verdict = judge(found, settings.config.ignore, unchecked=unchecked)
    if not unfinished:
        update_report(output, f"{index}/{shards}", verdict.findings)
    totals = {"clips": checked, "bad_files": len(faults)}
    was = moved_from(output, info)
    notes = (f"Its lists hold paths under {was}. {REPATH}",) if was else ()
    details = {"output": output.root, "verdict": verdict.text}
    return Result("verify", verdict.exit_code, verdict.findings, totals, notes, details=details)

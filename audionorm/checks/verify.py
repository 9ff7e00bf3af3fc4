"""`verify`: read every clip again, and hold it against the manifest."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter

from audionorm.config.schema import parse_shard
from audionorm.decode.containers.flac import stream_info
from audionorm.execute.cores import usable_cores
from audionorm.execute.local import in_threads
from audionorm.lengths import WAV_HEADER_BYTES
from audionorm.pipeline.on_disk import REPATH, check_surroundings, moved_from
from audionorm.pipeline.plan import shard_of
from audionorm.pipeline.progress import Meter, Watcher
from audionorm.pipeline.speakers import SPEAKERS, read_history
from audionorm.profiles.facts import Census
from audionorm.profiles.settings import Settings, recorded_settings
from audionorm.records import ClipRow, Finding, Result, error, exit_code_of, judged
from audionorm.store import marks
from audionorm.store.manifest import REMAKE, ManifestRows, missing_clip, no_clips
from audionorm.store.output import MANIFEST, Output
from audionorm.work.clip_file import wav_header

_ROWS_IN_A_BATCH = 64


def _header_agrees(head: bytes, size: int, row: ClipRow) -> bool:
    if head.startswith(b"fLaC"):
        return stream_info(head) == (row.sample_rate, 1, 16, row.num_samples)
    whole = size == WAV_HEADER_BYTES + 2 * row.num_samples
    return (
        whole
        and 0 < row.sample_rate < 2**30
        and head == wav_header(row.num_samples, row.sample_rate)
    )


def _check_file(path: str, sha256: str, row: ClipRow) -> Finding | None:
    try:
        if not os.path.isfile(path):
            return missing_clip(path)
        with open(path, "rb") as file:
            head = file.read(WAV_HEADER_BYTES)
            file.seek(0)
            digest, size = hashlib.file_digest(file, "sha256").hexdigest(), file.tell()
    except OSError as cause:
        return error(
            "unreadable",
            path,
            f"It cannot be read: {cause.strerror}.",
            "Check the disk, and its permissions.",
        )
    if digest != sha256:
        message = f"Its content has changed: its sha256 is {digest[:16]}..., not {sha256[:16]}..."
        return error("checksum", path, message, REMAKE)
    if not _header_agrees(head, size, row):
        message = (
            f"It is not what its row says: mono, 16-bit, {row.num_samples} samples at "
            f"{row.sample_rate} Hz."
        )
        return error("bad_row", path, message, REMAKE)
    return None


def _check_files(
    output: Output, rows: Iterable[ClipRow], meter: Meter
) -> Iterator[tuple[str, Finding]]:
    """Hashing releases the GIL and needs no decoder, so threads do."""

    def check(batch: list[ClipRow]) -> list[tuple[str, Finding | None]]:
        meter(sum(row.duration for row in batch), len(batch))
        return [
            (at, _check_file(output.path(at), sha, row)) for row in batch for at, sha in row.files()
        ]

    source = iter(rows)
    batches = iter(lambda: list(islice(source, _ROWS_IN_A_BATCH)), [])
    for results in in_threads(check, batches, usable_cores()):
        yield from ((path, found) for path, found in results if found)


def census_of(output: Output, settings: Settings, rows: Iterable[ClipRow]) -> Census:
    """The census that the run took, taken again from the manifest."""
    profile, census = (
        settings.profile,
        Census(output.root, speakers=read_history(output.path(SPEAKERS))),
    )
    for row in rows:
        size = WAV_HEADER_BYTES + 2 * row.num_samples
        profile.count_in(census, row.split, size, row.speaker, listed=profile.is_listed(row.text))
    return census


def _check_whole(
    output: Output, settings: Settings, rows: ManifestRows, written: int
) -> Iterator[Finding]:
    census = census_of(output, settings, rows)
    present = census.clips + census.unlisted
    if present + len(rows.findings) != written:
        message = f"It has {present} rows, and dataset.json counts {written}."
        yield error("incomplete", output.path(MANIFEST), message, REMAKE)
    if present:
        yield from settings.profile.check_set(census)
    else:
        yield no_clips(output)
    yield from check_surroundings(output, settings.profile, rows)


def verify(folder: str, shard: str | None = None, watcher: Watcher | None = None) -> Result:
    """Altered clips are marked, so that the next run makes them again."""
    output = Output(folder)
    output.require_existing()
    description = output.description() or {}
    settings = recorded_settings(description, {"shard": shard})
    index, shards = parse_shard(shard) if shard else (0, 1)
    written = description.get("totals", {}).get("clips", 0)
    rows, checked = ManifestRows(output), 0

    def mine() -> Iterator[ClipRow]:
        nonlocal checked
        for row in rows:
            if shards == 1 or shard_of(row.source, shards) == index:
                checked += 1
                yield row

    faults = sorted(
        _check_files(output, mine(), Meter(written // shards, watcher)), key=itemgetter(0)
    )
    marks.mark(output, (path for path, found in faults if found.code == "checksum"))
    found = [*rows.findings, *(finding for _, finding in faults)]
    unfinished = output.incomplete()
    if unfinished:
        found.insert(0, unfinished)
    elif index == 0:
        found += _check_whole(output, settings, rows, written)
    findings = judged(found, settings.config.ignore)
    totals = {"clips": checked, "bad_files": len(faults)}
    was = moved_from(output, description)
    notes = (f"Its lists hold paths under {was}. {REPATH}",) if was else ()
    return Result(
        "verify", exit_code_of(findings), findings, totals, notes, details={"output": output.root}
    )

"""Judge one of our own outputs as a whole. `verify` and `audit` both call this."""

from collections.abc import Iterable, Iterator

from audionorm.core.findings import Finding, error
from audionorm.core.rows import ClipRow
from audionorm.core.speaker_ids import SPEAKERS, read_speaker_ids
from audionorm.core.spool import Spool
from audionorm.models import IN_DOUBT, WRONG, are_mostly_wrong
from audionorm.store import (
    MANIFEST,
    REMAKE,
    ManifestRows,
    Output,
    input_errors,
)
from audionorm.targets import (
    DatasetStats,
    Target,
    TrainerClip,
    check_dataset,
    check_lists,
    check_output_folder,
    check_place,
)


def check_output(
    output: Output, target: Target, rows: ManifestRows
) -> tuple[DatasetStats, Spool[Finding]]:
    """The counts of an output, and what is wrong with its manifest, its folder and its lists."""
    info = output.info()
    stats = DatasetStats(path=output.root, speaker_ids=read_speaker_ids(output.path(SPEAKERS)))
    # The manifest shows which texts are still wrong.
    findings = Spool(finding for finding in input_errors(output) if finding.code != "text_mismatch")
    findings += _check_text_matches(output, rows)
    findings += check_dataset(target, map(TrainerClip.from_row, rows), stats)
    if info and not output.incomplete() and stats.all_clips + len(rows.findings) != info.clips:
        message = f"It has {stats.all_clips} rows, and dataset.json counts {info.clips}."
        findings.append(error("incomplete", output.path(MANIFEST), message, REMAKE))
    findings += check_output_folder(output, target, rows)
    findings += check_place(output, info)
    findings += check_lists(output, target, stats, info)
    return stats, findings


def _check_text_matches(output: Output, rows: Iterable[ClipRow]) -> Iterator[Finding]:
    """A model's own text that fails its check only waits."""
    matches = (row.scores["text_match"] for row in rows if _has_checked_text(row))
    least = IN_DOUBT if are_mostly_wrong(matches) else WRONG
    message = "Other words than its text were heard in it."
    fix = "Correct its text, or leave it out."
    for row in rows:
        if _has_checked_text(row) and row.scores["text_match"] < least:
            yield error("text_mismatch", output.path(row.path), message, fix)


def _has_checked_text(row: ClipRow) -> bool:
    return "text_match" in row.scores and row.text_source != "recognized"

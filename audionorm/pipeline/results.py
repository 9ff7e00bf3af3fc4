"""The Result of a run: its exit code, its changes, its notes and its next steps."""

import os
from collections.abc import Iterator
from typing import Any

from audionorm.checks import coverage_of
from audionorm.core.errors import RunError
from audionorm.core.findings import Finding, Result, failure_finding
from audionorm.core.formatting import command, count, some
from audionorm.core.ids import clip_key, named_clip_key
from audionorm.core.rows import ClipRow
from audionorm.core.shares import failed_share
from audionorm.core.spool import Spool
from audionorm.core.texts import TEXTS_BY_MODELS
from audionorm.core.verdict import NOT_FIT, Verdict
from audionorm.dataset import Dataset, Plan
from audionorm.store import MANIFEST, Output, StagedFile, Store, differing_rows
from audionorm.targets import Settings
from audionorm.workers import ResamplerChoice


def run_details(settings: Settings, resampler: ResamplerChoice) -> dict[str, Any]:
    """What every result of a run says."""
    config = settings.config
    lengths = {entry.config.clip_samples for entry in (settings, *settings.inputs.values())}
    is_equal = len(lengths) == 1 and not (config.keeps_rate and config.chunk.seconds)
    return {
        "output": config.output,
        "profile": config.profile,
        "sample_rate": None if config.keeps_rate else config.output_rate,
        "channels": settings.target.channels,
        "sample_format": config.sample_format,
        "clip_samples": config.clip_samples if is_equal else None,
        "resampler": resampler.name,
        "resampler_reason": resampler.explain(),
    }


def replacement_notes(output: Output, settings: Settings, dataset: Dataset) -> list[str]:
    """Notes for a dataset that is about to replace one of another kind."""
    if not (info := output.info()):
        return []
    before, notes = info.settings, []
    described = settings.describe()
    for key in ("profile", "sample_rate", "format", "channels", "sample_format"):
        now = described[key]
        if dataset.clips and before.get(key, now) != now:
            notes.append(f"This replaces a dataset whose {key} was {before[key]}. It is now {now}.")
    return notes + list(_returning_clips(info.dropped, dataset))


def _returning_clips(dropped: list[str], dataset: Dataset) -> Iterator[str]:
    keys = set(map(named_clip_key, dropped))
    if not keys:
        return
    if back := [clip.id for clip in dataset.clips if clip_key(clip.id) in keys]:
        yield (
            f"Warning: the last run's drop list left out {count(len(back), 'clip')} that this run "
            f"keeps: {some(back, 3)}. To leave them out again, give that list as drop_list."
        )


def run_result(
    name: str,
    settings: Settings,
    dataset: Dataset,
    verdict: Verdict,
    more_notes: list[str],
    details: dict[str, Any],
) -> Result:
    config = settings.config
    notes = [
        *settings.notes,
        *dataset.input_stats.dropped_notes(),
        *dataset.splits.notes,
        *more_notes,
    ]
    notes += dataset.notes
    code, failed = verdict.exit_code, failed_share(dataset.totals)
    steps = []
    if code != NOT_FIT and not details.get("dry_run"):
        steps = settings.target.next_steps(dataset.stats)
    details |= {"verdict": verdict.text, "recognized": dataset.recognized}
    details |= coverage_of(
        settings.target,
        dataset.totals,
        settings.describe(),
        audio_was_read=not details.get("dry_run"),
    ).details()
    if failed > config.max_failed:
        notes.append(
            f"{failed:.1%} of the recordings failed, which is over max_failed ({config.max_failed:g}). "
            "Fix or remove them, or raise max_failed."
        )
    if details.get("dry_run") and details["new_bytes"] > details["free_bytes"]:
        code = RunError.exit_code
        notes.append(
            "The clips will not fit in the free space. Free some, or choose another output."
        )
    return Result(name, code, verdict.findings, dataset.totals, tuple(notes), tuple(steps), details)


def shard_result(plan: Plan, settings: Settings, store: Store, details: dict[str, Any]) -> Result:
    assert plan.shard is not None
    totals, findings = {"files": 0, "failed": 0, "clips": 0}, Spool[Finding]()
    for source in plan.sources:
        if result := store.result(source):
            totals["files"] += 1
            totals["clips"] += len(result.clips)
            if failure := result.failure:
                totals["failed"] += 1
                findings.append(failure_finding(source.files[failure.role].path, failure))
    merge = command("audionorm", "merge", plan.output.root)
    steps = f"When all {plan.shard[1]} shards have finished, run:", merge
    details |= {"shard": settings.config.shard}
    return Result("normalize", 0, findings.frozen(), totals, settings.notes, steps, details)


def changes_since_last_run(
    output: Output, dataset: Dataset, manifest: StagedFile
) -> dict[str, int]:
    """The clips that a new manifest adds, removes, corrects and moves to another split.

    A clip whose audio has changed has another id. The count `transcribed` is there only if a
    model has changed a clip.
    """
    changes = {"added": 0, "removed": 0, "corrected": 0, "moved": 0}
    if not os.path.isfile(output.path(MANIFEST)):
        return changes | {"added": len(dataset.clips)}
    for old, new in differing_rows(output.path(MANIFEST), manifest.path):
        for change in _changes(old, new, dataset):
            changes[change] = changes.get(change, 0) + 1
    return changes


def _changes(old: ClipRow | None, new: ClipRow | None, dataset: Dataset) -> Iterator[str]:
    if old is None or new is None:
        yield "added" if old is None else "removed"
        return
    if _labels(old) != _labels(new):
        yield "corrected"
    elif _words(old) != _words(new):
        text_sources = {old.text_source, new.text_source} - {None}
        is_by_model = bool(text_sources) and text_sources.issubset(TEXTS_BY_MODELS)
        is_transcribed = is_by_model and not dataset.clips.get(new.id)[0].corrected
        yield "transcribed" if is_transcribed else "corrected"
    if old.split != new.split:
        yield "moved"


def _labels(row: ClipRow) -> tuple[object, ...]:
    return row.speaker, row.labels, row.caption, row.events


def _words(row: ClipRow) -> tuple[object, ...]:
    """What a speech model can change: the text, its language, and whether it is in doubt."""
    return row.text, row.language, row.doubts

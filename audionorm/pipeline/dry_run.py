"""`--dry-run`: foresee each source's clips from its headers, and report the dataset they would give."""

import os
import shutil
from collections.abc import Iterable
from typing import Any

from audionorm.audio import estimate_source
from audionorm.core.clip_set import ResultOf
from audionorm.core.findings import Finding, Result
from audionorm.core.index import Table
from audionorm.core.progress import Meter
from audionorm.core.records import AudioRef, Source, SourceResult
from audionorm.core.shares import failed_share
from audionorm.core.verdict import judge
from audionorm.dataset import Dataset, Plan
from audionorm.pipeline.decoding import by_job, map_sources
from audionorm.pipeline.opening import Run
from audionorm.pipeline.results import replacement_notes, run_result
from audionorm.targets import Settings

_UP_TO_THE_MODELS = ("no_text", "text_mismatch", "too_few_clips", "empty_bucket", "partial_batch")
"""The findings that a dry run cannot foresee, when clips are still to get their text."""


def estimate(pending: Table[Source], run: Run) -> ResultOf:
    """The results of all sources. Those of the pending ones are estimates, and are not stored."""
    estimates = Table(SourceResult)
    meter = Meter(sum(source.size for source in pending), run.progress, "Reading headers")
    for job, sources in by_job(pending, run.store):
        size = sum(source.size for source in sources)
        for batch in map_sources(estimate_source, sources, job, meter, run, total_size=size):
            for source, result in batch:
                estimates.add(source.name, result)
    return lambda source: estimates.last(source.name) or run.store.result(source)


def dry_result(
    plan: Plan,
    pending: Table[Source],
    result_of: ResultOf,
    dataset: Dataset,
    run: Run,
    details: dict[str, Any],
) -> Result:
    """What the real run would report, as far as that is known, and the space and time it needs."""
    settings, config = run.settings, run.settings.config
    details = details | {
        "dry_run": True,
        "changes": None,
        "new_bytes": _new_bytes(pending, result_of, settings),
        "free_bytes": _free_bytes(plan.output.root),
    }
    findings: Iterable[Finding] = dataset.findings
    unchecked = "copies of `holdout` were not looked for" if plan.holdout else None
    if run.models.uses_networks:
        findings = (finding for finding in findings if finding.code not in _UP_TO_THE_MODELS)
        unknown = {
            "untranscribed": 0,
            "untranscribed_seconds": 0,
            "waiting": {},
            "waiting_seconds": 0,
            "splits": {},
            "split_seconds": {},
        }
        dataset.totals.update(unknown)
        unchecked = "what the speech models will hear is not known"
    if run.models.uses_networks or run.models.has_forecast:
        details["model_seconds"] = round(_model_seconds(plan, result_of, run))
    too_many_failed = failed_share(dataset.totals) > config.max_failed
    verdict = judge(
        findings, config.ignore, too_many_failed=too_many_failed, unchecked=unchecked, estimate=True
    )
    notes = [*sorted(run.models.notes), *replacement_notes(plan.output, settings, dataset)]
    return run_result("normalize", settings, dataset, verdict, notes, details)


def _model_seconds(plan: Plan, result_of: ResultOf, run: Run) -> float:
    def duration_of(file: AudioRef) -> float:
        result = result_of(plan.sources.get(file.name)[0])
        return result.infos[0].seconds if result and result.infos else 0.0

    return run.models.estimate_seconds(duration_of)


def _new_bytes(pending: Iterable[Source], result_of: ResultOf, settings: Settings) -> int:
    size = 0
    for source in pending:
        if result := result_of(source):
            for clip in result.clips:
                size += len(source.files) * settings.recipe.output.wav_size(clip.num_samples)
    return size


def _free_bytes(folder: str) -> int:
    """The free space where a folder is, or will be."""
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return shutil.disk_usage(folder).free

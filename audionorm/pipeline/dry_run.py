"""What a dry run reports: the dataset that its estimates would give."""

import os
import shutil
from collections.abc import Iterable
from typing import Any

from audionorm.core.findings import Finding, Result
from audionorm.core.index import Table
from audionorm.core.records import Source, SourceResult
from audionorm.core.verdict import failed_share, judge
from audionorm.dataset import Annotations, Plan, finalize
from audionorm.models import Workers
from audionorm.pipeline.model_time import model_seconds
from audionorm.pipeline.results import replacement_notes, run_result
from audionorm.store import Store
from audionorm.targets import Settings

_UP_TO_THE_MODELS = ("no_text", "text_mismatch", "too_few_clips", "empty_bucket", "partial_batch")
"""The findings that a dry run cannot foresee, when clips are still to get their text."""


def dry_result(
    plan: Plan,
    settings: Settings,
    store: Store,
    batches: Iterable[Iterable[tuple[Source, SourceResult]]],
    annotations: Annotations,
    workers: Workers,
    details: dict[str, Any],
) -> Result:
    """The result of a dry run. Its estimates stay out of the store."""
    estimates, size, output = Table(SourceResult), 0, settings.recipe.output
    for batch in batches:
        for source, result in batch:
            estimates.add(source.name, result, 1 + len(result.clips) // 2)
            size += len(source.files) * sum(output.wav_size(c.num_samples) for c in result.clips)

    def result_of(source: Source) -> SourceResult | None:
        return estimates.last(source.name) or store.result(source)

    dataset = finalize(plan, settings, result_of, lambda _, clips: clips, annotations)
    folder = plan.output.root
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    details |= {"dry_run": True, "new_bytes": size, "free_bytes": shutil.disk_usage(folder).free}
    config = settings.config
    too_many = failed_share(dataset.totals) > config.max_failed
    findings: Iterable[Finding] = dataset.findings
    unchecked = "copies of `holdout` were not looked for" if plan.holdout else None
    if annotations.uses_models:
        findings = (each for each in dataset.findings if each.code not in _UP_TO_THE_MODELS)
        dataset.totals |= {
            "untranscribed": 0,
            "untranscribed_seconds": 0,
            "splits": {},
            "split_seconds": {},
        }
        unchecked = "what the speech models will hear is not known"
        seconds = model_seconds(plan, settings, result_of, annotations, workers)
        details["model_seconds"] = round(seconds)
    verdict = judge(
        findings, config.ignore, too_many_failed=too_many, unchecked=unchecked, estimate=True
    )
    notes = replacement_notes(plan.output, settings, dataset)
    return run_result("normalize", settings, dataset, verdict, notes, details)

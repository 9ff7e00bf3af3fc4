"""`normalize` and `merge`, each as the list of its steps."""

from typing import Any

from audionorm.core.findings import Result
from audionorm.core.progress import ProgressCallback
from audionorm.models import annotate
from audionorm.pipeline.decoding import decode, find_pending, start_decoding
from audionorm.pipeline.dry_run import dry_result, estimate
from audionorm.pipeline.finish import finish, finish_shard
from audionorm.pipeline.merge_shards import (
    changed_sources_result,
    merged_settings,
    open_merge,
    unfinished_shards_result,
)
from audionorm.pipeline.migration import asked_settings
from audionorm.pipeline.opening import open_run
from audionorm.pipeline.results import run_details
from audionorm.pipeline.steps import label, make_dataset, segment_sources
from audionorm.store import DatasetInfo, Output, latest_receipts
from audionorm.targets import Settings, load_settings


def normalize(
    settings: Settings, *, dry_run: bool = False, progress: ProgressCallback | None = None
) -> Result:
    """Bring the output up to date with the input and the settings."""
    with open_run(settings, dry_run=dry_run, progress=progress) as run:
        plan = segment_sources(run)
        pending, reused = find_pending(plan.sources, run.store)
        resampler = start_decoding(pending, run)
        details: dict[str, Any] = {"decoded": len(pending), "reused": reused}
        details |= run_details(run.settings, resampler)
        results = estimate(pending, run) if dry_run else decode(pending, resampler, run)
        clips = annotate(plan.sources, label(plan, run.settings, results), run.settings, run.models)
        if dry_run:
            return dry_result(plan, pending, results, clips, run, details)
        if plan.shard:
            return finish_shard(plan, run, details)
        return finish("normalize", plan, make_dataset(plan, clips, run), run, details)


def merge(folder: str, *, prune: bool = False) -> Result:
    """Finish an output whose shards have all finished alike. Nothing is decoded."""
    output = Output(folder)
    output.require_existing()
    receipts = latest_receipts(output)
    if refusal := unfinished_shards_result(output, receipts):
        return refusal
    with open_merge(merged_settings(output, receipts, prune=prune), receipts) as run:
        plan = segment_sources(run)
        pending, _ = find_pending(plan.sources, run.store, failures=True)
        if pending:
            return changed_sources_result(output, pending, receipts)
        details = run_details(run.settings, run.resampler) | {"shards": receipts[-1].shards}
        results = run.store.result
        clips = annotate(plan.sources, label(plan, run.settings, results), run.settings, run.models)
        return finish("merge", plan, make_dataset(plan, clips, run), run, details)


def run_again(output: Output, info: DatasetInfo) -> Result:
    """Run `normalize` on an output with the settings of its last run."""
    return normalize(load_settings(asked_settings(info), {"output": output.root}))

"""`normalize` and `merge`, each as the list of its steps."""

from dataclasses import replace
from typing import Any

from audionorm.core.clip_set import ClipSet, ResultOf
from audionorm.core.findings import Result
from audionorm.core.index import Table
from audionorm.core.progress import ProgressCallback
from audionorm.core.records import Segment, Source
from audionorm.dataset import (
    Dataset,
    Plan,
    add_scores,
    apply_filters,
    assemble,
    classify,
    deduplicate,
    keep_voices,
    label,
    report_cuts,
    report_voices,
    select,
    split_clips,
    voice_corrections,
)
from audionorm.models import annotate, choose_voices, segment
from audionorm.pipeline.cuts import apply_cuts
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
from audionorm.pipeline.opening import Run, open_run
from audionorm.pipeline.proving import prove_results
from audionorm.pipeline.results import run_details
from audionorm.store import DatasetInfo, Output, latest_receipts
from audionorm.targets import Settings, load_settings


def normalize(
    settings: Settings, *, dry_run: bool = False, progress: ProgressCallback | None = None
) -> Result:
    """Bring the output up to date with the input and the settings."""
    with open_run(settings, dry_run=dry_run, progress=progress) as run:
        prove_results(run)
        plan = segment_sources(run)
        pending, reused = find_pending(plan.sources, run.store)
        resampler = start_decoding(pending, run)
        results = estimate(pending, run) if dry_run else decode(pending, resampler, run)
        plan, results, mended = apply_cuts(plan, results, run)
        details = _work_done(pending, reused, mended) | run_details(run.settings, resampler)
        clips = label_clips(plan, results, run)
        if plan.shard and not dry_run:
            return finish_shard(plan, run, details)
        dataset = make_dataset(clips, plan, run)
        if dry_run:
            return dry_result(plan, pending, results, dataset, run, details)
        return finish("normalize", plan, dataset, run, details)


def _work_done(pending: Table[Source], reused: int, mended: set[str]) -> dict[str, Any]:
    only_mended = len(mended.difference(source.name for source in pending)) if mended else 0
    return {"decoded": len(pending) + only_mended, "reused": reused - only_mended}


def merge(folder: str, *, prune: bool = False) -> Result:
    """Finish an output whose shards have all finished alike."""
    output = Output(folder)
    output.require_existing()
    receipts = latest_receipts(output)
    if refusal := unfinished_shards_result(output, receipts):
        return refusal
    with open_merge(merged_settings(output, receipts, prune=prune), receipts) as run:
        prove_results(run)
        plan = segment_sources(run)
        pending, _ = find_pending(plan.sources, run.store, failures=True)
        if pending:
            return changed_sources_result(output, pending, receipts)
        details = run_details(run.settings, run.resampler) | {"shards": receipts[-1].shards}
        plan, results, _ = apply_cuts(plan, run.store.result, run)
        clips = label_clips(plan, results, run)
        return finish("merge", plan, make_dataset(clips, plan, run), run, details)


def segment_sources(run: Run) -> Plan:
    """The run's plan, whose sources now hold what models find in them."""

    def has_typed_clips(source: Source) -> bool:
        return run.plan.metadata.has_clip_rows(source) and run.store.reuse(source)

    plan, settings = run.plan, run.settings

    def speaker_of(source: Source, row: Segment) -> str | None:
        return plan.metadata.speakers[source.input].of(source, row)

    voices = choose_voices(
        plan.sources,
        speaker_of,
        plan.output,
        settings,
        run.models,
        is_partial=bool(plan.shard),
        corrections=[row.extra for row in voice_corrections(plan)],
    )
    sources = segment(plan.sources, settings, run.models, voices, has_typed_clips)
    return replace(plan, sources=sources, voices=voices)


def label_clips(plan: Plan, results: ResultOf, run: Run) -> ClipSet:
    """The clips with the input's labels, then the user's corrections, then what models add."""
    clips = label(plan, results, run.settings)
    clips = keep_voices(clips, plan, run.settings)
    return annotate(clips, run.settings, run.models)


def make_dataset(clips: ClipSet, plan: Plan, run: Run) -> Dataset:
    """Choose and split the clips, put their files in place, and check them."""
    settings = run.settings
    clips = classify(clips, plan, settings)
    clips = add_scores(clips, plan, settings)
    clips = deduplicate(clips, plan, settings)
    clips = apply_filters(clips, plan, settings)
    clips, splits = split_clips(clips, plan, settings, run.models)
    if not run.dry_run:
        run.stop_workers()
        clips = clips.map(run.store.place)
    clips = report_cuts(clips, plan, settings)
    clips = report_voices(clips, splits, plan, settings, is_estimate=run.dry_run)
    selection = select(clips, plan, settings)
    return assemble(selection, splits, plan, settings)


def run_again(output: Output, info: DatasetInfo) -> Result:
    """Run `normalize` on an output with the settings of its last run."""
    return normalize(load_settings(asked_settings(info), {"output": output.root}))

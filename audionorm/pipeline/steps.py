"""The steps that `normalize` and `merge` share: the work of other packages, with a run's values."""

from dataclasses import replace

from audionorm.core.records import Clip, Source
from audionorm.dataset import Dataset, Labels, Plan, ResultOf, finalize
from audionorm.models import ClipsOf, segment
from audionorm.pipeline.opening import Run
from audionorm.targets import Settings


def segment_sources(run: Run) -> Plan:
    """The run's plan, whose sources now hold what models find in them."""

    def has_typed_clips(source: Source) -> bool:
        return run.plan.metadata.has_clip_rows(source) and run.store.reuse(source)

    sources = segment(run.plan.sources, run.settings, run.models, has_typed_clips)
    return replace(run.plan, sources=sources)


def label(plan: Plan, settings: Settings, result_of: ResultOf) -> ClipsOf:
    """The clips of each source, with the texts and speakers that the user gave them."""
    labels = Labels(plan, settings)

    def clips_of(source: Source) -> list[Clip]:
        result = result_of(source)
        return labels.clips_of(source, result) if result else []

    return clips_of


def make_dataset(plan: Plan, clips_of: ClipsOf, run: Run) -> Dataset:
    """Select and split the clips."""
    if plan.holdout:
        from audionorm.pipeline.hold_out import finalize_without_copies

        return finalize_without_copies(plan, clips_of, run)
    run.stop_workers()
    return finalize(plan, run.settings, run.store.result, run.store.place, clips_of)

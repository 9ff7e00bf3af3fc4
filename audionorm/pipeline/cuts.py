"""Find the audio of the user's corrections, and make the clips that their `cuts` ask for.

Only a source's result shows which recording it is, and so which rows are about it. So the sources
whose cuts have changed are decoded in a round of their own.
"""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from audionorm.core.clip_set import ResultOf
from audionorm.core.ids import clip_id, id_prefix
from audionorm.core.index import Table
from audionorm.core.records import Clip, Source, SourceResult
from audionorm.dataset import Plan, SourceCuts, find_corrections
from audionorm.pipeline.decoding import largest_first, make_and_store, start_decoding
from audionorm.pipeline.opening import Run


def apply_cuts(plan: Plan, results: ResultOf, run: Run) -> tuple[Plan, ResultOf, set[str]]:
    """The plan with its corrections, the results with their cuts, and the sources that changed."""
    changed: set[str] = set()
    while True:  # A row may name a clip that only an earlier row has made.
        corrections = find_corrections(plan, run.store, dry_run=run.dry_run)
        plan = dataclasses.replace(plan, corrections=corrections)
        pending = Table(Source)
        for source in _with_other_cuts(plan, results, run):
            pending.add(largest_first(source), source)
            changed.add(source.name)
        if not pending:
            return plan, results, changed
        if run.dry_run:
            return plan, _with_estimates(pending, results, run), changed
        resampler = start_decoding(pending, run)
        run.store.begin_change()
        make_and_store(pending, resampler, run, "Mending cuts")


def _with_other_cuts(plan: Plan, results: ResultOf, run: Run) -> Iterator[Source]:
    if not (plan.corrections.any_cuts or run.store.any_cuts):
        return
    for source in plan.sources:
        if result := results(source):
            cuts = SourceCuts(plan.corrections, source, result, run.settings).to_make()
            if cuts != result.cuts:
                yield replace(source, cuts=cuts)


def _with_estimates(pending: Table[Source], results: ResultOf, run: Run) -> ResultOf:
    """For a dry run, results in which the new clips have no files."""
    by_name = Table(Source)
    for source in pending:
        by_name.add(source.name, source)

    def result_of(source: Source) -> SourceResult | None:
        result, mended = results(source), by_name.last(source.name)
        if not (result and mended):
            return result
        clips = [clip for clip in result.clips if not clip.is_mended]
        made = {(clip.start, clip.end, clip.channel) for clip in clips}
        prefix, rate = id_prefix(source.name), run.settings.rate_of(result)
        for start, end, channel in mended.cuts:
            if (start, end, channel) not in made:
                name = clip_id(prefix, start, end, rate, f"{channel or 0:08d}")
                clips.append(Clip(id=name, start=start, end=end, channel=channel, is_mended=True))
        return replace(result, clips=tuple(clips), cuts=mended.cuts)

    return result_of

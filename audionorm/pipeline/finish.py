"""The last step of a run: publish the dataset, or leave a shard's receipt."""

import logging
from typing import Any

from audionorm.checks import report_name
from audionorm.core.findings import Result
from audionorm.core.formatting import count, some
from audionorm.core.verdict import judge
from audionorm.dataset import Dataset, Plan
from audionorm.pipeline.opening import Run
from audionorm.pipeline.publish import keep_previous, publish
from audionorm.pipeline.results import (
    changes_since_last_run,
    replacement_notes,
    run_result,
    shard_result,
)
from audionorm.pipeline.review_files import write_review_files
from audionorm.store import HELD, VOICE_HISTORY, Receipt, encode_rows

log = logging.getLogger(__name__)


def finish(command: str, plan: Plan, dataset: Dataset, run: Run, details: dict[str, Any]) -> Result:
    """Publish a dataset. One without clips does not replace an earlier one."""
    settings, store, output = run.settings, run.store, plan.output
    details = details | {"model_results": run.models.new_results}
    notes = [*sorted(run.models.notes), *replacement_notes(output, settings, dataset)]
    manifest = store.stage(encode_rows(dataset))
    details["changes"] = changes_since_last_run(output, dataset, manifest)
    log.info("To publish: %s.", count(len(dataset.clips), "clip"))
    if plan.voices and (names := plan.voices.history.encode()):
        store.write(VOICE_HISTORY, [names])
    write_review_files(dataset, plan, store, has_models=run.models.uses_networks)
    if not dataset.clips and keep_previous(store):
        verdict = judge(dataset.findings)
        details["changes"] = dict.fromkeys(details["changes"], 0)
        notes.append("The previous dataset was left in place.")
    else:
        verdict, list_notes = publish(dataset, manifest, store, settings, plan)
        notes += [*plan.edits.summary(), *list_notes]
        details["report"] = output.path(report_name(output)) if settings.config.report else None
    if held := store.held_sources:
        notes.append(
            f"Earlier clips of {count(len(held), 'source')} ({some(held, 3)}) are kept in "
            f"{output.path(HELD)}, in case they are the only copy. --prune deletes them."
        )
    return run_result(command, settings, dataset, verdict, notes, details)


def finish_shard(plan: Plan, run: Run, details: dict[str, Any]) -> Result:
    """Record that a shard has finished, and with which settings and input."""
    assert plan.shard is not None
    settings, store = run.settings, run.store
    store.finish_shard(
        Receipt(*plan.shard, settings.asked(), plan.files.digest(), run.resampler.name)
    )
    return shard_result(plan, settings, store, details | {"model_results": run.models.new_results})

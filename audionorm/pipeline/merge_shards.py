"""Join what the shards made. This is the end of a plain run, without its decoding."""

from collections.abc import Sequence
from contextlib import ExitStack

from audionorm.core.config.convert import flatten
from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.findings import Result, error
from audionorm.core.formatting import some
from audionorm.core.ids import shard_of
from audionorm.core.verdict import judge
from audionorm.dataset import Annotations
from audionorm.models import Workers
from audionorm.pipeline.annotate import annotate
from audionorm.pipeline.listen import listen
from audionorm.pipeline.migration import shard_settings
from audionorm.pipeline.results import run_details
from audionorm.pipeline.run import find_pending, finish, make_dataset, open_store, prepare, reading
from audionorm.store import Output, Receipt, latest_receipts
from audionorm.targets import all_setting_types, load_settings
from audionorm.workers import ResamplerChoice, make_executor

_PER_MACHINE = (
    "shard", "workers", "scheduler", "device", "timeout_seconds", "durable", "output", "resampler",
)  # fmt: skip
"""Settings in which shards may differ. The resamplers that they ended up with are compared apart."""


def merge(folder: str, *, prune: bool = False) -> Result:
    """Finish an output whose shards have all finished alike."""
    output = Output(folder)
    output.require_existing()
    with writing_to(output.root), ExitStack() as stack:
        receipts = latest_receipts(output)
        if not receipts:
            if any(mark.startswith("shard") for mark in output.unfinished()):
                return _refusal(output, "No shard has finished.")
            raise ConfigError(
                f"{output.root} has no shards to merge. They are made by `normalize --shard I/N`."
            )
        count = receipts[-1].shards
        if absent := sorted(set(range(count)) - {receipt.shard for receipt in receipts}):
            return _refusal(output, f"These shards have not finished: {_named(absent, count)}.")
        _require_alike(receipts)
        given = _shared(receipts[-1])
        settings = load_settings(given, {"output": output.root}, {"prune": True} if prune else {})
        fs = stack.enter_context(reading(settings.config))
        plan, settings = prepare(fs, settings)
        inputs = plan.inputs_digest()
        if stale := [receipt.shard for receipt in receipts if receipt.inputs != inputs]:
            raise ConfigError(
                f"These shards saw other input files than there are now: {_named(stale, count)}. "
                "Run them again."
            )
        resampler = ResamplerChoice(name=receipts[-1].resampler, why="the shards used it")
        config = settings.config
        sizes = (source.size for source in plan.sources if plan.holdout)
        with (
            make_executor(config.workers, config.timeout_seconds, sizes) as executor,
            open_store(plan, settings, resampler.name) as store,
            Workers(fs, config, executor) as workers,
        ):
            annotations = Annotations(settings, plan)
            if (
                annotations.uses_models
            ):  # The workers are for texts that changed since the shards ran.
                listen(plan, settings, store, annotations.answers, workers)
            pending, _ = find_pending(plan, store, failures=True)
            if names := sorted(source.name for source in pending):
                shards = _named(sorted({shard_of(name, count) for name in names}), count)
                message = (
                    f"The sources or clips of {some(names)} have changed since shard {shards} ran."
                )
                return _refusal(output, message)
            details = run_details(settings, resampler) | {"shards": count}
            annotate(plan, settings, store, annotations, workers)
            details["model_results"] = annotations.answers.asked
            dataset = make_dataset(plan, settings, store, annotations, workers)
            return finish("merge", plan, settings, store, dataset, details)


def _shared(receipt: Receipt) -> dict[str, object]:
    settings = shard_settings(receipt.settings)
    return {key: value for key, value in settings.items() if key not in _PER_MACHINE}


def _named(shards: Sequence[int], count: int) -> str:
    return some([f"{shard}/{count}" for shard in sorted(shards)], 50)


def _refusal(output: Output, message: str) -> Result:
    fix = "Run `audionorm normalize --shard I/N` for each, then merge again."
    verdict = judge([error("incomplete", output.root, message, fix)])
    return Result("merge", verdict.exit_code, verdict.findings, details={"verdict": verdict.text})


def _require_alike(receipts: Sequence[Receipt]) -> None:
    """Compare each shard with the one that finished last."""

    def view(receipt: Receipt) -> dict[str, object]:
        settings = load_settings(_shared(receipt))
        types = all_setting_types(settings.config.profile)
        return flatten(settings.describe(), types) | {"resampler": receipt.resampler}

    last, wanted = receipts[-1], view(receipts[-1])
    views = {receipt.shard: view(receipt) for receipt in receipts}
    if others := [shard for shard, theirs in views.items() if theirs != wanted]:
        theirs = views[others[0]]
        key = next(key for key in wanted | theirs if theirs.get(key) != wanted.get(key))
        raise ConfigError(
            f"Shard {_named(others, last.shards)} had other settings than shard {last.shard}/"
            f"{last.shards}: {key} was {theirs.get(key)}, not {wanted.get(key)}. Run the shards "
            "again with the same settings."
        )

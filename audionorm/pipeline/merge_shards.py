"""Open an output for `merge`, and refuse if its shards do not belong together."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

from audionorm.core.config.convert import flatten
from audionorm.core.errors import ConfigError, writing_to
from audionorm.core.findings import Result, error
from audionorm.core.formatting import some
from audionorm.core.ids import shard_of
from audionorm.core.records import Source
from audionorm.core.verdict import judge
from audionorm.dataset import Plan
from audionorm.pipeline.migration import shard_settings
from audionorm.pipeline.opening import Run, model_runner, open_inputs, open_store, prepare
from audionorm.store import Output, Receipt
from audionorm.targets import Settings, all_setting_types, load_settings
from audionorm.workers import ResamplerChoice, Server, make_executor

_PER_MACHINE = (
    "shard",
    "workers",
    "scheduler",
    "device",
    "timeout_seconds",
    "durable",
    "output",
    "prune",
    "resampler",
)
"""Settings in which shards may differ, and which a merge does not inherit.

The resamplers that the shards ended up with are compared apart.
"""


def unfinished_shards_result(output: Output, receipts: Sequence[Receipt]) -> Result | None:
    """The result of a merge that comes too early. Raises ConfigError if no shard was ever started."""
    if not receipts:
        if any(mark.startswith("shard") for mark in output.unfinished()):
            return _refusal(output, "No shard has finished.")
        raise ConfigError(
            f"{output.root} has no shards to merge. They are made by `normalize --shard I/N`."
        )
    count = receipts[-1].shards
    if absent := set(range(count)) - {receipt.shard for receipt in receipts}:
        return _refusal(output, f"These shards have not finished: {_shard_names(absent, count)}.")
    return None


def merged_settings(output: Output, receipts: Sequence[Receipt], *, prune: bool) -> Settings:
    """The settings that the shards ran with. Raises ConfigError if they differ."""
    last = receipts[-1]
    wanted = _all_values(last)
    values = {receipt.shard: _all_values(receipt) for receipt in receipts}
    if differing := [shard for shard in values if values[shard] != wanted]:
        theirs = values[differing[0]]
        key = next(key for key in wanted | theirs if theirs.get(key) != wanted.get(key))
        raise ConfigError(
            f"Shard {_shard_names(differing, last.shards)} had other settings than shard "
            f"{last.shard}/{last.shards}: {key} was {theirs.get(key)}, not {wanted.get(key)}. Run "
            "the shards again with the same settings."
        )
    return load_settings(_common_settings(last), {"output": output.root, "prune": prune})


@contextmanager
def open_merge(settings: Settings, receipts: Sequence[Receipt]) -> Iterator[Run]:
    """A run that makes no clips. Its models are for texts that changed since the shards ran."""
    config = settings.config
    with writing_to(config.output), open_inputs(config) as fs, closing(Server()) as server:
        plan, settings = prepare(fs, settings)
        _require_same_input(plan, receipts)
        resampler = ResamplerChoice(name=receipts[-1].resampler, why="the shards used it")
        sizes = (source.size for source in plan.sources)
        with (
            make_executor(config.workers, config.timeout_seconds, sizes) as executor,
            open_store(plan, settings, resampler.name) as store,
        ):
            yield Run(
                settings=settings,
                plan=plan,
                store=store,
                executor=executor,
                server=server,
                resampler=resampler,
                models=model_runner(plan, settings, executor, server),
            )


def changed_sources_result(
    output: Output, changed: Iterable[Source], receipts: Sequence[Receipt]
) -> Result:
    """The result of a merge that would have to decode some sources."""
    names = sorted(source.name for source in changed)
    count = receipts[-1].shards
    shards = _shard_names({shard_of(name, count) for name in names}, count)
    return _refusal(
        output, f"The sources or clips of {some(names)} have changed since shard {shards} ran."
    )


def _require_same_input(plan: Plan, receipts: Sequence[Receipt]) -> None:
    digest = plan.files.digest()
    if stale := [receipt.shard for receipt in receipts if receipt.inputs != digest]:
        raise ConfigError(
            "These shards saw other input files than there are now: "
            f"{_shard_names(stale, receipts[-1].shards)}. Run them again."
        )


def _common_settings(receipt: Receipt) -> dict[str, object]:
    settings = shard_settings(receipt.settings)
    return {key: value for key, value in settings.items() if key not in _PER_MACHINE}


def _all_values(receipt: Receipt) -> dict[str, object]:
    settings = load_settings(_common_settings(receipt))
    types = all_setting_types(settings.config.profile)
    return flatten(settings.describe(), types) | {"resampler": receipt.resampler}


def _shard_names(shards: Iterable[int], count: int) -> str:
    return some([f"{shard}/{count}" for shard in sorted(shards)], 50)


def _refusal(output: Output, message: str) -> Result:
    fix = "Run `audionorm normalize --shard I/N` for each, then merge again."
    verdict = judge([error("incomplete", output.root, message, fix)])
    return Result("merge", verdict.exit_code, verdict.findings, details={"verdict": verdict.text})

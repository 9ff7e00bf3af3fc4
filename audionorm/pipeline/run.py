"""The steps of a run of `normalize`, in the parent process. `process.py` has those of a source."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from audionorm.audio import Job, require_ffmpeg
from audionorm.checks import report_name
from audionorm.core import files
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError, RunError, writing_to
from audionorm.core.extras import has_extra
from audionorm.core.findings import Result
from audionorm.core.formatting import count, some
from audionorm.core.ids import name_of_key
from audionorm.core.index import Table
from audionorm.core.progress import Meter, ProgressCallback
from audionorm.core.records import Failure, Source, SourceResult
from audionorm.core.verdict import judge
from audionorm.dataset import Annotations, Dataset, Plan, finalize, make_plan
from audionorm.inputs import (
    InputFileSystem,
    decode_all,
    given_paths,
    make_roots,
    read_tracks,
)
from audionorm.models import Workers
from audionorm.pipeline.annotate import annotate
from audionorm.pipeline.dry_run import dry_result
from audionorm.pipeline.estimate import estimate_source
from audionorm.pipeline.known_inputs import recognize_inputs
from audionorm.pipeline.listen import listen
from audionorm.pipeline.long_files import process_long_files
from audionorm.pipeline.migration import Release1Rows, asked_settings, with_release_1_defaults
from audionorm.pipeline.process import process_source
from audionorm.pipeline.publish import keep_previous, publish
from audionorm.pipeline.resampling import Resampling
from audionorm.pipeline.results import replacement_notes, run_details, run_result, shard_result
from audionorm.store import (
    HELD,
    ClipLayout,
    DatasetInfo,
    Journal,
    Output,
    Store,
    lock,
    lost_results,
    read_history,
    shards,
    write_history,
)
from audionorm.targets import Settings, load_settings
from audionorm.workers import Executor, ResamplerChoice, make_executor

log = logging.getLogger(__name__)

Batch = list[tuple[Source, SourceResult]]


def normalize(
    settings: Settings, *, dry_run: bool = False, progress: ProgressCallback | None = None
) -> Result:
    """Bring the output up to date with the input and the settings."""
    with writing_to(settings.config.output), ExitStack() as locked, ExitStack() as running:
        fs = locked.enter_context(reading(settings.config))
        resampling = running.enter_context(closing(Resampling(fs, settings)))
        plan, settings = prepare(fs, settings)
        config = settings.config
        executor = running.enter_context(_executor(settings, plan, dry_run=dry_run))
        resampler = resampling.choose(executor, plan.sources)
        annotations = Annotations(settings, plan)
        workers = running.enter_context(Workers(fs, config, executor))
        load_models = partial(annotations.load_models, workers)
        if annotations.uses_models and not (plan.output.exists() and has_extra("speech")):
            load_models()
        store = locked.enter_context(open_store(plan, settings, resampler.name, dry_run=dry_run))
        if annotations.uses_models:
            listeners = None if dry_run else workers
            listen(plan, settings, store, annotations.answers, listeners, progress, load_models)
        pending, reused = find_pending(plan, store)
        resampler = resampling.for_work(resampler, executor, pending)
        details = {"decoded": len(pending), "reused": reused} | run_details(settings, resampler)
        log.info("To decode: %s, with %s.", count(len(pending), "source"), resampler.name)
        meter = Meter(sum(source.size for source in pending), progress)
        if dry_run:
            estimates = (
                batch
                for job, sources, size in _by_job(pending, store)
                for batch in _map(fs, estimate_source, sources, job, executor, meter, size)
            )
            return dry_result(plan, settings, store, estimates, annotations, workers, details)
        if not all(map(store.failed_before, pending)):
            load_models()
        _begin(plan, store, pending, executor)
        for job, sources, size in _by_job(pending, store):
            for batch in _process(fs, sources, size, job, executor, resampler, meter):
                store.commit(batch)
        annotate(plan, settings, store, annotations, workers, progress)
        details["model_results"] = annotations.answers.asked
        if plan.shard:
            return _finish_shard(plan, settings, store, details)
        if not plan.holdout:
            running.close()
        dataset = make_dataset(plan, settings, store, annotations, workers, progress)
        running.close()
        return finish("normalize", plan, settings, store, dataset, details)


def run_again(output: Output, info: DatasetInfo) -> Result:
    """Run `normalize` on an output with the settings of its last run."""
    return normalize(load_settings(asked_settings(info), {"output": output.root}))


def reading(config: Config) -> InputFileSystem:
    """The file system of a run's input, with the listings that its output has saved."""
    cache_folder = Output(config.output).private("inputs") if config.output else None
    return InputFileSystem(given_paths(config), cache_folder, config.text.encoding)


def prepare(fs: InputFileSystem, settings: Settings) -> tuple[Plan, Settings]:
    """The plan of a run, and its settings, in the light of what the output remembers."""
    config = settings.config
    if settings.profile.takes_pairs and (len(config.pairs) < 2 or config.input):
        raise ConfigError(
            f"The {config.profile} profile takes `pairs` in place of `input`, with two roles or "
            "more and the mixture first: pairs: {noisy: DIR, clean: DIR}."
        )
    if not (config.input or config.pairs):
        raise ConfigError("No input is given. Pass -i FOLDER, or set `input` in a config file.")
    if not config.output:
        raise ConfigError("No output is given. Pass -o FOLDER, or set `output` in a config file.")
    output = Output(config.output)
    output.require_free_or_ours()
    names = {index: entry.name for index, entry in settings.inputs.items() if entry.name}
    given = make_roots(fs, config, names)
    roots, history = recognize_inputs(fs, given, read_history(output), output, settings)
    if history.begun_by_release_1:
        settings = with_release_1_defaults(settings)
    return make_plan(
        fs, settings, output, roots, history, partial(read_tracks, fs, config)
    ), settings


def make_dataset(
    plan: Plan,
    settings: Settings,
    store: Store,
    annotations: Annotations,
    workers: Workers,
    progress: ProgressCallback | None = None,
) -> Dataset:
    if not plan.holdout:
        return finalize(plan, settings, store.result, store.place, annotations)
    from audionorm.pipeline.hold_out import finalize_without_copies

    return finalize_without_copies(plan, settings, store, annotations, workers, progress)


def finish(
    command: str,
    plan: Plan,
    settings: Settings,
    store: Store,
    dataset: Dataset,
    details: dict[str, Any],
) -> Result:
    """The end of a run or a merge: publish the dataset."""
    notes = replacement_notes(plan.output, settings, dataset)
    log.info("To publish: %s.", count(len(dataset.clips), "clip"))
    if not dataset.clips and keep_previous(store):
        verdict = judge(dataset.findings)
        notes.append("The previous dataset was left in place.")
    else:
        verdict, list_notes = publish(dataset, store, settings, plan)
        notes += list_notes
        report = plan.output.path(report_name(plan.output))
        details["report"] = report if settings.config.report else None
    if held := store.held_sources:
        notes.append(
            f"Earlier clips of {count(len(held), 'source')} ({some(held, 3)}) are kept in "
            f"{plan.output.path(HELD)}, in case they are the only copy. --prune deletes them."
        )
    return run_result(command, settings, dataset, verdict, notes, details)


def _executor(settings: Settings, plan: Plan, *, dry_run: bool) -> closing[Executor]:
    config = settings.config
    scheduler = None if dry_run else config.scheduler
    if not scheduler and any(each.config.decoder == "ffmpeg" for each in plan.metadata.values()):
        require_ffmpeg()
    sizes = (source.size for source in plan.sources)
    return make_executor(config.workers, config.timeout_seconds, sizes, scheduler)


@contextmanager
def open_store(
    plan: Plan, settings: Settings, resampler: str, *, dry_run: bool = False
) -> Iterator[Store]:
    """Lock the output, unless the run is dry, and read its journals."""
    config, output = settings.config, plan.output
    scope = lock.shard_scope(*plan.shard) if plan.shard else lock.WHOLE
    staging = output.private(f"staging/{scope}/{files.unique()}")
    jobs = [
        Job(
            recipe=replace(own.recipe, resampler=resampler), staging=staging,
            salvage=own.config.on_damage == "salvage", durable=config.durable,
        )
        for own in map(settings.of_input, range(len(plan.roots)))
    ]  # fmt: skip
    layout = ClipLayout(scheme=config.layout, extension=config.format, roles=tuple(config.pairs))
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(lock.hold(output.root, output.private("locks"), scope))
        upgrade, wanted = Release1Rows(settings, output), lambda key: plan.is_mine(name_of_key(key))
        journal = Journal(output, scope, upgrade, wanted, durable=config.durable)
        stack.enter_context(closing(journal))
        if not plan.shard:
            journal.recover(list(lost_results(output, journal.index)))
        store = Store(output, scope, journal, jobs, layout)
        if not (plan.shard or config.prune):
            _refuse_if_gone(plan, store)
        plan.tell_apart(store.names())
        if not dry_run:
            output.clear_staging(scope if plan.shard else "")
            write_history(output, plan.history, staging)
            if not plan.shard:
                plan.edits.save(store.scratch)
            plan.fs.use_output(store.scratch, forget_others=not plan.shard)
        yield store


def _refuse_if_gone(plan: Plan, store: Store) -> None:
    def is_whole(name: str) -> bool:
        source = plan.sources.last(name)
        return source is not None and source.drop_reason != "pair_mismatch"

    if gone := sorted(filter(plan.has_gone, store.names_with_clips(is_whole))):
        raise ConfigError(
            f"{count(len(gone), 'source')} with clips in {plan.output.root} can no longer be found "
            f"in the input: {some(gone)}. The clips may be the only copy. Bring the files back, "
            "give another output, or pass --prune to delete them."
        )


def find_pending(plan: Plan, store: Store, *, failures: bool = False) -> tuple[Table[Source], int]:
    """The sources that have no usable result, largest first, and the number that have one."""
    pending, reused = Table(Source), 0
    for source in plan.sources:
        if source.drop_reason:
            continue
        if store.reuse(source, failures=failures):
            reused += 1
        else:
            pending.add(f"{10**18 - source.size:019d}", source, 1 + len(source.segments) // 2)
    return pending, reused


def _begin(plan: Plan, store: Store, pending: Table[Source], executor: Executor) -> None:
    """Check that the workers can do the work, and mark the output as incomplete."""
    if executor.remote:
        paths = [*filter(os.path.exists, (root.path for root in plan.roots)), store.scratch()]
        executor.on_each_host(partial(_require_paths, paths))
        if any(job.recipe.decode.decoder == "ffmpeg" for job in store.jobs):
            executor.on_each_host(require_ffmpeg)
    if plan.shard:
        shards.withdraw_receipt(plan.output, *plan.shard)
    else:
        shards.clear_receipts(plan.output)
    if not all(map(store.failed_before, pending)):
        store.begin_change()


def _require_paths(paths: list[str]) -> None:
    if unseen := [path for path in paths if not os.path.exists(path)]:
        raise RunError(
            f"it cannot see {some(unseen)}. Mount the files at the same paths everywhere."
        )


def _by_job(pending: Table[Source], store: Store) -> Iterator[tuple[Job, Table[Source], int]]:
    """The sources of each job, largest first, and their size. Inputs can have settings of their own."""
    jobs = dict.fromkeys(store.jobs)
    for job in jobs:
        sources = pending if len(jobs) == 1 else Table(Source)
        for source in pending if len(jobs) > 1 else ():
            if store.jobs[source.input] == job:
                sources.add("", source, 1 + len(source.segments) // 2)
        yield job, sources, sum(source.size for source in sources)


def _process(
    fs: InputFileSystem,
    pending: Table[Source],
    size: int,
    job: Job,
    executor: Executor,
    resampler: ResamplerChoice,
    meter: Meter,
) -> Iterator[Batch]:
    """The results of the long files that workers share, and then those of the other sources."""
    arguments = resampler.host_arguments
    shared = list(process_long_files(iter(pending), job, executor, meter, arguments))
    yield shared
    done = {source.name: source.size for source, _ in shared}
    rest, size = (s for s in pending if s.name not in done), size - sum(done.values())
    yield from _map(fs, process_source, rest, job, executor, meter, size, host_arguments=arguments)


def _map(
    fs: InputFileSystem,
    function: Callable[..., SourceResult],
    sources: Iterable[Source],
    job: Job,
    executor: Executor,
    meter: Meter,
    total_size: int,
    **options: Any,
) -> Iterator[Batch]:
    def using(decoder: str) -> Callable[..., SourceResult]:
        recipe = replace(job.recipe, decode=replace(job.recipe.decode, decoder=decoder))
        return partial(function, job=replace(job, recipe=recipe))

    decoder, options["total_size"] = job.recipe.decode.decoder, total_size
    for outcomes in decode_all(fs, executor, using, decoder, sources, meter, **options):
        batch = []
        for source, outcome in outcomes:
            result = SourceResult(failure=outcome) if isinstance(outcome, Failure) else outcome
            log.debug("%s: %s", source.name, result.failure or count(len(result.clips), "clip"))
            batch.append((source, result))
        yield batch


def _finish_shard(plan: Plan, settings: Settings, store: Store, details: dict[str, Any]) -> Result:
    assert plan.shard is not None
    receipt = shards.Receipt(
        *plan.shard, settings.asked(), plan.inputs_digest(), store.job.recipe.resampler
    )
    shards.write_receipt(plan.output, receipt, store.scratch())
    plan.output.clear_staging(lock.shard_scope(*plan.shard))
    return shard_result(plan, settings, store, details)

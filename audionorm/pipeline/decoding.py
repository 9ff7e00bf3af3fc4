"""Have the workers turn sources into clips, and record the results. `process.py` is their side."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from audionorm.audio import Job, require_ffmpeg
from audionorm.core.clip_set import ResultOf
from audionorm.core.errors import RunError
from audionorm.core.formatting import count, some
from audionorm.core.index import Table
from audionorm.core.progress import Meter
from audionorm.core.records import Failure, Source, SourceResult
from audionorm.inputs import decode_all
from audionorm.pipeline.long_files import process_long_files
from audionorm.pipeline.opening import Run
from audionorm.pipeline.process import process_source
from audionorm.pipeline.resampling import ready_resampler
from audionorm.store import Store
from audionorm.workers import ResamplerChoice

log = logging.getLogger(__name__)

Batch = list[tuple[Source, SourceResult]]


def find_pending(
    sources: Iterable[Source], store: Store, *, failures: bool = False
) -> tuple[Table[Source], int]:
    """The sources that have no usable result, largest first, and the number that have one.

    With `failures`, a failed result counts as usable.
    """
    pending = Table(Source)
    reused = 0
    for source in sources:
        if source.drop_reason:
            continue
        if store.reuse(source, failures=failures):
            reused += 1
        else:
            pending.add(largest_first(source), source)
    return pending, reused


def largest_first(source: Source) -> str:
    """The key by which a table gives its sources in that order."""
    return f"{10**18 - source.size:019d}"


def start_decoding(pending: Table[Source], run: Run) -> ResamplerChoice:
    """Start the resampler, if the sources need it."""
    resampler = ready_resampler(run.resampler, pending, run.settings, run.executor, run.server)
    log.info("To decode: %s, with %s.", count(len(pending), "source"), resampler.name)
    return resampler


def decode(pending: Table[Source], resampler: ResamplerChoice, run: Run) -> ResultOf:
    """Make and store the clips of the pending sources. Gives the results of all sources."""
    store = run.store
    has_new_work = not all(map(store.failed_before, pending))
    if has_new_work:
        run.models.load()
    if run.executor.remote:
        _check_hosts(run)
    store.withdraw_receipts()
    if has_new_work:
        store.begin_change()
    portion = 0.05 if run.models.uses_networks else 1
    make_and_store(pending, resampler, run, "Making clips", portion)
    return store.result


def make_and_store(
    pending: Table[Source], resampler: ResamplerChoice, run: Run, stage: str, portion: float = 1
) -> None:
    """Make the clips of some sources, which come largest first. The rest is for their `Meter`."""
    meter = Meter(sum(source.size for source in pending), run.progress, stage, portion)
    for job, sources in by_job(pending, run.store):
        for batch in _process(sources, job, resampler, meter, run):
            for source, result in batch:
                log.debug("%s: %s", source.name, result.failure or count(len(result.clips), "clip"))
            run.store.commit(batch)


def by_job(pending: Table[Source], store: Store) -> Iterator[tuple[Job, Table[Source]]]:
    """The sources of each job, in their order. An input with settings of its own has its own job."""
    jobs = list(dict.fromkeys(store.jobs))
    if len(jobs) == 1:
        yield jobs[0], pending
        return
    for job in jobs:
        sources = Table(Source)
        for source in pending:
            if store.jobs[source.input] == job:
                sources.add("", source)
        yield job, sources


def map_sources(
    function: Callable[..., SourceResult],
    sources: Iterable[Source],
    job: Job,
    meter: Meter,
    run: Run,
    **options: Any,
) -> Iterator[Batch]:
    """Call `function(source, job)` in the workers. `options` are those of `Executor.map`."""

    def with_decoder(decoder: str) -> Callable[..., SourceResult]:
        recipe = replace(job.recipe, decode=replace(job.recipe.decode, decoder=decoder))
        return partial(function, job=replace(job, recipe=recipe))

    decoder = job.recipe.decode.decoder
    fs, executor = run.plan.fs, run.executor
    for outcomes in decode_all(fs, executor, with_decoder, decoder, sources, meter, **options):
        batch = []
        for source, outcome in outcomes:
            result = SourceResult(failure=outcome) if isinstance(outcome, Failure) else outcome
            batch.append((source, result))
        yield batch


def _process(
    sources: Table[Source], job: Job, resampler: ResamplerChoice, meter: Meter, run: Run
) -> Iterator[Batch]:
    """The results of the long files that workers share, and then those of the other sources."""
    arguments = resampler.host_arguments
    long_files = list(process_long_files(iter(sources), job, run.executor, meter, arguments))
    yield long_files
    done = {source.name for source, _ in long_files}
    others = (source for source in sources if source.name not in done)
    size = sum(source.size for source in sources if source.name not in done)
    yield from map_sources(
        process_source, others, job, meter, run, total_size=size, host_arguments=arguments
    )


def _check_hosts(run: Run) -> None:
    """Raise RunError unless each machine of the cluster has the files and the decoder."""
    inputs = [root.path for root in run.plan.roots if os.path.exists(root.path)]
    run.executor.on_each_host(partial(_require_paths, [*inputs, run.store.scratch()]))
    if any(job.recipe.decode.decoder == "ffmpeg" for job in run.store.jobs):
        run.executor.on_each_host(require_ffmpeg)


def _require_paths(paths: list[str]) -> None:
    if unseen := [path for path in paths if not os.path.exists(path)]:
        raise RunError(
            f"it cannot see {some(unseen)}. Mount the files at the same paths everywhere."
        )

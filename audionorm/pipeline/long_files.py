"""Share a long file among the workers, so that none is still busy after the others have finished."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from audionorm.audio import Job, LongFile, RangeTask
from audionorm.core.progress import Meter
from audionorm.core.records import Failure, Source, SourceResult
from audionorm.pipeline.process import process_range
from audionorm.workers import RANGE_BYTES, Executor

_MIN_LOAD = 0.5
"""A file is shared if it is more than this part of what one worker has to do."""

_MIN_LOAD_IF_LOSSY = 1.5
"""One worker decodes all of a lossy file, so sharing it gains less."""


def process_long_files(
    largest_first: Iterable[Source],
    job: Job,
    executor: Executor,
    meter: Meter,
    host_arguments: Callable[[], dict[str, Any]],
) -> Iterator[tuple[Source, SourceResult]]:
    """Process the sources that are worth sharing. Those that give no result are still to do."""
    long_files = _worth_sharing(largest_first, job, executor.workers, meter.total)
    process = partial(process_range, job=job)

    tasks = [task for file in long_files.values() for task in file.resampling_tasks(RANGE_BYTES)]
    resampled = _by_source(executor.map(process, tasks, meter, host_arguments=host_arguments))

    tasks = []
    for name, results in resampled.items():
        tasks += long_files[name].writing_tasks(results)
    written = _by_source(executor.map(process, tasks, meter))

    for name, results in written.items():
        yield long_files[name].source, long_files[name].result(results)


def _worth_sharing(
    largest_first: Iterable[Source], job: Job, workers: int, total_bytes: int
) -> dict[str, LongFile]:
    long_files = {}
    for source in largest_first:
        load = workers * source.size / total_bytes
        if load <= _MIN_LOAD:
            break
        file = LongFile(source, workers=min(workers, source.size // RANGE_BYTES))
        gains = file.workers > 1 and (file.is_seekable or load > _MIN_LOAD_IF_LOSSY)
        if gains and file.can_be_shared(job.recipe):
            long_files[source.name] = file
    return long_files


def _by_source(batches: Iterable[Sequence[tuple[RangeTask, Any]]]) -> dict[str, list[Any]]:
    """The results, in order, of each source whose ranges all succeeded."""
    outcomes = [outcome for batch in batches for outcome in batch]
    outcomes.sort(key=lambda outcome: outcome[0].part)
    results = defaultdict(list)
    failed = set()
    for task, result in outcomes:
        results[task.source.name].append(result)
        if result is None or isinstance(result, Failure):
            failed.add(task.source.name)
    return {name: results[name] for name in results if name not in failed}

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

_MIN_LOAD_IF_WHOLE = 1.5
"""If one worker has to decode all of a file, sharing it gains less."""


def process_long_files(
    largest_first: Iterable[Source],
    job: Job,
    executor: Executor,
    meter: Meter,
    host_arguments: Callable[[], dict[str, Any]],
) -> Iterator[tuple[Source, SourceResult]]:
    """Process the sources that are worth sharing. Those that give no result are still to do."""
    workers = executor.workers
    long_files = _worth_sharing(largest_first, job, workers, meter.total)
    process = partial(process_range, job=job)

    def resample(files: list[LongFile]) -> list[LongFile]:
        """Returns the files for which it failed."""
        tasks = [task for file in files for task in file.resampling_tasks(RANGE_BYTES)]
        results = _by_source(executor.map(process, tasks, meter, host_arguments=host_arguments))
        joined = {name for name in results if long_files[name].join(results[name])}
        return [file for file in files if file.source.name not in joined]

    # Only a worker finds out that a file has no ranges, as a Vorbis file or a joined MP3 has none.
    without_ranges = [file for file in resample(list(long_files.values())) if file.is_seekable]
    for file in without_ranges:
        file.is_seekable = False
    resample([file for file in without_ranges if _gains(file, workers, meter.total)])

    tasks = [task for file in long_files.values() for task in file.writing_tasks()]
    written = _by_source(executor.map(process, tasks, meter))

    for name, results in written.items():
        yield long_files[name].source, long_files[name].result(results)


def _worth_sharing(
    largest_first: Iterable[Source], job: Job, workers: int, total_bytes: int
) -> dict[str, LongFile]:
    long_files = {}
    for source in largest_first:
        if workers * source.size / total_bytes <= _MIN_LOAD:
            break
        file = LongFile(source, workers=min(workers, source.size // RANGE_BYTES))
        if _gains(file, workers, total_bytes) and file.can_be_shared(job.recipe):
            long_files[source.name] = file
    return long_files


def _gains(file: LongFile, workers: int, total_bytes: int) -> bool:
    load = workers * file.source.size / total_bytes
    return file.workers > 1 and (file.is_seekable or load > _MIN_LOAD_IF_WHOLE)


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

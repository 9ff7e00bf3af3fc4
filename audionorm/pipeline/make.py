"""Have the workers make the clips of some sources, and commit them as they come."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from audionorm.execute.tasks import Executor
from audionorm.names import split_extension
from audionorm.pipeline.labels import Labeller
from audionorm.pipeline.ledger import Ledger
from audionorm.pipeline.plan import Source
from audionorm.pipeline.progress import Meter, Watcher
from audionorm.store.journal import Record
from audionorm.work.job import Job, Share
from audionorm.work.normalize import Normalize
from audionorm.work.parts import CutPart, RenderPart, even_shares, tapering_shares
from audionorm.work.render import join_parts

PART_BYTES = 2**23
"""The least of a file that is worth a worker of its own."""

_TAPERED_BYTES = 2**27
"""A smaller file is not worth opening more than once for each worker."""

_SEEKABLE = (".flac", ".wav", ".w64", ".rf64", ".aiff", ".aif", ".caf", ".au", ".sph", ".bwf")
T = TypeVar("T")


def _part_counts(tasks: Mapping[str, Normalize], workers: int) -> dict[str, int]:
    """Share out the lossless files that would keep one worker busy after the others had finished."""
    total = sum(task.weight for task in tasks.values())
    counts = {}
    for key, task in tasks.items():
        file, *partners = task.unit.files
        parts = min(workers, file.size // PART_BYTES)
        if parts > 1 and file.size * 2 * workers > total and not partners and _can_seek(task):
            counts[key] = parts
    return counts


def _can_seek(task: Normalize) -> bool:
    extension = split_extension(task.unit.name)[1].lower()
    return task.job.recipe.decoder == "auto" and extension in _SEEKABLE


def _rendering_shares(size: int, workers: int) -> list[Share]:
    if size < _TAPERED_BYTES:
        return even_shares(workers)
    return tapering_shares(workers, PART_BYTES / size)


def _complete(batches: Iterable[list[tuple[str, Share, T | None]]]) -> dict[str, list[T]]:
    """The parts, in order, of each file for which all succeeded."""
    done: dict[str, dict[Share, T]] = defaultdict(dict)
    failed = set()
    for key, share, made in (result for batch in batches for result in batch):
        if made:
            done[key][share] = made
        else:
            failed.add(key)
    return {
        key: [made[at] for at in sorted(made)] for key, made in done.items() if key not in failed
    }


def _shared(tasks: Mapping[str, Normalize], executor: Executor, meter: Meter) -> Iterator[Record]:
    """The records of the long files that the workers could share."""
    counts = _part_counts(tasks, executor.workers)
    rendering = [
        RenderPart(tasks[key], share)
        for key, count in counts.items()
        for share in _rendering_shares(tasks[key].weight, count)
    ]
    wholes = {
        key: whole
        for key, parts in _complete(executor.map(rendering, meter)).items()
        if (whole := join_parts(parts, tasks[key].job.recipe.downmix))
    }
    cutting = [
        CutPart(tasks[key], share, whole)
        for key, whole in wholes.items()
        for share in even_shares(counts[key])
    ]
    for key, cuts in _complete(executor.map(cutting, meter)).items():
        wholes[key].signal.discard()
        spans = [span for some, _ in cuts for span in some]
        yield tasks[key].record([wholes[key]], spans, [clip for _, some in cuts for clip in some])


def make_clips(
    sources: Sequence[Source],
    job: Job,
    executor: Executor,
    ledger: Ledger,
    labeller: Labeller,
    watcher: Watcher | None,
) -> None:
    """After this, the ledger has a current record for each source."""
    digest = job.recipe.digest()
    tasks = {unit.key: Normalize(unit, job, unit.recipe(digest)) for unit, *_ in sources}
    speakers = {source.unit.key: source.speaker for source in sources if source.speaker}
    meter = Meter(sum(task.weight for task in tasks.values()), watcher)

    def commit(records: Iterable[Record]) -> None:
        staged = []
        for record in records:
            del tasks[record.key]
            staged.append(
                (record, [labeller.paths(clip, speakers.get(record.key)) for clip in record.clips])
            )
        ledger.commit(staged)

    commit(list(_shared(tasks, executor, meter)))
    for records in executor.map(list(tasks.values()), meter):
        commit(records)

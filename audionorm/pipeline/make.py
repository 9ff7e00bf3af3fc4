"""Have the workers make the clips of some sources, and commit them as they come."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from audionorm.execute.tasks import Executor
from audionorm.names import split_extension
from audionorm.pipeline.labels import Labeller
from audionorm.pipeline.ledger import Ledger
from audionorm.pipeline.plan import Source
from audionorm.pipeline.progress import Meter, Watcher
from audionorm.work.job import Job, Unit
from audionorm.work.normalize import Normalize, RenderPart
from audionorm.work.render import Rendering

PART_BYTES = 2**23
"""The least of a file that is worth a worker of its own."""

_SEEKABLE = (".flac", ".wav", ".w64", ".rf64", ".aiff", ".aif", ".caf", ".au", ".sph", ".bwf")
_MOST_THREADS = 8


def _part_counts(units: Sequence[Unit], workers: int) -> dict[str, int]:
    """Share out the lossless files that would keep one worker busy after the others had finished."""
    total = sum(file.size for unit in units for file in unit.files)
    counts = {}
    for unit in units if workers > 1 else ():
        file, *partners = unit.files
        parts = min(workers, file.size // PART_BYTES)
        seekable = not partners and split_extension(file.name)[1].lower() in _SEEKABLE
        if seekable and parts > 1 and file.size * 2 * workers > total:
            counts[unit.key] = parts
    return counts


def _render_shared(
    units: Sequence[Unit], counts: Mapping[str, int], job: Job, executor: Executor, meter: Meter
) -> dict[str, tuple[Rendering, ...]]:
    tasks = [
        RenderPart(unit, job, part, counts[unit.key])
        for unit in units
        for part in range(counts.get(unit.key, 0))
    ]
    done: dict[str, dict[int, Rendering]] = defaultdict(dict)
    for results in executor.map(tasks, meter):
        for key, part, rendering in results:
            if rendering:
                done[key][part] = rendering
    return {
        key: tuple(parts[at] for at in sorted(parts))
        for key, parts in done.items()
        if len(parts) == counts[key]
    }


def make_clips(
    sources: Sequence[Source],
    job: Job,
    executor: Executor,
    ledger: Ledger,
    labeller: Labeller,
    watcher: Watcher | None,
) -> None:
    """After this, the ledger has a current record for each source."""
    units, digest = [source.unit for source in sources], job.recipe.digest()
    speakers = {source.unit.key: source.speaker for source in sources if source.speaker}
    counts = _part_counts(units, executor.workers) if job.recipe.decoder == "auto" else {}
    sizes = [
        file.size * (1.1 if unit.key in counts else 1) for unit in units for file in unit.files
    ]
    meter = Meter(int(sum(sizes)), watcher)
    shared = _render_shared(units, counts, job, executor, meter)
    threads = min(_MOST_THREADS, max(1, executor.workers // len(units)))
    tasks = [
        Normalize(unit, job, unit.recipe(digest), shared.get(unit.key, ()), threads)
        for unit in units
    ]
    for records in executor.map(tasks, meter):
        ledger.commit(
            [
                (record, [labeller.paths(clip, speakers.get(record.key)) for clip in record.clips])
                for record in records
            ]
        )

"""The functions that workers run to make clips. Each connects to its machine's resampler."""

from audionorm.audio import Job, RangeTask, make_clips
from audionorm.core.records import Source, SourceResult
from audionorm.workers import Address, resampler_at


def process_source(source: Source, job: Job, server: Address | None = None) -> SourceResult:
    """Turn a source into verified clips in staging.

    `server` is the address of the torchaudio server. Without one, soxr resamples.
    """
    return make_clips(source, job, resampler_at(server))


def process_range(task: RangeTask, job: Job, server: Address | None = None) -> object:
    """Do one worker's part of a long file."""
    return task.run(job, resampler_at(server))

"""Decode, downmix and resample a file, or one worker's part of a long one."""

from dataclasses import dataclass
from itertools import chain, islice

from audionorm.decode.errors import DecodeError
from audionorm.decode.opening import open_audio
from audionorm.decode.stream import Format, Request, Stream
from audionorm.dsp import downmix
from audionorm.dsp.grid import grid_for, resample_windows
from audionorm.execute.tasks import Context
from audionorm.work.job import Job, Share
from audionorm.work.listen import Evidence, mono_windows
from audionorm.work.signal import Signal


@dataclass
class Rendering:
    """A file as mono samples at the target rate."""

    signal: Signal
    evidence: Evidence
    format: Format
    mix: downmix.Mix
    flags: set[str]
    damage: str | None = None

    def right_mix(self, setting: int | str) -> downmix.Mix:
        """The mix that the whole source calls for."""
        if setting != "auto" or self.evidence.gram is None:
            return self.mix
        return downmix.choose(self.evidence.gram, self.format.layout)


def _first_mix(found: Format, setting: int | str, shared: downmix.Mix | None) -> downmix.Mix:
    if shared and len(shared.weights) == found.channels:
        return shared
    if setting == "auto":
        return downmix.first_guess(found.channels, found.layout)
    if isinstance(setting, str) or found.channels == 1:
        return downmix.mean_of(range(found.channels), found.channels)
    if setting >= found.channels:
        problem = f"downmix is {setting}, and it has only channels 0 to {found.channels - 1}"
        raise DecodeError("no_audio", problem)
    return downmix.mean_of([setting], found.channels)


def _render_stream(stream: Stream, mix: downmix.Mix, job: Job, context: Context) -> Rendering:
    grid = grid_for(stream.format.rate, job.recipe.rate)
    signal, evidence = Signal(), Evidence()
    windows = mono_windows(stream, mix, grid.window, evidence, context)
    signal.fill(resample_windows(windows, grid, context.resampler), job.staging)
    return Rendering(signal, evidence, stream.format, mix, stream.flags, stream.damage)


def render(
    path: str, request: Request, job: Job, context: Context, shared: downmix.Mix | None = None
) -> Rendering:
    """Render a whole file, with the mix `shared` if that fits it.

    The rare file whose first mix proves wrong, or that has to be salvaged, is read again.
    """
    try:
        with open_audio(path, request) as stream:
            mix = _first_mix(stream.format, job.recipe.downmix, shared)
            rendering = _render_stream(stream, mix, job, context)
    except DecodeError as fault:
        if fault.reason != "damaged" or request.salvage or not job.salvage:
            raise
        rendering = render(path, request._replace(salvage=True), job, context, shared)
        rendering.damage = rendering.damage or fault.message
        return rendering
    right = mix if mix is shared else rendering.right_mix(job.recipe.downmix)
    if right == mix:
        return rendering
    rendering.signal.discard()
    return render(path, request, job, context, right)


def render_part(path: str, share: Share, job: Job, context: Context) -> Rendering | None:
    """Render a share of a file's windows to disk, or None if the file cannot be shared."""
    with open_audio(path, Request(job.recipe.track, job.recipe.decoder)) as stream:
        if stream.seekable_frames is None:
            return None
        grid = grid_for(stream.format.rate, job.recipe.rate)
        count = -(-stream.seekable_frames // grid.window)
        first, stop = share.of(count)
        mix = _first_mix(stream.format, job.recipe.downmix, None)
        signal, evidence = Signal(), Evidence()
        if first < stop:
            lead = min(first, 1)
            stream.seek(first * grid.window - lead * grid.margin)
            frames = (stop - first) * grid.window
            own = mono_windows(stream, mix, grid.window, evidence, context, frames)
            margins = mono_windows(stream, mix, grid.margin, Evidence(), context)
            windows = chain(islice(margins, lead), islice(own, stop - first), islice(margins, 1))
            resampled = resample_windows(windows, grid, context.resampler)
            signal.fill(islice(resampled, lead, lead + stop - first), job.staging, on_disk=True)
        return Rendering(signal, evidence, stream.format, mix, stream.flags)


def join_parts(parts: list[Rendering], setting: int | str) -> Rendering | None:
    """The parts as one rendering, or None if they were made with the wrong mix."""
    whole = Rendering(Signal(), Evidence(), parts[0].format, parts[0].mix, set())
    for part in parts:
        whole.signal.extend(part.signal)
        whole.evidence.add(part.evidence)
        whole.flags |= part.flags
    return whole if whole.right_mix(setting) == whole.mix else None

"""Start a run's resampler as early as it is sure to be needed, and torch not at all if it is not."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import islice

from audionorm.audio import DecodeOptions, has_other_rate
from audionorm.core.config.schema import Config
from audionorm.core.errors import ConfigError
from audionorm.core.progress import Meter
from audionorm.core.records import Source
from audionorm.inputs import InputFileSystem, search
from audionorm.store import Output, latest_resampler
from audionorm.targets import Settings
from audionorm.workers import DeviceRequest, Executor, ResamplerChoice, Server, start_resampler

_FIRST_HEADERS = 16
_LATER_HEADERS = 4096
"""How many sources' headers are read at a time."""


def resampler_request(config: Config) -> DeviceRequest:
    """What the settings ask for, and the resampler that the output began with."""
    pinned = None
    if config.output:
        output = Output(config.output)
        with suppress(ConfigError):  # The plan reports it.
            info = None if output.unfinished() else output.info()
            pinned = info.resampler if info else latest_resampler(output)
    return DeviceRequest(device=config.device, resampler=config.resampler, pinned=pinned)


def warm_up(request: DeviceRequest, fs: InputFileSystem, config: Config, server: Server) -> None:
    """Start the import of torch, if the first file of a new output calls for that."""
    if request.pinned or config.scheduler or config.keeps_rate or not request.may_use_torch:
        return
    inputs = [config.input] if isinstance(config.input, str) else config.input
    if not (inputs and os.path.exists(inputs[0])):
        return
    if first := next((file for file, is_audio in search(fs, inputs[0]) if is_audio), None):
        server.warm_up(first, config.output_rate)


def choose_resampler(
    request: DeviceRequest,
    sources: Iterable[Source],
    settings: Settings,
    executor: Executor,
    server: Server,
) -> ResamplerChoice:
    """If the output has its resampler already, starting that waits for `ready_resampler`."""

    def is_needed() -> bool:
        if settings.config.shard and not request.demands_torch:
            return True  # All shards must come to the same choice.
        return not request.pinned and _any_to_resample(sources, settings, executor)

    return start_resampler(request, executor, server, is_needed)


def ready_resampler(
    choice: ResamplerChoice,
    pending: Iterable[Source],
    settings: Settings,
    executor: Executor,
    server: Server,
) -> ResamplerChoice:
    """The chosen resampler, running if any of the sources to decode needs it."""
    if choice.name == "soxr":
        return choice
    if server.has_died():  # A file may have crashed the device process while a model read it.
        return start_resampler(choice.request, executor, server, lambda: True)
    if choice.devices or not choice.request.pinned:
        return choice
    is_needed = partial(_any_to_resample, pending, settings, executor)
    return start_resampler(choice.request, executor, server, is_needed)


def _any_to_resample(sources: Iterable[Source], settings: Settings, executor: Executor) -> bool:
    """Workers read headers until one has another rate, or cannot be read."""
    config = settings.config
    has_other = partial(
        _has_other_rate,
        options={index: entry.recipe.decode for index, entry in settings.inputs.items()},
        default=settings.recipe.decode,
        rate=None if config.keeps_rate else config.output_rate,
    )
    remaining = (source for source in sources if not source.drop_reason)
    group = list(islice(remaining, _FIRST_HEADERS))
    while group:
        size = sum(source.size for source in group)
        batches = list(executor.map(has_other, group, Meter(0, None), total_size=size))
        if any(outcome is not False for batch in batches for _, outcome in batch):
            return True
        group = list(islice(remaining, _LATER_HEADERS))
    return False


def _has_other_rate(
    source: Source, options: dict[int, DecodeOptions], default: DecodeOptions, rate: int | None
) -> bool:
    """With no `rate`, each source keeps its own, and only its other roles can differ."""
    if rate is None:
        return len(source.files) > 1
    decode = options.get(source.input, default)
    return any(has_other_rate(file, decode, rate) for file in source.files)

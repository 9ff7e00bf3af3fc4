"""Start a run's resampler as early as it is sure to be needed, and torch not at all if it is not."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import islice

from audionorm.audio import DecodeOptions, has_other_rate
from audionorm.core.errors import ConfigError
from audionorm.core.progress import Meter
from audionorm.core.records import Source
from audionorm.inputs import InputFileSystem, search
from audionorm.store import Output, latest_resampler
from audionorm.targets import Settings
from audionorm.workers import DeviceRequest, Executor, ResamplerChoice, Server, start_resampler

_SOURCES_IN_A_LOOK = 16, 4096


class Resampling:
    """Making it starts the import of torch, if a new output's first file calls for that."""

    def __init__(self, fs: InputFileSystem, settings: Settings) -> None:
        config, self._settings, self._server = settings.config, settings, Server()
        pinned = None
        with suppress(ConfigError):  # The plan reports it.
            pinned = _pinned(Output(config.output)) if config.output else None
        self._request = DeviceRequest(
            device=config.device, resampler=config.resampler, pinned=pinned
        )
        inputs = (config.input,) if isinstance(config.input, str) else config.input or ()
        may_start = self._request.may_use_torch and not (config.scheduler or pinned)
        if may_start and inputs and os.path.exists(inputs[0]) and not settings.config.keeps_rate:
            for file in islice((file for file, is_audio in search(fs, inputs[0]) if is_audio), 1):
                self._server.warm_up(file, config.sample_rate)

    def choose(self, executor: Executor, sources: Iterable[Source]) -> ResamplerChoice:
        """For an output that has its resampler, starting that waits until the work is known."""
        request = self._request

        def is_needed() -> bool:
            if self._settings.config.shard and not request.demands_torch:
                return True  # All shards must come to the same choice.
            return not request.pinned and self._any_to_resample(executor, sources)

        return start_resampler(request, executor, self._server, is_needed)

    def for_work(
        self, choice: ResamplerChoice, executor: Executor, pending: Iterable[Source]
    ) -> ResamplerChoice:
        if choice.name == "soxr" or choice.devices or not self._request.pinned:
            return choice
        is_needed = partial(self._any_to_resample, executor, pending)
        return start_resampler(self._request, executor, self._server, is_needed)

    def _any_to_resample(self, executor: Executor, sources: Iterable[Source]) -> bool:
        """Workers read headers until one has another rate."""
        settings, wanted = self._settings, (at for at in sources if not at.drop_reason)
        options = {at: own.recipe.decode for at, own in settings.inputs.items()}
        function = partial(
            _has_other_rate, options=options, usual=settings.recipe.decode,
            rate=None if settings.config.keeps_rate else settings.config.sample_rate,
        )  # fmt: skip
        count = _SOURCES_IN_A_LOOK[0]
        while some := list(islice(wanted, count)):
            batches = executor.map(
                function, some, Meter(0, None), total_size=sum(s.size for s in some)
            )
            if [answer for batch in batches for _, answer in batch if answer is not False]:
                return True
            count = _SOURCES_IN_A_LOOK[1]
        return False

    def close(self) -> None:
        self._server.close()


def _has_other_rate(
    source: Source, options: dict[int, DecodeOptions], usual: DecodeOptions, rate: int | None
) -> bool:
    """With no `rate`, each source keeps its own, and only its other roles can differ."""
    if rate is None:
        return len(source.files) > 1
    return any(
        has_other_rate(file, options.get(source.input, usual), rate) for file in source.files
    )


def _pinned(output: Output) -> str | None:
    info = None if output.unfinished() else output.info()
    return info.resampler if info else latest_resampler(output)

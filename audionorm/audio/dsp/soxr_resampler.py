"""Resampling on the CPU, with soxr."""

from collections.abc import Callable

import numpy as np
import soxr

from audionorm.audio.dsp.arrays import Block, Samples
from audionorm.core.lengths import resampled_length


class SoxrResampler:
    """soxr at its HQ setting: 20 bits, linear phase."""

    def start(
        self, samples: Samples, rate: int, new_rate: int, *, is_int16: bool = False
    ) -> Callable[[], Samples]:
        result: Samples = soxr.resample(samples, rate, new_rate, "HQ")
        if len(result) < resampled_length(
            len(samples), rate, new_rate
        ):  # At an exact half it may round down.
            result = soxr.resample(np.pad(samples, (0, rate // new_rate + 1)), rate, new_rate, "HQ")
        return lambda: result


class RateBridge:
    """Streams a later part of a source to the rate that the source began with."""

    def __init__(self, rate: int, new_rate: int, channels: int) -> None:
        self._stream = soxr.ResampleStream(rate, new_rate, channels, "float32", "HQ")
        self._rates, self._channels = (rate, new_rate), channels
        self._taken = self._given = 0

    def process(self, block: Block) -> Block:
        """The output that is ready after `block`."""
        self._taken += len(block)
        result: Block = self._stream.resample_chunk(np.ascontiguousarray(block))
        self._given += len(result)
        return result

    def flush(self) -> Block:
        """The rest of the output, cut to the length rule."""
        silence = np.zeros((1024, self._channels), np.float32)
        rest: Block = self._stream.resample_chunk(silence, last=True)
        return rest[: max(0, resampled_length(self._taken, *self._rates) - self._given)]

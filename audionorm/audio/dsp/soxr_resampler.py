"""Resampling on the CPU, with soxr. The library is imported when a resampler is first made."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from audionorm.audio.dsp.arrays import Block, Samples
from audionorm.core.errors import importing
from audionorm.core.lengths import resampled_length

_QUALITY = "HQ"


@cache
def _import_soxr() -> Any:
    with importing():
        import soxr
    return soxr


class SoxrResampler:
    """soxr at its HQ setting: 20 bits, linear phase."""

    def __init__(self) -> None:
        self._resample = _import_soxr().resample

    def start(
        self, samples: Samples, rate: int, new_rate: int, *, is_int16: bool = False
    ) -> Callable[[], Samples]:
        result: Samples = self._resample(samples, rate, new_rate, _QUALITY)
        if len(result) < resampled_length(len(samples), rate, new_rate):
            # soxr may round an exact half down, where the length rule rounds it up.
            padded = np.pad(samples, (0, rate // new_rate + 1))
            result = self._resample(padded, rate, new_rate, _QUALITY)
        return lambda: result


class StreamResampler:
    """Resamples blocks as they come. It serves files whose rate changes along the way."""

    def __init__(self, rate: int, new_rate: int, channels: int) -> None:
        self._stream = _import_soxr().ResampleStream(rate, new_rate, channels, "float32", _QUALITY)
        self._rate = rate
        self._new_rate = new_rate
        self._channels = channels
        self._frames_in = 0
        self._frames_out = 0

    def process(self, block: Block) -> Block:
        """The output that is ready after `block`."""
        self._frames_in += len(block)
        result: Block = self._stream.resample_chunk(np.ascontiguousarray(block))
        self._frames_out += len(result)
        return result

    def flush(self) -> Block:
        """The rest of the output, cut to the length rule."""
        silence = np.zeros((1024, self._channels), np.float32)
        rest: Block = self._stream.resample_chunk(silence, last=True)
        length = resampled_length(self._frames_in, self._rate, self._new_rate)
        return rest[: max(0, length - self._frames_out)]

"""A stand-in for a GPU, in the device process. It computes on the CPU, and then spoils the rows."""

from contextlib import ExitStack
from typing import NamedTuple
from unittest.mock import patch

FAULTS = {
    "none": lambda rows: rows,
    "silence": lambda rows: rows * 0,
    "nan": lambda rows: rows * float("nan"),
    "a sample late": lambda rows: rows.roll(1, 1),
    "rows out of order": lambda rows: rows.flip(0),
    "half precision": lambda rows: rows.half().float(),
}
_NAME = "cpu:0"
_patches = ExitStack()


class Gpu(NamedTuple):
    fault: str = "none"
    size: int = 0


def plug_in(gpu):
    from audionorm.workers.resamplers import torch_resampler

    convolve = torch_resampler.BatchResampler.convolve

    def spoiled(self, rows, grid):
        result = convolve(self, rows, grid)
        return FAULTS[gpu.fault](result) if str(self.device) == _NAME else result

    _patches.enter_context(patch.object(torch_resampler.BatchResampler, "convolve", spoiled))
    _patches.enter_context(patch.object(torch_resampler, "visible_gpus", lambda: [_NAME]))
    _patches.enter_context(patch.object(torch_resampler, "describe", str))


def unplug(_):
    _patches.close()

"""Resampling with torchaudio, in batches. The code is the same on a GPU and on the CPU."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torchaudio

from audionorm.dsp.arrays import Samples
from audionorm.dsp.grid import Grid, grid_for
from audionorm.lengths import resampled_length

KAISER = {"lowpass_filter_width": 96, "rolloff": 0.95684, "beta": 13.4}
"""A filter that follows soxr HQ. torchaudio's default lets aliases through at -7 dB."""

_ROW_FRAMES = 2**15
_ROW_REACH = 104  # The filter's half width at the lower rate: 96 / 0.95684, rounded up.
_KERNELS_KEPT = 8


def visible_gpus() -> list[str]:
    """The CUDA devices that can run a convolution."""
    with warnings.catch_warnings(action="ignore"):
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [f"cuda:{index}" for index in range(count)]


def describe(device: str) -> str:
    """A device's name for people."""
    return "the CPU" if device == "cpu" else f"{device} ({torch.cuda.get_device_name(device)})"


def use_threads(count: int) -> None:
    """Limit torch's threads on the CPU."""
    torch.set_num_threads(count)


class BatchResampler:
    """Cuts arrays from any files into rows of one size, and resamples the rows together."""

    def __init__(self, device: str) -> None:
        self.device = torch.device(device)
        self.batch_rows = 1024 if self.device.type == "cuda" else 16
        self._kernels: dict[tuple[int, int], Any] = {}
        # TF32 would raise the error from -132 dB to -78 dB.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cuda.matmul.allow_tf32 = False

    def resample(self, arrays: Sequence[Samples], rate: int, new_rate: int) -> list[Samples]:
        """Each array at the new rate, with the length that the length rule gives it."""
        grid = grid_for(rate, new_rate, _ROW_FRAMES, _ROW_REACH)
        counts = [max(1, -(-len(array) // grid.window)) for array in arrays]
        starts = np.cumsum([0, *counts]).tolist()
        rows = self._host_rows(starts[-1], grid.window + 2 * grid.margin)
        for array, start, count in zip(arrays, starts, counts, strict=False):
            padded = np.zeros(count * grid.window + 2 * grid.margin, np.float32)
            padded[grid.margin : grid.margin + len(array)] = array
            views = np.lib.stride_tricks.sliding_window_view(padded, rows.shape[1])
            rows.numpy()[start : start + count] = views[:: grid.window]
        done = self._in_batches(rows, grid).numpy()
        return [
            done[start : start + count].reshape(-1)[: resampled_length(len(array), rate, new_rate)]
            for array, start, count in zip(arrays, starts, counts, strict=False)
        ]

    def _host_rows(self, rows: int, width: int) -> torch.Tensor:
        pinned = self.device.type == "cuda"  # torch keeps pinned blocks, and hands them out again.
        return torch.empty((rows, width), dtype=torch.float32, pin_memory=pinned)

    def _in_batches(self, rows: torch.Tensor, grid: Grid) -> torch.Tensor:
        done = self._host_rows(len(rows), resampled_length(grid.window, grid.rate, grid.new_rate))
        at = 0
        while at < len(rows):
            batch = rows[at : at + self.batch_rows]
            try:
                done[at : at + len(batch)].copy_(self.convolve(batch, grid), non_blocking=True)
                at += len(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_rows = len(batch) // 2
                torch.cuda.empty_cache()
        if self.device.type == "cuda":
            torch.cuda.current_stream(self.device).synchronize()
        return done

    def convolve(self, rows: torch.Tensor, grid: Grid) -> torch.Tensor:
        """Resample rows on the device, and cut their margins off."""
        first = resampled_length(grid.margin, grid.rate, grid.new_rate)
        length = resampled_length(grid.window, grid.rate, grid.new_rate)
        with torch.no_grad():
            result: torch.Tensor = self._kernel(grid)(rows.to(self.device, non_blocking=True))
        return result[:, first : first + length]

    def _kernel(self, grid: Grid) -> Any:
        rates = grid.rate, grid.new_rate
        if rates not in self._kernels:
            if len(self._kernels) >= _KERNELS_KEPT:
                self._kernels.clear()
            precise = torchaudio.transforms.Resample(
                *rates, "sinc_interp_kaiser", dtype=torch.float64, **KAISER
            )
            self._kernels[rates] = precise.to(self.device, torch.float32)
        return self._kernels[rates]

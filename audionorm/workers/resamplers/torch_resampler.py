"""Resampling with torchaudio, in batches. The code is the same on a GPU and on the CPU."""

import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import accumulate
from typing import Any

import numpy as np
import torch
import torchaudio

from audionorm.audio import FULL_SCALE, Block, Grid, Samples, SoxrResampler, grid_for
from audionorm.core.lengths import ceil_div, resampled_length

KAISER = {"lowpass_filter_width": 96, "rolloff": 0.95684, "beta": 13.4}
"""A filter that follows soxr HQ. torchaudio's default lets aliases through at -7 dB."""

_ROW_FRAMES = 2**15
_ROW_REACH = 104  # The filter's half width at the lower rate: 96 / 0.95684, rounded up.
_KERNELS_KEPT = 8
_TRIAL_RATES = ((48000, 16000), (44100, 24000))
_LARGEST_ERROR = 1 / FULL_SCALE
"""How far from soxr a sample of the test signal may be: one step of 16 bits."""

_REINSTALL = (
    "Install both from one index: pip install --force-reinstall torch torchaudio "
    "--index-url https://download.pytorch.org/whl/{}"
)
_FOR_NEW_DRIVERS = _REINSTALL.format("cu130")
_FOR_OLD_DRIVERS = _REINSTALL.format("cu126")
_OLDEST_CARD_OF_CUDA_13 = (7, 5)
_cuda: Any = torch.cuda


def visible_gpus() -> list[str]:
    with warnings.catch_warnings(action="ignore"):
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [f"cuda:{index}" for index in range(count)]


def why_no_gpu() -> str:
    if torch.version.cuda is None:
        return f"torch {torch.__version__} is a CPU-only build. {_FOR_NEW_DRIVERS}"
    try:
        _cuda.init()
    except RuntimeError as cause:
        if "too old" in str(cause) or "insufficient" in str(cause):
            return (
                f"the NVIDIA driver is too old for this torch, which has CUDA {torch.version.cuda}. "
                f"Update the driver, or take an older build. {_FOR_OLD_DRIVERS}"
            )
    return "torch sees no GPU (check CUDA_VISIBLE_DEVICES)"


def why_it_fails(device: str, cause: RuntimeError) -> str:
    if "no kernel image" in str(cause):
        is_old_card = torch.cuda.get_device_capability(device) < _OLDEST_CARD_OF_CUDA_13
        advice = _FOR_OLD_DRIVERS if is_old_card else _FOR_NEW_DRIVERS
        return f"this torch was not built for the card {device}. {advice}"
    first_line = str(cause).partition("\n")[0]
    return f"{device} fails ({first_line})"


def describe(device: str) -> str:
    """A device's name for people."""
    return "the CPU" if device == "cpu" else f"{device} ({torch.cuda.get_device_name(device)})"


def use_threads(count: int) -> None:
    """Limit torch's threads on the CPU."""
    torch.set_num_threads(count)


def _trial_signal() -> Block:
    """Tones that fade in and out, as int16, over two rows. The highest must be filtered out."""
    frames = _ROW_FRAMES + 4000
    cycles_per_frame = (0.0031, 0.0293, 0.0717, 0.37)
    tones = np.sin(2 * np.pi * np.outer(cycles_per_frame, np.arange(frames))).mean(axis=0)
    fade = np.minimum(1, 30 * np.hanning(frames))
    signal: Block = np.rint(0.9 * FULL_SCALE * tones * fade).astype(np.int16)
    return signal


class BatchResampler:
    """Lays windows from any files end to end on the device, and resamples them as rows of one size."""

    def __init__(self, device: str) -> None:
        self.device = torch.device(device)
        self.batch_rows = 1024 if self.device.type == "cuda" else 16
        self._kernels: dict[tuple[int, int], Any] = {}
        self._stream: Any = None
        self._pinned: set[int] = set()
        # TF32 would raise the error from -132 dB to -78 dB.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cuda.matmul.allow_tf32 = False

    def try_out(self) -> None:
        """Raise RuntimeError unless the device resamples a known signal as soxr does.

        oneDNN stays unused: its first use fixes the size of its cache, which models must yet limit.
        """
        mkldnn: Any = torch.backends.mkldnn
        was_enabled = mkldnn.enabled
        mkldnn.enabled = False
        try:
            for rate, new_rate in _TRIAL_RATES:
                self._compare_with_soxr(rate, new_rate)
        finally:
            mkldnn.enabled = was_enabled

    def _compare_with_soxr(self, rate: int, new_rate: int) -> None:
        """One batch holds the signal as int16 and, backwards, as float32."""
        steps = _trial_signal()
        forwards = np.divide(steps, FULL_SCALE, dtype=np.float32)
        backwards = forwards[::-1].copy()
        results = self.resample([steps, backwards], rate, new_rate)
        for samples, result in zip((forwards, backwards), results, strict=True):
            expected = SoxrResampler().start(samples, rate, new_rate)()[: len(result)]
            if not np.allclose(result, expected, rtol=0, atol=_LARGEST_ERROR):
                raise RuntimeError(
                    f"it gives wrong samples for a test signal, from {rate} to {new_rate} Hz"
                )

    def pin(self, memory: Samples) -> None:
        """Let the GPU read and write some memory by itself. If that is refused, copies are only slower."""
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)  # Or pinning would open a context on GPU 0.
            if int(_cuda.cudart().cudaHostRegister(memory.ctypes.data, memory.nbytes, 0)) == 0:
                self._pinned.add(memory.ctypes.data)
            else:
                self._clear_error()

    def _clear_error(self) -> None:
        """CUDA reports a refusal again at the next launch of a kernel."""
        try:
            torch.ones(1, device=self.device)
        except RuntimeError:
            return

    def unpin(self, memory: Samples) -> None:
        if memory.ctypes.data in self._pinned:
            self._pinned.remove(memory.ctypes.data)
            _cuda.cudart().cudaHostUnregister(memory.ctypes.data)

    def resample(self, arrays: Sequence[Block], rate: int, new_rate: int) -> list[Samples]:
        """Each array at the new rate, with the length that the length rule gives it."""
        lengths = [resampled_length(len(array), rate, new_rate) for array in arrays]
        results = [np.empty(length, np.float32) for length in lengths]
        self.resample_into(arrays, results, rate, new_rate)
        return results

    def resample_into(
        self, arrays: Sequence[Block], results: Sequence[Samples], rate: int, new_rate: int
    ) -> None:
        """The arrays are int16 or float32. Nothing is copied on the host."""
        if self.device.type == "cuda" and self._stream is None:
            self._stream = _cuda.Stream(self.device)
        with torch.cuda.stream(self._stream) if self._stream else nullcontext():
            windows = [
                torch.from_numpy(array).to(self.device, non_blocking=True) for array in arrays
            ]
            for result, done in zip(results, self.on_device(windows, rate, new_rate), strict=True):
                torch.from_numpy(result).copy_(done, non_blocking=True)
            if self._stream:
                finished = _cuda.Event(blocking=True)  # Waiting for the stream would spin a core.
                finished.record(self._stream)
                finished.synchronize()

    def on_device(
        self, windows: Sequence[torch.Tensor], rate: int, new_rate: int
    ) -> list[torch.Tensor]:
        """All that the device computes. Each window starts a row, with a margin of zeros on each side."""
        grid = grid_for(rate, new_rate, _ROW_FRAMES, _ROW_REACH)
        counts = (ceil_div(len(window) + grid.margin, grid.window) for window in windows)
        starts = [0, *accumulate(counts)]
        signal = torch.zeros(starts[-1] * grid.window + 2 * grid.margin, device=self.device)
        for window, start in zip(windows, starts, strict=False):
            place = signal[grid.margin + start * grid.window :][: len(window)].copy_(window)
            if window.dtype == torch.int16:
                place.div_(FULL_SCALE)
        rows = self._in_batches(signal.unfold(0, grid.window + 2 * grid.margin, grid.window), grid)
        return [
            rows[start:].reshape(-1)[: resampled_length(len(window), rate, new_rate)]
            for window, start in zip(windows, starts, strict=False)
        ]

    def _in_batches(self, rows: torch.Tensor, grid: Grid) -> torch.Tensor:
        done = []
        first = 0
        while first < len(rows):
            batch = rows[first : first + self.batch_rows]
            try:
                done.append(self.convolve(batch.contiguous(), grid))
                first += len(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_rows = len(batch) // 2
                torch.cuda.empty_cache()
        return torch.cat(done).contiguous()

    def convolve(self, rows: torch.Tensor, grid: Grid) -> torch.Tensor:
        """Resample rows, and cut their margins off."""
        first = resampled_length(grid.margin, grid.rate, grid.new_rate)
        length = resampled_length(grid.window, grid.rate, grid.new_rate)
        result: torch.Tensor = self._kernel(grid)(rows)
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

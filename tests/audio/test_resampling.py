"""The quality of both resamplers, measured on tones and noise before quantizing."""

import re

import numpy as np
import pytest

from audionorm.audio.dsp.grid import grid_for, resample_windows
from audionorm.audio.dsp.soxr_resampler import SoxrResampler
from tests.kit import decibels, noise, rms

PAIRS = [
    (44100, 16000),
    (48000, 16000),
    (44100, 22050),
    (48000, 22050),
    (48000, 24000),
    (22050, 16000),
    (48000, 44100),
    (16000, 22050),
    (16000, 48000),
]


class InProcess:
    """The server's resampler, called directly."""

    def __init__(self, device):
        from audionorm.workers.resamplers import torch_resampler

        if device != "cpu" and not torch_resampler.visible_gpus():
            pytest.skip("there is no GPU")
        torch_resampler.use_threads(1)
        self.batcher = torch_resampler.BatchResampler(device)

    def start(self, samples, rate, new_rate, is_int16):
        return lambda: self.batcher.resample([samples], rate, new_rate)[0]


@pytest.fixture(
    scope="module", params=["soxr", "cpu", pytest.param("cuda:0", marks=pytest.mark.cuda)]
)
def resampler(request):
    return SoxrResampler() if request.param == "soxr" else InProcess(request.param)


def through(resampler, samples, rate, new_rate):
    grid, samples = grid_for(rate, new_rate), samples.astype(np.float32)
    windows = (
        samples[start : start + grid.window] for start in range(0, len(samples), grid.window)
    )
    return np.concatenate(list(resample_windows(windows, grid, resampler)))


def sine(hertz, rate):
    return np.sin(2 * np.pi * hertz * np.arange(rate // 2) / rate)


@pytest.mark.parametrize(("rate", "new_rate"), PAIRS)
def test_the_pass_band_is_flat_and_clean(resampler, rate, new_rate):
    for share in (0.02, 0.5, 0.8, 0.9):
        hertz = share * min(rate, new_rate) / 2
        result = through(resampler, sine(hertz, rate), rate, new_rate)[1000:-1000]
        wanted = sine(hertz, new_rate)[1000:-1000]
        gain = result @ wanted / (wanted @ wanted)
        assert abs(decibels(gain)) < 0.05
        # Images, delay and TF32 would show here.
        assert decibels(rms(result - gain * wanted) * 2**0.5) < -110


@pytest.mark.parametrize(("rate", "new_rate"), [pair for pair in PAIRS if pair[0] > pair[1]])
def test_aliases_are_under_110_db(resampler, rate, new_rate):
    for hertz in np.geomspace(1.005 * new_rate / 2, 0.995 * rate / 2, 7):
        result = through(resampler, sine(hertz, rate), rate, new_rate)[1000:-1000]
        assert decibels(rms(result) * 2**0.5) < -110


@pytest.mark.parametrize(("rate", "new_rate"), PAIRS)
def test_the_resamplers_agree_on_white_noise(resampler, rate, new_rate):
    import soxr

    samples = noise(100_003)
    result = through(resampler, samples, rate, new_rate)
    other = soxr.resample(np.append(samples, np.zeros(99)), rate, new_rate)[: len(result)]
    assert len(result) == (2 * 100_003 * new_rate + rate) // (2 * rate)
    assert decibels(rms(result - other) / rms(other)) < -55


@pytest.mark.full
def test_an_hour_has_the_length_of_the_rule(resampler):
    frames, grid = 3600 * 44100 + 777, grid_for(44100, 16000)
    window = np.zeros(grid.window, np.float32)
    windows = (window[: frames - start] for start in range(0, frames, grid.window))
    assert sum(map(len, resample_windows(windows, grid, resampler))) == 57_600_282


def test_a_batch_of_files_equals_each_alone():
    batcher = InProcess("cpu").batcher
    arrays = [noise(frames, frames).astype(np.float32) for frames in (1, 800, 40_000, 700_000)]
    for array, result in zip(arrays, batcher.resample(arrays, 48000, 22050), strict=True):
        assert np.allclose(result, batcher.resample([array], 48000, 22050)[0], rtol=0, atol=1e-6)


def test_tf32_is_off():
    import torch

    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = True
    InProcess("cpu")
    assert not torch.backends.cudnn.allow_tf32
    assert not torch.backends.cuda.matmul.allow_tf32


def test_batches_shrink_after_running_out_of_memory(monkeypatch):
    import torch

    batcher, samples = InProcess("cpu").batcher, noise(500_000).astype(np.float32)
    (wanted,), convolve = batcher.resample([samples], 44100, 16000), batcher.convolve

    def on_a_small_card(rows, grid):
        if len(rows) > 3:
            raise torch.OutOfMemoryError
        return convolve(rows, grid)

    monkeypatch.setattr(batcher, "convolve", on_a_small_card)
    assert np.allclose(batcher.resample([samples], 44100, 16000)[0], wanted, rtol=0, atol=1e-6)
    assert batcher.batch_rows == 2


@pytest.mark.full
def test_no_tensor_is_left_on_the_wrong_device():
    """Fake tensors follow CUDA's device rules without a GPU."""
    import torch
    from torch._subclasses.fake_tensor import FakeTensorMode

    from audionorm.workers.resamplers.torch_resampler import BatchResampler

    batcher = BatchResampler("cuda:0")
    with FakeTensorMode(allow_non_fake_inputs=True):
        windows = [
            torch.zeros(44100, dtype=dtype, device="cuda") for dtype in (torch.int16, torch.float32)
        ]
        results = batcher.on_device(windows, 44100, 16000)
    assert [(result.device.type, *result.shape) for result in results] == [("cuda", 16000)] * 2


def test_a_gpu_that_fails_is_passed_over(monkeypatch):
    from audionorm.workers.resamplers import server, torch_resampler

    def make(name):
        if name == "cuda:0":
            raise RuntimeError("CUDA error: out of memory")
        return torch_resampler.BatchResampler("cpu")

    monkeypatch.setattr(torch_resampler, "visible_gpus", lambda: ["cuda:0", "cuda:1"])
    monkeypatch.setattr(torch_resampler, "describe", str)
    monkeypatch.setattr(server, "BatchResampler", make)
    monkeypatch.setattr(server, "listen", lambda *_: None)
    assert server.serve("cuda", None, 1) == ["cuda:1"]
    with pytest.raises(RuntimeError, match=r"cuda:0 fails.*out of memory"):
        server.serve("cuda:0", None, 1)


def test_why_torch_has_no_gpu(monkeypatch):
    import torch

    from audionorm.workers.resamplers.torch_resampler import why_no_gpu

    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 12020).")

    monkeypatch.setattr(torch.cuda, "init", init)
    for cuda, cause, index in (("13.0", "driver is too old", "cu126"), (None, "CPU-only", "cu130")):
        monkeypatch.setattr(torch.version, "cuda", cuda)
        assert re.search(
            f"{cause}.*pip install .*torch torchaudio --index-url .*{index}", why_no_gpu()
        )

"""Whole runs through the torchaudio server."""

import os
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile

import audionorm
from audionorm.workers import DeviceRequest, Server, has_nvidia_driver, resampler_at
from audionorm.workers.resamplers import devices
from audionorm.workers.resamplers.client import RemoteResampler
from tests import kit
from tests.kit import clips, manifest, noise, write
from tests.workers import faulty_gpu

ON_A_GPU = [pytest.mark.cuda, pytest.mark.skipif(not has_nvidia_driver(), reason="there is no GPU")]


@pytest.mark.full
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_A_GPU)])
def test_torchaudio_follows_soxr_and_stays_pinned(raw, out, run, tmp_path, device, shared_process):
    kit.fill(raw, 6, 50_001, 48000)
    write(raw / "long.flac", noise(1_200_000, channels=2), 44100)
    write(raw / "odd.wav", noise(50_000), 44101)
    run(output=tmp_path / "soxr")
    assert (
        run(resampler="torchaudio", device=device, workers=2).details["resampler"] == "torchaudio"
    )
    first = clips(out)
    for row, ours, theirs in zip(manifest(out), first, clips(tmp_path / "soxr"), strict=True):
        assert kit.decibels(kit.rms(ours - theirs) / kit.rms(theirs)) < -55
        is_by_soxr = row["source"] == "odd.wav"  # Its kernel would take 2.9 GB.
        assert np.array_equal(ours, theirs) == is_by_soxr

    for path in out.glob("clips/*"):
        path.unlink()
    again = run(workers=1)
    assert again.details["resampler"] == "torchaudio"
    assert again.details["decoded"] == 8
    assert max(np.abs(a - b).max() for a, b in zip(first, clips(out), strict=True)) <= 1
    assert run(resampler="soxr").details["decoded"] == 8
    assert kit.snapshot(out) == kit.snapshot(tmp_path / "soxr")


@pytest.mark.full
def test_a_gpu_that_is_absent_is_exit_4_and_changes_nothing(raw, out):
    kit.fill(raw, 1)
    done = kit.cli(
        "normalize",
        "-i",
        raw,
        "-o",
        out,
        "--device",
        "cuda",
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert done.returncode == 4
    assert "device: cpu" in done.stderr
    assert not out.exists()


def test_a_torchaudio_that_cannot_load_ends_in_advice_or_on_the_cpu(
    raw, run, tmp_path, monkeypatch
):
    kit.fill(raw, 1, rate=48000)
    Path("broken").mkdir()
    Path("broken/torch.py").write_text("")
    Path("broken/torchaudio.py").write_text(
        "raise OSError('libcudart.so.13: cannot open shared object file')"
    )
    monkeypatch.syspath_prepend(tmp_path / "broken")
    monkeypatch.setattr("audionorm.workers.resamplers.devices.has_nvidia_driver", lambda: True)
    with pytest.raises(
        audionorm.RunError,
        match=r"libcudart.*Uninstall torch and torchaudio. Install the `gpu` extra",
    ):
        run(resampler="torchaudio")
    result = run(device="auto")
    assert result.exit_code == 0
    assert result.details["resampler"] == "soxr"
    assert "libcudart" in result.details["resampler_reason"]


@pytest.mark.parametrize("device", [kit.full("cpu"), pytest.param("cuda", marks=ON_A_GPU)])
def test_each_channel_keeps_its_place_as_int16_and_as_float(raw, run, device, shared_process):
    for name, subtype in (("16.wav", None), ("24.wav", "PCM_24")):
        write(raw / name, noise(700_000, channels=2), 48000, subtype)
    run(channels="stereo", output="soxr")
    run(channels="stereo", output="torch", resampler="torchaudio", device=device)
    for torch_row, soxr_row in zip(manifest("torch"), manifest("soxr"), strict=True):
        ours = soundfile.read(f"torch/{torch_row['path']}")[0]
        theirs = soundfile.read(f"soxr/{soxr_row['path']}")[0]
        assert kit.decibels(kit.rms(ours - theirs) / kit.rms(theirs)) < -55


def test_torch_is_not_imported_when_nothing_is_resampled(raw, run, tmp_path, monkeypatch):
    kit.fill(raw, 20)
    Path("spy").mkdir()
    Path("spy/torch.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w'); raise ImportError")
    monkeypatch.syspath_prepend(tmp_path / "spy")
    monkeypatch.setattr("audionorm.workers.resamplers.devices.has_nvidia_driver", lambda: True)
    assert run(device="auto", output="auto").exit_code == 0
    assert run(resampler="torchaudio").exit_code == run().exit_code == 0
    assert not Path("imported").exists()
    write(raw / "last.wav", noise(100), 8000)
    with pytest.raises(audionorm.RunError, match="cannot be loaded"):
        run()
    assert Path("imported").exists()
    assert audionorm.verify("out").exit_code == 0


@pytest.fixture
def gpu_with(kept_process, shared_process, monkeypatch):
    """A function that gives the machine a GPU with one of `faulty_gpu.FAULTS`."""
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(Server, "warm_up", lambda *_: None)  # It would replace the process.
    monkeypatch.setattr("audionorm.checks.installation.has_nvidia_driver", lambda: True)
    yield lambda fault: kept_process.call(faulty_gpu.plug_in, faulty_gpu.Gpu(fault))
    kept_process.call(faulty_gpu.unplug, faulty_gpu.Gpu())


@pytest.mark.parametrize("fault", faulty_gpu.FAULTS)
def test_a_gpu_is_chosen_only_if_it_resamples_as_soxr_does(gpu_with, fault):
    gpu_with(fault)
    choice = devices.choose(DeviceRequest(), Server())
    assert choice.name == ("torchaudio" if fault == "none" else "soxr")


@pytest.mark.full
def test_a_wrong_gpu_leaves_the_run_to_the_cpu_and_is_named(raw, run, gpu_with):
    kit.fill(raw, 1, rate=48000)
    gpu_with("a sample late")
    assert "wrong samples" in run(device="auto", output="auto").details["resampler_reason"]
    run(device="cpu", output="cpu")
    assert np.array_equal(clips("auto")[0], clips("cpu")[0])
    with pytest.raises(audionorm.RunError, match="wrong samples"):
        run(device="cuda")


@pytest.mark.full
def test_an_output_that_needs_torchaudio_leaves_a_wrong_gpu_and_says_so(gpu_with):
    gpu_with("silence")
    choice = devices.choose(DeviceRequest(pinned="torchaudio"), Server())
    assert choice.devices == ("cpu",)
    assert "wrong samples" in choice.explain()


@pytest.mark.full
def test_doctor_names_a_wrong_gpu(gpu_with):
    gpu_with("silence")
    [gpu] = [check for check in audionorm.doctor().details["checks"] if check["name"] == "GPU"]
    assert not gpu["ok"]
    assert "wrong samples" in gpu["found"]


def shared_memory():
    """The path of each shared mapping of this process, by its address."""
    areas = psutil.Process().memory_maps(grouped=False)
    return {area.addr: area.path for area in areas if area.perms.endswith("s")}


@kit.needs_linux
def test_the_memory_that_is_shared_with_the_server_has_no_name_to_leave_behind(kept_process):
    server = Server(kept_process)
    assert server.start("cpu")
    before = shared_memory()
    link = RemoteResampler(server.address, resampler_at(None))
    [path] = [path for address, path in shared_memory().items() if address not in before]
    assert not os.path.exists(path)
    assert len(link.start(noise(4800).astype(np.float32), 48000, 16000)()) == 1600


@kit.needs_linux
@pytest.mark.full
def test_a_clusters_dead_server_is_replaced():
    request = DeviceRequest(device="cpu", resampler="torchaudio")
    samples = noise(4800).astype(np.float32)
    results = []
    for _ in range(2):
        link = resampler_at(devices._host_arguments(request)["server"])
        results.append(link.start(samples, 48000, 16000)())
        devices.HOST_PROCESS._supervisor._process.kill()
        with pytest.raises(audionorm.RunError, match="stopped"):
            link.start(samples, 48000, 16000)()
    assert np.array_equal(*results)

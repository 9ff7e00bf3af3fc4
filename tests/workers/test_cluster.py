"""A real Dask scheduler and its workers, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
import soundfile

import audionorm
from tests import kit
from tests.imitations import append
from tests.kit import fill, manifest, snapshot, sources, wait_for, write
from tests.models.speech import SAID, TINY, lj, require_model

pytestmark = [kit.needs_linux, kit.needs_ffmpeg]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start_dask(processes, folder, *arguments, env=None):
    """Start a scheduler or a worker, add it to `processes`, and wait until it is ready."""
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    env = (env or os.environ) | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    log = folder / f"dask{len(processes)}.log"
    with open(log, "wb") as stream:
        process = subprocess.Popen(command, env=env, stderr=stream, cwd=folder)
    processes.append(process)
    wait_for(lambda: "Scheduler at" in log.read_text() or "Registered to" in log.read_text())
    return process


@contextmanager
def killed_afterwards():
    processes = []
    try:
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """That of the one scheduler."""
    folder = tmp_path_factory.mktemp("scheduler")
    record = folder / "scheduler.json"
    with killed_afterwards() as processes:
        start_dask(processes, folder, "scheduler", "--port", "0", "--scheduler-file", record)
        yield json.loads(wait_for(lambda: record.exists() and record.read_text()))["address"]


@pytest.fixture
def start_worker(address, tmp_path):
    """Starts a worker for one test, in its folder."""
    with killed_afterwards() as processes:

        def start(env=None, threads=1):
            arguments = ["worker", address, "--nthreads", str(threads), "--no-nanny"]
            return start_dask(processes, tmp_path, *arguments, env=env)

        yield start


@pytest.mark.full
def test_a_killed_worker_and_a_crashing_file_cost_only_themselves(
    raw, out, run, tmp_path, address, start_worker
):
    fill(raw, 12, 50000, 44100)
    # The first worker process to meet f004 kills its Dask worker. f007 crashes its decoder every time.
    kill_dask = 'mkdir killed && kill -9 $(cut -d" " -f4 /proc/$PPID/stat)'
    env = kit.wrapped_ffmpeg(
        tmp_path, f'case "$*" in *f004*) {kill_dask};; *f007*) kill -SEGV $PPID; exit;; esac'
    )
    workers = [start_worker(env), start_worker(env)]
    settings = {"decoder": "ffmpeg", "chunk": {"seconds": 0.5}, "max_failed": 0.1}
    assert run(**settings, scheduler=address).exit_code == 0
    assert sorted(str(worker.poll()) for worker in workers) == ["-9", "None"]
    assert {name: row["reason"] for name, row in sources(out).items() if row["reason"]} == {
        "f007.wav": "crashed"
    }

    (raw / "f007.wav").unlink()
    run(**settings, scheduler=address)
    run(**settings, output="plain")
    assert snapshot(out) == snapshot(tmp_path / "plain")


@pytest.mark.full
def test_workers_that_differ_or_cannot_see_the_files(
    raw, run, tmp_path, address, start_worker, monkeypatch
):
    fill(raw, 1)
    start_worker()
    assert run(scheduler=address).totals["clips"] == 1
    (tmp_path / "ours").mkdir()
    monkeypatch.chdir("ours")
    shutil.copytree(raw, "only_here")
    with pytest.raises(audionorm.RunError, match=r"cannot see .*only_here\. Mount"):
        run(input="/proc/self/cwd/only_here", scheduler=address)
    monkeypatch.setattr("audionorm.workers.dask.__version__", "99")
    with pytest.raises(
        audionorm.RunError, match=f"it runs audionorm {audionorm.__version__}, not 99"
    ):
        run(scheduler=address)


def test_an_unreachable_scheduler(raw, out, run, monkeypatch):
    fill(raw, 1)
    monkeypatch.setattr("audionorm.workers.dask._CONNECT_SECONDS", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(audionorm.RunError, match="Cannot reach the Dask scheduler"):
            run(scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert not out.exists()


@pytest.mark.full
def test_typed_texts_keep_their_clips_when_the_rest_is_transcribed_on_a_cluster(
    raw, out, run, address, start_worker
):
    require_model(TINY)
    worker = start_worker(threads=2)
    speech = [soundfile.read(lj(name))[0] for name in SAID]
    chord = kit.tone(1, 22050, 220, 0.1) + kit.tone(1, 22050, 330, 0.1)
    write(raw / "a.wav", np.concatenate([speech[0], chord, np.zeros(22050), speech[1]]), 22050)
    run(profile="vits", resampler="torchaudio")
    typed = manifest(out)[0]
    append(out / "corrections.jsonl", json.dumps({"clip": typed["id"], "text": "As I typed it."}))
    write(raw / "b.wav", np.concatenate([chord, speech[2], chord]), 22050)
    speech_options = {"transcribe": True, "model": TINY}
    run(profile="vits", speech=speech_options, scheduler=address, resampler="torchaudio")
    first, second, third = manifest(out)
    assert first["id"] == typed["id"]
    assert first["text"] == "As I typed it."
    assert "surpassed" in second["text"]
    assert "ugly ones" in third["text"]
    assert third["duration"] < len(speech[2]) / 22050 + 0.7  # The chords were cut off.
    assert sources(out)["b.wav"]["unused"]["not_speech"] > 22050
    children = psutil.Process(worker.pid).children(recursive=True)
    with_torch = [child for child in children if "libtorch" in str(child.memory_maps())]
    assert len(with_torch) == 1

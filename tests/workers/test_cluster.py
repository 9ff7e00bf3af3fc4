"""A real Dask scheduler and two workers, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import fill, snapshot, sources, wait_for

pytestmark = [kit.needs_linux, kit.needs_ffmpeg]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """Yields the address, and a function that starts a worker."""
    processes = []

    def start(*arguments, env=None):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        env = (env or os.environ) | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
        with open(tmp_path / f"dask{len(processes)}.log", "wb") as log:
            processes.append(subprocess.Popen(command, env=env, stderr=log))
        wait_for(
            lambda: any(
                word in Path(log.name).read_text() for word in ("Scheduler at", "Registered to")
            )
        )
        return processes[-1]

    def worker(env=None, threads=1):
        return start("worker", address, "--nthreads", str(threads), "--no-nanny", env=env)

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        address = json.loads(
            wait_for(lambda: Path("scheduler.json").exists() and Path("scheduler.json").read_text())
        )["address"]
        yield address, worker
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_worker_and_a_crashing_file_cost_only_themselves(raw, out, run, tmp_path, cluster):
    address, start_worker = cluster
    fill(raw, 12, 50000, 44100)
    # The first worker process to meet f004 kills its Dask worker. f007 crashes its decoder every time.
    kill_dask = 'mkdir killed && kill -9 $(cut -d" " -f4 /proc/$PPID/stat)'
    env = kit.wrapped_ffmpeg(
        tmp_path, f'case "$*" in *f004*) {kill_dask};; *f007*) kill -SEGV $PPID; exit;; esac'
    )
    workers = [start_worker(env), start_worker(env)]
    settings = {"decoder": "ffmpeg", "chunk": {"seconds": 0.5}, "max_failed": 0.1}
    assert run(**settings, scheduler=address).exit_code == 0
    assert sorted(str(each.poll()) for each in workers) == ["-9", "None"]
    assert {name: row["reason"] for name, row in sources(out).items() if row["reason"]} == {
        "f007.wav": "crashed"
    }

    (raw / "f007.wav").unlink()
    run(**settings, scheduler=address)
    run(**settings, output="plain")
    assert snapshot(out) == snapshot(tmp_path / "plain")


def test_workers_that_differ_or_cannot_see_the_files(raw, run, tmp_path, cluster, monkeypatch):
    address, start_worker = cluster
    fill(raw, 1)
    start_worker()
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

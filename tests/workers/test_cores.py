"""How many workers `workers: auto` means."""

import os

import pytest

from audionorm.workers.local import usable_cores


@pytest.mark.parametrize(
    ("limits", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "1600000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_workers_keep_to_a_containers_quota(tmp_path, monkeypatch, limits, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in limits.items():
        (tmp_path / name).write_text(content)
    real_open, real_exists = open, os.path.exists

    def redirected(path):
        return path.replace("/sys/fs/cgroup", str(tmp_path)) if isinstance(path, str) else path

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os.path, "exists", lambda path: real_exists(redirected(path)))
    monkeypatch.setattr("builtins.open", lambda path, *a, **k: real_open(redirected(path), *a, **k))
    assert usable_cores() == cores

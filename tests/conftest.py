import compileall
import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# As the command does, before numpy is imported. Idle BLAS threads spin in each forked worker.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("quick")
pytest.register_assert_rewrite("tests.kit")

STOP_FORKING = {
    "test_cluster",
    "test_devices",
    "test_networks",
    "test_resampling",
    "test_s3",
    "test_torch_loader",
    "test_voices",
    "test_web",
    "test_with_lhotse",
}
"""The files that import torch or leave a thread. After them, each worker is started, and not forked."""


def pytest_configure(config):
    """Cache bytecode even under PYTHONDONTWRITEBYTECODE. Without it, each command compiles the package."""
    sys.dont_write_bytecode = False
    if not hasattr(config, "workerinput"):  # xdist's workers start later.
        compileall.compile_dir(Path(__file__).parent.parent / "audionorm", quiet=2)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and on the CPU unless it asks for a GPU."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AUDIONORM_DEVICE", "cpu")
    # A test that wants these models turns them on.
    monkeypatch.setenv("AUDIONORM_VOICES_DETECT", "false")
    monkeypatch.setenv("AUDIONORM_SCORES_DNSMOS", "false")
    # No test may make the AWS libraries ask a cloud's metadata service for credentials.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "raw").mkdir()
    return tmp_path / "raw"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(raw, out):
    """Normalize `raw` into `out`, at 16 kHz unless a profile or the caller says otherwise."""
    import audionorm

    def normalize(**settings):
        rate = {} if "profile" in settings else {"sample_rate": 16000}
        return audionorm.normalize({"input": raw, "output": out, **rate}, **settings)

    return normalize


@pytest.fixture(scope="session")
def browser():
    from tests.browser import open_page

    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with open_page() as opened:
        yield opened


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Run first the tests whose workers can be forked, which is much faster than starting them.

    Each test that needs a browser is marked `full`.
    """
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.full)

    def stage(item):
        if "browser" in item.fixturenames:  # Its event loop runs until the session ends.
            return 2
        return 1 if item.path.stem in STOP_FORKING else 0

    items.sort(key=stage)


def pytest_collection_finish():
    """Spare the collector, in this process and in every fork of it, the objects of pytest's start."""
    gc.freeze()
    gc.set_threshold(50_000)

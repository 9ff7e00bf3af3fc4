"""One device process for the runs of a test module, so that torch is imported once."""

import pytest

from audionorm.workers import DeviceProcess


class _KeptOpen(DeviceProcess):
    def close(self):
        """The end of a run does not end it."""

    def end(self):
        super().close()


@pytest.fixture(scope="module")
def kept_process():
    process = _KeptOpen()
    yield process
    process.end()


@pytest.fixture
def shared_process(kept_process, monkeypatch):
    monkeypatch.setenv("OMP_WAIT_POLICY", "PASSIVE")  # Spinning threads would starve other tests.
    for module in ("workers.resamplers.owner", "checks.transcripts", "checks.voices"):
        monkeypatch.setattr(f"audionorm.{module}.DeviceProcess", lambda: kept_process)

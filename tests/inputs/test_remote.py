"""Reading a file at a URL, on fsspec's file system in memory."""

import os

import fsspec
import pytest

from audionorm.core.errors import RunError
from audionorm.inputs import remote

URL = "memory://bucket/file"
DATA = bytes(range(250))


@pytest.fixture
def storage(monkeypatch):
    monkeypatch.setattr(remote, "_BLOCK_BYTES", 64)
    monkeypatch.setattr(remote, "_PAUSES_SECONDS", (0, 0))
    system = fsspec.filesystem("memory")
    system.pipe(URL, DATA)
    yield system
    system.store.clear()


def fail_reads(monkeypatch, storage, faults):
    """Make the next reads raise these exceptions."""
    cat_file = type(storage).cat_file

    def failing(*arguments, **options):
        if faults:
            raise faults.pop()
        return cat_file(*arguments, **options)

    monkeypatch.setattr(type(storage), "cat_file", failing)


@pytest.mark.usefixtures("storage")
def test_a_remote_file_can_seek():
    with remote.open_file(URL, len(DATA)) as file:
        file.seek(-10, os.SEEK_END)
        assert file.read() == DATA[-10:]
        file.seek(60)
        assert file.read(100) == DATA[60:160]


def test_a_read_that_fails_twice_is_tried_again(storage, monkeypatch):
    fail_reads(monkeypatch, storage, [ConnectionError()] * 2)
    assert remote.open_file(URL, len(DATA)).read() == DATA


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([ConnectionError()] * 3, "The connection to memory://bucket/file failed"),
        ([PermissionError()], "Check the credentials"),
        ([FileNotFoundError()], "changed while it was read"),
    ],
)
def test_a_fault_of_the_storage_stops_the_run(faults, message, storage, monkeypatch):
    fail_reads(monkeypatch, storage, list(faults))
    with pytest.raises(RunError, match=message):
        remote.open_file(URL, len(DATA)).read()


def test_a_file_that_has_become_shorter_is_not_taken_for_whole(storage):
    storage.pipe(URL, DATA[:100])
    with pytest.raises(RunError, match="changed while it was read"):
        remote.open_file(URL, len(DATA)).read()

"""Reading a file at a URL, on fsspec's file system in memory."""

import io
import os

import fsspec
import pyarrow
import pyarrow.parquet
import pytest

from audionorm.core.errors import RunError
from audionorm.inputs import remote
from tests.inputs.packing import tar_of, wav, zip_of
from tests.kit import clips, sources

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
    remote._recent_names.cache_clear()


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
        ([PermissionError()], "access to it is refused"),
        ([FileNotFoundError()], "it is listed, but not found"),
    ],
)
def test_a_fault_of_the_storage_is_named(faults, message, storage, monkeypatch):
    fail_reads(monkeypatch, storage, list(faults))
    with pytest.raises(RunError, match=message):
        remote.open_file(URL, len(DATA)).read()


def test_a_file_that_has_become_shorter_is_not_taken_for_whole(storage):
    storage.pipe(URL, DATA[:100])
    with pytest.raises(RunError, match="changed while it was read"):
        remote.open_file(URL, len(DATA)).read()


def parquet_of(members):
    packed = io.BytesIO()
    table = pyarrow.table({"audio": [data for _, data in members]})
    pyarrow.parquet.write_table(table, packed, row_group_size=2)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "packer"), [("a.tar", tar_of), ("a.zip", zip_of), ("a.parquet", parquet_of)]
)
def test_an_archive_of_many_blocks_gives_its_audio(name, packer, storage, out, run):
    members = [(f"{seed}.wav", wav(seed)) for seed in range(3)]
    storage.pipe(f"memory://bucket/{name}", packer(members))
    run(input=f"memory://bucket/{name}")
    assert [samples.tobytes() for samples in clips(out)] == [data[44:] for _, data in members]


def test_a_zip_that_is_cut_off_at_its_start_fails_as_a_source(storage, out, run):
    storage.pipe("memory://bucket/a.zip", b"PK\3\4")
    run(input="memory://bucket/a.zip")
    assert "cut off" in sources(out)["a.zip"]["message"]


@pytest.mark.parametrize("refusal", [PermissionError, NotImplementedError, ValueError])
def test_an_input_whose_parent_cannot_be_listed(refusal, storage, out, run, monkeypatch):
    list_folder = type(storage).ls

    def guarded(system, path, **options):
        if "raw" not in path:
            raise refusal
        return list_folder(system, path, **options)

    storage.pipe("memory://bucket/raw/a.wav", wav(0))
    monkeypatch.setattr(type(storage), "ls", guarded)
    run(input="memory://bucket/raw")
    assert sources(out)["a.wav"]["status"] == "ok"

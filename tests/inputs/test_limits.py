"""Small archives that would take much memory, and a temporary folder that is full."""

import errno
import gzip
import io
import tempfile
import tracemalloc
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from audionorm.core import limits, stored
from audionorm.core.errors import ConfigError, RunError
from audionorm.core.text_files import read_lines
from audionorm.inputs import InputFileSystem, search_input
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from tests.inputs.packing import tar_of, wav, zip_of


def contents(path):
    with InputFileSystem() as fs:
        return [file for file, _ in search_input(fs, str(path))]


@pytest.mark.parametrize("name", ["d/" * 65 + "a.wav", "d" * 5000 + ".wav"], ids=["deep", "long"])
def test_a_members_name_has_limits(name, raw):
    (raw / "a.tgz").write_bytes(tar_of([(name, b"")], "w:gz"))
    assert [file.fault[0] for file in contents(raw)] == ["limit"]


LONG = "x" * 10**4
REPEATED = {
    "text": {"audio": [b"RIFF"] * 200, "notes": [LONG] * 200},
    "list": {"audio": [b"RIFF"], "notes": [[LONG] * 200]},
    "struct": {"audio": [b"RIFF"] * 200, "notes": [{"body": LONG}] * 200},
    "audio": {"audio": [{"bytes": LONG.encode(), "path": None}] * 200},
    "samples": {"audio": [{"array": [0.0] * 200_000, "sampling_rate": 16000}]},
}


@pytest.mark.parametrize("kind", REPEATED)
def test_a_value_that_a_parquet_file_repeats_counts_each_time(kind, raw, monkeypatch):
    monkeypatch.setattr(limits, "most_unpacked", lambda _: 10**6)
    pyarrow.parquet.write_table(pyarrow.table(REPEATED[kind]), raw / "a.parquet")
    assert [file.fault[0] for file in contents(raw)] == ["limit"]


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_is_unpacked_no_further_than_its_stated_size(method):
    data = zip_of([("a", bytes(10**7))], method)
    info = zipfile.ZipFile(io.BytesIO(data)).getinfo("a")
    zipped = stored.Zipped(method, info.compress_size, info.CRC)
    tracemalloc.start()
    with pytest.raises(zipfile.BadZipFile):
        stored.open_zipped(io.BytesIO(data), 0, 1000, zipped).read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * 10**6


class FullFile(io.BytesIO):
    def write(self, _):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_temporary_folder_is_not_a_members_fault(raw, monkeypatch):
    (raw / "a.zip").write_bytes(zip_of([("a.wav", wav(0))]))
    [member] = contents(raw)
    monkeypatch.setattr(stored, "IN_MEMORY_BYTES", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", FullFile)
    with pytest.raises(RunError, match="TMPDIR"):
        member.open()


def test_a_full_temporary_folder_is_not_an_archives_fault(raw, monkeypatch):
    (raw / "a.zip").write_bytes(zip_of([("a.wav", wav(0))]))
    monkeypatch.setattr(tempfile, "mkdtemp", lambda prefix: FullFile().write(b""))
    with pytest.raises(RunError, match="TMPDIR"):
        contents(raw)


def test_a_line_past_the_limit_is_refused_before_its_end_is_read(raw, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SIDECAR_BYTES", 10**6)
    (raw / "a.csv").write_bytes(b"a|said\nb|" + b"x" * 2**23 + b"\xff")
    with pytest.raises(ConfigError, match="line 2: it has over 1,000,000 characters"):
        read_lines(str(raw / "a.csv"))


@pytest.mark.parametrize("form", ["[%s]", '{"data": [%s]}', "%s\n"])
def test_json_on_one_line_has_no_limit_of_its_own(form, raw, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SIDECAR_BYTES", 1000)
    row = '{"audio": "a.wav", "text": "We go.", "features": [%s0]}' % (" " * 2**23)
    (raw / "a.json").write_text(form % row)
    assert [row.text for row in open_list(ListFile(path=str(raw / "a.json"))).rows] == ["We go."]


def test_a_long_line_within_the_limit_is_whole(raw):
    lines = ["a", "x" * (2**22 + 2**17), "b"]
    (raw / "a.jsonl").write_text("\n".join(lines))
    assert list(read_lines(str(raw / "a.jsonl"))) == lines


def test_a_packed_list_has_the_limit_of_an_archive(raw, monkeypatch):
    monkeypatch.setattr(limits, "most_unpacked", lambda size: 100 * size)
    (raw / "a.csv.gz").write_bytes(gzip.compress(b"a|said\n" * 10**5))
    with pytest.raises(ConfigError, match="unpacks to over"):
        read_lines(str(raw / "a.csv.gz"))


def test_a_book_past_the_limit_is_refused_before_any_model(raw, run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SIDECAR_BYTES", 1000)
    (raw / "a.wav").write_bytes(wav(0))
    (raw.parent / "book.txt").write_text("It was a dark night, and the rain fell.\n" * 50)
    (raw.parent / "model").mkdir()
    with pytest.raises(ConfigError, match="over the limit"):
        run(
            chunk={"mode": "align"},
            text={"file": "book.txt"},
            language="en",
            speech={"model": "model"},
        )

"""An archive that is cut off, damaged or past a limit gives no wrong clip, and is reported."""

import gzip
import random
import tarfile
import zipfile

import pytest

import audionorm
from tests.inputs.packing import Pipe, tar_of, wav, zip_of
from tests.kit import manifest, noise, sources, write

PACKERS = {
    "a.tar": tar_of,
    "a.tar.gz": lambda members: tar_of(members, "w:gz"),
    "a.zip": zip_of,
    "stored.zip": lambda members: zip_of(members, zipfile.ZIP_STORED),
    "streamed.zip": lambda members: zip_of(members, target=Pipe),
}


@pytest.mark.parametrize("name", PACKERS)
def test_a_cut_off_archive_names_its_last_member_and_keeps_the_rest(name, raw, out, run):
    data = PACKERS[name]([(f"{n}.wav", wav(n)) for n in range(4)])
    (raw / name).write_bytes(data[: len(data) * 5 // 8])
    result = run(include="*.wav")
    assert [row["source"] for row in manifest(out)] == [f"{name}/0.wav", f"{name}/1.wav"]
    assert "cut off inside its member 2.wav" in sources(out)[name]["message"]
    assert result.exit_code == 3


def test_a_tar_that_ends_between_members_is_not_taken_for_whole(raw, out, run):
    first = tar_of([("0.wav", wav(0))])
    (raw / "cut.tar").write_bytes(first[: 512 + -(-32044 // 512) * 512])
    (raw / "joined.tar").write_bytes(tar_of([("1.wav", wav(1))]) + first)
    run()
    assert "after its member 0.wav" in sources(out)["cut.tar"]["message"]
    assert "tar -xi" in sources(out)["joined.tar"]["message"]


def test_a_download_whose_rest_is_zeros_is_cut_off(raw, out, run):
    data = tar_of([(f"{n}.wav", wav(n)) for n in range(3)])
    (raw / "a.tar").write_bytes(data[:50_000] + bytes(2**22))
    run()
    assert [row["source"] for row in manifest(out)] == ["a.tar/0.wav"]
    assert "1.wav" in sources(out)["a.tar"]["message"]


@pytest.mark.full
@pytest.mark.parametrize("name", ["a.tar.gz", "a.zip", "stored.zip"])
def test_no_changed_byte_of_a_checksummed_archive_gives_wrong_clips(name, raw, run):
    members = [("a.wav", wav(0, 900)), ("a.txt", b"one"), ("b.wav", wav(1, 900))]
    (raw / name).write_bytes(data := PACKERS[name](members))
    run(output="whole")
    right = {(row["sha256"], row["text"]) for row in manifest("whole")}
    chance = random.Random(0)
    for turn in range(12):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        (raw / name).write_bytes(changed)
        result = run(output=f"o{turn}")
        written = {(row["sha256"], row["text"]) for row in manifest(f"o{turn}")}
        if written != right:
            assert result.findings
            assert dict(written).keys() <= dict(right).keys()


def test_limits_on_nesting_and_expansion(raw, out, run):
    data = wav(0)
    for depth in range(1, 5):
        data = tar_of([("a.wav" if depth == 1 else "in.tar", data)])
        (raw / f"deep{depth}.tar").write_bytes(data)
    header = tarfile.TarInfo("vast.wav")
    header.size = 10**12
    (raw / "bomb.tar.gz").write_bytes(gzip.compress(header.tobuf() + bytes(10**6)))
    run()
    failed = {
        name: row["reason"] for name, row in sources(out).items() if row["status"] == "failed"
    }
    assert failed == {"deep4.tar": "limit", "bomb.tar.gz": "limit"}
    assert len(manifest(out)) == 3


def test_a_members_name_is_never_a_path_and_links_are_not_followed(raw, out, run, tmp_path):
    secret = write("secret.wav", noise(16000, 9)).absolute()
    members = [("../../up.wav", wav(1)), (f"{tmp_path}/top.wav", wav(2)), ("link.wav", str(secret))]
    (raw / "a.tar.gz").write_bytes(tar_of(members, "w:gz"))
    run()
    audionorm.export(out, "mirror", "mirror/of/it")
    rows = sources(out)
    assert rows["a.tar.gz/__/__/up.wav"]["clips"] == 1
    assert "link" in rows["a.tar.gz/link.wav"]["message"]
    strays = [
        path for path in tmp_path.parent.rglob("up.wav") if "mirror/of/it" not in path.as_posix()
    ]
    assert strays == []
    assert not (tmp_path / "top.wav").exists()
    assert len(manifest(out)) == 2

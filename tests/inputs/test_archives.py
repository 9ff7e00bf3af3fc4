"""Tars, zips and parquet files, read like folders."""

import gzip
import io
import json
import os
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import audionorm
from audionorm.inputs import fetch
from audionorm.inputs.tree import InputTree
from tests.kit import clips, fill, found, manifest, needs_ffmpeg, noise, sources, write


def corpus(folder, count=3):
    """Two speakers in LibriSpeech's layout."""
    for speaker, subset in ((19, "train-clean-100"), (84, "dev-clean")):
        home = Path(folder, "LibriSpeech", subset, str(speaker), "7")
        paths = fill(home, count, name=f"{speaker}-7-{{:04d}}.flac", seed=speaker)
        rows = (f"{path.stem} SAID {path.stem.replace('-', ' ')}\n" for path in paths)
        (home / f"{speaker}-7.trans.txt").write_text("".join(rows))
    return Path(folder)


def pack(folder, target):
    kind = {"zip": "zip", "tar": "tar", "gz": "gztar", "bz2": "bztar", "xz": "xztar"}
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.make_archive("made", kind[str(target).rpartition(".")[2]], folder)).rename(
        target
    )


def tar_of(members, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for name, data in members:
            info = tarfile.TarInfo(name)
            if isinstance(data, str):
                info.type, info.linkname, data = tarfile.SYMTYPE, data, b""
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


class _Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


def zip_of(members, method=zipfile.ZIP_DEFLATED, target=io.BytesIO):
    packed = target()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return packed.getvalue()


def wav(seed, frames=16000):
    return write("one.wav", noise(frames, seed)).read_bytes()


def labels(output):
    return sorted((at["sha256"], at["text"], at["speaker"], at["split"]) for at in manifest(output))


@pytest.mark.parametrize("name", ["c.tar", "c.tar.gz", "c.tar.bz2", "c.tar.xz", "c.zip"])
def test_an_archive_gives_what_its_folder_gives(name, raw, out, run):
    audionorm.normalize(input=corpus("plain"), output="wanted", sample_rate=16000)
    assert {row["split"] for row in manifest("wanted")} == {"train", "val"}
    result = run(input=pack("plain", raw / name))
    assert (result.findings, manifest(out)) == ((), manifest("wanted"))
    run(output="of-folder")
    assert labels("of-folder") == labels("wanted")
    assert f"{name}/LibriSpeech/dev-clean/84/7/84-7-0000.flac" in sources("of-folder")
    assert run(input=raw / name).details["decoded"] == 0
    assert audionorm.probe(raw / name).totals == {"files": 6, "failed": 0, "seconds": 6}
    assert (audionorm.audit(raw / name).findings, audionorm.audit(raw).totals["files"]) == ((), 6)


@pytest.mark.parametrize("outer", ["o.tar", "o.tar.gz", "o.zip"])
@pytest.mark.parametrize("inner", ["i.tar", "i.tar.gz", "i.zip"])
def test_archives_inside_archives(outer, inner, raw, out, run):
    audionorm.normalize(input=corpus("plain", 1), output="wanted", sample_rate=16000)
    for subset in ("train-clean-100", "dev-clean"):
        pack(f"plain/LibriSpeech/{subset}", f"middle/{subset}/{inner}")
    pack("middle", raw / outer)
    run()
    assert labels(out) == labels("wanted")


def test_beside_loose_audio_an_archive_is_opened_only_on_request(raw, out, run):
    fill(raw, 1)
    (raw / "old.zip").write_bytes(zip_of([("a.wav", wav(5))]))
    assert found(run()) == [("unused_metadata", "old.zip")]
    assert (found(run(archives=True)), len(manifest(out))) == ([], 2)
    assert found(run(archives=True, exclude="old.zip", output="other")) == []
    with pytest.raises(audionorm.ConfigError, match="archives"):
        run(input=raw / "old.zip", archives=False, output="none")


def test_a_path_may_lead_into_an_archive(raw, out, run):
    packed = pack(corpus("plain"), raw / "c.tar.gz")
    run(input=packed / "LibriSpeech/train-clean-100")
    assert {(row["speaker"], row["text"][:7]) for row in manifest(out)} == {("19", "SAID 19")}
    Path("names.txt").write_text("c.tar.gz/LibriSpeech/dev-clean/84/7/84-7-0001.flac\n")
    run(input_list="names.txt", output="listed")
    assert [row["text"] for row in manifest("listed")] == ["SAID 84 7 0001"]


def test_webdataset_shards_keep_texts_speakers_and_splits(raw, run):
    audionorm.normalize(input=corpus("plain"), output="wanted", sample_rate=16000)
    for kind in ("webdataset", "parquet"):
        audionorm.export("wanted", kind, raw / kind)
        assert run(input=raw / kind, output=kind).findings == ()
        assert labels(kind) == labels("wanted")


def test_a_members_name_is_never_a_path_and_links_are_not_followed(raw, out, run, tmp_path):
    secret = write("secret.wav", noise(16000, 9)).absolute()
    members = [("../../up.wav", wav(1)), (f"{tmp_path}/top.wav", wav(2)), ("link.wav", str(secret))]
    (raw / "a.tar.gz").write_bytes(tar_of(members, "w:gz"))
    run()
    audionorm.export(out, "mirror", "mirror/of/it")
    rows = sources(out)
    assert rows["a.tar.gz/__/__/up.wav"]["clips"] == 1
    assert "link" in rows["a.tar.gz/link.wav"]["message"]
    strays = [at for at in tmp_path.parent.rglob("up.wav") if "mirror/of/it" not in at.as_posix()]
    assert (strays, (tmp_path / "top.wav").exists(), len(manifest(out))) == ([], False, 2)


PACKERS = {
    "a.tar": tar_of,
    "a.tar.gz": lambda members: tar_of(members, "w:gz"),
    "a.zip": zip_of,
    "stored.zip": lambda members: zip_of(members, zipfile.ZIP_STORED),
    "streamed.zip": lambda members: zip_of(members, target=_Pipe),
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


@pytest.mark.parametrize("name", ["a.tar.gz", "a.zip", "stored.zip"])
def test_no_changed_byte_of_a_checksummed_archive_gives_wrong_clips(name, raw, run):
    members = [("a.wav", wav(0, 900)), ("a.txt", b"one"), ("b.wav", wav(1, 900))]
    (raw / name).write_bytes(data := PACKERS[name](members))
    run(output="whole")
    right, chance = {at[:2] for at in labels("whole")}, random.Random(0)
    for turn in range(12):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
        (raw / name).write_bytes(changed)
        result = run(output=f"o{turn}")
        got = {at[:2] for at in labels(f"o{turn}")}
        assert got == right or (
            result.findings and {at[0] for at in got} <= {at[0] for at in right}
        )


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
    assert (failed, len(manifest(out))) == ({"deep4.tar": "limit", "bomb.tar.gz": "limit"}, 3)


def test_a_compressed_tar_is_read_twice_in_bounded_space(raw, out, run, monkeypatch):
    members = [(f"{n * 7 % 60}.wav", wav(n)) for n in range(60)]
    (raw / "a.tar.gz").write_bytes(tar_of(members, "w:gz"))
    opened, held = [], []
    open_archive, copy = InputTree.open_archive, fetch._Fetcher._copy
    monkeypatch.setattr(fetch, "ROUND_BYTES", 50_000)
    monkeypatch.setattr(
        InputTree, "open_archive", lambda *at: opened.append(at) or open_archive(*at)
    )
    monkeypatch.setattr(
        fetch._Fetcher, "_copy", lambda *at: held.append(len(os.listdir(at[0].folder))) or copy(*at)
    )
    run(workers=2)
    assert (len(manifest(out)), len(opened), len(held)) == (60, 1, 60)  # The other pass lists it.
    assert max(held) < 8
    assert run().details["decoded"] == 0
    assert len(opened) == 1


def test_a_repacked_archive_is_read_again_though_sizes_and_times_are_the_same(raw, out, run):
    (raw / "a.tar").write_bytes(tar_of([("a.wav", wav(0)), ("a.txt", b"old")]))
    run()
    (raw / "a.tar").write_bytes(tar_of([("a.wav", wav(1)), ("a.txt", b"new")]))
    run()
    assert manifest(out)[0]["text"] == "new"
    assert np.array_equal(clips(out)[0], np.frombuffer(wav(1)[44:], "<i2"))


def test_moving_a_folder_of_archives_changes_no_id(raw, out, run):
    pack(corpus("plain"), raw / "c.tar.gz")
    run()
    before = manifest(out)
    assert run(input=raw.rename("moved")).details["decoded"] == 0
    assert manifest(out) == before


def test_names_in_a_zip_from_a_japanese_windows(raw, out, run):
    data = zip_of([("AAAA\\a.wav", wav(0))]).replace(b"AAAA", "太郎".encode("cp932"))
    (raw / "a.zip").write_bytes(data)
    run(input=raw / "a.zip", text={"encoding": "cp932"}, speaker={"by": "folder"})
    assert manifest(out)[0]["speaker"] == "太郎"


def test_pairs_shards_and_a_dry_run_from_one_compressed_tar(raw, out):
    members = [
        (f"{role}/{n}.wav", wav(n + 9 * len(role))) for role in ("mix", "clean") for n in range(4)
    ]
    (raw / "p.tgz").write_bytes(tar_of(members, "w:gz"))
    settings = {
        "profile": "paired", "output": out, "sample_rate": 16000, "chunk": {"seconds": 1},
        "pairs": {"mix": raw / "p.tgz/mix", "clean": raw / "p.tgz/clean"},
    }  # fmt: skip
    assert (audionorm.normalize(settings, dry_run=True).totals["clips"], out.exists()) == (4, False)
    for shard in ("0/2", "1/2"):
        audionorm.normalize(settings, shard=shard)
    assert audionorm.merge(out).totals["clips"] == 4


@needs_ffmpeg
def test_the_ffmpeg_program_reads_members_too(raw, run):
    audionorm.normalize(input=corpus("plain", 1), output="wanted", sample_rate=16000)
    for name in ("c.tar", "c.zip", "c.tar.gz"):
        run(input=pack("plain", raw / name), output=f"{name}-out", decoder="ffmpeg")
        assert labels(f"{name}-out") == labels("wanted")


def parquet(path, rows, features=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"huggingface": json.dumps({"info": {"features": features}})} if features else None
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, metadata=metadata), path, 3)


def test_each_parquet_row_keeps_its_own_columns(raw, out, run):
    features = {"speaker_id": {"_type": "ClassLabel", "names": ["ann", "bob"]}}
    for at, split in enumerate(("train", "test")):
        rows = [
            {
                "file": "/home/elsewhere/0.wav", "audio": {"bytes": wav(20 * at + n), "path": None},
                "sentence": f"{split} {n}", "speaker_id": n % 2, "begin_time": 90.0, "end_time": 91.0,
                "embedding": [0.5, 0.25], "clean": {"bytes": b"", "path": None},
            }
            for n in range(12)
        ]  # fmt: skip
        rows[4]["audio"]["bytes"] = None
        parquet(raw / f"data/{split}-00000-of-00001.parquet", rows, features)
    result = run(max_failed=0.5)
    assert sorted(set(found(result))) == [("unreadable", "4"), ("unused_metadata", "clean.column")]
    assert len(manifest(out)) == 22
    for row, samples in zip(manifest(out), clips(out), strict=True):
        split, n = row["text"].split()
        assert row["source"] == f"data/{split}-00000-of-00001.parquet/{n}"
        assert (row["split"], row["speaker"]) == (split, ["ann", "bob"][int(n) % 2])
        assert samples.tobytes() == wav(20 * (split == "test") + int(n))[44:]
        assert row["extra"] == {"file": "/home/elsewhere/0.wav", "begin_time": 90, "end_time": 91}


def test_parquet_with_decoded_samples_and_one_that_is_cut_off(raw, out, run):
    samples = np.frombuffer(wav(0)[44:], "<i2")
    cell = {"array": (samples / 32768).tolist(), "sampling_rate": 16000}
    parquet(raw / "x.parquet", [{"audio": cell, "text": "said"}])
    run(input=raw / "x.parquet")
    assert [(row["source"], row["text"]) for row in manifest(out)] == [("x.parquet/0", "said")]
    assert np.array_equal(clips(out)[0], samples)
    (raw / "cut.parquet").write_bytes((raw / "x.parquet").read_bytes()[:5000])
    assert found(run(output="other"), "unreadable") == [("unreadable", "cut.parquet")]


def test_parquet_with_two_audio_columns_is_not_guessed_at(raw, out, run):
    cells = {name: {"bytes": wav(len(name)), "path": None} for name in ("prompt_audio", "target")}
    parquet(raw / "x.parquet", [cells | {"text": "of the target"}])
    assert (run().exit_code, "prompt_audio, target" in sources(out)["x.parquet"]["message"]) == (
        1,
        True,
    )


def test_fields_of_a_webdataset_sample_and_speakers_named_by_archives(raw, out, run):
    members = [
        ("0.audio.wav", wav(0)),
        ("0.transcript.txt", b"said"),
        ("0.meta.json", b'{"text": ["said"], "age": 3}'),
    ]
    (raw / "ann.tar").write_bytes(tar_of(members))
    run(speaker={"by": "folder"})
    assert [(at["text"], at["speaker"], at["extra"]) for at in manifest(out)] == [
        ("said", "ann", {"age": 3})
    ]


def test_a_corpus_with_its_texts_in_another_archive(raw, out, run):
    (raw / "wav.tgz").write_bytes(tar_of([("wav48/p225/p225_001_mic1.wav", wav(0))], "w:gz"))
    (raw / "txt.zip").write_bytes(zip_of([("txt/p225/p225_001.txt", b"said")]))
    assert run().findings == ()
    assert [(at["text"], at["speaker"]) for at in manifest(out)] == [("said", "p225")]


def test_a_download_whose_rest_is_zeros_is_cut_off(raw, out, run):
    data = tar_of([(f"{n}.wav", wav(n)) for n in range(3)])
    (raw / "a.tar").write_bytes(data[:50_000] + bytes(2**22))
    run()
    assert [row["source"] for row in manifest(out)] == ["a.tar/0.wav"]
    assert "1.wav" in sources(out)["a.tar"]["message"]

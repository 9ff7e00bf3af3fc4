"""Tars and zips, read like folders."""

import os
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import audionorm
from audionorm.inputs import fetch
from audionorm.inputs.tree import InputTree
from tests.inputs.packing import corpus, labels, pack, tar_of, wav, zip_of
from tests.kit import clips, fill, found, full, manifest, needs_ffmpeg, sources


@pytest.mark.parametrize(
    "name", ["c.tar", "c.tar.gz", "c.zip", full("c.tar.bz2"), full("c.tar.xz")]
)
def test_an_archive_gives_what_its_folder_gives(name, raw, out, run):
    audionorm.normalize(input=corpus("plain"), output="wanted", sample_rate=16000)
    assert {row["split"] for row in manifest("wanted")} == {"train", "val"}
    result = run(input=pack("plain", raw / name))
    assert result.findings == ()
    assert manifest(out) == manifest("wanted")
    run(output="of-folder")
    assert labels("of-folder") == labels("wanted")
    assert f"{name}/LibriSpeech/dev-clean/84/7/84-7-0000.flac" in sources("of-folder")
    assert run(input=raw / name).details["decoded"] == 0
    assert audionorm.probe(raw / name).totals == {"files": 6, "failed": 0, "seconds": 6}
    assert audionorm.audit(raw / name).findings == ()
    assert audionorm.audit(raw).totals["files"] == 6


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("o.tar", "i.zip"),
        ("o.tar.gz", "i.tar"),
        ("o.zip", "i.tar.gz"),
        full("o.tar", "i.tar"),
        full("o.tar", "i.tar.gz"),
        full("o.tar.gz", "i.tar.gz"),
        full("o.tar.gz", "i.zip"),
        full("o.zip", "i.tar"),
        full("o.zip", "i.zip"),
    ],
)
def test_archives_inside_archives(outer, inner, raw, out, run):
    audionorm.normalize(input=corpus("plain", 1), output="wanted", sample_rate=16000)
    for subset in ("train-clean-100", "dev-clean"):
        pack(f"plain/LibriSpeech/{subset}", f"middle/{subset}/{inner}")
    pack("middle", raw / outer)
    run()
    assert labels(out) == labels("wanted")


def test_archives_false_opens_none(raw, out, run):
    fill(raw, 1)
    (raw / "old.zip").write_bytes(zip_of([("a.wav", wav(5))]))
    run(archives=False)
    assert len(manifest(out)) == 1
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


def test_a_compressed_tar_is_read_twice_in_bounded_space(raw, out, run, monkeypatch):
    members = [(f"{n * 7 % 60}.wav", wav(n)) for n in range(60)]
    (raw / "a.tar.gz").write_bytes(tar_of(members, "w:gz"))
    opened, copies_held = [], []
    open_archive, copy = InputTree.open_archive, fetch._Fetcher._copy

    def counting_open(tree, path):
        opened.append(path)
        return open_archive(tree, path)

    def counting_copy(fetcher, *arguments):
        copies_held.append(len(os.listdir(fetcher.folder)))
        copy(fetcher, *arguments)

    monkeypatch.setattr(fetch, "ROUND_BYTES", 50_000)
    monkeypatch.setattr(InputTree, "open_archive", counting_open)
    monkeypatch.setattr(fetch._Fetcher, "_copy", counting_copy)
    run(workers=2)
    assert len(manifest(out)) == 60
    assert len(opened) == 1  # The other pass lists it.
    assert len(copies_held) == 60
    assert max(copies_held) < 8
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


@pytest.mark.parametrize(("speaker_by", "severity"), [("folder", "error"), ("none", "warning")])
def test_names_in_an_unknown_code_page_are_reported_once(speaker_by, severity, raw, run):
    data = zip_of([("AAAA/a.wav", wav(0)), ("AAAA/b.wav", wav(1))])
    (raw / "a.zip").write_bytes(data.replace(b"AAAA", "王芳".encode("gbk")))
    result = run(input=raw / "a.zip", speaker={"by": speaker_by})
    assert found(result, "name_encoding", severity) == [("name_encoding", "a.zip")]


def test_a_name_in_a_code_page_gives_way_to_the_zips_unicode_name(raw, out, run):
    legacy, unicode = "太郎.wav".encode("cp932"), "太郎.wav".encode()
    info = zipfile.ZipInfo("AAAA.wav")
    info.extra = struct.pack("<HHBI", 0x7075, 5 + len(unicode), 1, zlib.crc32(legacy)) + unicode
    (raw / "a.zip").write_bytes(zip_of([(info, wav(0))]).replace(b"AAAA.wav", legacy))
    run(input=raw / "a.zip")
    assert manifest(out)[0]["source"] == "太郎.wav"


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_packed_by_another_method(method, raw, out, run):
    (raw / "a.zip").write_bytes(zip_of([("a.wav", wav(0)), ("a.txt", b"said")], method))
    run()
    assert clips(out)[0].tobytes() == wav(0)[44:]
    assert manifest(out)[0]["text"] == "said"


def test_pairs_shards_and_a_dry_run_from_one_compressed_tar(raw, out):
    members = [
        (f"{role}/{n}.wav", wav(n + 9 * len(role))) for role in ("mix", "clean") for n in range(4)
    ]
    (raw / "p.tgz").write_bytes(tar_of(members, "w:gz"))
    settings = {
        "profile": "paired",
        "output": out,
        "sample_rate": 16000,
        "chunk": {"seconds": 1},
        "pairs": {"mix": raw / "p.tgz/mix", "clean": raw / "p.tgz/clean"},
    }
    assert audionorm.normalize(settings, dry_run=True).totals["clips"] == 4
    assert not out.exists()
    for shard in ("0/2", "1/2"):
        audionorm.normalize(settings, shard=shard)
    assert audionorm.merge(out).totals["clips"] == 4


@needs_ffmpeg
def test_the_ffmpeg_program_reads_members_too(raw, run):
    audionorm.normalize(input=corpus("plain", 1), output="wanted", sample_rate=16000)
    for name in ("c.tar", "c.zip", "c.tar.gz"):
        run(input=pack("plain", raw / name), output=f"{name}-out", decoder="ffmpeg")
        assert labels(f"{name}-out") == labels("wanted")


def test_fields_of_a_webdataset_sample_and_speakers_named_by_archives(raw, out, run):
    members = [
        ("0.audio.wav", wav(0)),
        ("0.transcript.txt", b"said"),
        ("0.meta.json", b'{"text": ["said"], "age": 3}'),
    ]
    (raw / "ann.tar").write_bytes(tar_of(members))
    run(speaker={"by": "folder"})
    assert [(row["text"], row["speaker"], row["extra"]) for row in manifest(out)] == [
        ("said", "ann", {"age": 3})
    ]


def test_a_corpus_with_its_texts_in_another_archive(raw, out, run):
    (raw / "wav.tgz").write_bytes(tar_of([("wav48/p225/p225_001_mic1.wav", wav(0))], "w:gz"))
    (raw / "txt.zip").write_bytes(zip_of([("txt/p225/p225_001.txt", b"said")]))
    assert run().findings == ()
    assert [(row["text"], row["speaker"]) for row in manifest(out)] == [("said", "p225")]

"""Shards and `merge` give what a plain run gives."""

import shutil
import subprocess
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import fill, found, manifest, snapshot


@pytest.fixture
def config(raw):
    for index, speaker in enumerate(("ann", "Bo Li", "cy")):
        for path in fill(raw / speaker, 5, 20000, 44100, seed=10 * index):
            path.with_suffix(".txt").write_text(f"{speaker} {path.stem}")
    for suffix in ("wav", "txt"):
        shutil.copy(raw / f"ann/f000.{suffix}", raw / f"cy/f004.{suffix}")
    (raw / "ann/bad.wav").touch()
    Path("c.yaml").write_text(
        "profile: vits\ninput: raw\noutput: out\nlayout: speaker\nspeaker: "
        "{by: folder}\nduplicates: drop\nsplit: {val: 0.3}\nmax_failed: 0.1\n"
    )
    return "c.yaml"


def shards(config, count, indices=None, **settings):
    return [
        audionorm.normalize(config, shard=f"{index}/{count}", **settings)
        for index in indices or range(count)
    ]


@pytest.mark.full
def test_three_shards_at_once_then_any_other_count(config, out, tmp_path):
    plain = audionorm.normalize(config, output="plain")
    running = [
        subprocess.Popen([*kit.PROGRAM, "normalize", config, "--shard", f"{index}/3"])
        for index in range(3)
    ]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert not (out / "manifest.jsonl").exists()
    assert "audionorm merge" in audionorm.verify(out).findings[0].fix
    merged = audionorm.merge(out)
    assert merged.exit_code == 0
    assert merged.totals == plain.totals
    assert found(merged) == found(plain)
    assert snapshot(out) == snapshot(tmp_path / "plain")
    assert {row["path"].split("/")[1][:5] for row in manifest(out)} == {"ann", "Bo_Li", "cy"}
    assert (
        sum(audionorm.verify(out, shard=f"{index}/2").totals["clips"] for index in range(2)) == 14
    )

    assert (
        sum(result.details["decoded"] for result in shards(config, 2)) == 1
    )  # The file that fails.
    assert audionorm.merge(out).exit_code == 0
    assert snapshot(out) == snapshot(tmp_path / "plain")


@pytest.mark.full
def test_merge_refuses_and_names_the_shards(config, raw, out):
    shards(config, 3, [1])
    result = audionorm.merge(out)
    assert result.exit_code == 1
    assert result.findings[0].message == "These shards have not finished: 0/3, 2/3."
    shards(config, 3, [0], trim=True)
    shards(config, 3, [2], workers=1)
    with pytest.raises(audionorm.ConfigError, match=r"Shard 0/3 had other settings.*trim was True"):
        audionorm.merge(out)
    fill(raw / "ann", 1, name="late.wav", seed=99)
    shards(config, 3, [0])
    with pytest.raises(audionorm.ConfigError, match=r"other input files.*1/3, 2/3"):
        audionorm.merge(out)
    shards(config, 3, [1, 2])
    (raw / "cy/f001.wav").touch()
    assert "cy/f001.wav" in audionorm.merge(out).findings[0].message
    assert not (out / "manifest.jsonl").exists()


@pytest.mark.full
def test_merge_refuses_mixed_resamplers(config, out):
    shards(config, 2, [0])
    shards(config, 2, [1], resampler="torchaudio")
    with pytest.raises(audionorm.ConfigError, match="resampler was soxr, not torchaudio"):
        audionorm.merge(out)


@pytest.mark.full
def test_a_shard_deletes_nothing_and_merge_needs_prune(config, raw, out):
    Path("files.txt").write_text("ann/f001.wav\nann/f002.wav\ncy/f001.wav\ncy/f002.wav\n")
    audionorm.normalize(config, input_list="files.txt")
    before = set(out.glob("clips/*/*"))
    (raw / "cy/f002.wav").unlink()
    Path("files.txt").write_text("ann/f001.wav\nann/f002.wav\ncy/f001.wav\n")
    shards(config, 2, input_list="files.txt", sample_rate=24000)
    assert before < set(out.glob("clips/*/*"))
    with pytest.raises(audionorm.ConfigError, match="--prune"):
        audionorm.merge(out)
    assert audionorm.merge(out, prune=True).totals["clips"] == len(list(out.glob("clips/*/*"))) == 3


@pytest.mark.full
def test_hashed_folders_and_a_set_that_spills_to_disk(raw, out, run, tmp_path, monkeypatch):
    fill(raw, 20, 4000)
    settings = {"layout": "hashed", "chunk": {"samples": 1000}, "split": {"val": 0.2, "by": "clip"}}
    run(**settings, output="in_memory")
    monkeypatch.setattr("audionorm.core.index.IN_MEMORY", 7)
    run(**settings)
    assert snapshot(out) == snapshot(tmp_path / "in_memory")
    assert len(list(out.glob("clips/??/?"))) == 20


@pytest.mark.full
def test_shards_without_clips_leave_the_previous_dataset(config, out):
    audionorm.normalize(config)
    before = snapshot(out)
    shards(config, 2, chunk={"min_seconds": 5})
    assert audionorm.merge(out).findings[0].code == "no_clips"
    assert snapshot(out) == before
    assert audionorm.verify(out).exit_code == 0

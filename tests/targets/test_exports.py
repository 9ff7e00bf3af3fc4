"""Each export, loaded by its real toolkit or held against its rules."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import audionorm
from audionorm.targets.exporters.nemo import exact_duration
from tests import kit
from tests.kit import fill, lines, manifest, noise, read_wave, write

TEXT = '"Say" naïve | text\n{}'


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    home = tmp_path_factory.mktemp("exports")
    rows = []
    for index, speaker in enumerate(["s1", "s10", "s1-b", "s 2"] * 2):
        path = write(
            home / f"raw/{speaker}/test.take{index}.flac", noise(15007 + 13 * index, index), 22050
        )
        rows.append(
            json.dumps({"path": str(path), "speaker": speaker, "text": TEXT.format(index)}) + "\n"
        )
    (home / "text.jsonl").write_text("".join(rows))
    audionorm.normalize(
        input=home / "raw",
        output=home / "out",
        text={"file": home / "text.jsonl"},
        split={"val": 1, "test": 1},
    )
    return home / "out"


def exported(dataset, kind):
    assert audionorm.export(dataset, kind, kind).exit_code == 0
    return Path(kind).absolute(), {row["id"]: row for row in manifest(dataset)}


def flat(row):
    return row["text"].replace(" | ", " ").replace("\n", " ")


def loaded_by(script):
    """What a toolkit reads, as {id: [samples, text, split]}. It runs apart, offline."""
    env = os.environ | {
        "HF_HOME": os.path.abspath("hf"),
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_OFFLINE": "1",
    }
    done = subprocess.run(
        [sys.executable, "-c", f"import json, io, soundfile\n{script}\nprint(json.dumps(found))"],
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


LOADERS = {
    "lhotse": """
import lhotse
found = {}
for split, name in (("train", "cuts"), ("val", "cuts_val"), ("test", "cuts_test")):
    cuts = lhotse.load_manifest(f"lhotse/{name}.jsonl.gz")
    lhotse.validate(cuts, read_data=True)
    assert {c.custom["split"] for c in cuts} == {split}
    found |= {c.id: [c.load_audio().shape[1], c.supervisions[0].text, split] for c in cuts}""",
    "huggingface": """
import datasets
splits = datasets.load_dataset("audiofolder", data_dir="huggingface")
found = {
    r["id"]: [r["audio"].get_all_samples().data.shape[1], r["text"], name.replace("validation", "val")]
    for name, rows in splits.items() for r in rows
}""",
    "parquet": """
import datasets
splits = datasets.load_dataset("./parquet")
assert list(datasets.load_dataset("parquet", data_dir="parquet")) == list(splits)
found = {
    r["id"]: [r["audio"].get_all_samples().data.shape[1], r["text"], name.replace("validation", "val")]
    for name, rows in splits.items() for r in rows if r["speaker"]
}""",
    "webdataset": """
import webdataset
found = {
    s["__key__"]: [soundfile.info(io.BytesIO(s["wav"])).frames, s["txt"].decode(), split]
    for split in ("train", "val", "test")
    for s in webdataset.WebDataset(f"webdataset/{split}-000000.tar", shardshuffle=False)
}""",
}


@pytest.mark.full
@pytest.mark.parametrize("kind", LOADERS)
def test_the_real_toolkit_loads_it(dataset, kind):
    _, rows = exported(dataset, kind)
    assert loaded_by(LOADERS[kind]) == {
        name: [row["num_samples"], row["text"], row["split"]] for name, row in rows.items()
    }
    assert {row["split"] for row in rows.values()} == {"train", "val", "test"}


METADATA = {"train": "metadata.csv", "val": "metadata_val.csv", "test": "metadata_test.csv"}


def test_ljspeech(raw, out, run):
    for index, path in enumerate(fill(raw, 4)):
        path.with_suffix(".txt").write_text(TEXT.format(index), "utf-8")
    run(split={"val": 1, "test": 1})
    folder, rows = exported(out, "ljspeech")
    for split, list_name in METADATA.items():
        assert [line.split("|") for line in lines(folder / list_name)] == [
            [name, flat(row), flat(row)] for name, row in rows.items() if row["split"] == split
        ]
    for name, row in rows.items():
        assert (folder / f"wavs/{name}.wav").read_bytes() == (out / row["path"]).read_bytes()


def test_hifigan(dataset):
    folder, rows = exported(dataset, "hifigan")
    for split, name in (("train", "training"), ("val", "validation")):
        names = [line.split("|")[0] for line in lines(folder / f"{name}.txt")]
        assert names == [clip for clip, row in rows.items() if row["split"] == split]
        assert all((folder / f"wavs/{clip}.wav").exists() for clip in names)


def test_nemo(dataset):
    folder, rows = exported(dataset, "nemo")
    entries = [
        json.loads(line)
        for path in folder.glob("*.jsonl")
        for line in path.read_text("ascii").splitlines()
    ]
    assert len(entries) == len(rows)
    for entry in entries:
        assert int(entry["duration"] * 22050) == len(read_wave(entry["audio_filepath"])[0])
        assert entry["text"] == rows[Path(entry["audio_filepath"]).stem]["text"]
    assert all(int(exact_duration(length, 22050) * 22050) == length for length in range(1, 100_000))


def test_kaldi(dataset):
    folder, _ = exported(dataset, "kaldi")
    assert not (folder / "wav.scp").exists()
    for part, count in ((folder / "train", 6), (folder / "val", 1), (folder / "test", 1)):
        pairs = [line.split(" ") for line in lines(part / "utt2spk")]
        assert len(pairs) == count
        assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
        assert pairs == [
            [name, speaker]
            for speaker, *names in map(str.split, lines(part / "spk2utt"))
            for name in names
        ]
        for name in ("wav.scp", "text"):
            assert [line.split()[0] for line in lines(part / name)] == [pair[0] for pair in pairs]
        assert all(Path(line.split(maxsplit=1)[1]).exists() for line in lines(part / "wav.scp"))


def test_mirror_gives_wav_at_the_sources_paths_and_refuses_a_collision(raw, out, run):
    one = write(raw / "a/one.v2.flac", noise(16000))
    fill(raw, 1, 32000, name="two.aiff", seed=1)
    run(chunk={"seconds": 1}, format="flac")
    folder, _ = exported(out, "mirror")
    assert sorted(str(path.relative_to(folder)) for path in folder.rglob("*.wav")) == [
        "a/one.v2.wav",
        "two_0000.wav",
        "two_0001.wav",
    ]
    assert np.array_equal(read_wave(folder / "a/one.v2.wav")[0], np.rint(noise(16000) * 32768))
    write(one.with_suffix(".wav"), noise(16000, 2))
    run(chunk={"seconds": 1})
    with pytest.raises(
        audionorm.ConfigError, match=r"a/one\.v2\.\w+ and a/one\.v2\.\w+ cannot be exported"
    ):
        audionorm.export(out, "mirror", "other")
    assert not Path("other").exists()


def test_an_export_replaces_only_its_own_files(raw, out, run):
    paths = fill(raw, 3)
    (raw / "metadata.csv").write_text("f000|a\nf001|b\n")
    run()
    assert kit.found(audionorm.export(out, "ljspeech", "to")) == [("no_text", "out")]
    Path("to/wavs/mine.wav").touch()
    paths[0].unlink()
    run(prune=True)
    audionorm.export(out, "ljspeech", "to")
    assert sorted(name[:4] for name in os.listdir("to/wavs")) == ["f001", "mine"]
    Path("to/metadata.csv").write_text("edited")
    for kind, to, said in (
        ("ljspeech", "to", "edited"),
        ("piper", "to", "folder of its own"),
        ("mirror", raw, "did not write"),
        ("mirror", out / "clips", "part of the output"),
    ):
        with pytest.raises(audionorm.ConfigError, match=said):
            audionorm.export(out, kind, to)
    assert Path("to/metadata.csv").read_text() == "edited"

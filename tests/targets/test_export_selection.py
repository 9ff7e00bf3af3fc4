"""An export has the user's edits, and gives no trainer a doubtful or a held-out clip."""

import shutil
from pathlib import Path

import pytest

import audionorm
from tests.kit import fill, found, json_lines, lines, manifest
from tests.targets.test_export_safety import transcribed


@pytest.mark.parametrize("kind", ["lhotse", "webdataset"])
def test_a_format_whose_texts_are_optional_gets_no_doubtful_one(raw, out, run, kind):
    doubtful, untold, _ = transcribed(raw, 3)
    doubtful.with_suffix(".txt").write_text("Some <unk> words are said.")
    untold.with_suffix(".txt").unlink()
    run()
    assert audionorm.export(out, kind, "to").totals["left_out"] == {"markup": 1}


def test_an_export_that_has_lost_all_of_train_is_an_error(raw, out, run):
    fill(raw / "train", 1, seed=9)
    transcribed(raw / "test", 1)
    run()
    assert ("too_few_clips", "out") in found(audionorm.export(out, "nemo", "to"), severity="error")


def test_a_clip_that_is_drawn_for_validation_takes_its_duplicate_along(raw, out, run):
    transcribed(raw / "a", 3)
    shutil.copytree(raw / "a", raw / "b")
    run(sample_rate=22050)
    audionorm.export(out, "vits", "to")
    train, val = (
        {Path(line.split("|")[0]).read_bytes() for line in lines(f"to/{split}.txt")}
        for split in ("train", "val")
    )
    assert len(val) == 1
    assert val.isdisjoint(train)


def test_mirror_gives_each_split_that_a_run_drew_a_folder(raw, out, run):
    fill(raw, 3)
    run(split={"test": 1})
    audionorm.export(out, "mirror", "to")
    expected = {Path("to", row["split"], row["source"]) for row in manifest(out)}
    assert set(Path("to").rglob("*.wav")) == expected


def test_mirror_keeps_the_paths_of_the_inputs_own_splits(raw, out, run):
    fill(raw / "train", 1)
    fill(raw / "test", 1, seed=9)
    run()
    audionorm.export(out, "mirror", "to")
    assert set(Path("to").rglob("*.wav")) == {Path("to/train/f000.wav"), Path("to/test/f000.wav")}


@pytest.fixture
def train_list(raw, out, run):
    transcribed(raw, 3)
    run(profile="vits")
    return out / "filelists/train.txt"


def test_edits_become_corrections_and_wait_for_a_run(out, run, train_list):
    edited = train_list.read_text().replace("Some", "Other", 1)
    train_list.write_text(edited)
    assert found(audionorm.export(out, "nemo", "to")) == [("edited_list", "corrections.jsonl")]
    assert [path.read_text() for path in out.glob("backups/*")] == [edited]
    run(profile="vits")
    assert [row["text"] for row in json_lines(out / "corrections.jsonl")] == [
        "Other words are said."
    ]
    audionorm.export(out, "nemo", "to")
    assert json_lines("to/train.jsonl")[0]["text"] == "Other words are said."


def test_a_list_that_was_saved_with_no_change_stops_nothing(out, train_list):
    train_list.write_bytes(train_list.read_bytes().replace(b"\n", b"\r\n"))
    assert audionorm.export(out, "nemo", "to").exit_code == 0


def test_a_list_that_cannot_be_read_stops_it_and_changes_nothing(out, train_list):
    train_list.write_text(train_list.read_text().replace("Some", "Other") + "a stray line\n")
    with pytest.raises(audionorm.ConfigError, match="line 3"):
        audionorm.export(out, "nemo", "to")
    assert not (out / "corrections.jsonl").exists()

"""The names of folders and lists give their audio its split."""

from pathlib import Path

import pytest

import audionorm
from audionorm.metadata.splits import NamedSplits
from tests.imitations import append
from tests.kit import fill, manifest
from tests.metadata.described import describe

NAMES_AND_SPLITS = [
    (["train", "valid", "test"], ["train", "val", "test"]),
    (["Training_set", "dev", "eval"], ["train", "val", "test"]),
    (["train-a", "eval", "contest"], ["train", "val", None]),
    (["tr_no_dev", "dev", "test_eval92"], ["train", "val", "test"]),
    (["dev", "test", "ann"], [None] * 3),
    (["Voice training", "mic test", "Product Development"], [None] * 3),
    (["train/dog", "test/train", "test/dog"], ["train", "test", "test"]),
]


@pytest.mark.parametrize(("names", "splits"), NAMES_AND_SPLITS)
def test_names_are_splits_only_beside_a_train(names, splits):
    assert list(map(NamedSplits(names).of, names)) == splits


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        NAMES_AND_SPLITS[0],
        *(pytest.param(*case, marks=pytest.mark.full) for case in NAMES_AND_SPLITS[1:]),
    ],
)
@pytest.mark.parametrize("kind", ["folders", "lists", "inputs"])
def test_folders_lists_and_inputs_give_their_splits(raw, out, run, kind, names, splits):
    if kind == "lists" and names == ["dev", "test", "ann"]:
        splits = ["val", "test", None]  # Such lists need no train beside them.
    for index, name in enumerate(names):
        fill(raw / ("wavs" if kind == "lists" else name), 1, name=f"{index}.wav", seed=index)
        if kind == "lists":
            append(raw / f"{name.split('/')[0]}.txt", f"wavs/{index}.wav")
    top_folders = sorted({raw / Path(name).parts[0] for name in names})
    run(input=top_folders if kind == "inputs" else raw)
    assert [row["split"] for row in manifest(out)] == [split or "train" for split in splits]


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        (["wavs", "test"], ["train", "test"]),
        (["Audio/ann", "Dev/ann", "eval"], ["train", "val", "test"]),
        (["clips/train", "clips/val", "test"], ["train", "val", "test"]),
        (["wavs", "mic_test"], ["train", "train"]),
    ],
)
def test_a_folder_of_audio_stands_for_train_beside_a_split(raw, out, run, folders, splits):
    for index, folder in enumerate(folders):
        fill(raw / folder, 1, seed=index)
    run()
    by_folder = {row["source"].rpartition("/")[0]: row["split"] for row in manifest(out)}
    assert [by_folder[folder] for folder in folders] == splits


def test_an_unread_file_that_holds_audio_out_is_an_error_until_that_is_held_out(raw, out, run):
    names = [f"rec{index:03d}.wav" for index in range(10)]
    for index, name in enumerate(names):
        fill(raw, 1, name=name, seed=index)
    append(raw / "all.csv", "path,text", *(f"{name},Line {name[5]}." for name in names))
    append(raw / "test.yml", *(f"- file: {name}\n  text: Line {name[5]}." for name in names[8:]))
    errors = [finding for finding in run().findings if finding.severity == "error"]
    assert [(error.code, error.path) for error in errors] == [
        ("unused_metadata", str(raw / "test.yml"))
    ]
    assert run(split={"official": False}).exit_code == 0
    append(raw / "test.csv", "path,text", *(f"{name},Line {name[5]}." for name in names[8:]))
    assert run().exit_code == 0
    assert [row["source"] for row in manifest(out) if row["split"] == "test"] == names[8:]


def test_a_twin_of_a_held_out_clip_leaves_train(raw, out, run):
    fill(raw / "train", 2)
    fill(raw / "test", 1)
    run()
    assert sorted(row["source"] for row in manifest(out)) == ["test/f000.wav", "train/f001.wav"]


def splits_by_text(output):
    return {row["text"]: row["split"] for row in manifest(output)}


@pytest.mark.parametrize("part", [".", "wavs"])
def test_an_ljspeech_export_reads_back_with_its_splits(part, raw, out, run):
    for index, split in enumerate(["train", "train", "val", "test"]):
        (path,) = fill(raw / split, 1, name=f"{index}.wav", seed=index)
        path.with_suffix(".txt").write_text(f"Line {index}.")
    run()
    audionorm.export(out, "ljspeech", "exported")
    result = run(input=Path("exported", part), output="again")
    assert result.findings == ()
    assert splits_by_text("again") == splits_by_text(out)
    assert set(splits_by_text("again").values()) == {"train", "val", "test"}


def test_a_clip_in_metadata_csv_and_in_the_validation_list_is_held_out(raw, out, run):
    fill(raw / "wavs", 2)
    append(raw / "metadata.csv", "f000|The first line.", "f001|The second line.")
    append(raw / "metadata_val.csv", "f001|The second line.")
    run()
    assert splits_by_text(out) == {"The first line.": "train", "The second line.": "val"}


def test_a_train_split_that_only_repeats_the_test_split_is_named_as_the_cause(raw, run):
    for split in ("train", "test"):
        fill(raw / split, 2)
    (error,) = [finding for finding in run().findings if finding.code == "too_few_clips"]
    assert "repeat held-out audio" in error.message


def test_a_list_called_train_is_for_the_folder_called_train():
    audio = {f"{split}/{n}.wav": split + str(n) for split in ("test", "train") for n in range(4)}
    table = "idx,class\n0,cat\n1,dog\n2,cat\n3,dog\n"
    described = describe(audio | {"train.csv": table})
    assert described.wholes("labels") == [()] * 4 + [("cat",), ("dog",)] * 2


def test_augmented_copies_share_the_split_of_their_original(raw, out, run):
    for seed, ending in enumerate(["", "_aug1", "_aug2", "-augmented"]):
        fill(raw, 5, frames=4000, name=f"bark{{}}{ending}.wav", seed=10 * seed)
    run(split={"val": 0.4})
    splits = {(row["source"][:5], row["split"]) for row in manifest(out)}
    assert sorted(split for _, split in splits) == ["train"] * 3 + ["val"] * 2

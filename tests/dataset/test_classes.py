"""Classes from folders and patterns, and how labels, captions and events reach the clips."""

import itertools
import re
from decimal import Decimal

import numpy as np
import pytest

import audionorm
from audionorm.core.records import LabelledClip, Segment
from audionorm.dataset.classes import events_by_clip
from tests import kit
from tests.kit import fill, noise, write


@pytest.fixture
def classify(run):
    return lambda **settings: run(profile="classification", workers=1, report=False, **settings)


def lay_out(raw, names):
    for seed, name in enumerate(names):
        write(raw / name, noise(4000, seed))


def labels(out):
    return {row["source"]: row["labels"] for row in kit.manifest(out)}


@pytest.mark.parametrize(
    "expected",
    [
        {"cat/1.wav": "cat", "dog/1.wav": "dog", "dog/2.wav": "dog"},
        {"train/cat/1.wav": "cat", "train/dog/1.wav": "dog", "test/dog/2.wav": "dog"},
        {"cat/train/1.wav": "cat", "cat/test/2.wav": "cat", "dog/train/1.wav": "dog"},
        {"cat/wavs/1.wav": "cat", "dog/fold2/1.wav": "dog", "fold1/dog/2.wav": "dog"},
        {"train/1.wav": "train", "bus/1.wav": "bus"},
        {"train/train/1.wav": "train", "train/bus/1.wav": "bus", "test/train/2.wav": "train"},
    ],
    ids=["plain", "in splits", "splits within", "containers", "trains", "trains in splits"],
)
def test_a_file_has_the_class_of_its_folder(classify, raw, out, expected):
    lay_out(raw, expected)
    classify()
    assert labels(out) == {name: [label] for name, label in expected.items()}


def test_each_of_several_inputs_may_be_a_class(raw, out):
    lay_out(raw, ["cat/1.wav", "dog/2.wav"])
    audionorm.normalize(input=[raw / "cat", raw / "dog"], output=out, profile="classification")
    assert sorted(labels(out).values()) == [["cat"], ["dog"]]


def test_a_pattern_gives_classes_and_a_file_without_one_is_left_out(classify, raw, out):
    lay_out(raw, ["cat_1.wav", "dog_1.wav", "unknown.wav"])
    assert classify(labels={"pattern": "^([a-z]+)_"}, split={"val": 0}).exit_code == 0
    assert labels(out) == {"cat_1.wav": ["cat"], "dog_1.wav": ["dog"]}
    assert kit.sources(out)["unknown.wav"]["reason"] == "no_labels"


@pytest.mark.parametrize(
    "names",
    [["1.wav", "2.wav"], ["cat/1.wav", "cat/2.wav"], ["train/1.wav", "test/2.wav"]],
    ids=["no folders", "one class", "only splits"],
)
def test_a_set_without_two_classes_is_not_fit(classify, raw, names):
    lay_out(raw, names)
    result = classify()
    assert result.exit_code == 1
    assert any("labels.pattern" in finding.fix for finding in result.findings)


def test_an_audit_names_the_file_that_has_no_class(raw):
    lay_out(raw, ["cat/1.wav", "dog/1.wav"])
    assert audionorm.audit(raw, profile="classification").exit_code == 0
    assert audionorm.audit(raw / "cat", raw / "dog", profile="classification").exit_code == 0
    write(raw / "stray.wav", noise(4000, seed=9))
    result = audionorm.audit(raw, profile="classification")
    assert kit.found(result, severity="error") == [("no_labels", "stray.wav")]


def test_classes_that_training_lacks_are_named(classify, raw):
    lay_out(raw, ["train/cat/1.wav", "train/dog/1.wav", "test/Dog/2.wav", "test/cat/2.wav"])
    result = classify(split={"val": 0})
    (finding,) = [finding for finding in result.findings if finding.code == "uneven_split"]
    assert "Dog" in finding.message


def test_a_set_that_trains_on_one_class_is_not_fit(classify, raw):
    lay_out(raw, ["train/cat/1.wav", "test/dog/1.wav", "test/cat/2.wav"])
    assert kit.found(classify(split={"val": 0}), severity="error") == [("uneven_split", "out")]


@pytest.mark.parametrize("loudness", [{}, {"lufs": -23}, {"peak_db": -3}])
def test_a_class_of_silence_is_kept(classify, raw, out, loudness):
    lay_out(raw, ["yes/1.wav"])
    write(raw / "silence/zeros.wav", np.zeros(16000))
    write(raw / "silence/faint.wav", noise(16000, level=1e-4))
    assert classify(loudness=loudness, split={"val": 0}).exit_code == 0
    assert len(labels(out)) == 3
    assert audionorm.verify(out).exit_code == 0


def test_the_summary_counts_each_class(raw, out):
    lay_out(raw, ["cat/1.wav", "dog/1.wav", "dog/2.wav"])
    done = kit.cli("normalize", "-i", raw, "-o", out, "--profile", "classification")
    assert "2: dog 2, cat 1" in done.stderr


def test_a_run_with_no_profile_says_how_to_use_the_folders(run, raw, out):
    lay_out(raw, ["cat/1.wav", "dog/1.wav"])
    assert any("--profile classification" in note for note in run().notes)
    assert labels(out) == {"cat/1.wav": [], "dog/1.wav": []}
    assert not any("folders" in note for note in run(labels={"by": "folder"}).notes)


def test_cut_clips_inherit_labels_which_filters_can_use(run, raw, out):
    for seed, name in enumerate(["007", "7"]):
        fill(raw / name, 1, frames=32000, seed=seed)
    run(labels={"by": "folder"}, chunk={"seconds": 1}, filters={"where": ["labels == 007"]})
    assert [row["labels"] for row in kit.manifest(out)] == [["007"], ["007"]]


def test_a_dataset_numbers_the_classes_of_all_splits_alike(classify, raw, out):
    lay_out(raw, ["train/cat/1.wav", "train/dog/1.wav", "test/dog/2.wav"])
    classify(split={"val": 0})
    test = audionorm.ClipDataset(out, "test")
    assert test.classes == ["cat", "dog"]
    assert test[0]["labels"] == ["dog"]
    assert list(test.collate([test[0], test[0]])["label"]) == [1, 1]


@pytest.mark.full
def test_pandas_makes_a_table_of_the_manifest(classify, raw, out):
    import pandas as pd

    lay_out(raw, ["cat/1.wav", "dog/1.wav"])
    classify()
    table = pd.DataFrame(audionorm.read_manifest(out))
    assert list(table["id"]) == [row["id"] for row in kit.manifest(out)]
    assert sorted(table.explode("labels")["labels"]) == ["cat", "dog"]


def clip(start, end, channel=None):
    return LabelledClip(id="", start=start, end=end, rate=1, source="", group="", channel=channel)


def event(label, start, end, channel=None):
    return Segment(labels=(label,), start=Decimal(start), end=Decimal(end), channel=channel)


def test_events_are_cut_to_each_clip_and_timed_from_its_start():
    events = [event("bark", 8, 13), event("hum", 0, 10), event("click", 10, 10)]
    assert events_by_clip([clip(0, 10), clip(10, 20), clip(20, 30)], events) == [
        ({"label": "hum", "start": 0, "end": 10}, {"label": "bark", "start": 8, "end": 10}),
        ({"label": "bark", "start": 0, "end": 3}, {"label": "click", "start": 0, "end": 0}),
        (),
    ]


def test_an_event_of_one_channel_stays_off_the_other():
    within = events_by_clip([clip(0, 5, 0), clip(0, 5, 1)], [event("frog", 1, 2, channel=1)])
    assert list(map(len, within)) == [0, 1]


@pytest.mark.parametrize(
    ("names", "codes"), [(["dog bark", "Dog_bark"], ["bad_name"]), (["a", "A"], [])]
)
def test_a_class_in_two_spellings_is_an_error(names, codes, classify, raw):
    lay_out(raw, [f"{name}_{number}.wav" for number, name in enumerate(names)])
    result = classify(labels={"pattern": r"(.*)_\d"}, split={"val": 0})
    assert [code for code, _ in kit.found(result, severity="error")] == codes


@pytest.mark.parametrize("command", ["normalize", "audit"])
def test_events_after_the_end_of_their_recording_are_an_error(command, run, raw):
    lay_out(raw, ["pond.wav"])
    (raw / "pond.txt").write_text("0.1\t0.15\tfrog\n12.5\t14.0\tfrog\n")
    result = run(workers=1, report=False) if command == "normalize" else audionorm.audit(raw)
    assert kit.found(result, severity="error") == [("bad_row", "pond.txt")]


@pytest.mark.parametrize(
    "folders",
    [
        ("good/1", "good/2", "bad/1"),
        ("dry", "wet", "wet/converted"),
        ("cat/mic", "dog/mic"),
        ("ann", "ann_testing"),
    ],
)
def test_folders_that_nest_unclearly_give_no_classes_unasked(folders, raw, out, run):
    for seed, folder in enumerate(folders):
        kit.fill(raw / folder, 1, seed=seed)
    assert run(profile="classification").exit_code == 1
    assert not any(row.get("labels") for row in kit.manifest(out))


@pytest.mark.parametrize("name", ["{}_hall_{{}}.wav", "{}{{}}.wav"])
def test_the_pattern_that_a_run_offers_takes_the_classes_from_the_names(name, raw, out):
    for seed, label in enumerate(["cat", "dog"]):
        kit.fill(raw / "test", 2, name=name.format(label), seed=10 * seed)
    arguments = ["normalize", "-i", raw, "-o", out, "--profile", "classification"]
    (setting,) = re.findall(r"'(labels.pattern=.*)'", kit.cli(*arguments).stderr)
    kit.cli(*arguments, "--set", setting)
    assert sorted(row["labels"] for row in kit.manifest(out)) == [["cat"]] * 2 + [["dog"]] * 2


def test_labels_that_all_differ_are_not_fit(raw, run):
    kit.fill(raw, 20, frames=4000)
    result = run(profile="classification", labels={"pattern": r"f\d+"}, split={"val": 0})
    assert kit.found(result, severity="error") == [("uneven_split", "out")]


def test_names_that_every_numbered_folder_has_may_be_the_classes(raw, out):
    for seed, (person, vowel) in enumerate(itertools.product("123", "aio")):
        kit.write(raw / f"0{person}F/{vowel}.wav", kit.noise(4000, seed))
    arguments = ["normalize", "-i", raw, "-o", out, "--profile", "classification"]
    refusal = kit.cli(*arguments)
    assert refusal.returncode == 1
    kit.cli(*arguments, "--set", *re.findall(r"'(labels.pattern=.*)'", refusal.stderr))
    assert {label for row in kit.manifest(out) for label in row["labels"]} == set("aio")

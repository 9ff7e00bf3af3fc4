"""Splits by class, by speaker and by a list's columns."""

import random
from collections import Counter

import pytest

import audionorm
from audionorm.core.config.schema import Split
from audionorm.dataset.splits.drawing import Group, choose_split
from tests.kit import fill, found, manifest


def class_counts(groups, **settings):
    chosen, _ = choose_split(groups, Split(**settings), (1, 0))
    counts = {split: Counter() for split in ("train", "val", "test")}
    for group in groups:
        counts[chosen.get(group.name, "train")].update(group.classes)
    return counts


def singles(sizes):
    return [
        Group(f"{name}{number}", 1, {}, classes={name: 1})
        for name, size in sizes.items()
        for number in range(size)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_each_class_has_its_share_and_a_rare_one_has_a_clip(seed):
    counts = class_counts(
        singles({"a": 400, "b": 30, "c": 3, "d": 1}), val=0.1, test=0.2, seed=seed
    )
    assert counts["val"] == {"a": 40, "b": 3, "c": 1}
    assert counts["test"] == {"a": 80, "b": 6, "c": 1}


def test_a_count_is_shared_among_the_classes():
    assert class_counts(singles({"a": 60, "b": 30, "c": 10}), val=10)["val"] == {
        "a": 6,
        "b": 3,
        "c": 1,
    }


def test_many_tiny_classes_do_not_swell_a_split():
    counts = class_counts(singles({f"c{number}-": 3 for number in range(200)}), val=0.1)
    assert counts["val"].total() == 60


def test_clips_with_several_labels_give_each_label_its_share():
    chance = random.Random(0)
    odds = {"speech": 0.7, "music": 0.4, "dog": 0.1, "glass": 0.02}
    labels = [[name for name in odds if chance.random() < odds[name]] for _ in range(1000)]
    groups = [
        Group(str(n), 1, {}, classes=dict.fromkeys(names, 1)) for n, names in enumerate(labels)
    ]
    sizes = Counter(name for names in labels for name in names)
    shares = {name: got / sizes[name] for name, got in class_counts(groups, val=0.2)["val"].items()}
    assert shares == pytest.approx(dict.fromkeys(odds, 0.2), abs=0.03)


def test_a_class_of_large_groups_gives_its_smallest():
    large = [Group(f"long{size}", size, {}, classes={"b": size}) for size in (20, 9, 15)]
    assert class_counts(singles({"a": 50}) + large, val=0.1)["val"] == {"a": 5, "b": 9}


@pytest.fixture
def folds(raw):
    rows = [f"{path.name},{n % 4},room{n // 2}" for n, path in enumerate(fill(raw, 8, 4000))]
    (raw / "metadata.csv").write_text("\n".join(["file_name,fold,room", *rows]))


def splits_by(out, column):
    groups = {}
    for row in manifest(out):
        groups.setdefault(str(row["extra"][column]), set()).add(row["split"])
    return groups


def test_conditions_assign_folds_and_the_next_fold_replaces_the_last(out, run, folds):
    run(split={"assign": {"test": ["extra.fold == 3"], "val": ["extra.fold in [0]"]}})
    assert splits_by(out, "fold") == {"0": {"val"}, "1": {"train"}, "2": {"train"}, "3": {"test"}}
    run(split={"assign": {"test": ["extra.fold == 2"], "val": ["extra.fold == 3"]}})
    assert splits_by(out, "fold") == {"0": {"train"}, "1": {"train"}, "2": {"test"}, "3": {"val"}}


def test_a_condition_that_no_clip_meets_is_refused(run, folds):
    with pytest.raises(audionorm.ConfigError, match="holds for no clip"):
        run(split={"assign": {"test": ["extra.flod == 3"]}})


@pytest.mark.full
def test_a_column_keeps_its_groups_whole(out, run, folds):
    run(split={"val": 3, "by": "extra.room"})
    assert sorted(map(sorted, splits_by(out, "room").values())) == [["train"]] * 2 + [["val"]] * 2


def test_a_split_by_unknown_speakers_is_an_error_that_leaves_no_trace(raw, out, run):
    for number in range(3):
        fill(raw / f"s{number}", 2, 4000, seed=10 * number)
    split = {"val": 1, "by": "speaker"}
    assert found(run(split=split), "leakage", "error") == [("leakage", "out")]
    assert run(split=split, speaker={"by": "folder"}).exit_code == 0
    assert len([row for row in manifest(out) if row["split"] == "val"]) == 2


def test_a_speaker_in_two_of_the_input_s_splits_is_an_error(raw, run):
    fill(raw / "train", 2, 4000, name="ann_{}.wav")
    fill(raw / "test", 1, 4000, name="ann_9.wav", seed=9)
    result = run(split={"by": "speaker"}, speaker={"pattern": r"(\w+)_\d"})
    assert "ann (test and train)" in result.findings[0].message
    assert result.exit_code == 1


@pytest.mark.full
def test_one_speaker_is_not_divided(raw, run):
    fill(raw / "ann", 4, 4000)
    result = run(split={"val": 1, "by": "speaker"}, speaker={"by": "folder"})
    assert found(result, severity="error") == [("too_few_clips", "out")]

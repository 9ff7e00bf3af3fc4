"""Splits keep groups together, and stay put."""

import shutil

import pytest

from audionorm.core.config.schema import Split
from audionorm.dataset.splits.drawing import Group, choose_split
from tests.kit import fill, found, manifest


def chosen(count, **settings):
    groups = [Group(f"source{index}", 3, {}) for index in range(count)]
    return choose_split(groups, Split(**settings), (1, 0))[0]


def test_shares_hold_and_adding_data_moves_nothing():
    small, large = chosen(1000, val=0.1, test=0.2), chosen(3000, val=0.1, test=0.2)
    assert small == {name: split for name, split in large.items() if int(name[6:]) < 1000}
    assert list(large.values()).count("val") == pytest.approx(300, abs=50)
    assert list(large.values()).count("test") == pytest.approx(600, abs=70)
    assert chosen(1000, val=0.1).items() < small.items()
    assert chosen(1000, val=0.1, test=0.2, seed=1) != small


def test_a_count_is_reached_with_whole_groups():
    assert len(chosen(100, val=10)) == 4


def splits_by(out, key):
    groups = {}
    for row in manifest(out):
        groups.setdefault(row[key], set()).add(row["split"])
    return groups


def test_sources_and_their_duplicates_stay_on_one_side(raw, out, run):
    for path in fill(raw, 12):
        shutil.copy(path, raw / f"copy-{path.name}")
    run(chunk={"seconds": 0.25}, split={"val": 0.5})
    splits = splits_by(out, "source")
    assert {frozenset(names) for names in splits.values()} == {
        frozenset(["train"]),
        frozenset(["val"]),
    }
    assert all(
        splits[f"f{index:03d}.wav"] == splits[f"copy-f{index:03d}.wav"] for index in range(12)
    )


def test_every_speaker_trains_unless_the_split_is_by_speaker(raw, out, run):
    for index in range(6):
        fill(raw / f"s{index}", 1 + index % 2, seed=10 * index)
    shutil.copy(raw / "s0/f000.wav", raw / "s1/twin.wav")
    run(speaker={"by": "folder"}, split={"val": 0.9})
    assert all("train" in names for names in splits_by(out, "speaker").values())
    for seed in range(4):
        run(speaker={"by": "folder"}, split={"val": 0.5, "by": "speaker", "seed": seed})
        splits = splits_by(out, "speaker")
        assert {len(names) for names in splits.values()} == {1}
        assert splits["s0"] == splits["s1"]


def test_too_few_groups_split_clips_and_say_so(raw, out, run):
    fill(raw, 1, 160000)
    result = run(chunk={"seconds": 1}, split={"val": 2})
    assert found(result) == [("leakage", "out")]
    assert result.totals["splits"] == {"train": 8, "val": 2}
    assert run(chunk={"seconds": 1}, split={"val": 2, "by": "clip"}).findings == ()


def test_an_official_split_is_kept(raw, out, run, tmp_path):
    fill(raw, 4)
    (tmp_path / "test.txt").write_text("f003\n")
    run(split={"assign": {"val": ["f00[01]*"], "test": ["test.txt"]}})
    assert [row["split"] for row in manifest(out)] == ["val", "val", "train", "test"]

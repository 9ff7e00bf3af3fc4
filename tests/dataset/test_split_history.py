"""Audio stays in the split that it was published in, until the user changes `split`."""

import json
import shutil

import numpy as np
import pytest

import audionorm
from audionorm.store import SPLIT_HISTORY
from tests.kit import fill, found, full, manifest, noise, sources, write

VAL = {"val": 3}


def splits_of(out):
    return {row["source"]: row["split"] for row in manifest(out)}


def named(out, split):
    return sorted(row["source"] for row in manifest(out) if row["split"] == split)


def correct(out, source, **changes):
    clip = next(row["id"] for row in manifest(out) if row["source"] == source)
    with open(out / "corrections.jsonl", "a") as file:
        print(json.dumps({"clip": clip, **changes}), file=file)
    return clip


def moves(result):
    return [note for note in result.notes if "moved" in note]


@pytest.fixture
def before(raw, out, run):
    """The splits of ten files, of which three are in val."""
    fill(raw, 10, 8000)
    run(split=VAL)
    return splits_of(out)


def test_a_drop_and_its_undoing_move_nothing(out, run, before):
    dropped = named(out, "val")[0]
    clip = correct(out, dropped, drop=True)
    run(split=VAL)
    assert splits_of(out) == {name: before[name] for name in before if name != dropped}
    with open(out / "corrections.jsonl", "a") as file:
        print(json.dumps({"clip": clip, "drop": False}), file=file)
    run(split=VAL)
    assert splits_of(out) == before


@pytest.mark.full
def test_new_files_take_no_old_one_s_place(raw, out, run, before):
    fill(raw, 20, 8000, name="new{}.wav", seed=100)
    result = run(split=VAL)
    assert named(out, "val") == [name for name in sorted(before) if before[name] == "val"]
    assert moves(result) == []


@pytest.mark.full
def test_new_audio_makes_up_a_share(raw, out, run):
    fill(raw, 10, 4000)
    run(split={"val": 0.2})
    for name in named(out, "val"):
        (raw / name).unlink()
    old = named(out, "train")
    fill(raw, 20 - len(old), 4000, name="new{}.wav", seed=100)
    run(split={"val": 0.2}, prune=True)
    assert [name[:3] for name in named(out, "val")] == ["new"] * 4


@pytest.mark.parametrize("loses_private_folder", [full(False), True])
def test_the_split_follows_the_audio_to_another_name(raw, out, run, before, loses_private_folder):
    names = sorted(before)
    renamed = dict(zip(names, names[1:] + names[:1], strict=True))
    content = {name: (raw / name).read_bytes() for name in names}
    for name in names:
        (raw / renamed[name]).write_bytes(content[name])
    if loses_private_folder:
        shutil.rmtree(out / ".audionorm")
    run(split=VAL, sample_rate=8000)
    assert splits_of(out) == {renamed[name]: before[name] for name in names}


@pytest.mark.full
def test_pruned_audio_comes_back_to_its_split(raw, out, run, before):
    gone = named(out, "val")[0]
    (raw / gone).rename("aside.wav")
    run(split=VAL, prune=True)
    shutil.move("aside.wav", raw / "back.wav")
    run(split=VAL)
    assert splits_of(out)["back.wav"] == "val"


def test_without_the_history_the_manifest_is_the_memory(raw, out, run, before):
    (out / SPLIT_HISTORY).unlink()
    shutil.rmtree(out / ".audionorm")
    fill(raw, 20, 8000, name="new{}.wav", seed=100)
    run(split=VAL, sample_rate=8000)
    assert before.items() <= splits_of(out).items()


def seconds_of(row):
    start = row["start_sample"] / row["sample_rate"]
    return set(range(round(10 * start), round(10 * (start + row["duration"]))))


def tenths_in(out, split):
    return set().union(*(seconds_of(row) for row in manifest(out) if row["split"] == split))


def test_new_cuts_put_no_held_out_audio_in_train(raw, out, run):
    fill(raw, 1, 160_000)
    split = {"val": 2, "by": "clip"}
    run(chunk={"seconds": 1}, split=split)
    held_out = tenths_in(out, "val")
    result = run(chunk={"seconds": 0.7}, split=split)
    assert tenths_in(out, "train") & held_out == set()
    assert "from train to val" in moves(result)[0]


@pytest.mark.full
def test_overlapping_clips_share_no_audio_across_the_split(raw, out, run):
    fill(raw, 1, 160_000)
    settings = {"chunk": {"seconds": 1, "overlap_seconds": 0.5}, "split": {"val": 2, "by": "clip"}}
    run(**settings)
    first = manifest(out)
    assert tenths_in(out, "train") & tenths_in(out, "val") == set()
    run(**settings)
    assert manifest(out) == first


@pytest.mark.full
def test_each_channel_keeps_the_split_of_the_mix(raw, out, run):
    for seed in range(5):
        write(raw / f"{seed}.wav", noise(8000, seed, channels=2))
    run(split={"val": 2})
    before = splits_of(out)
    run(split={"val": 2}, channels="split")
    assert {(row["source"], row["split"]) for row in manifest(out)} == set(before.items())


@pytest.mark.full
def test_a_larger_split_keeps_its_clips(out, run, before):
    result = run(split={"val": 5})
    assert {name for name in before if before[name] == "val"} < set(named(out, "val"))
    assert moves(result) == ["2 clips moved to another split: 2 from train to val."]


def test_held_out_clips_reach_train_only_with_a_warning(out, run, before):
    result = run()
    assert named(out, "val") == []
    assert moves(result) == ["3 clips moved to another split: 3 from val to train."]
    assert found(result) == [("leakage", "out")]


@pytest.mark.full
def test_a_correction_moves_one_clip_alone(out, run, before):
    moved = named(out, "val")[0]
    correct(out, moved, split="train")
    run(split=VAL)
    assert splits_of(out) == before | {moved: "train"}


@pytest.mark.full
def test_the_input_s_own_split_holds_audio_out_for_good(raw, out, run):
    fill(raw / "train", 3)
    write(raw / "test/a.wav", noise(8000, 9))
    run()
    (raw / "test/a.wav").rename(raw / "train/a.wav")
    (raw / "train/f000.wav").rename(raw / "test/f000.wav")
    run(prune=True)
    assert named(out, "test") == ["test/f000.wav", "train/a.wav"]


@pytest.mark.full
def test_a_profile_s_validation_split_outlasts_the_profile(raw, out, run):
    for path in fill(raw, 6, 22050, 22050):
        path.with_suffix(".txt").write_text("Some words.")
    run()
    run(profile="vits")
    held_out = named(out, "val")
    assert held_out
    run(profile="rvc")
    assert set(splits_of(out)) & set(held_out) == set()
    run()
    assert named(out, "val") == held_out


@pytest.mark.full
def test_a_split_that_was_given_up_is_drawn_again_for_a_trainer_that_needs_it(
    raw, out, run, before
):
    run()
    for path in raw.glob("*.wav"):
        path.with_suffix(".txt").write_text("A word.")
    run(profile="coqui", language="en")
    assert named(out, "val")


@pytest.mark.full
def test_shards_and_their_merge_keep_the_split(raw, out, run, before):
    fill(raw, 10, 8000, name="new{}.wav", seed=100)
    for shard in ("0/2", "1/2"):
        run(split=VAL, shard=shard)
    audionorm.merge(out)
    assert before.items() <= splits_of(out).items()


def test_an_output_that_holds_nothing_out_keeps_no_history(raw, out, run):
    fill(raw, 2)
    run()
    assert not (out / SPLIT_HISTORY).exists()


FOLDER_TRAINERS = [
    ("rvc", {}),
    full("rave", {"trainer": {"num_signal": 4096}}),
    ("samplernn", {"chunk": {"seconds": 0.25}, "trainer": {"batch_size": 1}}),
]


@pytest.mark.parametrize(("profile", "settings"), FOLDER_TRAINERS)
def test_a_trainer_s_folder_holds_no_test_clip(raw, out, run, profile, settings):
    fill(raw / "train", 3, 24000)
    fill(raw / "test", 1, 24000, name="kept-out.wav", seed=9)
    run(profile=profile, **settings)
    assert list((out / "clips").glob("kept-out*")) == []
    assert sources(out)["test/kept-out.wav"]["reason"] == "holdout"
    run(profile=profile, split={"official": False}, **settings)
    assert list((out / "clips").glob("kept-out*"))


def test_an_audit_names_test_files_in_a_trainer_s_folder(raw):
    fill(raw / "train", 2)
    fill(raw / "test", 1, seed=9)
    assert found(audionorm.audit(raw, profile="rave"), "leakage", "error") == [("leakage", "raw")]


@pytest.mark.full
def test_silence_is_not_one_recording(raw, out, run):
    for name in ("train/silence/a", "train/silence/b", "test/silence/c"):
        write(raw / f"{name}.wav", np.zeros(8000))
    fill(raw / "train/hiss", 2)
    run(profile="classification")
    assert len(manifest(out)) == 5

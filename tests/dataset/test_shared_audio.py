"""Audio that reaches train by another pair, or under another name, is still held out."""

import numpy as np
import pytest

import audionorm
from tests.dataset.test_copies import encoded
from tests.kit import fill, found, lines, manifest, noise, sources, write
from tests.models.test_holdout import voice


def write_pair(raw, name, target_seed, noise_seed):
    target = noise(16000, target_seed)
    write(raw / "clean" / name, target)
    write(raw / "noisy" / name, target + noise(16000, noise_seed, level=0.3))


def run_pairs(raw, out, **settings):
    pairs = {"noisy": raw / "noisy", "clean": raw / "clean"}
    return audionorm.normalize(
        profile="paired", pairs=pairs, output=out, trainer={"batch_size": 1}, **settings
    )


def test_pairs_with_one_target_are_drawn_together(raw, out):
    for number in range(9):
        write_pair(raw, f"{number // 3}-{number}.wav", number // 3, 100 + number)
    run_pairs(raw, out)
    val = [row["source"] for row in manifest(out) if row["split"] == "val"]
    assert len(val) == 3
    assert len({name.split("-")[0] for name in val}) == 1


def test_a_pair_with_the_target_of_a_test_pair_leaves_train(raw, out):
    for number, name in enumerate(["train/a", "train/b", "dev/c", "test/d"]):
        write_pair(raw, f"{name}.wav", number % 3, 100 + number)
    run_pairs(raw, out)
    assert sources(out)["noisy/train/a.wav"]["reason"] == "leakage"
    listed = lines(out / "filelists/train/mixture_train_mix_single.csv")[1:]
    assert [line[0] for line in listed] == ["b"]


def test_a_copy_of_a_held_out_channel_that_is_no_longer_read_stays_out_of_train(raw, out, run):
    write(raw / "call.wav", np.column_stack((voice(0), voice(1))))
    write(raw / "own.wav", voice(2))
    split = {"assign": {"test": ["call.wav"]}}
    run(channels="split", split=split)
    encoded(raw / "copy.mp3", voice(1))
    run(downmix=0, split=split)
    assert [row["source"] for row in manifest(out) if row["split"] == "train"] == ["own.wav"]


@pytest.mark.parametrize(("folder", "errors"), [("dog", [("duplicate", "copy.wav")]), ("cat", [])])
def test_one_recording_in_two_classes_is_an_error(raw, run, folder, errors):
    fill(raw / "cat", 3)
    fill(raw / "dog", 3, seed=10)
    fill(raw / folder, 1, name="copy.wav")
    assert found(run(profile="classification", duplicates="drop"), severity="error") == errors


def test_pairs_whose_targets_are_silent_share_no_audio(raw, out):
    for number, name in enumerate(["train/a", "dev/b", "test/c"]):
        write(raw / f"clean/{name}.wav", np.zeros(16000))
        write(raw / f"noisy/{name}.wav", noise(16000, number))
    run_pairs(raw, out, ignore=["silent"])
    assert [row["split"] for row in manifest(out)] == ["train", "val", "test"]


@pytest.mark.parametrize(
    ("text", "errors"), [("It rained all day.", [("duplicate", "b.wav")]), ("good morning", [])]
)
@pytest.mark.parametrize("profile", ["vits", "generic"])
def test_one_recording_under_two_texts_is_an_error(raw, run, text, errors, profile):
    for name, words, seed in (("a", "Good morning!", 1), ("b", text, 1), ("c", "Farewell.", 2)):
        write(raw / f"{name}.wav", noise(24000, seed))
        (raw / f"{name}.txt").write_text(words)
    assert found(run(profile=profile), "duplicate", "error") == errors

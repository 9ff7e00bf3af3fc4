"""Without `holdout`, too, a copy of held-out audio leaves train."""

import json
import shutil

import numpy as np
import pytest
import soxr

import audionorm
from audionorm.audio import envelope, waveform_similarity
from tests.kit import found, full, manifest, real_data, sources, tone, write
from tests.models.test_holdout import voice


def encoded(path, samples):
    """Quieter, late and at another rate, in the format of its name."""
    late = np.concatenate((np.zeros(700), samples))
    return write(path, 0.5 * soxr.resample(late, 16000, 22050), 22050)


def kept(out):
    return {row["source"]: row["split"] for row in manifest(out)}


@pytest.fixture
def corpus(raw):
    write(raw / "train/own.wav", voice(0))
    write(raw / "test/a.wav", voice(1))


@pytest.mark.parametrize("name", ["twin.wav", full("twin.flac"), "copy.mp3", full("copy.ogg")])
def test_a_copy_of_a_test_clip_stays_out_of_train(raw, out, run, corpus, name):
    (write if name.startswith("twin") else encoded)(raw / "train" / name, voice(1))
    for _ in range(2):
        assert run().exit_code == 0
        assert kept(out) == {"train/own.wav": "train", "test/a.wav": "test"}
    assert sources(out)[f"train/{name}"]["reason"] == "leakage"


@pytest.mark.full
def test_a_copy_that_comes_later_is_found_and_a_trimmed_one_is_not(raw, out, run, corpus):
    run()
    encoded(raw / "train/copy.mp3", voice(1))
    encoded(raw / "train/trimmed.mp3", voice(1)[16000:])
    run()
    assert sorted(kept(out)) == ["test/a.wav", "train/own.wav", "train/trimmed.mp3"]


@pytest.mark.parametrize("how", [full("dropped"), "pruned"])
def test_a_copy_stays_out_when_its_original_goes(raw, out, run, corpus, how):
    write(raw / "test/b.wav", voice(2))
    encoded(raw / "train/copy.mp3", voice(1))
    run()
    if how == "dropped":
        clip = next(row["id"] for row in manifest(out) if row["source"] == "test/a.wav")
        (out / "corrections.jsonl").write_text(json.dumps({"clip": clip, "drop": True}))
    else:
        (raw / "test/a.wav").unlink()
    for _ in range(2):
        run(prune=True)
        assert sorted(kept(out)) == ["test/b.wav", "train/own.wav"]


@pytest.mark.full
def test_an_input_that_is_encoded_again_keeps_its_split(raw, out, run):
    for seed in range(6):
        write(raw / f"{seed}.wav", voice(seed, 1))
    run(split={"val": 2})
    before = sorted(kept(out).items())
    shutil.rmtree(raw)
    for seed in range(6):
        encoded(raw / f"{seed}x.mp3", voice(seed, 1))
    run(split={"val": 2}, prune=True)
    assert [split for _, split in sorted(kept(out).items())] == [split for _, split in before]


@pytest.mark.full
def test_a_copy_of_a_recording_is_found_where_it_is_cut_in_other_places(raw, out, run, tmp_path):
    write("first/test/talk.wav", voice(1, 9))
    write("first/train/own.wav", voice(0))
    encoded("second/talk.mp3", voice(1, 9))
    run(
        input=[
            {"path": "first", "chunk": {"seconds": 3}},
            {"path": "second", "chunk": {"seconds": 2}},
        ]
    )
    assert sorted(kept(out)) == ["first/test/talk.wav", "first/train/own.wav"]


def test_clips_that_share_only_a_jingle_are_no_copies(raw, out, run):
    write(raw / "test/a.wav", np.concatenate((voice(9, 3), voice(1, 4))))
    write(raw / "train/b.wav", np.concatenate((voice(9, 3), voice(2, 4))))
    run()
    assert len(kept(out)) == 2


def test_steady_tones_are_no_copies(raw, out, run):
    write(raw / "test/a.wav", tone(1))
    write(raw / "train/b.wav", tone(1.1))
    run()
    assert len(kept(out)) == 2


def test_an_audit_names_a_copy_of_a_test_file(raw, corpus):
    encoded(raw / "train/copy.mp3", voice(1))
    assert found(audionorm.audit(raw), "leakage", "error") == [("leakage", "copy.mp3")]


@pytest.mark.full
def test_takes_of_a_word_are_no_copies(raw, out, run):
    takes = sorted(real_data("corpus/digits").rglob("*.wav"))
    for number, take in enumerate(takes):
        folder = raw / ("test" if number % 2 else "train")
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(take, folder / f"{number}.wav")
    assert found(run(), "leakage") == []


def test_an_envelope_does_not_depend_on_the_size_of_its_blocks():
    samples = voice(0).astype(np.float32)[:, None]
    whole, in_parts = envelope([samples], 16000), envelope(np.array_split(samples, 37), 16000)
    assert np.abs(whole.astype(int) - in_parts).max() <= 1


def test_a_waveform_is_like_itself_at_any_delay_and_sign_and_unlike_another():
    word = voice(0, 1, 8000)
    assert waveform_similarity(word, np.concatenate((np.zeros(33), -word)), 8000) > 0.99
    assert waveform_similarity(word, voice(1, 1, 8000), 8000) < 0.5

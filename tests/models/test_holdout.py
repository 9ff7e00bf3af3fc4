"""Copies of held-out audio, in other encodings."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import audionorm
from tests.kit import found, manifest, noise, sources, write


def voice(seed, seconds=3, rate=16000):
    """Syllables of harmonics, each with a pitch and a colour of its own."""
    chance, time = np.random.default_rng(seed), np.arange(rate // 5) / rate

    def syllable():
        phase = 2 * np.pi * chance.uniform(90, 240) * (time + chance.uniform(-0.6, 0.6) * time**2)
        return np.hanning(len(time)) * sum(
            chance.random() * np.sin(k * phase) for k in range(1, 24)
        )

    return 0.04 * np.concatenate([syllable() for _ in range(5 * seconds)])


def disguised(path, samples):
    """Trimmed, quieter, resampled and as MP3."""
    return write(path, 0.3 * soxr.resample(samples[3333:-1000], 16000, 44100), 44100)


@pytest.mark.full
def test_copies_of_holdout_leave_train_and_come_back_without_it(raw, out, run):
    for seed in range(4):
        write(raw / f"own{seed}.wav", voice(seed))
    write("packed/short.flac", voice(10))
    shutil.make_archive("bench/more", "gztar", "packed")
    write("bench/talk.flac", talk := voice(11, 30))
    disguised(raw / "copy.mp3", voice(10))
    disguised(raw / "excerpt.mp3", talk[200_000:260_000])
    result = run(holdout="bench")
    assert sorted(row["source"] for row in manifest(out)) == [f"own{n}.wav" for n in range(4)]
    assert [sources(out)[name]["reason"] for name in ("copy.mp3", "excerpt.mp3")] == ["holdout"] * 2
    messages = [finding.message for finding in result.findings if finding.code == "leakage"]
    assert "talk.flac from 12.7 s" in messages[1]
    assert result.exit_code == 0
    assert audionorm.verify(out).exit_code == 0
    assert run().details["decoded"] == 0
    assert len(manifest(out)) == 6
    audited = audionorm.audit(raw, holdout="bench")
    assert found(audited, "leakage", "error") == [
        ("leakage", "copy.mp3"),
        ("leakage", "excerpt.mp3"),
    ]


def test_the_training_copy_of_a_test_clip_is_the_one_that_goes(raw, out, run):
    for seed in range(3):
        write(raw / f"train/{seed}.wav", voice(seed))
    disguised(raw / "test/again.mp3", voice(1))
    write("bench.wav", voice(20))
    for shard in ("0/2", "1/2"):
        run(holdout="bench.wav", shard=shard)
    audionorm.merge(out)
    kept = {row["source"]: row["split"] for row in manifest(out)}
    assert kept == {"train/0.wav": "train", "train/2.wav": "train", "test/again.mp3": "test"}
    assert sources(out)["train/1.wav"]["reason"] == "leakage"


def test_no_drawn_split_keeps_a_copy_on_each_side(raw, out, run):
    for seed in range(8):
        write(raw / f"{seed}a.wav", voice(seed))
        disguised(raw / f"{seed}b.ogg", voice(seed))
    write("bench.wav", voice(20))
    run(holdout="bench.wav", split={"val": 4})
    sides = [
        {row["source"][0] for row in manifest(out) if row["split"] == split}
        for split in ("train", "val")
    ]
    assert sides[0] & sides[1] == set()
    assert len(sides[0] | sides[1]) == 8
    assert len(manifest(out)) < 16


def test_a_holdout_that_cannot_be_compared_is_said(raw, out, run):
    write(raw / "a.wav", voice(0))
    with pytest.raises(audionorm.ConfigError, match="does not exist"):
        run(holdout="absent")
    assert not out.exists()
    write("bench/click.wav", noise(500))
    Path("bench/broken.wav").write_bytes(b"<html>")
    result = run(holdout="bench")
    assert result.exit_code == 1
    assert found(result, "leakage") == [("leakage", "broken.wav"), ("leakage", "click.wav")]


def test_a_fingerprint_does_not_depend_on_the_size_of_its_blocks():
    from audionorm.audio.dsp.fingerprint import fingerprint

    samples = soundfile.read(write("a.wav", voice(0, rate=8000), 8000), dtype="float32")[0]
    assert np.array_equal(fingerprint([samples]), fingerprint(np.array_split(samples, 37)))


def tune(pitch, rate=16000):
    """Twelve notes, over a little noise."""
    time = np.arange(6 * rate) / rate
    notes = pitch * np.resize([220, 247, 262, 294, 330], 12)[(2 * time).astype(int)]
    partials = sum(np.sin(2 * np.pi * k * notes * (time % 0.5)) / k**0.5 for k in range(2, 11))
    hiss = np.random.default_rng(0).normal(0, 0.02, len(time))
    return 0.1 * (partials + hiss) * np.exp(-3 * (time % 0.5))


def test_another_tune_with_nearly_the_same_fingerprint_is_no_copy(raw, out, run):
    write("bench.wav", tune(1))
    write(raw / "other.wav", tune(1.034))
    write(raw / "copy.mp3", tune(1))
    run(holdout="bench.wav")
    assert [row["source"] for row in manifest(out)] == ["other.wav"]

"""Loudness against ffmpeg's meter, and the quality flags."""

import re

import numpy as np
import pytest
import soundfile
import soxr

import audionorm
from tests import kit
from tests.kit import clips, ffmpeg, found, manifest, needs_ffmpeg, noise, sources, tone, write


def lufs_by_ffmpeg(paths):
    graph = ";".join(
        f"[{index}]ebur128=metadata=1,ametadata=print:lavfi.r128.I:file=lufs{index}"
        for index in range(len(paths))
    )
    inputs = [word for path in paths for word in ("-i", path)]
    ffmpeg(*inputs, "-filter_complex", graph, "-f", "null", "-")
    return [
        float(re.findall(r"I=(\S+)", kit.lines(f"lufs{index}")[-1])[0])
        for index in range(len(paths))
    ]


@needs_ffmpeg
@pytest.mark.parametrize("rate", [16000, 22050])
@pytest.mark.full
def test_real_clips_reach_the_target(out, rate):
    inputs = [kit.real_data("corpus/music"), kit.real_data("corpus/speech")]
    audionorm.normalize(
        input=inputs,
        output=out,
        sample_rate=rate,
        chunk={"seconds": 8, "tail": "pad"},
        loudness={"lufs": -23},
    )
    free = [out / row["path"] for row in manifest(out) if "gain_limited" not in row["flags"]]
    assert len(free) > 90
    assert lufs_by_ffmpeg(free) == pytest.approx([-23] * len(free), abs=0.2)


@pytest.mark.parametrize("seconds", [0.05, 0.39, 3])
def test_the_standards_reference_tone_also_when_it_is_short(raw, out, run, seconds):
    write(raw / "a.wav", tone(seconds, 48000, 997), 48000)
    run(sample_rate=48000, loudness={"lufs": -23.01})
    assert manifest(out)[0]["peak_db"] == pytest.approx(-20, abs=0.05)


def test_gain_is_capped_and_never_clips(raw, out, run):
    spiky = noise(16000, level=0.01)
    spiky[500] = 0.5
    write(raw / "quiet.wav", tone(1, level=0.002))
    write(raw / "spiky.wav", spiky)
    run(loudness={"lufs": -14})
    assert [(row["gain_db"], row["flags"]) for row in manifest(out)] == [
        (30, ["gain_limited"]),
        (6.02, ["gain_limited"]),
    ]
    run(loudness={"lufs": -14, "peak_db": -1})
    assert manifest(out)[1]["peak_db"] == -1


def test_a_peak_target_for_each_clip_or_for_the_source(raw, out, run):
    write(raw / "a.wav", np.concatenate([tone(1, level=0.2), tone(1, level=0.02)]))
    for scope, peaks in (("clip", [-6, -6]), ("source", [-6, -26])):
        run(chunk={"seconds": 1}, loudness={"peak_db": -6, "scope": scope})
        assert [kit.decibels(clip.max() / 32768) for clip in clips(out)] == pytest.approx(
            peaks, abs=0.02
        )


def test_each_flag_fires_on_its_planted_case_in_normalize_and_audit(raw, out, run):
    paths = sorted(kit.real_data("corpus/speech/ljspeech").iterdir())
    speech = [soundfile.read(path)[0] for path in paths[:8]]

    def by_way_of(rate, samples):
        return soxr.resample(soxr.resample(samples, 22050, rate), rate, 22050)

    planted = {
        "clipping-full.wav": np.clip(speech[0] * 4, -1, 1),
        "clipping-then-quieter.wav": np.clip(speech[1] * 4, -1, 1) / 2,
        "clipping-lossy.mp3": np.clip(speech[2] * 8, -1, 1),
        "low_bandwidth-phone.wav": by_way_of(8000, speech[3]) * 0.8,
        "low_bandwidth-16k.wav": by_way_of(16000, speech[4]) * 0.8,
        "dc_offset-a.wav": speech[5] * 0.8 + 0.05,
        "text_rate-fast.wav": speech[6],
        "text_rate-slow.wav": speech[7],
    }
    for name, samples in planted.items():
        write(raw / name, samples, 22050)
    (raw / "text_rate-fast.txt").write_text("word " * 150)
    (raw / "text_rate-slow.txt").write_text("Oh")
    wanted = sorted((name.split("-")[0], name) for name in planted)
    findings = found(run(sample_rate=22050))
    assert sorted((code, name) for code, name in findings if code != "no_text") == wanted
    assert sorted((flag, row["source"]) for row in manifest(out) for flag in row["flags"]) == wanted
    assert sorted(found(audionorm.audit(raw))) == wanted
    result = run(sample_rate=22050, filters={"drop": ["clipping", "low_bandwidth", "text_rate"]})
    assert result.details["decoded"] == 0
    assert [row["source"] for row in manifest(out)] == ["dc_offset-a.wav"]
    assert sources(out)["clipping-full.wav"]["reason"] == "filtered"


@pytest.mark.parametrize("folder", ["corpus/ljspeech", kit.full("corpus/speech/ljspeech")])
def test_no_flag_fires_on_ljspeech(out, folder):
    for rate in (22050, 16000):
        result = audionorm.normalize(input=kit.real_data(folder), output=out, sample_rate=rate)
        assert result.findings == ()
        assert [row["flags"] for row in manifest(out) if row["flags"]] == []
    assert audionorm.audit(kit.real_data(folder)).findings == ()


def test_tones_are_neither_clipped_nor_narrow(raw, run):
    for hertz in (20, 50, 110, 220, 440, 1000, 3000):
        write(raw / f"{hertz}.wav", tone(1, 48000, hertz, 0.99), 48000)
    assert run().findings == audionorm.audit(raw).findings == ()


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_louder_passage_does_not_hide_clipping(raw, out, run, suffix):
    clipped = np.clip(tone(1, 44100, level=1), -0.4, 0.4)
    samples = np.concatenate([clipped, tone(2, 44100, level=0.1), tone(1, 44100, level=0.9)])
    write(raw / f"a.{suffix}", np.outer(samples, (1, 0.5)), 44100)
    run(chunk={"seconds": 1})
    assert [row["flags"] for row in manifest(out)] == [["clipping"], [], [], []]


def test_only_the_clipped_clip_is_flagged(raw, out, run):
    write(
        raw / "a.wav",
        np.concatenate([tone(1, 44100), tone(1, 44100, level=2), tone(1, 44100)]),
        44100,
    )
    run(chunk={"seconds": 1})
    assert [row["flags"] for row in manifest(out)] == [[], ["clipping"], []]


@needs_ffmpeg
def test_the_same_audio_in_any_lossless_container_is_a_duplicate(raw, out, run):
    samples = np.rint(noise(600_000, channels=2) * 32768).astype(np.int16)
    write(raw / "a.wav", samples, 44100)
    outputs = "raw/b.flac raw/c.aiff -c:a alac raw/d.m4a -c:a pcm_s24le raw/e.wav"
    ffmpeg("-i", raw / "a.wav", *outputs.split())
    samples[300_001] += 1
    write(raw / "one sample off.wav", samples, 44100)
    twins = [("duplicate", name) for name in ("b.flac", "c.aiff", "d.m4a", "e.wav")]
    assert found(run()) == found(audionorm.audit(raw), "duplicate") == twins
    assert run(duplicates="drop").details["decoded"] == 0
    assert [row["source"] for row in manifest(out)] == ["a.wav", "one sample off.wav"]
    assert sources(out)["b.flac"]["reason"] == "duplicate"

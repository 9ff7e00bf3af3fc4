"""Stereo, split channels, 24 bits, floats and a source's own rate, through every stage."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import audionorm
from tests import kit
from tests.kit import found, manifest, noise, sources, tone, write


def by_ffmpeg(path, kind="s32le"):
    return subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", kind, "-"])


def read(out, row, role=None):
    return soundfile.read(out / (row["paths"][role] if role else row["path"]))[0]


def full_scale(frames, channels, bits):
    samples = np.random.default_rng(frames).integers(
        -(2 ** (bits - 1)), 2 ** (bits - 1), (frames, channels)
    )
    samples[:2] = [[-(2 ** (bits - 1))], [2 ** (bits - 1) - 1]]
    return (samples << (32 - bits)).astype(np.int32)


@kit.needs_ffmpeg
@pytest.mark.parametrize(
    ("container", "channels", "bits"),
    [
        ("flac", "stereo", 24),
        ("wav", "mono", 24),
        kit.full("flac", "mono", 24),
        kit.full("flac", "stereo", 16),
        kit.full("wav", "stereo", 24),
        kit.full("wav", "stereo", 16),
    ],
)
def test_audio_that_needs_no_change_passes_bit_for_bit(raw, out, run, container, channels, bits):
    channel_count = 2 if channels == "stereo" else 1
    for name, rate, frames in (
        ("a.wav", 96000, 1_200_001),
        ("b.flac", 44100, 30001),
        ("c.aiff", 8000, 9001),
    ):
        write(raw / name, full_scale(frames, channel_count, bits), rate, f"PCM_{bits}")
    settings = {
        "sample_rate": "keep",
        "channels": channels,
        "sample_format": f"int{bits}",
        "format": container,
    }
    result = run(**settings)
    assert result.exit_code == 0
    assert found(result, "sample_rate") == [("sample_rate", "out")]
    assert result.totals["clip_seconds"] == result.totals["kept_seconds"]
    assert result.totals["kept_seconds"] == pytest.approx(14.305, abs=0.002)
    audionorm.export(out, "mirror", "mirror")
    for row in manifest(out):
        original = by_ffmpeg(raw / row["source"])
        assert by_ffmpeg(out / row["path"]) == original
        assert by_ffmpeg(f"mirror/{row['source'][0]}.wav") == original
        stored = soundfile.info(out / row["path"])
        assert row["sample_rate"] == soundfile.info(raw / row["source"]).samplerate
        assert row["channels"] == stored.channels
        assert row["sample_format"] == stored.subtype.replace("PCM_", "int")
        assert row["num_samples"] == stored.frames
    assert all(row["kept_samples"] == row["source_samples"] for row in sources(out).values())
    assert audionorm.verify(out).exit_code == 0
    assert audionorm.audit(out).exit_code == 0
    assert run(**settings).details["decoded"] == 0


@kit.needs_ffmpeg
def test_floats_over_full_scale_stay_as_they_are(raw, out, run):
    write(raw / "a.wav", noise(20000, level=0.6, channels=2), 16000, "FLOAT")
    run(channels="stereo", sample_format="float32")
    (row,) = manifest(out)
    assert by_ffmpeg(out / row["path"], "f32le") == by_ffmpeg(raw / "a.wav", "f32le")
    assert row["peak_db"] > 0


@pytest.mark.parametrize("workers", [kit.full(1), 2])
def test_each_channel_is_resampled_as_it_is_alone(raw, out, run, workers):
    write(raw / "a.wav", noise(4_300_000, channels=2), 44100)
    run(channels="stereo", sample_format="int24", chunk={"seconds": 30}, workers=workers)
    for channel in range(2):
        run(output="one", downmix=channel, sample_format="int24", chunk={"seconds": 30}, workers=1)
        for both, one in zip(manifest(out), manifest("one"), strict=True):
            assert np.array_equal(read(out, both)[:, channel], read(Path("one"), one))


def test_lengths_in_seconds_hold_at_each_rate(raw, out, run):
    for rate in (8000, 44100):
        write(raw / f"{rate}.wav", noise(int(2.2 * rate), rate), rate)
    result = run(sample_rate="keep", chunk={"seconds": 0.7}, filters={"where": ["duration == 0.7"]})
    assert sorted(row["num_samples"] for row in manifest(out)) == [5600] * 3 + [30870] * 3
    dry = run(sample_rate="keep", chunk={"seconds": 0.7}, dry_run=True, output="dry")
    assert dry.totals["clips"] == 6
    assert audionorm.audit(out).exit_code == result.exit_code == 0


@kit.needs_ffmpeg
def test_channels_share_their_cuts_and_their_gain(raw, out, run):
    left = np.concatenate([tone(2), np.zeros(48000)])
    right = np.concatenate([np.zeros(48000), tone(2, hertz=900, level=0.1)])
    write(raw / "a.wav", np.stack([left, right], 1) + noise(80000, level=1e-4, channels=2))
    run(channels="stereo", chunk={"mode": "silence"})
    assert [read(out, row).std(0).argmax() for row in manifest(out)] == [0, 1]
    run(channels="stereo", loudness={"lufs": -23})
    (row,) = manifest(out)
    assert read(out, row).std(0)[0] / read(out, row).std(0)[1] == pytest.approx(5, rel=0.001)
    meter = kit.ffmpeg("-i", out / row["path"], "-af", "ebur128", "-f", "null", "-").stderr.decode()
    assert float(re.findall(r"I: +(\S+) LUFS", meter)[-1]) == pytest.approx(-23, abs=0.2)


def test_mono_and_surround_become_stereo(raw, out, run):
    write(raw / "mono.wav", tone(1))
    six = np.zeros((16000, 6))
    six[:, 2], six[:, 4] = tone(1, level=0.2), tone(1, hertz=1000, level=0.2)
    write(raw / "six.flac", six)
    run(channels="stereo")
    mono, surround = (read(out, row) for row in manifest(out))
    assert np.array_equal(mono[:, 0], mono[:, 1])
    assert surround.std(0) == pytest.approx([0.2 * 0.5**0.5, 0.1], rel=0.01)


def test_each_channel_of_a_call_is_cut_by_itself(raw, out, run):
    caller = np.concatenate([tone(2), np.zeros(48000)])
    write(raw / "call.wav", np.stack([caller, caller[::-1] / 4], 1))
    write(raw / "other.wav", np.stack([caller, caller / 2], 1))
    write(raw / "mono.wav", tone(1))
    result = run(channels="split", chunk={"mode": "silence"})
    rows = [row for row in manifest(out) if row["source"] == "call.wav"]
    sides = {
        row["extra"]["channel"]: (row["start_sample"] > 40000, round(read(out, row).max(), 3))
        for row in rows
    }
    assert sides == {0: (False, 0.5), 1: (True, 0.125)}
    assert len(manifest(out)) == 5
    assert found(result, "duplicate") == []
    assert len(sources(out)) == 3

    twin = next(row for row in manifest(out) if row["source"] == "other.wav")
    (out / "corrections.jsonl").write_text(f'{{"clip": "{twin["id"]}", "speaker": "ann"}}')
    run(channels="split", chunk={"mode": "silence"}, loudness={"peak_db": -3})
    assert [row["extra"] for row in manifest(out) if row["speaker"]] == [twin["extra"]]


def test_the_text_of_a_whole_call_is_no_channels(raw, out, run):
    write(raw / "call.wav", noise(32000, channels=2))
    (raw / "call.txt").write_text("Hello. Hello yourself.")
    assert found(run(channels="split"), "no_text") == [("no_text", "call.wav")]
    assert [row["text"] for row in manifest(out)] == [None, None]


def test_one_input_can_be_split(raw, out, run):
    write("calls/a.wav", noise(16000, channels=2))
    write("music/b.wav", noise(16000, 1, channels=2))
    run(input=[{"path": "calls", "channels": "split"}, "music"])
    assert sorted(row["source"] for row in manifest(out)) == ["calls/a.wav"] * 2 + ["music/b.wav"]
    with pytest.raises(audionorm.ConfigError, match="one for all"):
        run(input=[{"path": "calls", "channels": "stereo"}, "music"])


def test_stereo_in_the_dataset_class_and_the_exports(raw, out, run):
    for index in range(2):
        write(raw / f"{index}.wav", noise(16000 + index, index, channels=2))
        (raw / f"{index}.txt").write_text("Some words here.")
    run(channels="stereo", sample_format="int24")
    dataset = audionorm.ClipDataset(out)
    assert np.array_equal(dataset[0]["audio"], read(out, manifest(out)[0]))
    assert tuple(dataset.collate([dataset[0], dataset[1]])["audio"].shape) == (2, 16001, 2)
    for kind in ("hifigan", "coqui", "ljspeech", "kaldi"):
        assert "channels" in {
            finding.code for finding in audionorm.export(out, kind, kind).findings
        }
    assert audionorm.export(out, "f5", "f5").exit_code == 0


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"profile": "vits", "channels": "stereo"}, "VITS"),
        ({"profile": "vits", "sample_format": "int24"}, "VITS"),
        ({"profile": "coqui", "sample_rate": "keep"}, "one rate"),
        ({"profile": "samplernn", "channels": "stereo"}, "mono"),
        ({"format": "flac", "sample_format": "float32"}, "FLAC"),
        ({"channels": "stereo", "downmix": 1}, "downmix"),
    ],
)
def test_formats_that_do_not_go_together(run, settings, cause):
    with pytest.raises(audionorm.ConfigError, match=cause):
        run(**settings)


def test_stems_in_a_folder_for_each_song_still_sum_to_their_mixture(out):
    for index, song in enumerate(("train/A - [1]", "train/B", "test/C")):
        stems = {
            name: np.rint(noise(132300, 3 * index + n, channels=2) * 2**15) / 2**15
            for n, name in enumerate(("vocals", "bass"))
        }
        stems["vocals"][:60000] = 0
        if song == "train/B":
            stems["bass"][:] = 0
        for name, samples in {**stems, "mixture": sum(stems.values())}.items():
            write(f"musdb/{song}/{name}.wav", samples, 44100)
    settings = {
        "profile": "paired",
        "output": out,
        "channels": "stereo",
        "sample_rate": 32000,
        "chunk.seconds": 1,
        "loudness.peak_db": -6,
        "trainer.batch_size": 1,
        "ignore": ["silent"],
        "pairs": {name: f"musdb/*/*/{name}.wav" for name in ("mixture", "vocals", "bass")},
    }
    result = audionorm.normalize(settings)
    assert result.exit_code == 0
    assert result.totals["clips"] == 8  # One mixture starts in silence.
    assert result.totals["files"] == 9
    assert sum(row["split"] == "test" for row in manifest(out)) == 3
    for row in manifest(out):
        rest = read(out, row) - read(out, row, "vocals") - read(out, row, "bass")
        assert np.abs(rest).max() <= 1.51 / 2**15
    assert audionorm.audit(out).exit_code == 0
    assert audionorm.normalize(settings, ignore=[]).totals["clips"] == 4
    for pairs in (
        {"a": "musdb", "b": "musdb/"},
        {"a": "musdb/*/*/*.wav", "b": "musdb/*/*/bass.wav"},
    ):
        with pytest.raises(audionorm.ConfigError, match="roles"):
            audionorm.normalize(settings, pairs=pairs, output="other")

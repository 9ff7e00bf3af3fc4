"""A folder in, exact clips and a manifest out."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import audionorm
from tests import kit
from tests.kit import clips, found, manifest, noise, sources, tone, write


def test_real_recordings_give_exact_clips_and_verify_names_a_changed_one(out):
    inputs = [kit.real_data("corpus/music"), kit.real_data("corpus/speech")]
    result = audionorm.normalize(input=inputs, output=out, sample_rate=16000, chunk={"seconds": 8})
    paths = sorted((out / "clips").iterdir())
    assert result.exit_code == 0
    assert len(paths) == sum(row["total_samples"] // 128000 for row in sources(out).values()) > 60
    assert {(len(samples), rate) for samples, rate in map(kit.read_wave, paths)} == {
        (128000, 16000)
    }
    assert kit.cli("verify", out).returncode == 0

    data = bytearray(paths[7].read_bytes())
    data[5000] ^= 1
    paths[7].write_bytes(data)
    answer = kit.cli_json("verify", out)
    assert answer["exit_code"] == 1
    assert [(finding["code"], finding["path"]) for finding in answer["findings"]] == [
        ("checksum", str(paths[7]))
    ]


def test_a_row_describes_its_file(raw, out, run):
    write(raw / "Über Song (live).flac", tone(2.5, 44100), 44100)
    run(chunk={"seconds": 1, "tail": "pad"})
    *_, row = manifest(out)
    data = (out / row["path"]).read_bytes()
    samples = kit.read_wave(out / row["path"])[0] / 32768
    assert re.fullmatch(
        rf"uber_song_live-[a-z2-7]{{8}}-000002000-000002500-{row['sha256'][:8]}", row["id"]
    )
    assert row == {
        "id": row["id"],
        "path": f"clips/{row['id']}.wav",
        "sample_rate": 16000,
        "num_samples": 16000,
        "duration": 1.0,
        "source": "Über Song (live).flac",
        "start_sample": 32000,
        "pad_samples": 8000,
        "gain_db": 0.0,
        "peak_db": pytest.approx(kit.decibels(abs(samples).max()), abs=0.01),
        "rms_db": pytest.approx(kit.decibels(kit.rms(samples)), abs=0.01),
        "sha256": hashlib.sha256(data).hexdigest(),
        "split": "train",
        "speaker": None,
        "text": None,
        "flags": [],
        "language": None,
        "text_source": None,
        "channels": 1,
        "sample_format": "int16",
        "extra": {},
        "scores": {},
        "labels": [],
        "caption": None,
        "events": [],
    }
    assert len(data) == 44 + 2 * 16000
    assert not samples[8000:].any()
    description = json.loads((out / "dataset.json").read_text())
    assert description["format_version"] == 1
    assert description["versions"]["soxr"] == soxr.__version__
    assert [clip.to_dict() for clip in audionorm.read_manifest(out)] == manifest(out)


@pytest.mark.parametrize("kind", ["wav", "flac"])
def test_16_bit_mono_passes_through_bit_for_bit(raw, out, run, kind):
    samples = np.random.default_rng(1).integers(-32768, 32768, 1_200_000).astype(np.int16)
    samples[:2] = -32768, 32767
    write(raw / "a.wav", samples)
    run(format=kind)
    (row,) = manifest(out)
    assert np.array_equal(soundfile.read(out / row["path"], dtype="int16")[0], samples)
    assert audionorm.verify(out).exit_code == 0


def test_rounding_is_half_to_even(raw, out, run):
    write(raw / "a.wav", np.array([0.5, 1.5, 2.5, -0.5, -1.5, 9000]) / 32768, subtype="FLOAT")
    run()
    assert clips(out)[0].tolist() == [0, 2, 2, 0, -2, 9000]


@pytest.mark.parametrize(
    ("rate", "new_rate"), [(44100, 16000), (48000, 22050), (16000, 22050), (35467, 16000)]
)
def test_joined_clips_equal_the_whole_source_resampled_at_once(raw, out, run, rate, new_rate):
    path = write(raw / "a.wav", noise(1_300_007), rate)
    run(sample_rate=new_rate, chunk={"seconds": 3, "tail": "keep"})
    whole = soxr.resample(
        np.append(soundfile.read(path, dtype="float32")[0], np.zeros(99, "f4")), rate, new_rate
    )
    joined = np.concatenate(clips(out))
    assert len(joined) == (2 * 1_300_007 * new_rate + rate) // (2 * rate)
    assert np.abs(joined - np.rint(whole[: len(joined)] * 32768)).max() <= 1


@pytest.mark.parametrize(
    ("tail", "spans", "unused"),
    [
        ("drop", [(0, 16000, 0), (12000, 16000, 0)], {"tail": 2000}),
        ("pad", [(0, 16000, 0), (12000, 16000, 0), (24000, 16000, 10000)], {}),
        ("keep", [(0, 16000, 0), (12000, 16000, 0), (24000, 6000, 0)], {}),
        ("shift", [(0, 16000, 0), (12000, 16000, 0), (14000, 16000, 0)], {}),
    ],
)
def test_tails_with_overlap(raw, out, run, tail, spans, unused):
    whole = kit.read_wave(write(raw / "a.wav", noise(30000)))[0]
    run(chunk={"seconds": 1, "overlap_seconds": 0.25, "tail": tail})
    assert [
        (row["start_sample"], row["num_samples"], row["pad_samples"]) for row in manifest(out)
    ] == spans
    assert sources(out)["a.wav"]["unused"] == unused
    for (start, length, pad), samples in zip(spans, clips(out), strict=True):
        assert np.array_equal(samples[: length - pad], whole[start : start + length - pad])


def test_min_seconds_counts_real_audio_not_padding(raw, out, run):
    write(raw / "a.wav", noise(16000 + 7999))
    write(raw / "b.wav", noise(8000, 1))
    run(chunk={"seconds": 1, "tail": "pad", "min_seconds": 0.5})
    assert [(row["source"], row["pad_samples"]) for row in manifest(out)] == [
        ("a.wav", 0),
        ("b.wav", 8000),
    ]
    assert sources(out)["a.wav"]["unused"] == {"too_short": 7999}


def test_overshoot_is_scaled_down_not_clipped(raw, out, run):
    signal = tone(1, level=1.6)
    write(raw / "a.wav", signal, subtype="FLOAT")
    run()
    gain = 10 ** (manifest(out)[0]["gain_db"] / 20)
    assert 0.9995 < gain * 1.6 < 1
    assert np.abs(clips(out)[0] - signal * gain * 32768).max() <= 0.51


def test_silent_and_constant_clips_are_dropped(raw, out, run):
    write(raw / "gap.wav", np.concatenate([tone(1), tone(1, level=0.0009), tone(1, level=0.0011)]))
    write(raw / "constant.wav", np.full(48000, 0.25), 48000)
    run(chunk={"seconds": 1})
    assert [row["start_sample"] for row in manifest(out)] == [0, 32000]
    assert sources(out)["gap.wav"]["unused"] == {"silent": 16000}
    assert sources(out)["constant.wav"]["status"] == "dropped"
    assert sources(out)["constant.wav"]["reason"] == "silent"


@pytest.mark.parametrize(
    ("weights", "setting", "peak", "name", "flags"),
    [
        ((1, 0.5), "auto", 0.375, "mean", []),
        ((1, -1), "auto", 0.5, "channel 0", ["antiphase"]),
        ((0, 1), "auto", 0.5, "channel 1", ["dead_channel"]),
        ((1, 0, 1, 0), "auto", 0.5, "channels 0,2", ["dead_channel"]),
        ((0, 1), "mean", 0.25, "mean", []),
        ((1, 0.5), 1, 0.25, "channel 1", []),
    ],
)
def test_downmix(raw, out, run, weights, setting, peak, name, flags):
    write(raw / "a.wav", np.outer(tone(1), weights))
    run(downmix=setting)
    assert clips(out)[0].max() / 32768 == pytest.approx(peak, abs=0.001)
    assert sources(out)["a.wav"]["downmix"] == name
    assert sources(out)["a.wav"]["flags"] == flags


def test_the_downmix_rests_on_the_whole_source(raw, out, run):
    early, late = np.outer(tone(1), (1, 0)), np.outer(tone(60), (1, 1))
    write(raw / "a.wav", np.concatenate([early, late]))
    run()
    assert sources(out)["a.wav"]["downmix"] == "mean"


def test_surround_keeps_the_centre_and_leaves_out_the_lfe(raw, out, run):
    channels = noise(16000, level=0.02, channels=6)
    channels[:, 2], channels[:, 3] = tone(1, level=0.4), tone(1, hertz=50, level=0.4)
    write(raw / "film.flac", channels)
    run()
    spectrum = np.abs(np.fft.rfft(clips(out)[0] / 32768)) / 8000
    assert spectrum[440] == pytest.approx(0.4, abs=0.01)
    assert spectrum[50] < 0.01


def test_failures_are_rows_and_too_many_are_exit_3(raw, out, run):
    kit.fill(raw, 19, 1000)
    (raw / "bad.mp3").write_text("<html>Not found</html>")
    (raw / "cover.jpg").write_bytes(b"\xff\xd8\xff" + bytes(97))
    result = run()
    assert result.exit_code == 0
    assert found(result) == [("unreadable", "bad.mp3")]
    assert result.totals["skipped_files"] == {".jpg": {"files": 1, "bytes": 100}}
    assert "web page" in sources(out)["bad.mp3"]["message"]
    (raw / "f000.wav").write_bytes(b"")
    assert run().exit_code == 3
    assert run(chunk={"seconds": 9}).exit_code == 1


def test_low_yield_names_the_setting(raw, run):
    write(raw / "a.wav", noise(31000))
    (finding,) = run(chunk={"seconds": 1}).findings
    assert finding.code == "low_yield"
    assert finding.severity == "warning"
    assert "51%" in finding.message
    assert "chunk.tail" in finding.fix


def test_a_dry_run_foresees_the_run_and_writes_nothing(raw, out, run):
    kit.fill(raw, 3, 100_000, 44100, "f{}.flac")
    (raw / "empty.wav").touch()
    foreseen = run(chunk={"seconds": 1}, dry_run=True)
    assert not out.exists()
    real = run(chunk={"seconds": 1})
    assert foreseen.totals == real.totals
    assert foreseen.exit_code == real.exit_code
    assert foreseen.details["new_bytes"] == sum(path.stat().st_size for path in out.glob("clips/*"))


def test_a_moved_output_still_verifies_and_unknown_fields_are_accepted(raw, out, run, tmp_path):
    kit.fill(raw, 2)
    run()
    moved = Path(shutil.move(out, tmp_path / "elsewhere"))
    shutil.rmtree(raw)
    rows = [json.dumps(row | {"new": 1, "flags": ["novel"]}) + "\n" for row in manifest(moved)]
    (moved / "manifest.jsonl").write_text("".join(rows))
    assert audionorm.verify(moved).findings == ()
    assert audionorm.export(moved, "mirror", tmp_path / "mirror").totals["files"] == 2


def test_verify_reports_every_fault(raw, out, run):
    kit.fill(raw, 5)
    run()
    rows = manifest(out)
    (out / rows[0]["path"]).unlink()
    (out / "clips/extra.wav").touch()
    rows[1]["num_samples"] += 1
    rows[2]["path"] = "../raw/f002.wav"
    (out / "manifest.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[:4]))
    codes = sorted(code for code, _ in found(audionorm.verify(out)))
    assert codes == [
        "bad_row",
        "bad_row",
        "incomplete",
        "missing",
        "stray_file",
        "stray_file",
        "stray_file",
    ]


def test_the_manifest_is_sorted_when_one_id_starts_with_another(raw, out, run):
    write(raw / "a.wav", noise(48000))
    run(chunk={"seconds": 1})
    write(raw / f"{manifest(out)[0]['id'][:10]}-000001500.wav", noise(16000, 1))
    run(chunk={"seconds": 1})
    ids = [row["id"] for row in manifest(out)]
    assert ids == sorted(ids)
    assert manifest(out)[-1]["source"] == "a.wav"


def test_include_exclude_and_input_list(raw, out, run, tmp_path):
    for index, name in enumerate(["a/1.wav", "a/2.flac", "b/1.wav", "b/old/1.wav"]):
        write(raw / name, noise(999, index))
    run(include=["**/*.WAV"], exclude=["old"])
    assert list(sources(out)) == ["a/1.wav", "b/1.wav"]
    (tmp_path / "list.txt").write_text(f"a\\2.flac\r\n{raw}/b/1.wav\r\n\r\ngone.wav\r\n")
    run(input_list="list.txt")
    assert {name: row["status"] for name, row in sources(out).items()} == {
        "a/2.flac": "ok",
        "b/1.wav": "ok",
        "gone.wav": "failed",
    }
    (tmp_path / "list.txt").write_text("../elsewhere.wav\n")
    with pytest.raises(audionorm.ConfigError, match=r"line 1.*does not lie under the input"):
        run(input_list="list.txt")


def test_results_are_frozen_and_the_library_prints_nothing(raw, run, capfd):
    kit.fill(raw, 2)
    (raw / "bad.mp3").write_bytes(b"ID3" + bytes(5000))
    result = run()
    assert capfd.readouterr() == ("", "")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    with pytest.raises(AttributeError):
        result.exit_code = 0
    with pytest.raises(TypeError):
        result.totals["clips"] = 0

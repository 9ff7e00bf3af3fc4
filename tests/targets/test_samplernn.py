"""SampleRNN's rules."""

import numpy as np
import pytest

import audionorm
from tests import kit
from tests.kit import fill, found, manifest, noise, tone, write


@pytest.mark.parametrize(
    ("count", "batch", "code"), [(159, 128, 1), (160, 128, 0), (39, 32, 1), (40, 32, 0)]
)
def test_the_fewest_clips(raw, out, run, count, batch, code):
    write(raw / "a.wav", noise(count * 16000))
    settings = {"profile": "samplernn", "chunk": {"seconds": 1}, "trainer": {"batch_size": batch}}
    foreseen, result = run(**settings, dry_run=True), run(**settings)
    audited = audionorm.audit(out / "clips", profile="samplernn", trainer={"batch_size": batch})
    assert foreseen.findings == result.findings
    results = (foreseen, result, audited, audionorm.verify(out))
    assert {result.exit_code for result in results} == {code}
    if code:
        assert f"batch size up to {batch - 1} " in result.findings[0].fix
        assert result.findings[0].fix.endswith("or set chunk.overlap_seconds: 0.25.")
        assert run(**settings | {"chunk": {"seconds": 1, "overlap_seconds": 0.25}}).exit_code == 0


def test_the_manifest_shows_the_trainers_own_split(raw, out, run):
    fill(raw, 20, 640, name="take{}.wav")
    run(profile="samplernn", chunk={"samples": 640}, trainer={"batch_size": 4})
    splits = {row["source"]: row["split"] for row in manifest(out)}
    assert [splits[f"take{index}.wav"] for index in range(20)] == ["train"] * 16 + ["val"] * 2 + [
        "test"
    ] * 2


def test_what_else_crashes_it(raw):
    fill(raw, 20, 6400)
    (raw / ".DS_Store").write_text("x")
    fill(raw / "more", 1)
    write(raw / "dc.wav", np.full(6400, 0.1))
    write(raw / "quiet.wav", tone(0.4, level=0.005))
    write(raw / "ragged.wav", noise(6399, 77))
    result = audionorm.audit(raw, profile="samplernn", trainer={"batch_size": 4})
    assert found(result, severity="error") == [
        ("not_audio", ".DS_Store"),
        ("not_audio", "more"),
        ("silent", "dc.wav"),
        ("length_multiple", "ragged.wav"),
        ("unequal_length", "ragged.wav"),
    ]
    assert ("silent", "quiet.wav") in found(result, severity="warning")


def test_a_stray_file_in_our_output_is_an_error(raw, out, run):
    fill(raw, 10, 640)
    settings = {"profile": "samplernn", "chunk": {"samples": 640}, "trainer": {"batch_size": 4}}
    run(**settings)
    (out / "clips/Thumbs.db").touch()
    for result in (run(**settings), audionorm.verify(out), audionorm.audit(out)):
        assert result.exit_code == 1
        assert found(result) == [("stray_file", "Thumbs.db")]


def test_music_passes_at_16_and_is_refused_with_advice_at_128(out):
    settings = {"input": kit.real_data("corpus/music"), "output": out, "profile": "samplernn"}
    refused = audionorm.normalize(**settings)
    assert found(refused, severity="error") == [("too_few_clips", "out")]
    assert "overlap_seconds: 6" in refused.findings[0].fix
    passed = audionorm.normalize(**settings, trainer={"batch_size": 16})
    assert passed.exit_code == 0
    assert passed.details["decoded"] == 0
    assert (
        f"--datasets_path {out} --dataset clips --sample_rate 16000 --batch_size 16"
        in passed.next_steps[1]
    )
    assert (
        audionorm.audit(out / "clips", profile="samplernn", trainer={"batch_size": 16}).exit_code
        == 0
    )

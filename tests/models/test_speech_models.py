"""Recognition and the check of texts, with real models on a little real speech."""

import json
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.models.recognizers import ENGLISH_CTC_MODEL
from tests import kit
from tests.imitations import append
from tests.kit import fill, found, manifest, noise, sources, write
from tests.models.speech import SAID, TINY, lj, require_model

pytestmark = pytest.mark.usefixtures("shared_process")


@pytest.mark.full
def test_a_recording_becomes_a_voice_and_nothing_is_computed_twice(raw, out, run):
    require_model(TINY)
    pause = np.zeros(22050)
    parts = [
        soundfile.read(lj("LJ001-0002"))[0],
        pause,
        noise(30000),
        pause,
        soundfile.read(lj("LJ001-0013"))[0],
    ]
    write(raw / "talk.wav", np.concatenate(parts), 22050)
    Path(shutil.copy(lj("LJ001-0008"), raw / "given.wav")).with_suffix(".txt").write_text(
        "As it was given."
    )
    settings = {
        "profile": "vits",
        "text": {"required": True},
        "speech": {"transcribe": True, "model": TINY},
    }
    for shard in range(2):
        run(**settings, shard=f"{shard}/2")
    merged = audionorm.merge(out)
    assert merged.exit_code == 0
    assert merged.details["model_results"] == 0
    given_row, first, second = manifest(out)
    assert given_row["text"] == "As it was given."
    assert given_row["text_source"] == "list"
    assert "comparatively modern" in first["text"]
    assert "with ugly ones" in second["text"]
    assert {(row["text_source"], row["language"]) for row in (first, second)} == {
        ("recognized", "en")
    }
    assert sources(out)["talk.wav"]["unused"]["not_speech"] >= 30000
    append(out / "corrections.jsonl", json.dumps({"clip": first["id"], "text": "Mended."}))
    assert run(**settings).details["model_results"] == 0
    assert [row["text"] for row in manifest(out)[1:]] == ["Mended.", second["text"]]


@pytest.mark.full
def test_wrong_texts_are_named_with_what_was_heard(raw, out, run):
    require_model(ENGLISH_CTC_MODEL)
    names, texts = list(SAID), list(SAID.values())
    for name in names:
        shutil.copy(lj(name), raw)
    append(raw / "metadata.csv", *map("|".join, zip(names, [texts[2], *texts[:2]], strict=True)))
    settings = {"language": "en", "speech": {"check": True}}
    result = audionorm.audit(raw, **settings)
    assert found(result, severity="error") == [("text_mismatch", f"{name}.wav") for name in names]
    assert all(
        words in result.findings[0].message
        for words in (texts[2], "comparatively", "next row", "shifted by one")
    )
    rows = [texts[0], "has never been purple.", texts[0]]
    (raw / "metadata.csv").write_text(
        "".join(f"{name}|{text}\n" for name, text in zip(names, rows, strict=True))
    )
    assert run(**settings).exit_code == audionorm.verify(out).exit_code == 1
    assert [
        (row["scores"]["text_match"] > 0.5, "text_mismatch" in row["flags"])
        for row in manifest(out)
    ] == [(True, False), (False, True), (False, True)]
    result = run(**settings, filters={"drop": "text_mismatch"})
    assert result.exit_code == 0
    assert result.totals["clips"] == 1
    assert result.details["model_results"] == 0


@pytest.mark.full
def test_one_text_is_found_in_two_recordings_without_what_is_not_in_both(raw, out, run):
    require_model(ENGLISH_CTC_MODEL)
    first, second, third = (soundfile.read(lj(name))[0] for name in SAID)
    write(raw / "1.wav", np.concatenate([first, np.zeros(22050), second]), 22050)
    write(raw / "2.wav", third, 22050)
    (raw / "book.txt").write_text(
        '"In being comparatively\nmodern." See page 12. Than in the same operations, with ugly ones!'
    )
    result = run(chunk={"mode": "align"}, language="en")
    assert [(row["text"], row["text_source"]) for row in manifest(out)] == [
        ('"In being comparatively modern."', "aligned"),
        ("Than in the same operations, with ugly ones!", "aligned"),
    ]
    assert sources(out)["1.wav"]["unused"]["unaligned"] > 16000
    [unused] = [finding for finding in result.findings if finding.code == "unused_metadata"]
    assert "'See page 12.'" in unused.message
    again = run(chunk={"mode": "align"}, language="en")
    assert again.details["model_results"] == 0
    assert again.details["decoded"] == 0


@pytest.mark.full
def test_a_text_too_long_for_a_clip_is_cut_at_its_sentence_and_not_its_longest_pause(raw, out, run):
    require_model(ENGLISH_CTC_MODEL)
    first, second, third = (soundfile.read(lj(name))[0] for name in SAID)
    parts = [first, np.zeros(15000), second, np.zeros(4000), third]
    write(raw / "talk.wav", np.concatenate(parts), 22050)
    texts = ["In being comparatively modern has never been surpassed.", SAID["LJ001-0013"]]
    (raw / "talk.txt").write_text(" ".join(texts))
    settings = {"profile": "vits", "language": "en", "trainer": {"max_text_len": 90}}
    assert run(**settings).exit_code == 0
    assert [(row["text"], row["flags"]) for row in manifest(out)] == [(text, []) for text in texts]
    run(**settings, chunk={"mode": "none"})
    assert manifest(out)[0]["text_source"] == "aligned"  # No clip is left, so the last set stays.
    assert run(**settings, ignore=["text_length"]).totals["clips"] == 1


@pytest.mark.full
def test_a_model_that_cannot_be_loaded_stops_the_run_before_any_work(raw, out, run):
    fill(raw, 1)
    empty = Path("empty").absolute()
    empty.mkdir()
    with pytest.raises(
        audionorm.RunError, match=r"The model .*empty cannot be loaded.*path of a copy"
    ):
        run(speech={"transcribe": True, "model": str(empty)})
    assert not out.exists()


@pytest.mark.full
def test_a_dry_run_times_the_model_for_the_clips_that_have_no_result(raw, out, run):
    require_model(TINY)
    settings = {"speech": {"transcribe": True, "model": TINY}, "chunk": {"seconds": 3}}
    speech = soundfile.read(lj("LJ001-0001"))[0]
    write(raw / "long.wav", np.tile(speech, 30), 22050)
    result = run(**settings, dry_run=True)
    assert not out.exists()
    assert "not known" in result.details["verdict"]

    write(raw / "long.wav", speech, 22050)
    began = time.perf_counter()
    clips = run(**settings).totals["clips"]
    expected = (time.perf_counter() - began) * result.totals["clips"] / clips
    assert expected / 10 < result.details["model_seconds"] < expected * 5
    assert run(**settings, dry_run=True).details["model_seconds"] == 0


def test_noise_under_speech_is_measured_without_a_model(raw, out, run):
    speech = soundfile.read(lj("LJ001-0013"))[0]
    write(raw / "clean.wav", speech, 22050)
    write(
        raw / "noisy.wav",
        speech + noise(len(speech), level=kit.rms(speech) / 10 ** (10 / 20)),
        22050,
    )
    assert found(run(profile="vits", chunk={"mode": "none"}), "noisy") == [("noisy", "noisy.wav")]
    clean, noisy = (row["scores"]["snr_db"] for row in manifest(out))
    assert clean > 30
    assert 10 < noisy < 20
    run(filters={"where": "scores.snr_db > 25"})
    assert [row["source"] for row in manifest(out)] == ["clean.wav"]

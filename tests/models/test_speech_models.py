"""Recognition and the check of texts, with real models on a little real speech."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
import soundfile

import audionorm
from audionorm.models import TextMatch, mismatch_findings
from audionorm.models.recognizers import ENGLISH_CTC_MODEL, Transcript
from audionorm.models.spoken_forms import spoken_forms
from audionorm.models.transcription import is_trusted
from tests import kit
from tests.imitations import append
from tests.kit import fill, found, manifest, noise, sources, write
from tests.workers.test_cluster import cluster  # noqa: F401

TINY = "openai/whisper-tiny"
SAID = {
    "LJ001-0002": "in being comparatively modern.",
    "LJ001-0008": "has never been surpassed.",
    "LJ001-0013": "than in the same operations with ugly ones.",
}


def require_model(name):
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(name, "config.json")
    except Exception as cause:
        if os.environ.get("AUDIONORM_TEST_MODELS") == "required":
            raise
        pytest.skip(f"{name} cannot be downloaded: {cause}")


def lj(name):
    return next(kit.real_data("corpus").glob(f"**/{name}.wav"))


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
    assert (merged.exit_code, merged.details["model_results"]) == (0, 0)
    given_row, first, second = manifest(out)
    assert (given_row["text"], given_row["text_source"]) == ("As it was given.", "list")
    assert ("comparatively modern" in first["text"], "with ugly ones" in second["text"]) == (
        True,
        True,
    )
    assert {(row["text_source"], row["language"]) for row in (first, second)} == {
        ("recognized", "en")
    }
    assert sources(out)["talk.wav"]["unused"]["not_speech"] >= 30000
    append(out / "corrections.jsonl", json.dumps({"clip": first["id"], "text": "Mended."}))
    assert run(**settings).details["model_results"] == 0
    assert [row["text"] for row in manifest(out)[1:]] == ["Mended.", second["text"]]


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
    assert (result.exit_code, result.totals["clips"], result.details["model_results"]) == (0, 1, 0)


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
    assert [
        "'See page 12.'" in each.message
        for each in result.findings
        if each.code == "unused_metadata"
    ] == [True]
    again = run(chunk={"mode": "align"}, language="en")
    assert (again.details["model_results"], again.details["decoded"]) == (0, 0)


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


def test_typed_texts_keep_their_clips_when_the_rest_is_transcribed_on_a_cluster(
    raw,
    out,
    run,
    cluster,  # noqa: F811
):
    require_model(TINY)
    address, start_worker = cluster
    worker = start_worker(threads=2)
    speech = [soundfile.read(lj(name))[0] for name in SAID]
    chord = kit.tone(1, 22050, 220, 0.1) + kit.tone(1, 22050, 330, 0.1)
    write(raw / "a.wav", np.concatenate([speech[0], chord, np.zeros(22050), speech[1]]), 22050)
    run(profile="vits")
    typed = manifest(out)[0]
    append(out / "corrections.jsonl", json.dumps({"clip": typed["id"], "text": "As I typed it."}))
    write(raw / "b.wav", np.concatenate([chord, speech[2], chord]), 22050)
    run(profile="vits", speech={"transcribe": True, "model": TINY}, scheduler=address)
    first, second, third = manifest(out)
    assert (first["id"], first["text"]) == (typed["id"], "As I typed it.")
    assert ("surpassed" in second["text"], "ugly ones" in third["text"]) == (True, True)
    assert third["duration"] < len(speech[2]) / 22050 + 0.7  # The chords were cut off.
    assert sources(out)["b.wav"]["unused"]["not_speech"] > 22050
    children = psutil.Process(worker.pid).children(recursive=True)
    assert sum(any("libtorch" in at.path for at in each.memory_maps()) for each in children) == 1


def test_a_model_that_cannot_be_loaded_stops_the_run_before_any_work(raw, out, run):
    fill(raw, 1)
    Path("empty").mkdir()
    with pytest.raises(
        audionorm.RunError, match=r"The model empty cannot be loaded.*folder of a copy"
    ):
        run(speech={"transcribe": True, "model": "empty"})
    assert not out.exists()


def test_a_dry_run_times_the_model_and_writes_nothing(raw, out, run):
    require_model(TINY)
    shutil.copy(lj("LJ001-0001"), raw)
    write(raw / "long.wav", noise(16000 * 600))
    result = run(speech={"transcribe": True, "model": TINY}, dry_run=True)
    assert (result.details["model_seconds"] > 0, out.exists()) == (True, False)
    assert "not known" in result.details["verdict"]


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
    assert (clean > 30, 10 < noisy < 20) == (True, True)
    run(filters={"where": "scores.snr_db > 25"})
    assert [row["source"] for row in manifest(out)] == ["clean.wav"]


@pytest.mark.parametrize(
    ("changes", "trusted"),
    [
        ({}, True),
        ({"no_speech": 0.7}, False),
        ({"confidence": 0.3}, False),
        ({"text": "Thank you. Thank you. Thank you. Thank you."}, False),
        ({"text": "♪ La la, my love ♪"}, False),
        ({"text": "[Music playing here]"}, False),
        ({"text": "you"}, False),
    ],
)
def test_what_whisper_invents_is_not_trusted(changes, trusted):
    fields = {
        "language": "en",
        "text": "No, no, it has never been surpassed.",
        "confidence": 0.8,
        "no_speech": 0.02,
    }
    assert is_trusted(Transcript(**fields | changes), 4) == trusted


def test_numbers_are_tried_as_they_may_be_read():
    year, plain = (
        " ".join(form.split()) for form in spoken_forms("Mr. B, 1455: 2nd of 1,000", "en")
    )
    assert (year, "one thousand, four hundred" in plain) == (
        "mister. B, fourteen fifty-five : second of one thousand",
        True,
    )


@pytest.mark.parametrize(("right", "severity"), [(3, "warning"), (2, "error")])
def test_texts_that_are_mostly_in_doubt_are_errors(right, severity):
    matches = [TextMatch("a.wav", "said", "heard", score) for score in [0.3] * 3 + [0.9] * right]
    assert [finding.severity for finding in mismatch_findings(matches)] == [severity] * 3

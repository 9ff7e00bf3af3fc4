"""Recordings that are cut by what real models hear in them."""

import shutil

import numpy as np
import pytest
import soundfile

import audionorm
from audionorm.models.recognizers import ENGLISH_CTC_MODEL
from tests import kit
from tests.kit import found, manifest, noise, write
from tests.models.speech import SAID, TINY, lj, require_model

pytestmark = [pytest.mark.usefixtures("shared_process"), pytest.mark.full]

UNCHECKED = {"transcribe": True, "model": TINY, "check": False}


@pytest.fixture(autouse=True)
def models():
    require_model(TINY)
    require_model(ENGLISH_CTC_MODEL)


def said(number):
    return soundfile.read(lj(f"LJ001-{number:04d}"))[0]


def pause(seconds):
    return np.zeros(int(22050 * seconds))


def test_a_sentence_is_one_clip_across_its_pauses(raw, out, run):
    write(
        raw / "talk.wav", np.concatenate([said(1), pause(0.4), said(2), pause(0.8), said(9)]), 22050
    )
    run(speech=UNCHECKED, language="en")
    first, second = manifest(out)
    assert first["text"].startswith("Printing")
    assert first["text"].endswith("comparatively modern.")
    assert "our purpose" in second["text"]
    run(speech=UNCHECKED | {"sentences": False}, language="en")
    assert len(manifest(out)) > 2


def test_short_files_that_share_a_window_each_get_their_own_words(raw, out, run):
    for name in SAID:
        shutil.copy(lj(name), raw)
    shutil.copy(kit.real_data("speech") / "de/fleurs-de-001.ogg", raw / "z.ogg")
    run(speech=UNCHECKED, chunk={"mode": "none"})
    rows = manifest(out)
    assert [row["language"] for row in rows] == ["en", "en", "en", "de"]
    for row, text in zip(rows, SAID.values(), strict=False):
        assert row["text"].strip(".,").lower().split()[-2:] == text.strip(".").split()[-2:]
    assert "Wasser" in rows[-1]["text"]


def test_a_false_start_is_in_no_list_unless_it_is_in_its_text(raw, out, run):
    write(raw / "talk.wav", np.concatenate([said(13)[:20000], pause(0.05), said(13)]), 22050)
    write(raw / "right.wav", said(2), 22050)
    run(profile="vits", language="en", speech=UNCHECKED | {"check": "auto"})
    right, doubled = manifest(out)
    assert not right.get("doubts")
    assert doubled.get("doubts") or doubled["text"].lower().count("the same") == 2


def test_a_text_over_noise_fails_the_check(raw, out, run):
    write(raw / "hiss.wav", noise(32000))
    (raw / "hiss.txt").write_text("Thank you.")
    result = run(language="en", speech={"check": True})
    assert found(result, "text_mismatch", "error") == [("text_mismatch", "hiss.wav")]


def test_a_books_numbers_are_written_as_read_and_its_header_is_a_note(raw, out, run):
    write(raw / "book.wav", said(7), 22050)
    (raw / "book.txt").write_text(
        "This book may be copied by anyone who wishes.\n\nThe earliest book printed with movable types, "
        "the Gutenberg, or 42-line Bible of about 1455,"
    )
    result = run(profile="coqui", language="en", chunk={"mode": "align"})
    text = " ".join(row["text"] for row in manifest(out))
    assert text.endswith("or forty-two-line Bible of about fourteen fifty-five,")
    assert found(result, "unused_metadata") == []
    assert any("9 words" in line and "not read" in line for line in result.details["recognized"])


def test_subtitles_that_are_timed_in_speech_are_aligned_and_keep_their_speakers(raw, out, run):
    write(raw / "talk.wav", np.concatenate([said(2), pause(0.3), said(13)]), 22050)
    (raw / "talk.vtt").write_text(
        "WEBVTT\n\n00:00.000 --> 00:02.900\n<v Ann>in being comparatively modern,\n\n"
        "00:02.900 --> 00:04.700\n<v Bob>than in the same operations with ugly ones.\n"
    )
    run(profile="vits", language="en")
    assert [(row["speaker"], row["text"], row.get("doubts")) for row in manifest(out)] == [
        ("Ann", "in being comparatively modern,", None),
        ("Bob", "than in the same operations with ugly ones.", None),
    ]
    assert manifest(out)[1]["start_sample"] == pytest.approx(len(said(2)) + 5000, abs=3000)
    again = run(profile="vits", language="en")
    assert again.details["decoded"] == again.details["model_results"] == 0


def test_a_language_that_the_model_lacks_is_refused_and_its_own_codes_are_known(raw, out, run):
    shutil.copy(lj("LJ001-0002"), raw)
    with pytest.raises(audionorm.ConfigError, match=r"is yue, which .* does not know"):
        run(speech=UNCHECKED, language="zh-HK")
    assert run(speech=UNCHECKED, language="nb").totals["clips"] == 1


def test_a_prompt_gives_the_spelling(raw, out, run):
    shutil.copy(lj("LJ001-0007"), raw)
    run(speech=UNCHECKED | {"prompt": "We speak of the Gootenberg Bible."}, language="en")
    assert "Gootenberg" in manifest(out)[0]["text"]

"""A verdict says what it does not cover, and a report can be passed on."""

import shutil
import zipfile
from pathlib import Path

import pytest

import audionorm
from audionorm.checks import coverage_of
from audionorm.checks.reporting.paths import ShortPaths
from audionorm.targets import load_settings
from tests.dataset.test_figures import report_data, terminal
from tests.kit import fill, found, lines, noise, write

TEXTS = "that the texts match the audio"
ONE_VOICE = "that there is one voice (voices.detect: true)"


def voice(folder, files=3):
    paths = fill(folder, files, 22050, 22050)
    for index, path in enumerate(paths):
        path.with_suffix(".txt").write_text(f"Line {index}.")
    return paths


@pytest.mark.parametrize(
    ("profile", "totals", "not_checked"),
    [
        ("generic", {}, ["your trainer's own rules (--profile)"]),
        ("samplernn", {}, []),
        ("rvc", {}, [ONE_VOICE]),
        ("f5", {"texts": {"given": 9}}, [f"{TEXTS} (speech.check: true)", ONE_VOICE]),
        (
            "f5",
            {"texts": {"checked": 9}, "speakers": 2},
            ["that each speaker is one voice (voices.detect: true)"],
        ),
        ("rvc", {"clips": 9, "scored": {"voice_match": 9}}, []),
        ("rvc", {"clips": 9, "scored": {"voice_match": 7}}, ["the voice of 2 clips"]),
        (
            "f5",
            {"texts": {"checked": 2, "recognized": 7}},
            ["that the texts which a model wrote are right (audionorm review)", ONE_VOICE],
        ),
    ],
)
def test_what_matters_depends_on_the_trainer_and_the_set(profile, totals, not_checked):
    target = load_settings({"profile": profile}).target
    assert coverage_of(target, totals, {}).not_checked == not_checked


def test_texts_are_not_called_checked_while_some_are_not():
    target = load_settings({"profile": "f5"}).target
    assert TEXTS not in coverage_of(target, {"texts": {"checked": 2, "recognized": 7}}, {}).checked


def test_every_command_says_the_same(raw, out, run):
    voice(raw)
    result = run(profile="vits")
    not_checked = result.details["not_checked"]
    assert f"Fit to train on.\nNot checked: {TEXTS} (speech.check: true); " in terminal(result)
    assert audionorm.verify(out).details["not_checked"] == not_checked
    assert audionorm.audit(out).details["not_checked"] == not_checked
    assert report_data(out)["notChecked"] == not_checked


def test_an_audit_of_one_list_says_that_it_saw_no_other(raw, out, run):
    voice(raw)
    run(profile="vits")
    train, val = out / "filelists/train.txt", out / "filelists/val.txt"
    assert "the validation clips" in terminal(audionorm.audit(train))
    assert "the validation clips" not in terminal(audionorm.audit(train, val))


def test_an_audit_counts_only_the_files_that_have_a_text(raw):
    fill(raw / "wavs", 5, 22050, 22050)
    (raw / "metadata.csv").write_text("f000|A line.|A line.\nf001|The next.|The next.\n")
    assert "The set has 2 training clips" in terminal(audionorm.audit(raw))


def test_stereo_is_an_error_only_for_a_trainer(raw):
    for index in range(2):
        write(raw / f"{index}.wav", noise(16000, index, channels=2))
    assert audionorm.audit(raw).findings == ()
    assert len(found(audionorm.audit(raw, profile="samplernn"), "channels", "error")) == 2


def test_a_copy_of_a_test_file_in_train_stops_an_audit(raw):
    write(raw / "train/a.wav", noise(16000))
    write(raw / "test/b.flac", noise(16000))
    assert found(audionorm.audit(raw), severity="error") == [("leakage", "b.flac")]


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_flac_without_its_length_is_named(raw, is_packed, quick):
    good, streamed = fill(raw, 2, name="{}.flac")
    data = bytearray(streamed.read_bytes())
    data[22:26] = bytes(4)  # The low 32 bits of STREAMINFO's count of samples.
    streamed.write_bytes(data)
    with zipfile.ZipFile("set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(good, good.name)
        archive.write(streamed, streamed.name)
    result = audionorm.audit("set.zip" if is_packed else raw, quick=quick)
    assert found(result, severity="error") == [("damaged", "1.flac")]


@pytest.mark.parametrize(
    ("sentence", "shown"),
    [
        ("It is /srv/Jane Doe/raw/a.wav.", "It is raw/a.wav."),
        ("It is /srv/Jane Doe/raw2/a.wav.", "It is …/a.wav."),
        ("No audio matches /home/jane/x/a.wav.", "No audio matches …/a.wav."),
        ("No audio matches C:\\Users\\Jane Doe\\a.wav.", "No audio matches …/a.wav."),
        ("Give '/mnt/jane/a b.txt', or raw/b.txt.", "Give '…/a b.txt', or raw/b.txt."),
        ("See s3://bucket/a.wav and/or 1 / 2.", "See s3://bucket/a.wav and/or 1 / 2."),
    ],
)
def test_paths_in_a_sentence_are_shortened(sentence, shown):
    assert ShortPaths(["/srv/Jane Doe/raw"]).in_sentence(sentence) == shown


def test_no_report_holds_an_absolute_path(tmp_path):
    home = tmp_path / "jane doe"
    paths = voice(home / "raw")
    (home / "raw/broken.wav").write_text("not audio")
    write(home / "raw/twin.wav", noise(22050), 22050)
    rows = [f"{path}|Some words." for path in (*paths, home / "gone/a.wav", home / "raw/twin.wav")]
    (home / "list.txt").write_text("\n".join(rows))
    out = home / "out"
    audionorm.normalize(
        input=home / "raw", output=out, profile="vits", text={"file": home / "list.txt"}
    )
    pages = [(out / "report.html").read_text("utf-8")]
    (out / "clips/stray.wav").touch()
    audionorm.verify(out)
    pages.append((out / "report.html").read_text("utf-8"))
    for audited in ("raw", "list.txt", "out"):
        audionorm.audit(home / audited, report=str(home / "audit.html"))
        pages.append(Path(home, "audit.html").read_text("utf-8"))
    assert [page for page in pages if tmp_path.name in page or "jane doe" in page] == []


def test_verify_names_a_training_clip_that_is_also_held_out(raw, out, run):
    fill(raw, 2, 1600)
    shutil.copy(raw / "f000.wav", raw / "twin.wav")
    run()
    *rows, twin = lines(out / "manifest.jsonl")
    (out / "manifest.jsonl").write_text("\n".join([*rows, twin.replace('"train"', '"val"'), ""]))
    assert [name[:4] for _, name in found(audionorm.verify(out), "leakage", "error")] == ["f000"]

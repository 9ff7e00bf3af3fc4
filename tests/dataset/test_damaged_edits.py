"""What an editor or a spreadsheet does to a file is not taken for the user's edit."""

import csv
import json

import pytest

import audionorm
from audionorm.dataset.editors import garbled_word
from tests.kit import fill, found, lines, manifest
from tests.targets.test_export_safety import transcribed


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("Gut für uns.", "Sehr gut f?r uns.", "für"),
        ("Gut für uns.", "Gut fÃ¼r uns.", "für"),
        ("Gut für uns.", "Gut f\ufffdr uns.", "für"),
        ("It\u2019s here.", "Itâ€™s here.", "It\u2019s"),
        ("Żółw", "?ó?w", "Żółw"),
        ("你好。", "浣犲ソ銆", "你好"),
    ],
)
def test_a_garbled_word_is_found(old, new, word):
    assert garbled_word(old, new)[0] == word


@pytest.mark.parametrize(
    ("old", "new"),
    [("Die Größe.", "Die Masse?"), ("Well…", "Well?"), ("Quem é", "Quem ?"), ("für", "fuer")],
)
def test_an_edit_is_no_garbling(old, new):
    assert garbled_word(old, new) is None


def test_a_list_that_was_saved_without_its_letters_stops_the_run(raw, out, run):
    transcribed(raw, 2)[0].with_suffix(".txt").write_text("A café is here.", "utf-8")
    run(profile="f5")
    path = out / "filelists/train.csv"
    path.write_bytes(path.read_text("utf-8").encode("ascii", "replace"))
    with pytest.raises(audionorm.ConfigError, match=r"line 2: café has become caf\?"):
        run(profile="f5")
    assert not (out / "corrections.jsonl").exists()


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
def test_the_quotes_of_a_spreadsheet_reach_no_label(raw, out, run, quoting):
    transcribed(raw / "ann", 2)
    settings = {"profile": "gpt-sovits", "language": "en", "speaker": {"by": "folder"}}
    run(**settings)
    path = out / "filelists/train.list"
    rows = [line.split("|") for line in lines(path)]
    rows[0][-1] = 'Say "more" words.'
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter="|", quoting=quoting).writerows(rows)
    run(**settings)
    labels = [(row["speaker"], row["text"]) for row in manifest(out)]
    assert labels == [("ann", 'Say "more" words.'), ("ann", "Some words are said.")]


def test_an_edited_manifest_is_kept(raw, out, run):
    transcribed(raw, 1)
    run()
    edited = (out / "manifest.jsonl").read_text().replace("Some", "Other")
    (out / "manifest.jsonl").write_text(edited)
    assert found(run()) == [("edited_list", "manifest.jsonl")]
    assert [path.read_text() for path in out.glob("backups/*")] == [edited]


def test_a_language_that_is_not_known_is_an_error(raw, out, run):
    transcribed(raw, 1)
    run()
    row = {"clip": manifest(out)[0]["id"], "language": "Germna"}
    (out / "corrections.jsonl").write_text(json.dumps(row))
    assert found(run(), severity="error") == [("bad_row", "corrections.jsonl")]


def test_one_damaged_line_of_the_split_history_loses_no_other(raw, out, run):
    fill(raw / "train", 2)
    (held_out,) = fill(raw / "test", 1, seed=9)
    run()
    held_out.rename("away.wav")
    run(prune=True)
    with open(out / "history/splits.jsonl", "a") as history:
        history.write('{"stretch":')
    fill(raw / "train", 1, name="back.wav", seed=9)
    run()
    assert [row["source"] for row in manifest(out) if row["split"] == "test"] == ["train/back.wav"]

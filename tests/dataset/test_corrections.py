"""corrections.jsonl, and the edits of our lists that flow into it."""

import json
from pathlib import Path

import pytest

import audionorm
from audionorm import pipeline
from audionorm.store import Output
from audionorm.targets import load_settings
from tests.imitations import append
from tests.kit import fill, found, json_lines, lines, manifest, snapshot


@pytest.fixture
def vits(raw, out, run):
    """Two speakers with four clips each, made once. The function runs the same command again."""
    for index, speaker in enumerate(["ann", "bo"]):
        for number, path in enumerate(fill(raw / speaker, 4, 22050, 22050, seed=4 * index)):
            path.with_suffix(".txt").write_text(f"{speaker} (says) {number}")

    def again(**settings):
        return run(**{"profile": "vits", "speaker": {"pattern": "^([^/]+)/"}} | settings)

    again()
    return again


def labels(out):
    return {row["id"]: (row["speaker"], row["text"], row["split"]) for row in manifest(out)}


def correct(out, clip, **changes):
    append(out / "corrections.jsonl", json.dumps({"clip": clip, **changes}))


def rewrite(path, rows):
    path.write_bytes("".join(f"{row}\r\n" for row in rows).encode())


def clip_of(row):
    return Path(row.split("|")[0]).stem


def test_later_rows_win_key_by_key_and_outlive_a_change_of_level(vits, out):
    first, second, third = (clip_of(row) for row in lines(out / "filelists/train.txt")[:3])
    correct(out, first, text="Wrong.", speaker="cy")
    correct(out, first, text="Right.")
    correct(out, second, drop=True)
    correct(out, third, drop=True)
    correct(out, f"clips/{third}.wav", drop=False)
    assert vits().details["decoded"] == 0
    assert labels(out)[first][:2] == ("cy", "Right.")
    assert second not in labels(out)
    assert third in labels(out)
    typed = (out / "corrections.jsonl").read_bytes()
    vits(loudness={"peak_db": -3})
    assert [
        (row["speaker"], row["text"]) for row in manifest(out) if row["text_source"] == "corrected"
    ] == [("cy", "Right.")]
    assert len(manifest(out)) == 7
    assert (out / "corrections.jsonl").read_bytes() == typed


def test_a_row_that_cannot_be_used_is_named_and_the_others_apply(vits, out):
    clip = manifest(out)[0]["id"]
    append(out / "corrections.jsonl", '{"clip": ', json.dumps({"clip": clip, "txt": "x"}))
    correct(out, clip, drop="yes")
    correct(out, "no-such-clip", text="x")
    correct(out, clip, text="Good.")
    reported = [
        (finding.code, finding.line)
        for finding in vits().findings
        if finding.path.endswith("corrections.jsonl")
    ]
    assert reported == [("bad_row", 1), ("bad_row", 2), ("bad_row", 3), ("missing", 4)]
    assert labels(out)[clip][1] == "Good."


def test_each_kind_of_edit_reaches_the_manifest_and_the_exports_once(vits, out):
    train, val, before = out / "filelists/train.txt", out / "filelists/val.txt", labels(out)
    texted, voiced, deleted, moved, *rest = lines(train)
    path, number, text = voiced.split("|")
    rewrite(train, [f"{texted} more", f"{path}|{1 - int(number)}|{text}", *rest])
    rewrite(val, [*lines(val), moved])
    edited = train.read_bytes()
    assert vits(dry_run=True).totals["clips"] == 7
    assert not (out / "corrections.jsonl").exists()
    assert vits().exit_code == 0
    assert sorted(json_lines(out / "corrections.jsonl"), key=lambda row: row["clip"]) == [
        {"clip": clip_of(texted), "text": texted.split("|")[2] + " more"},
        {"clip": clip_of(voiced), "speaker": "ann" if int(number) else "bo"},
        {"clip": clip_of(deleted), "drop": True},
        {"clip": clip_of(moved), "split": "val"},
    ]
    assert {clip for clip in before if labels(out).get(clip) != before[clip]} == set(
        map(clip_of, [texted, voiced, deleted, moved])
    )
    assert found(audionorm.export(out, "nemo", "nemo")) == []
    assert " more" in Path("nemo/train.jsonl").read_text()
    settled = snapshot(out)
    vits()
    assert snapshot(out) == settled
    assert [path.read_bytes() for path in out.glob("backups/train-*.txt")] == [edited]


def test_a_later_correction_wins_over_an_old_edit_and_a_row_can_be_put_back(vits, out):
    train = out / "filelists/train.txt"
    first, second, *rest = lines(train)
    rewrite(train, [f"{first} once", *rest])
    vits()
    correct(out, clip_of(first), text="Later.")
    vits()
    rewrite(train, [*lines(train), second])
    vits()
    assert labels(out)[clip_of(first)][1] == "Later."
    assert len(labels(out)) == 8
    assert f"{first.rpartition('|')[0]}|Later." in lines(train)


@pytest.mark.parametrize("edited", ["filelists/train.txt", "corrections.jsonl"])
def test_no_command_passes_a_set_whose_edits_are_not_applied(edited, vits, out):
    first, *rest = lines(out / "filelists/train.txt")
    if edited == "corrections.jsonl":
        correct(out, clip_of(first), text="New.")
    else:
        rewrite(out / edited, [f"{first} more", *rest])
    commands = (
        audionorm.verify,
        audionorm.audit,
        lambda out: audionorm.export(out, "nemo", "nemo"),
    )
    # An export first moves the edits of a list into the corrections.
    names = [Path(edited).name, Path(edited).name, "corrections.jsonl"]
    for command, name in zip(commands, names, strict=True):
        assert found(command(out), severity="error") == [("edited_list", name)]
    assert not Path("nemo").exists()
    vits()
    assert [command(out).exit_code for command in commands] == [0, 0, 0]


def test_a_run_says_what_the_edits_of_a_list_do(vits, out):
    first, second, *rest = lines(out / "filelists/train.txt")
    rewrite(out / "filelists/train.txt", [f"{first} more", *rest])
    notes = vits().notes
    assert f"Your edits of the lists change the text of 1 clip: {clip_of(first)}." in notes
    assert f"Your edits of the lists drop 1 clip: {clip_of(second)}." in notes


@pytest.mark.parametrize("edited", ["filelists/train.txt", "corrections.jsonl"])
def test_an_edit_during_a_run_is_kept_for_the_next_run(edited, vits, raw, out):
    first, *rest = lines(out / "filelists/train.txt")

    def edit(*progress):
        if edited == "corrections.jsonl":
            correct(out, clip_of(first), text="Late.")
        else:
            rewrite(out / edited, [f"{first.rpartition('|')[0]}|Late.", *rest])

    fill(raw / "ann", 1, 22050, 22050, name="late.wav", seed=50)
    settings = load_settings(Output(out).info().asked, {"output": out})
    result = pipeline.normalize(settings, progress=edit)
    assert found(result, severity="error") == [("edited_list", "corrections.jsonl")]
    assert audionorm.verify(out).exit_code == 1
    assert vits().exit_code == 0
    assert labels(out)[clip_of(first)][1] == "Late."


def test_a_row_that_was_deleted_before_a_run_in_shards_is_dropped(vits, out):
    first, *rest = lines(out / "filelists/train.txt")
    rewrite(out / "filelists/train.txt", rest)
    for shard in ("0/2", "1/2"):
        vits(shard=shard)
    audionorm.merge(out)
    assert json_lines(out / "corrections.jsonl") == [{"clip": clip_of(first), "drop": True}]
    assert clip_of(first) not in labels(out)


def test_what_changed_since_an_edit_is_not_taken_for_one(vits, raw, out):
    train = out / "filelists/train.txt"
    rewrite(train, [f"{lines(train)[0]} once", *lines(train)[1:]])
    vits()
    for path in raw.glob("*/*.txt"):
        path.write_text("New words.")
    fill(raw / "ann", 1, 22050, 22050, name="late.wav", seed=50)[0].with_suffix(".txt").write_text(
        "New words."
    )
    vits()
    rewrite(train, [f"{lines(train)[0]} twice", *lines(train)[1:]])
    vits()
    assert [row["text"] for row in manifest(out)].count("New words.") == 8
    assert len(lines(out / "corrections.jsonl")) == 2


UNREADABLE = {
    "no rows left": lambda train, val: b"",
    "middle of this row": lambda train, val: train[: train.rindex(b"says")],
    "line 8": lambda train, val: train + b"garbled\n",
    "UTF-8": lambda train, val: train.replace(b"says", "caf\xe9".encode("cp1252")),
    "val.txt too": lambda train, val: train + val,
    "is no clip": lambda train, val: train + b"/data/other.wav|0|Hello.\n",
    "other labels": lambda train, val: train + train.replace(b"says", b"sings"),
    "speaker.aliases": lambda train, val: train.replace(b"|0|", b"|1|"),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_list_whose_edits_cannot_all_be_read_stops_the_run(cause, vits, out):
    train, val = out / "filelists/train.txt", out / "filelists/val.txt"
    train.write_bytes(UNREADABLE[cause](train.read_bytes(), val.read_bytes()))
    before = snapshot(out)
    with pytest.raises(audionorm.ConfigError, match=r"train\.txt") as raised:
        vits()
    assert cause in str(raised.value)
    assert snapshot(out) == before
    assert audionorm.verify(out).exit_code == 1
    train.unlink()
    assert vits().exit_code == 0


def test_a_corrected_copy_of_a_list_changes_only_the_text(vits, out):
    before = manifest(out)
    first, *rest = lines(out / "filelists/train.txt")
    append("fixed.txt", f"{first} more", *rest)
    assert vits(text={"file": "fixed.txt"}).totals["speakers"] == 2
    changed = [(old, new) for old, new in zip(before, manifest(out), strict=True) if old != new]
    assert [new for _, new in changed] == [changed[0][0] | {"text": first.split("|")[2] + " more"}]


def test_a_speakers_id_stands_for_its_name_in_a_copy_and_in_a_correction(vits, out):
    first, second = [row for row in lines(out / "filelists/train.txt") if "|0|" in row][:2]
    append("fixed.txt", first.replace("|0|", "|1|"))
    correct(out, clip_of(second), speaker=1)
    vits(text={"file": "fixed.txt"}, speaker={"by": "folder"})
    assert [labels(out)[clip_of(row)][0] for row in (first, second)] == ["bo", "bo"]


def test_texts_of_digits_are_edited_like_any_other(vits, raw, out):
    for index, path in enumerate(raw.glob("*/*.txt")):
        path.write_text(str(index % 2))
    vits()
    first, *rest = lines(out / "filelists/train.txt")
    rewrite(out / "filelists/train.txt", [f"{first}9", *rest])
    vits()
    assert labels(out)[clip_of(first)][1] == f"{first[-1]}9"


def test_rows_move_between_the_untranscribed_list_and_the_others(vits, raw, out):
    fill(raw / "ann", 1, 22050, 22050, name="late.wav", seed=50)
    vits()
    train, val, form = (out / f"filelists/{name}.txt" for name in ("train", "val", "untranscribed"))
    (waiting,), (retyped, *rest) = lines(form), lines(train)
    rewrite(val, [*lines(val), f"{waiting}0|Typed in val."])
    rewrite(train, rest)
    rewrite(form, [retyped.split("|")[0] + "|Typed again."])
    vits()
    assert labels(out)[clip_of(waiting)] == ("ann", "Typed in val.", "val")
    assert labels(out)[clip_of(retyped)][1] == "Typed again."


def test_typed_text_joins_a_file_that_notepad_saved(raw, out, run):
    fill(raw, 3, 22050, 22050)
    run(profile="vits")
    form, rows = out / "filelists/untranscribed.txt", manifest(out)
    (out / "corrections.jsonl").write_text(
        json.dumps({"clip": rows[0]["id"], "text": "Één."}, ensure_ascii=False), "utf-16"
    )
    rewrite(form, [lines(form)[0], *(f"{row}Typed é." for row in lines(form)[1:])])
    run(profile="vits")
    assert not form.exists()
    assert run(profile="vits").exit_code == 0
    assert [row["text"] for row in manifest(out)] == ["Één.", "Typed é.", "Typed é."]

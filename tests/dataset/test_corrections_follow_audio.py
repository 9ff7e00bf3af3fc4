"""A correction reaches the audio that it was typed for, in any clip, and no other audio."""

import json
import shutil

import pytest

import audionorm
from audionorm.core.records import Segment, Stretch
from audionorm.dataset.corrections import Correction, Corrections
from tests.imitations import append
from tests.kit import found, full, lines, manifest
from tests.releases import unpack
from tests.words import record, words_in

SECONDS = {"mode": "fixed", "seconds": 1}
PAUSES = {"mode": "silence", "min_seconds": 0.5, "max_seconds": 1.2}


def clip_with(out, *words):
    return next(row["id"] for row in manifest(out) if words_in(out / row["path"]) == set(words))


def correct(out, words, **changes):
    append(out / "corrections.jsonl", json.dumps({"clip": clip_with(out, *words), **changes}))


def heard(out, label="text"):
    """A label of each clip, by the words in its samples."""
    return {tuple(sorted(words_in(out / row["path"]))): row[label] for row in manifest(out)}


def stretch(start, end, leeway=(0, 0), channels=(0,)):
    return Stretch(
        recordings=("a",), channels=channels, start_ms=start, end_ms=end, leeway_ms=leeway
    )


def outcome(clips, *rows):
    """For each clip, the changes that are certain, and `?` for a label that is in doubt."""
    corrections = Corrections(
        Correction(order=order, row=Segment(), changes=changes, stretch=where)
        for order, (where, changes) in enumerate(rows)
    )
    changes = corrections.changes(clips)
    return [
        {change.label: change.value if change.is_certain else "?" for change in changes.get(i, [])}
        for i in range(len(clips))
    ]


WHOLE, FIRST, SECOND = stretch(0, 4000), stretch(0, 2000), stretch(2000, 4000)


@pytest.mark.parametrize(
    ("typed_for", "clip", "text"),
    [
        (WHOLE, stretch(30, 3960), "A"),
        (WHOLE, stretch(500, 3000, (500, 1000)), "A"),
        (stretch(500, 3000, (500, 1000)), WHOLE, "A"),
        (WHOLE, stretch(500, 3000, (500, 200)), "?"),
        (stretch(500, 3000), WHOLE, "?"),
        (WHOLE, stretch(0, 4000, channels=(0, 1)), "?"),
        (WHOLE, stretch(0, 4000, channels=(1,)), None),
        (WHOLE, stretch(3980, 8000), None),
    ],
)
def test_a_text_holds_where_only_silence_differs(typed_for, clip, text):
    assert outcome([clip], (typed_for, {"text": "A"}))[0].get("text") == text


@pytest.mark.parametrize(
    "changes", [{"drop": True}, {"speaker": "ann"}, {"split": "val"}, {"text": None}]
)
def test_what_is_true_of_a_whole_holds_for_its_parts(changes):
    assert outcome([FIRST, SECOND], (WHOLE, changes)) == [changes, changes]


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        ({"drop": True}, {"drop": False}, {"drop": True}),
        ({"split": "test"}, {"split": "train"}, {"split": "test"}),
        ({"split": "train"}, {}, {}),
        ({"speaker": "ann"}, {"speaker": "ann"}, {"speaker": "ann"}),
        ({"speaker": "ann"}, {"speaker": "bo"}, {"speaker": "?"}),
        ({"speaker": "ann"}, {}, {"speaker": "?"}),
        ({"text": "A"}, {"text": "B"}, {"text": "?"}),
    ],
)
def test_joined_clips(first, second, joined):
    assert outcome([WHOLE], (FIRST, first), (SECOND, second)) == [joined]


def test_a_later_row_about_a_part_overrides_the_whole_in_that_part_alone():
    clips = [stretch(0, 1000), stretch(1000, 2000), SECOND]
    rows = (WHOLE, {"drop": True}), (FIRST, {"drop": False})
    assert outcome(clips, *rows) == [{}, {}, {"drop": True}]


def test_a_drop_spares_a_neighbour_that_overlaps_its_clip():
    clips = [FIRST, stretch(1000, 3000)]
    assert outcome(clips, (FIRST, {"drop": True})) == [{"drop": True}, {}]


@pytest.mark.parametrize(
    "settings",
    [
        {"chunk": PAUSES, "sample_rate": 8000, "loudness": {"peak_db": -9}},
        {"chunk": PAUSES | {"margin_seconds": 0.22}},
        full({"chunk": PAUSES | {"margin_seconds": 0}}),
    ],
)
def test_corrections_follow_a_renamed_file_without_the_private_folder(settings, raw, out, run):
    record(raw / "a.wav", [1, 2, 3])
    run(chunk=PAUSES)
    correct(out, [1], text="One.")
    correct(out, [2], drop=True)
    run(chunk=PAUSES)
    shutil.rmtree(out / ".audionorm")
    (raw / "a.wav").rename(raw / "b.wav")
    record(raw / "a.wav", [4, 5, 6])
    run(prune=True, **settings)
    assert heard(out) == {(1,): "One.", (3,): None, (4,): None, (5,): None, (6,): None}


@pytest.mark.parametrize("trim", [True, False])
def test_a_text_follows_a_trim_in_both_directions(trim, raw, out, run):
    record(raw / "a.wav", [1, 2])
    run(trim=not trim)
    correct(out, [1, 2], text="One, two.")
    run(trim=trim)
    assert heard(out) == {(1, 2): "One, two."}


def test_a_text_follows_the_margin_of_a_cue(raw, out, run):
    record(raw / "a.wav", [1, 2])
    append(raw / "a.srt", "1", "00:00:00,250 --> 00:00:00,750", "Wrong.")
    cues = {"mode": "cues", "min_seconds": 0.3}
    run(chunk=cues | {"margin_seconds": 0.02})
    correct(out, [1], text="One.")
    run(chunk=cues | {"margin_seconds": 0.24})
    assert heard(out) == {(1,): "One."}


def test_a_text_follows_its_channel_and_stays_off_the_other(raw, out, run):
    record(raw / "a.wav", [1], [2])
    run(downmix=1)
    correct(out, [2], text="Two.")
    run(channels="split")
    assert heard(out) == {(1,): None, (2,): "Two."}


def test_a_text_reaches_the_copy_that_is_kept_where_texts_are_required(raw, out, run):
    record(raw / "b.wav", [1])
    run()
    correct(out, [1], text="One.")
    (raw / "b.wav").rename(raw / "a.wav")
    shutil.copy(raw / "a.wav", raw / "c.wav")
    run(duplicates="drop", text={"required": True}, prune=True)
    assert [(row["source"], row["text"]) for row in manifest(out)] == [("a.wav", "One.")]


def test_the_later_row_wins_when_two_name_one_audio_by_different_sources(raw, out, run):
    record(raw / "b.wav", [1])
    run()
    correct(out, [1], text="First.")
    (raw / "b.wav").rename(raw / "a.wav")
    run(prune=True)
    correct(out, [1], text="Second.")
    run()
    assert heard(out) == {(1,): "Second."}


def test_parts_wait_for_their_texts_and_are_listed_once_those_are_typed(raw, out, run):
    record(raw / "a.wav", [1, 2])
    run(profile="piper", chunk={"mode": "none"})
    correct(out, [1, 2], text="One, two.")
    result = run(profile="piper", chunk=SECONDS)
    assert ("recut", "corrections.jsonl") in found(result)
    assert heard(out, "doubts") == {(1,): ["recut"], (2,): ["recut"]}
    correct(out, [2], text="Only the second.")
    run(profile="piper", chunk=SECONDS)
    listed = [line.split("|")[-1] for line in lines(out / "filelists/train.csv")]
    assert listed == ["Only the second."]


def test_a_drop_list_and_a_list_of_texts_go_by_the_audio_too(raw, out, run):
    record(raw / "a.wav", [1])
    record(raw / "b.wav", [2])
    run()
    append("drop.txt", clip_with(out, 1))
    append("texts.txt", f"{clip_with(out, 2)}.wav|Two.")
    settings = {"drop_list": "drop.txt", "text": {"file": "texts.txt"}}
    run(**settings)
    (raw / "b.wav").rename(raw / "c.wav")
    (raw / "a.wav").rename(raw / "b.wav")
    record(raw / "a.wav", [3])
    run(trim=True, prune=True, **settings)
    assert heard(out) == {(2,): "Two.", (3,): None}


def test_an_id_from_before_the_last_run_still_finds_its_audio(raw, out, run):
    record(raw / "a.wav", [1])
    run()
    old_id = clip_with(out, 1)
    run(sample_rate=8000)
    append(out / "corrections.jsonl", json.dumps({"clip": old_id, "text": "One."}))
    run(sample_rate=8000)
    assert heard(out) == {(1,): "One."}


def test_an_id_without_its_hash_keeps_the_audio_that_it_first_meant(raw, out, run):
    record(raw / "a.wav", [1])
    run()
    append(out / "corrections.jsonl", json.dumps({"clip": clip_with(out, 1)[:-9], "text": "One."}))
    record(raw / "a.wav", [2])
    record(raw / "b.wav", [1])
    run()
    assert heard(out) == {(1,): "One.", (2,): None}


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ('{"clip": "ID", "text": "One.", "txet": "Two."}', "bad_row"),
        ('{"clip": "KEY-00000000", "drop": true}', "missing"),
    ],
)
def test_no_command_passes_a_set_with_a_row_that_was_not_applied(row, code, raw, out, run):
    record(raw / "a.wav", [1])
    run()
    clip = clip_with(out, 1)
    append(out / "corrections.jsonl", row.replace("ID", clip).replace("KEY", clip[:-9]))
    results = [run(), audionorm.verify(out), audionorm.audit(out)]
    for result in [*results, audionorm.export(out, "mirror", "copy")]:
        assert found(result, severity="error") == [(code, "corrections.jsonl")]


def test_rows_in_two_encodings_are_refused(raw, out, run):
    record(raw / "a.wav", [1])
    run()
    row = json.dumps({"clip": clip_with(out, 1), "text": "Café."}, ensure_ascii=False) + "\n"
    (out / "corrections.jsonl").write_bytes(row.encode("cp1252") + row.encode())
    with pytest.raises(audionorm.ConfigError, match="line 2: this row is in UTF-8"):
        run(text={"encoding": "cp1252"})


def test_the_rows_of_release_2_follow_a_new_rate(out):
    def corrected():
        rows = [row for row in manifest(out) if row["text_source"] == "corrected"]
        return {(row["source"], row["text"]) for row in rows}

    unpack(2, "corrected")
    before, sources = corrected(), {row["source"] for row in manifest(out)}
    audionorm.normalize("config.yaml", sample_rate=16000)
    assert corrected() >= before
    assert {row["source"] for row in manifest(out)} == sources

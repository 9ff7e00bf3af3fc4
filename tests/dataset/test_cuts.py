"""`cuts` in corrections.jsonl: a clip is replaced by exactly the spans that the user gives."""

import json
import shutil

import numpy as np
import pytest

import audionorm
from audionorm.core.findings import Finding
from audionorm.metadata import parse_correction
from tests.imitations import append
from tests.kit import found, full, lines, manifest, noise, read_wave, snapshot, sources, write
from tests.words import record, words_in

RATE = 16000
SECONDS = {"mode": "fixed", "seconds": 2}


@pytest.fixture
def talk(raw):
    """Eight seconds, with a list that gives a text to each two."""
    path = write(raw / "talk.wav", noise(8 * RATE))
    list_rows(raw)
    return read_wave(path)[0]


def list_rows(raw):
    rows = [
        {"audio_filepath": "talk.wav", "offset": 2 * n, "duration": 2, "text": f"Sentence {word}."}
        for n, word in enumerate(["one", "two", "three", "four"])
    ]
    (raw / "list.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def times(row):
    rate = row["sample_rate"]
    return round(row["start_sample"] / rate, 3), round(
        row["start_sample"] / rate + row["duration"], 3
    )


def by_times(out, field="text"):
    return {times(row): row.get(field) for row in manifest(out)}


def correct(out, clip, *spans, **changes):
    """`clip` is an id or a start. A span is its start, its end and perhaps its text."""
    if not isinstance(clip, str):
        clip = next(row["id"] for row in manifest(out) if times(row)[0] == clip)
    if spans:
        changes["cuts"] = [
            dict(zip(("start", "end", "text"), span, strict=False)) for span in spans
        ]
    append(out / "corrections.jsonl", json.dumps({"clip": clip, **changes}))
    return clip


def errors(result):
    return [(f.code, f.line) for f in result.findings if f.severity == "error"]


def test_clips_are_trimmed_divided_and_joined_to_the_sample(talk, out, run):
    run()
    correct(out, 0, (0.1, 1.9))
    correct(out, 2, (2, 3, "Sentence"), (3, 4, "two."))
    correct(out, 4, (4, 8, "Sentence three and four."))
    correct(out, 6, drop=True)
    assert not run().findings
    assert by_times(out) == {
        (0.1, 1.9): "Sentence one.",
        (2, 3): "Sentence",
        (3, 4): "two.",
        (4, 8): "Sentence three and four.",
    }
    for row in manifest(out):
        start, end = (round(time * RATE) for time in times(row))
        assert np.array_equal(read_wave(out / row["path"])[0], talk[start:end])
    assert sources(out)["talk.wav"]["unused"] == {"drop_list": 0.2 * RATE}
    assert run().details["decoded"] == 0


def test_only_the_mended_source_is_decoded_and_its_other_clips_stay(raw, out, run):
    record(raw / "a.wav", range(6))
    record(raw / "b.wav", range(10, 16))
    chunk = {"mode": "silence", "min_seconds": 0.5, "max_seconds": 1.2}
    run(chunk=chunk, split={"val": 0.3})
    first, *others = manifest(out)
    correct(out, first["id"], (0, 1))
    assert run(chunk=chunk, split={"val": 0.3}).details["decoded"] == 1
    mended, *now = manifest(out)
    assert (times(mended), mended["split"]) == ((0, 1), first["split"])
    assert now == others


@pytest.mark.parametrize("spans", [[(2, 3), (3, 4)], full([(2, 6)]), full([(2, 3)])])
def test_without_a_text_other_words_wait(talk, out, run, spans):
    run()
    correct(out, 2, *spans)
    correct(out, 4, drop=True)
    run()
    assert [(by_times(out)[span], by_times(out, "flags")[span]) for span in spans] == [
        (None, ["recut"])
    ] * len(spans)


def test_a_part_is_corrected_and_mended_again(talk, out, run):
    run()
    correct(out, 2, speaker="ann")
    correct(out, 2, (2, 3), (3, 4))
    run()
    correct(out, 2, text="Sentence")
    correct(out, 3, drop=True)
    run()
    correct(out, 2, (2.2, 3.1))
    assert not found(run(), "recut")
    (row,) = [row for row in manifest(out) if 2 <= times(row)[0] < 4]
    assert (times(row), row["text"], row["speaker"]) == ((2.2, 3.1), "Sentence", "ann")


@pytest.mark.parametrize("how", ["remove the row", full("remove both files"), full("null")])
def test_an_undo_gives_the_first_set_back(talk, out, run, how):
    run()
    before = manifest(out)
    clip = correct(out, 2, (2, 3, "Sentence"), (3, 4, "two."))
    run()
    if how == "null":
        correct(out, clip, cuts=None)
    else:
        (out / "corrections.jsonl").unlink()
    if how == "remove both files":
        (out / "named_clips.jsonl").unlink()
    run()
    assert manifest(out) == before


@pytest.mark.full
def test_a_dropped_clip_comes_back_when_it_is_mended(talk, out, run):
    run()
    clip = correct(out, 2, drop=True)
    run()
    correct(out, clip, (2.1, 4))
    run()
    assert by_times(out)[2.1, 4] == "Sentence two."


@pytest.mark.parametrize(
    "change", [full("rate"), "name", full("copy"), full("new output"), full("shards")]
)
def test_cuts_follow_their_audio(raw, out, run, change):
    record(raw / "a.wav", range(4))
    run()
    correct(out, 0, (0, 1, "Zero."), (1, 4, "One, two, three."))
    run()
    correct(out, 1, (1, 2, "One."), (3, 4, "Three."))
    if change == "name":
        (raw / "a.wav").rename(raw / "b.wav")
    elif change == "copy":
        shutil.copy(raw / "a.wav", raw / "b.wav")
    elif change != "rate":
        typed = (out / "corrections.jsonl").read_bytes()
        shutil.rmtree(out)
        out.mkdir()
        (out / "corrections.jsonl").write_bytes(typed)
    if change == "shards":
        run(shard="0/2")
        run(shard="1/2")
        audionorm.merge(out)
    else:
        run(prune=True, duplicates="keep", sample_rate=22050 if change == "rate" else RATE)
    heard = [(*words_in(out / row["path"]), row["text"]) for row in manifest(out)]
    assert heard == [(0, "Zero."), (1, "One."), (3, "Three.")] * (2 if change == "copy" else 1)


@pytest.mark.full
def test_cuts_do_not_reach_other_audio_under_the_same_name(raw, out, run):
    record(raw / "a.wav", range(4))
    run()
    correct(out, 0, (0, 1, "Zero."))
    run()
    record(raw / "a.wav", range(5, 9))
    assert found(run(), "missing")
    assert by_times(out) == {(0, 4): None}


@pytest.mark.full
def test_cuts_are_of_one_channel(raw, out, run):
    record(raw / "a.wav", range(3), range(5, 8))
    run(channels="split")
    right = next(row for row in manifest(out) if row["extra"]["channel"] == 1)
    correct(out, right["id"], (1, 2))
    run(channels="split")
    assert {words_in(out / row["path"]) for row in manifest(out)} == {
        frozenset({0, 1, 2}),
        frozenset({6}),
    }


@pytest.mark.parametrize("has_history", [True, full(False)])
def test_a_join_takes_no_held_out_audio_into_train(talk, out, run, has_history):
    run()
    correct(out, 0, split="train")
    correct(out, 2, split="val")
    if has_history:
        run()
    correct(out, 0, (0, 4, "Sentence one and two."))
    correct(out, 2, drop=True)
    run()
    assert by_times(out, "split") == {(0, 4): "val", (4, 6): "train", (6, 8): "train"}


@pytest.mark.full
def test_the_parts_of_a_held_out_clip_stay_held_out(talk, out, run):
    run(split={"val": 1, "by": "clip"})
    start, end = next(span for span, split in by_times(out, "split").items() if split == "val")
    parts = [(start, start + 1), (start + 1, end)]
    correct(out, start, *parts)
    run(split={"val": 1, "by": "clip"})
    assert [span for span, split in by_times(out, "split").items() if split == "val"] == parts


@pytest.mark.parametrize(
    ("span", "problem"),
    [
        full((6, 9), "passes the end"),
        full((0, 1), "no span touches it"),
        full((6, 6.00001), "too short"),
        ((5, 8, "Three and four."), "repeats 1.0 s"),
    ],
)
def test_a_wrong_span_is_an_error_until_the_clip_is_mended_again(talk, out, run, span, problem):
    run()
    clip = correct(out, 6, span)
    result = run()
    assert errors(result) == [("bad_row", 1)]
    assert problem in result.findings[0].message
    correct(out, clip, (6, 7.9))
    assert not errors(run())


@pytest.mark.parametrize(
    "cuts",
    [
        "[]",
        '[{"start": 2, "end": 2}]',
        '[{"start": 3, "end": 2}]',
        '[{"start": -1, "end": 2}]',
        '[{"start": NaN, "end": 2}]',
        '[{"start": 1, "end": 1e999}]',
        '[{"start": 1}]',
        '[{"start": 1, "end": 2, "txet": "a"}]',
        '[{"start": 2, "end": 4}, {"start": 1, "end": 3}]',
    ],
)
def test_a_row_that_gives_no_spans_is_refused(cuts):
    row = parse_correction(f'{{"clip": "a", "cuts": {cuts}}}', "corrections.jsonl", 7)
    assert isinstance(row, Finding)
    assert row.line == 7


@pytest.mark.full
def test_a_silent_span_is_an_error(raw, out, run):
    record(raw / "a.wav", range(2))
    run()
    correct(out, 0, (0, 0.1), (1, 2))
    assert errors(run()) == [("bad_row", 1)]


@pytest.mark.full
def test_a_clip_of_a_fixed_length_can_only_be_moved(raw, out, run):
    write(raw / "a.wav", noise(5 * RATE))
    run(chunk=SECONDS)
    correct(out, 0, (0, 1))
    correct(out, 2, (2.7, 4.7))
    assert errors(run(chunk=SECONDS)) == [("bad_row", 1)]
    assert list(by_times(out)) == [(0, 2), (2.7, 4.7)]


def test_a_dry_run_counts_the_parts_and_changes_nothing(talk, raw, out, run):
    run()
    correct(out, 2, (2, 3, "Sentence"), (3, 4, "two."))
    before = snapshot(out)
    result = audionorm.normalize({"input": raw, "output": out, "sample_rate": RATE}, dry_run=True)
    assert result.totals["clips"] == 5
    assert not result.findings
    assert snapshot(out) == before


@pytest.mark.full
def test_a_trainer_gets_the_parts_that_have_texts(talk, out, run):
    run(profile="piper")
    correct(out, 2, (2, 3, "Sentence"), (3, 4))
    run(profile="piper")
    listed = "".join(line for path in out.glob("filelists/*.csv") for line in lines(path))
    assert [by_times(out, "id")[span] in listed for span in ((2, 3), (3, 4))] == [True, False]


def test_labels_and_a_caption_are_corrected_and_hold_for_parts(raw, out, run):
    write(raw / "cat/a.wav", noise(2 * RATE))
    settings = {"labels": {"by": "folder"}}
    run(**settings)
    correct(out, 0, labels=["dog", " bark"], caption="A dog barks.")
    correct(out, 0, cuts=[{"start": 0, "end": 1}, {"start": 1, "end": 2, "labels": ["door"]}])
    run(**settings)
    assert [(row["labels"], row["caption"], row["flags"]) for row in manifest(out)] == [
        (["dog", "bark"], "A dog barks.", []),
        (["door"], "A dog barks.", []),
    ]


@pytest.mark.full
def test_cuts_of_a_mix_leave_its_channels_waiting(raw, out, run):
    record(raw / "a.wav", range(3), range(5, 8))
    run()
    correct(out, 0, (1, 2))
    assert found(run(channels="split"), "recut")
    assert [(times(row), "recut" in row["flags"]) for row in manifest(out)] == [((0, 3), True)] * 2


@pytest.mark.full
def test_a_join_outlasts_other_settings(raw, out, run):
    record(raw / "a.wav", range(6))
    chunk = {"mode": "silence", "min_seconds": 0.5, "max_seconds": 1.2}
    run(chunk=chunk)
    first, second, *_ = (row["id"] for row in manifest(out))
    correct(out, first, (0, 2, "Zero, one."))
    correct(out, second, drop=True)
    assert not found(run(chunk=chunk | {"margin_seconds": 0.22}), "recut")
    assert len(manifest(out)) == 5
    assert found(run(chunk=SECONDS), "recut")
    assert by_times(out) == {(0, 2): "Zero, one.", (2, 4): None, (4, 6): None}

"""The timed rows of lists and of toolkits' manifests are cut exactly."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import audionorm
from tests import kit
from tests.imitations import append
from tests.kit import clips, fill, found, manifest, noise, sources, write
from tests.metadata.timed_rows import save_grid, timed

SAID = [
    (0.25, 1.5, "ann", "First, this."),
    (1.25, 2.5, "bo", "Then that one."),
    (3, 4, "ann", "And the end."),
]


def kaldi(raw):
    append(raw / "data/wav.scp", f"rec\tflac -c -d -s {raw}/talk.wav |")
    for index, (start, end, speaker, text) in enumerate(SAID):
        append(raw / "data/segments", f"u{index} rec {start} {-1 if end == 4 else end}")
        append(raw / "data/text", f"u{index}\t{text}")
        append(raw / "data/utt2spk", f"u{index} {speaker}")
    return raw / "data"


def nemo(raw):
    for start, end, speaker, text in SAID:
        row = {"audio_filepath": "/gone/raw/talk.wav", "offset": start, "duration": end - start}
        append(raw / "an4.json", json.dumps(row | {"text": text, "speaker": speaker}))
    return raw / "an4.json"


def stm(raw):
    append(
        raw / "all.stm", *(f"talk 1 {who} {start} {end} {text}" for start, end, who, text in SAID)
    )
    return raw / "all.stm"


def sheet(raw):
    rows = (
        f'talk;0:0{start};{str(end).replace(".", ",")};{who};"{text}"'
        for start, end, who, text in SAID
    )
    append(raw / "metadata.csv", "File;Start;End;Speaker;Text", *rows)
    return raw / "metadata.csv"


def grid(raw):
    tiers = {
        name: [(a, b, text) for a, b, who, text in SAID if who == name] for name in ("ann", "bo")
    }
    save_grid(raw / "talk.TextGrid", tiers | {"notes": [(0, 4, "A noisy room.")]}, "short_textgrid")


@pytest.fixture
def talk(raw):
    return kit.read_wave(write(raw / "talk.wav", noise(64000)))[0]


@pytest.mark.parametrize("make", [kaldi, nemo, stm, sheet, grid])
def test_each_kind_gives_the_same_exact_clips(make, talk, raw, out, run):
    list_path = make(raw)
    variants = [{}]
    if list_path:
        variants.append({"input": list_path, "output": "listed"})
        variants.append({"text": {"file": list_path}, "corpus": "none"})
    for settings in variants:
        output = settings.get("output", out)
        assert found(run(**settings)) == []
        assert timed(output) == SAID
        for (start, end, *_), samples in zip(SAID, clips(output), strict=True):
            assert np.array_equal(samples, talk[round(start * 16000) : round(end * 16000)])
    assert sources(out)["talk.wav"]["unused"] == {"unlisted": 12000}


def test_another_way_of_cutting_is_obeyed_and_gives_no_text(talk, raw, out, run):
    append(
        raw / "train.jsonl", json.dumps({"audio_filepath": fill(raw, 1)[0].name, "text": "Whole."})
    )
    row = {
        "audio_filepath": "talk.wav",
        "offset": 1,
        "duration": 1,
        "text": "A part.",
        "speaker": "ann",
        "room": 3,
    }
    append(raw / "test.jsonl", json.dumps(row))
    for chunk in ({"seconds": 2}, {"mode": "none"}):
        assert ("unused_metadata", "test.jsonl") in found(run(chunk=chunk))
        rows = [row for row in manifest(out) if row["source"] == "talk.wav"]
        assert {(r["text"], r["speaker"], r["split"], r["extra"]["room"]) for r in rows} == {
            (None, "ann", "test", 3)
        }


def test_each_side_of_a_call_comes_from_its_channel(raw, out, run):
    both = soundfile.read(write(raw / "call.wav", noise(32000, channels=2)), dtype="int16")[0]
    append(
        raw / "call.stm",
        "call A ann 0 1 <o> hello",
        "call B bo 0 1 <o> hi",
        "call B bo 1.5 2 <unk> bye",
    )
    run()
    by_text = dict(zip((row["text"] for row in manifest(out)), clips(out), strict=True))
    for text, wanted in (
        ("hello", both[:16000, 0]),
        ("hi", both[:16000, 1]),
        ("<unk> bye", both[24000:, 1]),
    ):
        assert np.array_equal(by_text[text], wanted)
    hi = next(row["id"] for row in manifest(out) if row["text"] == "hi")
    append(out / "corrections.jsonl", json.dumps({"clip": hi, "text": "high"}))
    assert run().details["decoded"] == 0
    assert {row["text"] for row in manifest(out)} == {"hello", "high", "<unk> bye"}


def test_times_that_do_not_fit_the_recording_give_no_clip(talk, raw, out, run):
    rows = [
        "3,4.3,near the end",
        "3.5,9,far past it",
        "2,1,backwards",
        "soon,2,no time",
        "0,1,once",
        "0,1,twice",
    ]
    append(raw / "metadata.csv", "path,start,end,text", *(f"talk.wav,{row}" for row in rows))
    assert sorted(finding.line for finding in run().findings if finding.code == "bad_row") == [
        3,
        4,
        5,
        7,
    ]
    assert timed(out) == [(0, 1, None, "once"), (3, 4, None, "near the end")]
    assert ("bad_row", "metadata.csv") in found(audionorm.audit(raw), severity="error")


def test_a_clip_keeps_its_text_when_its_row_has_the_times_that_it_was_cut_at(talk, raw, out, run):
    append(
        raw / "metadata.csv", "path,start,end,text", "talk.wav,61.5,65.5,All of it is said here."
    )
    assert found(run()) == []
    assert timed(out) == [(0, 4, None, "All of it is said here.")]


def test_a_duration_without_an_offset(talk, raw, out, run):
    append(
        raw / "manifest.json",
        json.dumps({"audio_filepath": "talk.wav", "duration": 1, "text": "Early."}),
    )
    assert found(run()) == [("no_text", "talk.wav")]
    assert timed(out) == [(0, 4, None, None)]
    append(
        raw / "manifest.json",
        json.dumps({"audio_filepath": "talk.wav", "offset": 1, "text": "And all the rest."}),
    )
    assert found(run()) == []
    assert timed(out) == [(0, 1, None, "Early."), (1, 4, None, "And all the rest.")]


def test_a_sheet_with_units_in_its_header_and_a_channel(raw, out, run):
    both = soundfile.read(write(raw / "a.wav", noise(32000, channels=2)), dtype="int16")[0]
    append(
        raw / "metadata.csv",
        "File,Channel,Start (s),End (s),Text,Set",
        "a.wav,B,1,2,We go.,test-clean",
    )
    run()
    assert manifest(out)[0]["split"] == "test"
    assert np.array_equal(clips(out)[0], both[16000:, 1])


def test_the_lists_of_two_inputs_share_a_recording_and_keep_their_splits(talk, raw, out, run):
    for name, start in (("train", 0), ("dev", 2)):
        append(f"data/{name}/wav.scp", "rec raw/talk.wav")
        append(f"data/{name}/segments", f"u rec {start} {start + 2}")
    run(input=["data/train", "data/dev"])
    assert [(row["start_sample"], row["split"]) for row in manifest(out)] == [
        (0, "train"),
        (32000, "val"),
    ]
    assert run(input=["data/train", "data/dev"]).details["decoded"] == 0
    assert audionorm.export(out, "mirror", "mirror").totals["clips"] == 2


def test_shards_give_the_dataset_of_one_run(talk, raw, out, run):
    kaldi(raw)
    fill(raw / "more", 3)
    settings = {
        "input": [raw / "data", {"path": raw / "more", "name": "m", "chunk": {"seconds": 0.5}}]
    }
    for shard in range(2):
        run(**settings, shard=f"{shard}/2")
    audionorm.merge(out)
    assert run(**settings, output="whole").totals["clips"] == 9
    assert kit.snapshot(out) == kit.snapshot(Path("whole").absolute())

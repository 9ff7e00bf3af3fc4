"""Timed rows, from toolkits' manifests and from files beside the audio, are cut exactly."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import audionorm
from audionorm.metadata.lists.commands import file_of_command
from tests import kit
from tests.imitations import append
from tests.kit import clips, fill, found, manifest, noise, sources, write

SAID = [
    (0.25, 1.5, "ann", "First, this."),
    (1.25, 2.5, "bo", "Then that one."),
    (3, 4, "ann", "And the end."),
]


def kaldi(raw):
    append(raw / "data/wav.scp", f"rec\tflac -c -d -s {raw}/talk.wav |")
    for at, (start, end, speaker, text) in enumerate(SAID):
        append(raw / "data/segments", f"u{at} rec {start} {-1 if end == 4 else end}")
        append(raw / "data/text", f"u{at}\t{text}")
        append(raw / "data/utt2spk", f"u{at} {speaker}")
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


def save_grid(path, tiers, form="long_textgrid"):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 4))
    grid.save(str(path), form, includeBlankSpaces=True)


def grid(raw):
    tiers = {
        name: [(a, b, text) for a, b, who, text in SAID if who == name] for name in ("ann", "bo")
    }
    save_grid(raw / "talk.TextGrid", tiers | {"notes": [(0, 4, "A noisy room.")]}, "short_textgrid")


def timed(out):
    return [
        (
            row["start_sample"] / 16000,
            (row["start_sample"] + row["num_samples"]) / 16000,
            row["speaker"],
            row["text"],
        )
        for row in manifest(out)
    ]


@pytest.fixture
def talk(raw):
    return kit.read_wave(write(raw / "talk.wav", noise(64000)))[0]


@pytest.mark.parametrize("make", [kaldi, nemo, stm, sheet, grid])
def test_each_kind_gives_the_same_exact_clips(make, talk, raw, out, run):
    own = make(raw)
    for settings in [
        {},
        *(
            [{"input": own, "output": "listed"}, {"text": {"file": own}, "corpus": "none"}]
            if own
            else []
        ),
    ]:
        output = settings.get("output", out)
        assert (found(run(**settings)), timed(output)) == ([], SAID)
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


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("/k/tools/sph2pipe -f wav -p -c 2 /d/a.sph", ("/d/a.sph", 1)),
        ("sox '/d/a b.flac' -t wav -r 16000 -b 16 - remix 1", ("/d/a b.flac", 0)),
        ("sox -t flac /d/a.flac -t wav - rate 8k", ("/d/a.flac", None)),
        ("flac -cds /d/a.flac", ("/d/a.flac", None)),
        ("ffmpeg -v 8 -i /d/a.mp3 -ar 16000 -ac 1 -f wav - 2>/dev/null", ("/d/a.mp3", None)),
        ("sox /d/a.wav -t wav - speed 1.1", None),
        ("sox /d/a.wav -t wav - trim 0 3", None),
        ("sox -m /d/a.wav /d/b.wav -t wav -", None),
        ("ffmpeg -ss 3 -i /d/a.mp3 -f wav -", None),
        ("sph2pipe -f wav -c 1 /d/a.sph | sox -t wav - -r 8000 -t wav -", ("/d/a.sph", 0)),
        ("cat /d/a.wav | sox - -t wav - speed 0.9", None),
        ("sox $(ls) -t wav -", None),
        ("python make.py /d/a.wav", None),
        ("sox 'open", None),
    ],
)
def test_only_a_plain_conversion_names_its_file(command, wanted):
    if wanted:
        assert file_of_command(command) == wanted
    else:
        with pytest.raises(ValueError, match=r"command|quotation"):
            file_of_command(command)


def test_a_command_is_reported_and_never_run(raw, out, run):
    first, second = fill(raw, 2)
    append(raw / "wav.scp", f"a {first}", f"b touch {raw}/ran; cat {second} |")
    append(raw / "text", "a one", "b two", "c three")
    result = run()
    assert [(Path(f.path).name, f.line) for f in result.findings if f.code == "bad_row"] == [
        ("text", 3),
        ("wav.scp", 2),
    ]
    assert ([row["text"] for row in manifest(out)], (raw / "ran").exists()) == (["one"], False)
    assert sources(out)["f001.wav"]["reason"] == "unlisted"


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
    assert sorted(each.line for each in run().findings if each.code == "bad_row") == [3, 4, 5, 7]
    assert timed(out) == [(0, 1, None, "once"), (3, 4, None, "near the end")]
    assert ("bad_row", "metadata.csv") in found(audionorm.audit(raw), severity="error")


def test_a_clip_keeps_its_text_when_its_row_has_the_times_that_it_was_cut_at(talk, raw, out, run):
    append(
        raw / "metadata.csv", "path,start,end,text", "talk.wav,61.5,65.5,All of it is said here."
    )
    assert (found(run()), timed(out)) == ([], [(0, 4, None, "All of it is said here.")])


def test_a_duration_without_an_offset(talk, raw, out, run):
    append(
        raw / "manifest.json",
        json.dumps({"audio_filepath": "talk.wav", "duration": 1, "text": "Early."}),
    )
    assert (found(run()), timed(out)) == ([("no_text", "talk.wav")], [(0, 4, None, None)])
    append(
        raw / "manifest.json",
        json.dumps({"audio_filepath": "talk.wav", "offset": 1, "text": "And all the rest."}),
    )
    assert (found(run()), timed(out)) == (
        [],
        [(0, 1, None, "Early."), (1, 4, None, "And all the rest.")],
    )


def test_the_words_of_an_aligner_are_phrases_and_its_phones_nothing(talk, raw, out, run):
    words = [(0.5, 0.75, "we"), (0.75, 1, "go"), (1, 2, "sil"), (2, 2.5, "home")]
    phones = [(at / 10, at / 10 + 0.1 - 1e-9, "AH0") for at in range(5, 10)]
    save_grid(
        raw / "talk.TextGrid", {"ann - words": words, "ann - phones": phones, "tier 3": phones}
    )
    run()
    assert timed(out) == [(0.5, 1, "ann", "we go"), (2, 2.5, "ann", "home")]
    (raw / "talk.lab").write_text("We go, and go home.")
    assert (found(run()), timed(out)) == (
        [("unused_metadata", "talk.TextGrid")],
        [(0, 4, None, "We go, and go home.")],
    )


def test_two_tiers_with_the_same_times_are_asked_about(talk, raw, out, run):
    save_grid(
        raw / "talk.TextGrid",
        {"Dutch": [(0, 2, "Goede morgen")], "English": [(0, 2, "Good morning")]},
    )
    (finding,) = run().findings
    assert (finding.code, "cues.styles" in finding.message, timed(out)[0][3]) == (
        "unused_metadata",
        True,
        None,
    )
    run(cues={"styles": "Dutch"})
    assert timed(out)[0][::3] == (0, "Goede morgen")


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            "0,500000\t1,500000\tOne two\n\\\t100\t900\n2.0\t3.0\t3 more\n",
            [(0.5, 1.5, "One two"), (2, 3, "3 more")],
        ),
        ('0.5,1.5,"One, two"\n2.0,3.0,More', [(0.5, 1.5, "One, two"), (2, 3, "More")]),
        ("0,5;1,5;One two\n2,0;3,0;More", [(0.5, 1.5, "One two"), (2, 3, "More")]),
        ("# Exported\nfrom: x\n5.0E-01\t1.5\tOne two", [(0.5, 1.5, "One two")]),
        ("0 46797 She had your suit.\n", [(0, 4, "She had your suit.")]),
        ("20 30 people came along", [(0, 4, "20 30 people came along")]),
        ("10:15 to Paris\n11:30 to Rome", [(0, 4, "10:15 to Paris 11:30 to Rome")]),
        ("1 2 buckle my shoe\n3 4 knock", [(0, 4, "1 2 buckle my shoe 3 4 knock")]),
        ("0.5 1.5 litres of milk", [(0, 4, "0.5 1.5 litres of milk")]),
        ("10:30 is far too late", [(0, 4, "10:30 is far too late")]),
        ("[00:00.50] Sung first\n[00:02.00] and last", [(0, 4, "Sung first and last")]),
        ("0:00\nCopied from\n0:02\na web page", [(0, 4, "Copied from a web page")]),
        ("0 2000000 sil\n2000000 2500000 k\n2500000 3000000 o\n", None),
        ("0.000 0.080 k\n0.080 0.160 o\n0.160 0.250 N\n", None),
        ("0 2000000 xx^xx-sil+k=o/A:xx\n2000000 2500000 xx^sil-k+o=N/A:1\n", None),
        ("sil\nk\no\nN\nsil\n", None),
        ("#\n0.21 125 pau\n0.32 125 ao\n0.41 125 th\n", None),
        ("0.5\t1.5\t1\n2.0\t3.0\t2\n", None),
    ],
)
def test_phones_and_timestamps_are_never_a_transcript(content, wanted, talk, raw, out, run):
    (raw / "talk.lab").write_text(content)
    result = run()
    assert [(start, end, text) for start, end, _, text in timed(out)] == (wanted or [(0, 4, None)])
    assert found(result, "unused_metadata") == ([] if wanted else [("unused_metadata", "talk.lab")])


def test_labels_that_name_speakers_or_nothing(talk, raw, out, run):
    for labels, wanted in [
        (["SPEAKER_00", "SPEAKER_01"], [("SPEAKER_00", None), ("SPEAKER_01", None)]),
        (["Sound 1", "Sound 2"], [(None, None)] * 2),
        (["ANN: We go", "BO: Or stay"], [("ANN", "We go"), ("BO", "Or stay")]),
    ]:
        (raw / "talk.txt").write_text(f"0.0\t1.0\t{labels[0]}\n2.0\t3.0\t{labels[1]}\n")
        run()
        assert [row[2:] for row in timed(out)] == wanted


def test_tiers_that_annotate_the_text_are_no_speakers(talk, raw, out, run):
    tiers = {
        "text": [(1, 2, "We go now")],
        "speaker": [(1, 2, "Ann")],
        "contour": [(0, 3, "rising fall")],
    }
    save_grid(raw / "talk.TextGrid", tiers)
    assert (found(run()), timed(out)) == ([], [(1, 2, "Ann", "We go now")])


def test_a_sheet_with_units_in_its_header_and_a_channel(raw, out, run):
    both = soundfile.read(write(raw / "a.wav", noise(32000, channels=2)), dtype="int16")[0]
    append(
        raw / "metadata.csv",
        "File,Channel,Start (s),End (s),Text,Set",
        "a.wav,B,1,2,We go.,test-clean",
    )
    run()
    assert (manifest(out)[0]["split"], np.array_equal(clips(out)[0], both[16000:, 1])) == (
        "test",
        True,
    )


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

"""VITS's rules at both sides of their edges, in `normalize` and in `audit`."""

import json
import os
import zipfile
from pathlib import Path

import pytest

import audionorm
from tests import kit
from tests.kit import found, lines, manifest, noise, sources, write


def voice(raw, lengths, texts=None):
    """Files of these lengths with transcripts, and a list of them as a user would have it."""
    paths = [
        write(raw / f"u{index}.wav", noise(length, index), 22050)
        for index, length in enumerate(lengths)
    ]
    texts = texts or ["word " * (length // 9000) + "end" for length in lengths]
    Path("list.txt").write_text(
        "".join(f"{path}|{text}\n" for path, text in zip(paths, texts, strict=True)), "utf-8"
    )
    return paths


def vits(run, **settings):
    return run(**{"profile": "vits", "text": {"file": "list.txt"}, **settings})


def test_length_edges(raw, out, run):
    voice(raw, [8425, 8426, 256233, 256234, 20000])
    assert found(audionorm.audit("list.txt")) == [("too_short", "u0.wav"), ("too_long", "u3.wav")]
    assert vits(run).exit_code == 0
    assert [row["reason"] for row in sources(out).values()] == [
        "too_short",
        None,
        None,
        "too_long",
        None,
    ]
    assert audionorm.audit(out).findings == ()


def test_the_trainers_json_moves_the_edges(raw, out, run):
    data = {
        "sampling_rate": 22050,
        "hop_length": 512,
        "n_speakers": 0,
        "text_cleaners": ["cjke_cleaners2"],
        "cleaned_text": True,
    }
    Path("t.json").write_text(
        "\ufeff" + json.dumps({"train": {"segment_size": 20000}, "data": data}), "utf-8"
    )
    voice(raw, [19999, 20000, 512489, 512490], ["word", "word", "word " * 30, "word " * 30])
    assert found(audionorm.audit("list.txt", trainer={"config": "t.json"})) == [
        ("too_short", "u0.wav"),
        ("too_long", "u3.wav"),
    ]
    result = vits(run, trainer={"config": "t.json"})
    assert [row["source"] for row in manifest(out)] == ["u1.wav", "u2.wav"]
    assert result.next_steps[1].endswith("--text_cleaners cjke_cleaners2")
    with pytest.raises(
        audionorm.ConfigError, match=r"sample_rate is 16000, but data\.sampling_rate"
    ):
        vits(run, trainer={"config": "t.json"}, sample_rate=16000)
    Path("t.json").unlink()
    assert audionorm.verify(out).findings == ()


@pytest.mark.parametrize(("shortest", "codes"), [(77033, []), (77034, ["empty_bucket"])])
def test_the_first_bucket_needs_a_training_clip(raw, out, run, shortest, codes):
    voice(raw, [shortest, 90000, 90001])
    assert [code for code, _ in found(audionorm.audit("list.txt"))] == codes
    for seed in range(4):
        result = vits(run, split={"val": 2, "seed": seed})
        assert [code for code, _ in found(result, severity="error")] == codes
    assert vits(run, ignore=["empty_bucket"]).exit_code == 0


def test_text_edges(raw, out, run):
    voice(
        raw,
        [200000, 200000, 41 * 256, 41 * 256 - 1, 20000],
        ["a" * 190, "a" * 191, "b" * 20, "b" * 20, "ab?"],
    )
    exact = {"text": {"file": "list.txt", "cleaned": True}, "trainer": {"symbols": ["a", "b"]}}
    errors = [
        (finding.code, finding.line)
        for finding in audionorm.audit("list.txt", ignore="text_rate", **exact).findings
        if finding.severity == "error"
    ]
    assert errors == [("text_length", 2), ("text_length", 4), ("symbols", 5)]
    assert vits(run, ignore="text_rate", **exact).exit_code == 0
    assert [row["reason"] for row in sources(out).values()] == [
        None,
        "text_length",
        None,
        "text_length",
        "filtered",
    ]
    exact["trainer"] |= {"add_blank": False, "max_text_len": 191}
    assert vits(run, ignore="text_rate", **exact).details["decoded"] == 0
    assert len(manifest(out)) == 4


@pytest.mark.parametrize(("letter", "most"), [("a", 179), ("가", 95), ("あ", 82), ("中", 45)])
def test_an_estimate_on_raw_text_is_a_warning(raw, letter, most):
    voice(raw, [250000, 250000, 20000], [letter * most, letter * (most + 1), "a"])
    result = audionorm.audit("list.txt")
    assert [(finding.code, finding.severity, finding.line) for finding in result.findings] == [
        ("text_length", "warning", 2)
    ]


def test_formats_rates_and_names(raw):
    voice(raw, [20000] * 4)
    odd = [
        write(raw / "24.wav", noise(20000, 11), 22050, "PCM_24"),
        write(raw / "float.wav", noise(20000, 12), 22050, "FLOAT"),
        write(raw / "flac.wav", noise(20000, 13), 22050, format="FLAC"),
        write(raw / "rate.wav", noise(20000, 14), 44100),
        write(raw / "upper.WAV", noise(20000, 15), 22050),
        write(raw / "x.wavs/a.wav", noise(20000, 16), 22050),
    ]
    with open("list.txt", "a") as file:
        file.writelines(f"{path}|word\n" for path in [*odd, raw / "gone.wav"])
    for quick in (False, True):
        assert sorted(found(audionorm.audit("list.txt", quick=quick))) == [
            ("bad_name", "a.wav"),
            ("bad_name", "upper.WAV"),
            ("missing", "gone.wav"),
            ("sample_format", "24.wav"),
            ("sample_format", "flac.wav"),
            ("sample_format", "float.wav"),
            ("sample_rate", "rate.wav"),
        ]
    assert len(found(audionorm.audit("list.txt", sample_rate=44100), "sample_rate")) == 9


def test_rows_that_crash_the_loader(raw):
    a, b, c, d, e, f = voice(raw, [20000] * 6)
    Path("list.txt").write_text(
        f"\ufeff{a}|0|fine\r\n\r\n{b}|1|one|pipe\n{c}|2|big\n{d}|ann|name\n{e}|1|\n{f}|1|fine\n",
        "utf-8",
    )
    Path("val.txt").write_text("")
    result = audionorm.audit("list.txt", "val.txt", trainer={"n_speakers": 2})
    assert [(finding.code, finding.line) for finding in result.findings] == [
        ("bad_row", 1),
        ("bad_row", 2),
        ("bad_row", 3),
        ("speaker_id", 4),
        ("speaker_id", 5),
        ("too_few_clips", None),
        ("no_text", 6),
    ]


def test_the_same_audio_in_two_lists_is_leakage(raw):
    paths = voice(raw, [20000] * 3)
    Path("val.txt").write_text(f"{paths[1]}|again\n")
    result = audionorm.audit("list.txt", "val.txt")
    assert found(result) == [("leakage", "u1.wav")]
    assert result.exit_code == 1


def spectrogram(audio, bins):
    with zipfile.ZipFile(audio.with_suffix(".spec.pt"), "w") as archive:
        archive.writestr("x/data.pkl", "never read")
        archive.writestr("x/data/0", bytes(4 * bins * (20000 // 256)))


def test_stale_caches(raw, out, run):
    paths = voice(raw, [20000] * 3)
    for path, bins in zip(paths, (513, 513, 1025), strict=True):
        spectrogram(path, bins)
    os.utime(raw / "u1.spec.pt", (1, 1))
    assert found(audionorm.audit("list.txt")) == [
        ("stale_cache", "u1.spec.pt"),
        ("stale_cache", "u2.spec.pt"),
    ]

    vits(run)
    spectrogram(out / manifest(out)[0]["path"], 513)
    (out / "filelists/train.txt.cleaned").write_text(
        (out / "filelists/train.txt").read_text().replace("end", "ɛnd"), "utf-8"
    )
    assert (
        vits(run).findings == audionorm.verify(out).findings == audionorm.audit(out).findings == ()
    )
    assert [code for code, _ in found(vits(run, trainer={"filter_length": 2048}))] == [
        "stale_cache"
    ]
    voice(raw, [20000] * 5)
    assert found(vits(run)) == [("stale_cache", "train.txt.cleaned")]


def test_lists_keep_their_shape_whatever_the_text(raw, out, run):
    voice(raw, [30000] * 2)
    texts = ['a | b\nc\u2028d "e"', "plain"]
    Path("list.txt").write_text(
        "".join(
            json.dumps({"path": f"u{index}", "text": text}) + "\n"
            for index, text in enumerate(texts)
        )
    )
    result = vits(run, path_prefix="DUMMY1")
    rows = sorted(lines(out / "filelists/train.txt") + lines(out / "filelists/val.txt"))
    assert rows == [
        f"DUMMY1/{row['path']}|{text}"
        for row, text in zip(manifest(out), ['a b c d "e"', "plain"], strict=True)
    ]
    assert [row["text"] for row in manifest(out)] == texts
    assert "--text_index 1 --filelists DUMMY1/filelists/train.txt" in result.next_steps[1]
    assert audionorm.audit(out).findings == ()


def test_speaker_ids_stay_put(raw, out, run):
    def speakers(*names, **settings):
        Path("list.txt").write_text(
            "".join(f"u{index}|{names[index % len(names)]}|word\n" for index in range(6))
        )
        return vits(run, **settings), json.loads((out / "filelists/speakers.json").read_text())

    voice(raw, [20000] * 6)
    result, ids = speakers("zoe", "7", "max")
    assert ids == {"7": 7, "max": 8, "zoe": 9}
    assert result.findings == ()
    assert "n_speakers to 10" in result.next_steps[2]
    result, ids = speakers("zoe", "ann", "Zoë", speaker={"aliases": {"Zoë": "zoe"}})
    assert ids == {"7": 7, "max": 8, "zoe": 9, "ann": 10}
    assert result.details["decoded"] == 0
    assert found(result) == found(result, severity="warning") == [("speaker_id", "speakers.json")]
    assert {row.split("|")[1] for row in lines(out / "filelists/train.txt")} == {"9", "10"}
    assert speakers("zoe", "ann", trainer={"n_speakers": 11})[0].exit_code == 0
    assert found(speakers("zoe", "ann", trainer={"n_speakers": 10})[0], severity="error") == [
        ("speaker_id", "out")
    ]
    speakers("zoe", "ann", speaker={"names": ["ann"]})
    assert {row["speaker"] for row in manifest(out)} == {"ann"}


def test_an_edited_list_keeps_its_edits_and_gains_new_clips(raw, out, run):
    voice(raw, [20000] * 4)
    vits(run)
    train = out / "filelists/train.txt"
    ours = train.read_text()
    train.write_text(ours.replace(" end", " finis"))
    edited = train.read_text()
    assert found(vits(run)) == []
    voice(raw, [20000] * 6)
    assert found(vits(run), "edited_list") == []
    assert len(kit.lines(train)) == 5
    assert sum("finis" in row["text"] for row in manifest(out)) == 3
    run()
    assert list((out / "filelists").glob("*.txt")) == []
    assert [path.read_text() for path in out.glob("backups/*")] == [edited]


def test_ljspeech_passes_audit(out):
    result = audionorm.normalize(input=kit.real_data("corpus/ljspeech"), output=out, profile="vits")
    assert result.exit_code == 0
    assert dict(result.totals["splits"]) == {"train": 7, "val": 1}
    assert manifest(out)[1]["text"] == "in being comparatively modern."
    assert (
        audionorm.audit(
            out / "filelists/train.txt", out / "filelists/val.txt", profile="vits"
        ).findings
        == ()
    )


def test_digits_as_six_speakers_pass_audit(out):
    folder, words = (
        kit.real_data("corpus/digits"),
        "zero one two three four five six seven eight nine",
    )
    rows = [
        f"{path}|{path.parent.name}|{words.split()[int(path.name[0])]}\n"
        for path in folder.rglob("*.wav")
    ]
    Path("list.txt").write_text("".join(rows))
    result = audionorm.normalize(
        input=folder, output=out, profile="vits", text={"file": "list.txt"}
    )
    assert result.exit_code == 0
    assert result.totals["clips"] == 74
    assert result.totals["speakers"] == 6
    assert {row.split("|")[1] for row in lines(out / "filelists/train.txt")} == set("012345")
    assert (
        audionorm.audit(
            out / "filelists/train.txt", out / "filelists/val.txt", profile="vits"
        ).exit_code
        == 0
    )


def test_lists_follow_new_clips_and_missing_or_moved_ones_are_errors(raw, out, run):
    voice(raw, [20000] * 4)
    vits(run)
    train = out / "filelists/train.txt"
    train.write_text(train.read_text().replace(" end", " finis"))
    for result in (vits(run, loudness={"peak_db": -3}), audionorm.verify(out)):
        assert found(result, severity="error") == []
    assert all(Path(row.split("|")[0]).is_file() for row in lines(train))
    train.unlink()
    assert audionorm.verify(out).exit_code == audionorm.audit(out).exit_code == 1
    assert vits(run).findings == ()

    moved = out.rename("moved")
    assert "Run `audionorm normalize`" in audionorm.verify(moved).notes[0]
    assert found(audionorm.audit(moved)) == [("missing", "filelists")]
    assert vits(run, output=moved).details["decoded"] == 0
    assert audionorm.audit(moved).findings == ()


def test_numbered_speakers_can_be_chosen_left_unnamed_or_merged(raw, out, run):
    voice(raw, [20000] * 6)
    Path("list.txt").write_text("".join(f"u{index}|{index % 3}|word\n" for index in range(6)))
    vits(run, speaker={"names": ["1", "2"]})
    assert [row["source"] for row in manifest(out)] == ["u1.wav", "u2.wav", "u4.wav", "u5.wav"]
    Path("list.txt").write_text(Path("list.txt").read_text().replace("u0|0|", "u0||"))
    for result in (vits(run), audionorm.verify(out)):
        assert found(result, severity="error") == [("speaker_id", "out")]
    assert vits(run, speaker={"by": "none"}).exit_code == 0
    assert lines(out / "filelists/val.txt")[0].count("|") == 1


def test_of_two_duplicates_the_usable_one_is_kept(raw, out, run):
    first, second = voice(raw, [20000] * 2, ["a" * 200, "fine"])
    second.write_bytes(first.read_bytes())
    vits(run, duplicates="drop", chunk={"mode": "none"})  # So the long text is not aligned.
    assert [row["text"] for row in manifest(out)] == ["fine"]

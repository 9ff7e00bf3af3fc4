"""The lists of Sphinx, Lhotse and diarizers are known by what they hold."""

import json

import pytest

import audionorm
from audionorm.metadata.lists.formats import known_format, open_list
from audionorm.metadata.lists.listing import ListFile
from tests.imitations import append
from tests.kit import fill, manifest

RECORDING = {
    "id": "a",
    "duration": 9,
    "sources": [{"type": "file", "channels": [0], "source": "a.wav"}],
}
SUPERVISION = {"recording_id": "a", "start": 1, "duration": 2, "channel": 0, "text": "We go."}
CUTS = [{"start": 3, "duration": 5, "recording": RECORDING, "supervisions": [SUPERVISION]}]


def rows_of(path):
    return list(open_list(ListFile(path=str(path))).rows)


def rttm(*turns, audio="talk"):
    lines = (
        f"SPEAKER {audio} 1 {start} {end - start} <NA> <NA> {name} <NA> <NA>\n"
        for start, end, name in turns
    )
    return "".join(lines)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (rttm((0.5, 2, "ann")), "rttm"),
        ("talk A ann 0.5 2 we go", "stm"),
        ("<s> WE GO </s> (a01)", "sphinx"),
        ('( a01 "We go." )', "festival"),
        (json.dumps(CUTS, indent=1), "lhotse"),
        (json.dumps({"audios": [{"segments": [{"text_tn": "GO"}]}]}), "gigaspeech"),
        ("a.wav|We go (laughs)", None),
        ("a.wav We go (1984)", None),
        ("a01 I saw 20 30 cats", None),
        (json.dumps([{"path": "a.wav", "text": "We go.", "sources": "radio"}]), None),
    ],
)
def test_a_format_is_known_under_any_name(content, name, tmp_path):
    (tmp_path / "data").write_text(content)
    assert known_format(ListFile(path=str(tmp_path / "data"))) == name


@pytest.mark.parametrize(
    ("turns", "alone"),
    [
        ([(0, 3, "ann"), (2, 5, "bo")], [(0, 2, "ann"), (3, 5, "bo")]),
        ([(0, 9, "ann"), (4, 5, "bo")], [(0, 4, "ann"), (5, 9, "ann")]),
        ([(2, 5, "ann"), (0, 3, "ann"), (6, 7, "ann")], [(0, 5, "ann"), (6, 7, "ann")]),
        ([(0, 1, "ann"), (1, 2, "bo")], [(0, 1, "ann"), (1, 2, "bo")]),
        ([(0, 2, "ann"), (0.125, 4, "bo"), (5, 5, "cy")], [(2, 4, "bo")]),
    ],
)
def test_a_speaker_gets_only_what_nobody_else_speaks_over(turns, alone, tmp_path):
    (tmp_path / "a.rttm").write_text(rttm(*turns))
    assert [(row.start, row.end, row.speaker) for row in rows_of(tmp_path / "a.rttm")] == alone


@pytest.mark.parametrize(
    ("settings", "speakers"),
    [
        ({}, ["f000-SPEAKER_00", "MEE009", "f001-SPEAKER_00", "MEE009"]),
        ({"speaker": {"aliases": {"SPEAKER_00": "ann"}}}, ["ann", "MEE009"] * 2),
    ],
)
def test_a_diarizers_first_speaker_is_another_person_in_each_recording(
    settings, speakers, raw, out, run
):
    fill(raw, 2, frames=32000)
    turns = [rttm((0, 1, "SPEAKER_00"), (1, 2, "MEE009"), audio=name) for name in ("f000", "f001")]
    (raw / "turns").write_text("".join(turns))
    run(text={"file": raw / "turns"}, **settings)
    assert [row["speaker"] for row in manifest(out)] == speakers


def test_an_rttm_that_names_no_recording_is_about_the_one_of_its_name(tmp_path):
    (tmp_path / "talk.rttm").write_text(rttm((0, 1, "ann"), audio="waveform"))
    file = ListFile(path=str(tmp_path / "talk.rttm"), is_known_audio=lambda name: name == "talk")
    assert [row.audio for row in open_list(file).rows] == ["talk"]


def test_sphinx_takes_the_folder_of_each_id_from_its_fileids(tmp_path):
    append(tmp_path / "a.transcription", "<s> WE(2) GO </s> (s1)", "OR ++NOISE++ STAY (s1)")
    append(tmp_path / "a.fileids", "ann/s1", "bo/s1")
    rows = rows_of(tmp_path / "a.transcription")
    assert [(row.audio, row.text) for row in rows] == [("ann/s1", "WE GO"), ("bo/s1", "OR STAY")]


def test_lhotse_is_read_from_plain_json(tmp_path):
    for name, objects in (
        ("cuts", CUTS),
        ("supervisions", [SUPERVISION]),
        ("recordings", [RECORDING]),
    ):
        (tmp_path / f"{name}.json").write_text(json.dumps(objects))
    rows = [*rows_of(tmp_path / "cuts.json"), *rows_of(tmp_path / "supervisions.json")]
    assert [(row.audio, row.start, row.end) for row in rows] == [("a.wav", 4, 6), ("a.wav", 1, 3)]


@pytest.mark.parametrize("name", ["kaldi", "lhotse"])
def test_an_export_gives_its_labels_and_captions_back(name, raw, out, run, tmp_path):
    fill(raw, 1)
    (raw / "sounds.csv").write_text("file,label,caption\nf000.wav,dog,A dog barks.\n")
    run()
    audionorm.export(out, format=name, to=tmp_path / "export")
    result = run(input=tmp_path / "export", output=tmp_path / "again")
    (row,) = manifest(tmp_path / "again")
    assert (list(row["labels"]), row["caption"]) == (["dog"], "A dog barks.")
    assert result.exit_code == 0

"""Each list gets one decision about its format and columns, or a message that says what is in doubt."""

import csv
import gzip
import io
import json
from pathlib import Path

import pytest

import audionorm
from audionorm.core.findings import Finding
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from tests import kit
from tests.imitations import append
from tests.kit import fill, found, manifest

IDS = {"a1", "b2", "c3", "0", "1", "take 1", "take 2"}


def read(text, encoding="utf-8", **options):
    Path("list").write_bytes(text.encode(encoding))
    rows = open_list(ListFile(path="list", is_known_audio=IDS.__contains__, **options)).rows
    return [
        (row.code, row.line) if isinstance(row, Finding) else (row.audio, row.speaker, row.text)
        for row in rows
    ]


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("a1|Turn it on.|0\nb2|Turn it off.|1", ("b2", "1", "Turn it off.")),
        ("a1|Turn it on.|1.0", ("a1", "1", "Turn it on.")),
        ("a1|yes|0\nb2|no|0", ("b2", "0", "no")),
        ("0|Turn on lights|turn on lights\n1|Play Music|play music", ("1", None, "play music")),
        ("a1|old man|yes\nb2|old man|no", ("b2", "old man", "no")),
        (
            "a1|ずんだもんちゃん|はい\nb2|ずんだもんちゃん|いいえ",
            ("b2", "ずんだもんちゃん", "いいえ"),
        ),
        ("a1|Jan de Vries|Hello there.", ("a1", "Jan de Vries", "Hello there.")),
        ("a1|ann|1.50\nb2|ann|2.50", ("b2", "ann", "2.50")),
        ("a1|ann|0\nb2|ann|1\nc3|bo|2", ("c3", "bo", "2")),
        ("a1|Say it again.|0\nb2|Say it again.|1", ("b2", "1", "Say it again.")),
        ("a1|$5.|five dollars.", ("a1", None, "five dollars.")),
        ("a1|10:30\nb2|3.50\nc3|Noon.", ("c3", None, "Noon.")),
        ("file,text,from,to\na1,Hello there.,en,de", ("a1", None, "Hello there.")),
        ("a1|Hi|hi\nb2|Bye|bye", ("b2", None, "bye")),
        (
            "a1|Ann Lee|Hello there.\nb2|Dr. Bo Li|Fine, thanks.",
            ("b2", "Dr. Bo Li", "Fine, thanks."),
        ),
        ("a1|We see Mr. X.|We see Mister X.|3", ("a1", "3", "We see Mister X.")),
        ("a1|It is late.|ann|en", ("a1", "ann", "It is late.")),
        ("a1|2.41|It is late.", ("a1", None, "It is late.")),
        ("a1|It is late.|\nb2|So it is.|", ("b2", None, "So it is.")),
        ("ann|a1.wav|It is late.", ("a1.wav", "ann", "It is late.")),
        (
            "a1|花子|今日はいい天気ですね\nb2|太郎|そうですね本当に",
            ("b2", "太郎", "そうですね本当に"),
        ),
        (
            "a1|We mix images, audio, text, and video\nb2|Yes, we do, all day",
            ("b2", None, "Yes, we do, all day"),
        ),
        (
            "a1 We mix images, audio, text, video\nb2 Yes, we do, all day",
            ("b2", None, "Yes, we do, all day"),
        ),
        ("a1\tleft | right\nb2\tup | down", ("b2", None, "up | down")),
        ("a1.wav,left|right\nb2.wav,up|down", ("b2.wav", None, "up|down")),
        ("a1  At 10:30, go\nb2\tor: stay", ("b2", None, "or: stay")),
        ("a1:At 10:30 we go\nb2: or stay", ("b2", None, "or stay")),
        ("C:\\x\\a1.wav: We go\nC:\\x\\b2.wav: or stay", ("C:\\x\\b2.wav", None, "or stay")),
        ("take 1,We go\ntake 2,or stay", ("take 2", None, "or stay")),
        ("a1.wav,Well, we go\nb2.wav,Yes, it costs 1,000", ("b2.wav", None, "Yes, it costs 1,000")),
        ("a1;ann;We go, then.\nb2;ann;Or stay.", ("b2", "ann", "Or stay.")),
        ('( a1 "We go." )\n( b2 "Or \\"stay\\"." )', ("b2", None, 'Or "stay".')),
        ("# id|text\na1|We go.", ("a1", None, "We go.")),
        (
            "Nr;Datei;Satz\n1;a1.wav;Wir gehen.\n2;b2.wav;Wir bleiben.",
            ("b2.wav", None, "Wir bleiben."),
        ),
        ("ID,Voice File,Text\n7,a1.wav,We go.\n8,b2.wav,Or stay.", ("b2.wav", None, "Or stay.")),
        ("Take list\n\nsentence,file\nWe go.,a1\nOr stay.,b2", ("b2", None, "Or stay.")),
        ("id,Clip,text\n1,b2.wav,We go.\n0,a1.wav,Or stay.", ("a1.wav", None, "Or stay.")),
        ("file,text,,\na1,We go,,\nb2,Well, yes, we do", ("b2", None, "Well, yes, we do")),
        ("a1,We go,,\nb2,Well, yes, we do\nc3,No, sir,", ("c3", None, "No, sir")),
        ("a1|We go; or stay;\nb2|Yes;;", ("b2", None, "Yes")),
        ("a1 - We go now\nb2 - Or stay", ("b2", None, "Or stay")),
        ("a1：今天天气很好", ("a1", None, "今天天气很好")),
        ("0|a1.wav|We go.\n1|b2.wav|Or stay.", ("b2.wav", None, "Or stay.")),
        ("a1|\nb2|\nc3|1|Typed.", ("c3", "1", "Typed.")),
        ("音频,说话人,文本,备注\na1.wav,小明,你好,这条录音背景有噪音", ("a1.wav", "小明", "你好")),
        ("id,speaker,text,normalized_text\na1,N/A,We go.,", ("a1", None, "We go.")),
        ("file_name,description\na1.wav,A dog barks twice.", ("a1.wav", None, None)),
        ('{"a1": "We go.", "b2": {"text": "Or stay."}}', ("b2", None, "Or stay.")),
        (
            '[\n {"audio": {"path": "a1"}, "sentence": "We go.", "speaker_id": 4}\n]',
            ("a1", "4", "We go."),
        ),
    ],
)
def test_what_a_list_holds_decides_its_columns(text, last_row):
    rows = read(text)
    assert rows[-1] == last_row
    assert [row for row in rows if len(row) == 2] == []
    assert all(Path(row[0].replace("\\", "/")).stem in IDS for row in rows)


@pytest.mark.parametrize(
    ("text", "columns", "last_text"),
    [
        (
            "a1|Good morning to you.|Bonjour, mon ami !",
            ["path", "text", "skip"],
            "Good morning to you.",
        ),
        ("a1|hello|ann\nb2|world|ann", ["path", "text", "speaker"], "world"),
        ("a1|ann|1234\nb2|bo|5678", ["path", "speaker", "text"], "5678"),
        ("a1|3.25\nb2|1.50", ["path", "text"], "1.50"),
        ("a1,0.5,2.5,We go now.", ["path", "start", "end", "text"], "We go now."),
        ("a1 0.5 2.5 We go now.", ["path", "start", "end", "text"], "We go now."),
        ("Voice File,English,French\na1.wav,We go now.,On y va.", {"text": "French"}, "On y va."),
        ("file,ja,en\na1,はい,Yes that is so\nb2,いいえ,No it is not", {"text": "ja"}, "いいえ"),
    ],
)
def test_an_ambiguous_list_is_refused_until_its_columns_are_given(text, columns, last_text):
    with pytest.raises(audionorm.ConfigError, match=r"more than one way.*text\.columns"):
        read(text)
    assert read(text, columns=columns)[-1][2] == last_text


ROWS = [("a1", '"Well," she said; then left.'), ("b2", "Café, s'il vous plaît."), ("c3", "Plain")]
PLAIN = {
    "spaces": "".join(f"{name} {text}\n" for name, text in ROWS),
    "colons": "".join(f"{name}:{text}\n" for name, text in ROWS),
    "pipes": "".join(f"{name}|{text}\n" for name, text in ROWS),
    "festival": "".join(
        f"( {name} {json.dumps(text, ensure_ascii=False)} )\n" for name, text in ROWS
    ),
    "jsonl": "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in ROWS),
    "json": json.dumps([{"id": name, "text": text} for name, text in ROWS], indent=2),
}


def sheet(rows, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=mark).writerows(rows)
    return text.getvalue()


SAVED = PLAIN | {
    f"{mark!r} with {header}": sheet([*header, *ROWS, ("", "")], mark)
    for mark in ",;\t"
    for header in ([], [("File", "Text")], [("My lines", ""), ("", ""), ("Datei", "Satz")])
}
SAVED |= {
    f"{name} in one cell": sheet(zip(PLAIN[name].splitlines()), ",")
    for name in ("spaces", "colons")
}


@pytest.mark.parametrize("name", SAVED)
def test_a_list_reads_the_same_from_spreadsheets_and_windows_editors(name):
    text = SAVED[name].replace("\r\n", "\n")
    for encoding, end in [
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-8", "\r"),
    ]:
        assert read(text.replace("\n", end), encoding) == [
            (name, None, said) for name, said in ROWS
        ]
    if not text.isascii():
        with pytest.raises(audionorm.ConfigError, match=r"text\.encoding"):
            read(text, "cp1252")


def test_an_unknown_format_is_refused(raw, run):
    fill(raw, 1)
    with pytest.raises(audionorm.ConfigError, match=r"text\.format.*Did you mean kaldi"):
        run(text={"format": "kaldy"})


def test_the_decision_is_shown_and_can_be_overridden(raw, out, run):
    fill(raw, 2)
    append(raw / "metadata.csv", "f000|left right", "f001|up down")
    done = kit.cli("normalize", "-i", raw, "-o", out)
    assert "raw/metadata.csv as pipes (path, text): 2 rows" in done.stderr
    append("sheet.csv", "Voice File,English,French,Mood", "f000.wav,We go now.,On y va.,calm")
    run(
        **{
            "text.file": "sheet.csv",
            "text.columns.path": "voice file",
            "text.columns.text": "French",
        }
    )
    assert manifest(out)[0]["text"] == "On y va."
    assert manifest(out)[0]["extra"] == {"English": "We go now.", "Mood": "calm"}
    append("odd.txt", "f000 a|b")
    run(text={"file": "odd.txt", "format": "spaces"})
    assert manifest(out)[0]["text"] == "a|b"


def test_an_ambiguous_list_that_was_found_gives_no_text(raw, out, run):
    fill(raw, 1)
    append(raw / "metadata.csv", "f000|Good morning to you.|Bonjour, mon ami !")
    (finding,) = run().findings
    assert finding.code == "unused_metadata"
    assert "text.columns" in finding.message
    assert manifest(out)[0]["text"] is None


def test_two_found_lists_that_disagree_give_no_text(raw, out, run):
    fill(raw, 1)
    append(raw / "transcripts.txt", "f000 One thing.")
    append(raw / "train.csv", "f000.wav,Another thing.")
    assert [code for code, _ in found(run())] == ["unused_metadata", "no_text"]
    assert manifest(out)[0]["text"] is None


def test_the_list_beside_a_folder_of_wavs_is_found(raw, out, run):
    fill(raw / "wavs", 8)
    append(raw / "metadata.csv", *(f"f00{index}|Some words.|{24000 + index}" for index in range(8)))
    assert found(run(input=raw / "wavs")) == []
    assert manifest(out)[0]["text"] == "Some words."


def test_single_words_in_a_splits_list_are_classes(raw, out, run):
    fill(raw, 2)
    append(raw / "train.csv", "f000.wav,dog")
    append(raw / "test.csv", "f001.wav,cat")
    assert found(run()) == []
    assert [(row["text"], row["extra"]["label"], row["split"]) for row in manifest(out)] == [
        (None, "dog", "train"),
        (None, "cat", "test"),
    ]


def test_globs_name_lists_and_text_files(raw, out, run):
    for index, who in enumerate(["ann", "bo"]):
        fill(raw / who, 2, seed=2 * index)
        append(raw / f"{who}/lines.dat", f"f000 By {who}.")
        append(f"texts/{who}/f001.txt", f"Also {who}.")
    run(text={"file": [raw / "*/lines.dat", "texts/**/*.txt"]})
    assert sorted((row["source"][:2], row["text"]) for row in manifest(out)) == [
        ("an", "Also ann."),
        ("an", "By ann."),
        ("bo", "Also bo."),
        ("bo", "By bo."),
    ]
    with pytest.raises(audionorm.ConfigError, match="matches no file"):
        run(text={"file": "texts/*.csv"})


@pytest.mark.parametrize("settings", [{"include": "*0.wav"}, {"input_list": "names.txt"}])
def test_choosing_audio_hides_no_metadata_and_reports_no_row(settings, raw, out, run):
    fill(raw / "ann/wavs", 2)
    append(raw / "ann/metadata.csv", "f000|Kept.", "f001|Left out.")
    append("names.txt", "ann/wavs/f000.wav")
    assert found(run(**settings)) == []
    assert [row["text"] for row in manifest(out)] == ["Kept."]


def test_an_audit_of_a_folder_finds_its_lists(raw):
    fill(raw / "wavs", 3)
    append(raw / "filelists/train.txt", "wavs/f000.wav|0|We go [door].", "wavs/gone.wav|0|Where?")
    append(
        raw / "filelists/val.txt",
        "wavs/f000.wav|0|We go [door].",
        "wavs/f001.wav|x|" + "Long. " * 20,
    )
    result = audionorm.audit(raw)
    assert set(found(result)) == {
        ("missing", "train.txt"),
        ("leakage", "train.txt"),
        ("markup", "f000.wav"),
        ("text_rate", "f001.wav"),
    }
    assert result.exit_code == 1
    assert len(result.details["recognized"]) == 1
    assert ("speaker_id", "val.txt") in found(
        audionorm.audit(raw, profile="vits"), severity="error"
    )


def test_a_list_past_a_limit_is_refused():
    with pytest.raises(audionorm.ConfigError, match="1,000 columns"):
        read("a1" + "|x" * 1000)
    Path("big.gz").write_bytes(gzip.compress(b"a" * 2**16))
    with pytest.raises(audionorm.ConfigError, match="unpacks to over"):
        audionorm.core.text_files.read_text("big.gz", limit=2**12)


def test_a_format_that_is_set_for_no_list_is_reported(raw, run):
    kit.fill(raw, 1)
    assert kit.found(run(text={"format": "festival"}), "unused_metadata") == [
        ("unused_metadata", "raw")
    ]


def test_an_object_with_no_values_is_a_row_that_names_no_audio():
    Path("rows.jsonl").write_text('{"audio": "a.wav", "text": "Hi."}\n{}\n{"audio": null}\n')
    row, *faults = open_list(ListFile(path="rows.jsonl")).rows
    assert row.text == "Hi."
    assert [(fault.code, fault.line) for fault in faults] == [("bad_row", 2), ("bad_row", 3)]

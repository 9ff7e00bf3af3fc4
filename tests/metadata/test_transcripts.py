"""Every list format, saved in every way, and matching rows to files."""

import csv
import io
import json
from pathlib import Path

import pytest

import audionorm
from audionorm.core.findings import Finding
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.match import PathMatcher
from tests.kit import fill, found, manifest, noise, sources, write

ROWS = [
    ("a.wav", "ann", '"Well," she said; then left.'),
    ("b.wav", "bo", 'A 5" nail, naïve 日本語.'),
    ("c.wav", "ann", '"Unclosed quote'),
]


def table(mark, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=mark, quoting=quoting, lineterminator="\n").writerows(
        [("File Name", "Speaker", "Text"), *ROWS]
    )
    return text.getvalue()


def each(pattern):
    return "".join(pattern.format(*row) + "\n" for row in ROWS)


FORMATS = {
    "two columns": (each("{0}|{2}"), False),
    "speakers": (each("{0}|{1}|{2}"), True),
    "ljspeech": (each("{0}|No. 1: {2}|{2}"), False),
    "gpt-sovits": (each("{0}|{1}|EN|{2}"), True),
    "tabs": (each("{0}\t{2}"), False),
    "one cell to a row": (
        "".join('"' + line.replace('"', '""') + '"\n' for line in each("{0}|{2}").splitlines()),
        False,
    ),
    "csv": (table(","), True),
    "csv, all quoted": (table(",", csv.QUOTE_ALL), True),
    "semicolons": ("sep=;\n" + table(";") + ";;\n", True),
    "common voice": (
        "client_id\tpath\tsentence_id\tsentence\tup_votes\n" + each("{1}\t{0}\tf00\t{2}\t2"),
        True,
    ),
    "jsonl": (
        "".join(
            json.dumps({"audio_filepath": p, "speaker": s, "text": t, "duration": 1.5}) + "\n"
            for p, s, t in ROWS
        ),
        True,
    ),
}


def read(text, encoding="utf-8", setting="utf-8", columns=()):
    Path("list").write_bytes(text.encode(encoding))
    return [
        (row.code, row.line) if isinstance(row, Finding) else (row.audio, row.speaker, row.text)
        for row in open_list(ListFile(path="list", encoding=setting, columns=columns)).rows
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_a_list_reads_the_same_however_it_was_saved(name):
    text, has_speakers = FORMATS[name]
    wanted = [(path, speaker if has_speakers else None, said) for path, speaker, said in ROWS]
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        for end in ("\n", "\r\n", "\r", "\r\n\r\n"):
            assert read(text.replace("\n", end), encoding) == wanted
    assert read(text.rstrip()) == wanted


def test_a_stray_quote_merges_no_rows_but_a_cell_may_span_lines():
    text = (
        'path,text\na.wav,"open\nb.wav,plain\nc.wav,close"\nd.wav,"two\nlines, here"\ne.wav,x,y\n'
    )
    *rows, last = read(text)
    assert [row[2] for row in rows] == ['"open', "plain", 'close"', "two\nlines, here"]
    assert last == ("bad_row", 7)


def test_a_pipe_list_that_a_spreadsheet_split_at_its_commas():
    text = 'a|One, two, three.\n"b|""Yes",""" she said.",\nc|Plain.,,\n,,\n'
    assert [row[2] for row in read(text)] == ["One, two, three.", '"Yes," she said.', "Plain."]


def test_columns_of_no_known_list_are_asked_for():
    with pytest.raises(audionorm.ConfigError, match=r"text\.columns"):
        read("a|ann|Some words.|remark\n")


def test_a_legacy_encoding_is_asked_for_not_guessed():
    with pytest.raises(audionorm.ConfigError, match=r"line 2.*text\.encoding"):
        read("a|ok\nb|こんにちは\n", "cp932")
    assert read("b|こんにちは\n", "cp932", "cp932") == [("b", None, "こんにちは")]


@pytest.mark.parametrize("text", ["a|café", "a|£5\n", "a|Olá, não é?\nb|déjà vu\n"])
def test_legacy_bytes_are_never_taken_for_utf_16_nor_utf_8_for_legacy(text):
    with pytest.raises(audionorm.ConfigError, match=r"text\.encoding"):
        read(text, "cp1252")
    assert read(text, "utf-8", "cp1252") == read(text, "cp1252", "cp1252") == read(text)


def test_an_extra_pipe_is_reported_and_columns_settle_it():
    text = "a|one\nb|two|three\nc|four\n"
    assert read(text)[1] == ("bad_row", 2)
    assert read(text, columns=("path", "text"))[1] == ("b", None, "two|three")


@pytest.mark.parametrize(
    ("named", "wanted"),
    [
        ("unique", ["/d/x/unique.flac"]),
        ("C:\\old\\UNIQUE.wav", ["/d/x/unique.flac"]),
        ("caf\u00e9.wav", ["/d/x/cafe\u0301.wav"]),
        ("take.1", ["/d/x/take.1.wav"]),
        ("DUMMY/y/001.mp3", ["/d/y/001.wav"]),
        ("001", ["/d/x/001.wav", "/d/y/001.wav"]),
        ("both.mp3", ["/d/y/both.mp3"]),
        ("y/unique.wav", []),
        ("absent", []),
    ],
)
def test_matching(named, wanted):
    files = [
        "x/unique.flac",
        "x/cafe\u0301.wav",
        "x/take.1.wav",
        "x/take.wav",
        "x/001.wav",
        "y/001.wav",
        "y/both.wav",
        "y/both.mp3",
    ]
    assert PathMatcher([f"/d/{name}" for name in files]).find(named, "/lists/a.txt")[0] == wanted


def test_text_is_found_unasked_and_what_is_left_over_is_reported(raw, out, run):
    for at, name in enumerate(
        ["wavs/a", "wavs/b", "wavs/c", "wavs/d", "set2/wavs/a", "x/e", "y/e"]
    ):
        write(raw / f"{name}.wav", noise(16000, at))
    (raw / "metadata.csv").write_text("a|from the list\nzz|no audio\ne|which one\n")
    (raw / "set2/metadata.csv").write_text("a|from the other list\n")
    (raw / "wavs/b.TXT").write_text("beside\r\nit\r\n", "utf-16")
    (raw / "wavs/c.lab").write_text("a label")
    result = run(text={"required": True})
    assert {row["source"]: row["text"] for row in manifest(out)} == {
        "wavs/a.wav": "from the list",
        "set2/wavs/a.wav": "from the other list",
        "wavs/b.wav": "beside it",
        "wavs/c.wav": "a label",
    }
    assert [(each.code, each.line) for each in result.findings[:2]] == [
        ("missing", 2),
        ("bad_row", 3),
    ]
    assert found(result, "no_text") == [
        ("no_text", "d.wav"),
        ("no_text", "e.wav"),
        ("no_text", "e.wav"),
    ]
    assert (sources(out)["wavs/d.wav"]["reason"], sources(out)["wavs/d.wav"]["codec"]) == (
        "no_text",
        None,
    )


def test_a_cut_file_does_not_pass_its_transcript_to_its_clips(raw, out, run):
    fill(raw, 1, 32000)
    (raw / "f000.txt").write_text("all of it")
    assert found(run(chunk={"seconds": 1})) == [("no_text", "f000.wav")]
    assert [row["text"] for row in manifest(out)] == [None, None]
    run(profile="vits", chunk={"seconds": 1})
    assert [row["text"] for row in manifest(out)] == ["all of it"]


def test_a_row_without_its_audio_does_not_pass_to_a_namesake(raw, out, run):
    for at, name in enumerate(["b/001", "bob/002"]):
        write(raw / f"{name}.wav", noise(16000, at))
    write(raw / "a/003.wav", noise(16000, 3))
    for folder in "ab":
        (raw / folder / "metadata.csv").write_text(f"001|text of {folder}\n")
    (raw / "bob/002.txt").write_text("his own")
    Path("list.txt").write_text("ann/002.wav|ann|hers\n")
    result = run(text={"file": "list.txt"})
    assert [(row["text"], row["speaker"]) for row in manifest(out)] == [
        ("text of b", None),
        ("his own", None),
        (None, None),
    ]
    assert (result.findings[0].code, result.findings[0].path) == (
        "missing",
        str(raw / "a/metadata.csv"),
    )


def test_salvaged_audio_does_not_get_the_whole_transcript(raw, out, run):
    (path,) = fill(raw, 1, 64000)
    path.with_suffix(".txt").write_text("all that was said")
    path.write_bytes(path.read_bytes()[:50000])
    assert ("no_text", "f000.wav") in found(run(on_damage="salvage"))
    assert manifest(out)[0]["text"] is None


def test_a_text_as_a_printed_page_has_it(raw, out, run):
    page = "A well-known typo-\ngraphy is in\n\n17\n\ncasting, and well-\nknown in\n1465\ntoo."
    write(raw / "a.wav", noise(80000)).with_suffix(".txt").write_text(page)
    run()
    assert (
        manifest(out)[0]["text"]
        == "A well-known typography is in casting, and well-known in 1465 too."
    )

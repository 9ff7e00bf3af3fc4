"""A list of transcripts reads the same in every encoding, and from a spreadsheet."""

import csv
import io
import json
from pathlib import Path

import pytest

import audionorm
from audionorm.core.findings import Finding
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile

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


def rows_as(pattern):
    return "".join(pattern.format(*row) + "\n" for row in ROWS)


FORMATS = {
    "two columns": (rows_as("{0}|{2}"), False),
    "speakers": (rows_as("{0}|{1}|{2}"), True),
    "ljspeech": (rows_as("{0}|No. 1: {2}|{2}"), False),
    "gpt-sovits": (rows_as("{0}|{1}|EN|{2}"), True),
    "tabs": (rows_as("{0}\t{2}"), False),
    "one cell to a row": (
        "".join('"' + line.replace('"', '""') + '"\n' for line in rows_as("{0}|{2}").splitlines()),
        False,
    ),
    "csv": (table(","), True),
    "csv, all quoted": (table(",", csv.QUOTE_ALL), True),
    "semicolons": ("sep=;\n" + table(";") + ";;\n", True),
    "common voice": (
        "client_id\tpath\tsentence_id\tsentence\tup_votes\n" + rows_as("{1}\t{0}\tf00\t{2}\t2"),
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
        read("a|ann|Some words.|studio\n")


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

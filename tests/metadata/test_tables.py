"""The columns of a table are known by header and by content: texts, labels, captions and times."""

import json

import pytest

from tests.kit import noise, write
from tests.metadata.described import describe

AUDIO = {"u1.wav": "", "u2.wav": "", "u3.wav": ""}


def table(pattern, cells, header=""):
    return header + "".join(pattern.format(f"u{n}", cell) + "\n" for n, cell in enumerate(cells, 1))


CLASSES = ["dog", "cat", "dog"]
WORDS = ["yes", "no", "stop"]
CAPTIONS = ["A dog barks at night.", "Rain falls on a roof.", "Slow music on a piano."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.csv", table("{}.wav,7,{}", CLASSES, "file,classID,class\n")),
        ("x.csv", table("{}.wav,{}", CLASSES, "file,animal\n")),
        ("x.csv", table("{}.wav,\"['{}']\"", CLASSES, "fname,tags\n")),
        ("x.txt", table("{}.wav {}", CLASSES)),
        ("x.txt", table("{0}.wav\t{1}\tplace-{0}", CLASSES)),
        ("x.txt", table("spk_1 {}.wav - {}", CLASSES)),
        ("x.csv", "file,cat,dog,owl\nu1,0,1,0\nu2,1,0,0\nu3,0,1,0\n"),
        ("labels.txt", table("{}|{}", CLASSES)),
        ("x.json", json.dumps({"u1": "dog", "u2": "cat", "u3": "dog"})),
    ],
)
def test_classes_become_labels_and_never_speech(name, content):
    described = describe(AUDIO | {name: content})
    assert described.wholes("labels") == [(label,) for label in CLASSES]
    assert described.wholes("text") == [None] * 3


@pytest.mark.parametrize(
    ("name", "content", "needs_text"),
    [
        ("metadata.csv", table("{}|{}", WORDS), False),
        ("transcripts.tsv", table("{}\t{}", WORDS), False),
        ("x.csv", table("{},{}", WORDS, "file,sentence\n"), False),
        ("train.txt", table("{}.wav|{}", WORDS), True),
    ],
)
def test_single_words_are_texts_where_that_is_known(name, content, needs_text):
    assert describe(AUDIO | {name: content}, needs_text=needs_text).wholes("text") == WORDS


@pytest.mark.parametrize(
    ("content", "cells", "columns"),
    [
        (table("{}|{}", WORDS), WORDS, ["path", "text"]),
        (table("{}|{}", CAPTIONS), CAPTIONS, ["path", "caption"]),
        (table("{},{}", CAPTIONS, "file,text\n"), CAPTIONS, {"caption": "text"}),
        (table("{},{}", CAPTIONS, "file,label\n"), CAPTIONS, {"text": "label"}),
    ],
)
def test_a_column_with_two_readings_is_an_error_until_it_is_named(content, cells, columns):
    (finding,) = describe(AUDIO | {"x.csv": content}).errors()
    assert "text.columns" in finding.message
    field = columns[-1] if isinstance(columns, list) else next(iter(columns))
    assert describe({}, text={"columns": columns}).wholes(field) == cells


def test_several_rows_for_a_file_are_several_labels_and_captions():
    rows = "file,label,caption,rater\nu1,dog,It barks.,a\nu1,rain,It pours.,b\n"
    whole = describe(AUDIO | {"x.csv": rows}).sources["u1.wav"].whole
    assert whole.labels == ("dog", "rain")
    assert whole.extra["captions"] == ["It barks.", "It pours."]
    assert whole.extra["rater"] == ["a", "b"]


def test_several_texts_for_a_file_are_an_error():
    rows = table("{}|{}", ["We go."] * 3) + "u1|We stay.\n"
    assert describe(AUDIO | {"metadata.csv": rows}).error_files() == ["metadata.csv"]


def test_a_class_that_is_rated_absent_is_no_label():
    rows = "clip,instrument,relevance\nu1,flute,0.0\nu1,oboe,1.0\n"
    assert describe(AUDIO | {"x.csv": rows}).sources["u1.wav"].whole.labels == ()


@pytest.mark.parametrize(
    ("pattern", "field", "value"),
    [("{}||en|{}", "speaker", None), ("{}||en|{}", "language", "en"), ("{}|ann|", "text", None)],
)
def test_an_empty_column_shifts_no_other(pattern, field, value):
    rows = table(pattern, ["We go now.", "Or we stay.", "It is late."])
    assert describe(AUDIO | {"metadata.csv": rows}).wholes(field) == [value] * 3


def test_a_row_that_a_line_break_divides_keeps_all_its_text():
    rows = "path\tsentence\tvotes\nu1.wav\tPlease shut\nthe gate.\t2\nu2.wav\tWe go.\t1\n"
    assert describe(AUDIO | {"x.tsv": rows}).wholes("text") == [
        "Please shut the gate.",
        "We go.",
        None,
    ]


def recordings(tmp_path):
    """Each lasts two seconds."""
    write(tmp_path / "set/u1.wav", noise(32000), 16000)
    write(tmp_path / "set/u2.wav", noise(16000), 8000)


def spans(rows):
    return [(float(row.start), float(row.end)) for row in rows]


@pytest.mark.parametrize(
    ("first", "second"),
    [("0.5,1.5", "0.5,1.5"), ("500,1500", "500,1500"), ("8000,24000", "4000,12000")],
    ids=["seconds", "milliseconds", "samples"],
)
def test_the_unit_of_times_is_the_one_that_fits_the_recordings(first, second, tmp_path):
    recordings(tmp_path)
    rows = f"wav,start,stop,wrd\nu1.wav,{first},we go\nu2.wav,{second},or stay\n"
    sources = describe({"x.csv": rows}).sources.values()
    assert [spans(source.segments) for source in sources] == [[(0.5, 1.5)]] * 2


def test_times_past_a_files_end_say_where_it_was_cut_from(tmp_path):
    recordings(tmp_path)
    described = describe(
        {"x.csv": "file,start,end,class\nu1.wav,64.2,66.2,dog\nu2.wav,0.5,2.5,cat\n"}
    )
    assert described.wholes("labels") == [("dog",), ("cat",)]
    assert [source.segments + source.events for source in described.sources.values()] == [(), ()]


def test_rounded_times_in_an_original_leave_each_file_its_text(tmp_path):
    for name, seconds in (("u1", 2), ("u2", 2), ("u3", 1.4)):
        write(tmp_path / f"set/{name}.wav", noise(int(16000 * seconds)), 16000)
    rows = "file,start,end,text\nu1.wav,0,2,We go.\nu2.wav,2,4,Or stay.\nu3.wav,4,5,Bye.\n"
    assert describe({"x.csv": rows}).wholes("text") == ["We go.", "Or stay.", "Bye."]


def test_of_lists_with_one_text_the_longest_duration_counts():
    files = {
        f"{name}.csv": f"file,text,duration\nu1.wav,We go.,{seconds}\n"
        for name, seconds in (("a", 4), ("b", 6), ("c", 5))
    }
    assert describe(files | {"u1.wav": ""}).wholes("end") == [6]


def test_texts_whose_times_fit_in_no_unit_are_an_error(tmp_path):
    recordings(tmp_path)
    rows = "file,start,end,text\nu1.wav,64.2,65.1,We go.\nu1.wav,70.5,71.5,Or stay.\n"
    assert describe({"x.csv": rows}).error_files() == ["x.csv"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "x.tsv": "filename\tonset\toffset\tevent_label\nu1.wav\t0.5\t1.5\tdog\nu1.wav\t1\t2\tcat\n"
        },
        {"u1.csv": "start,end,label\n0.5,1.5,dog\n1,2,cat\n"},
        {"u1.json": '[{"start":0.5,"end":1.5,"label":"dog"},{"start":1,"end":2,"label":"cat"}]'},
    ],
)
def test_timed_labels_are_events_and_no_cuts(files, tmp_path):
    recordings(tmp_path)
    source = describe(files).sources["u1.wav"]
    assert source.segments == ()
    assert spans(source.events) == [(0.5, 1.5), (1, 2)]
    assert [event.labels for event in source.events] == [("dog",), ("cat",)]


def test_half_of_a_last_column_does_not_pass_as_the_text():
    described = describe(AUDIO | {"x.txt": "u1|Please shut\nthe gate.\nu2|We go.\nu3|It is late."})
    assert described.wholes("text") == [None, "We go.", "It is late."]
    assert described.error_files() == ["x.txt"]

"""A table gives the same rows, whatever a person or a spreadsheet has put around them."""

import json
from pathlib import Path

import pytest

from audionorm.core.errors import ConfigError
from audionorm.core.findings import Finding
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.scores import read_scores
from tests.kit import noise, write
from tests.metadata.described import describe
from tests.metadata.test_workbooks import write_xlsx

CUTS = [(0.5, 2, "Ann", "We go now."), (2.5, 4, "Bo", "Or we stay."), (4.5, 6, "Ann", "So be it.")]
TEXTS = [text for *_, text in CUTS]
FILES = ["u1.wav", "u2.wav", "u3.wav"]


def read(text, meaning=None):
    Path("list").write_text(text, "utf-8")
    return list(open_list(ListFile(path="list", meaning=meaning)).rows)


def lines(pattern):
    return "".join(
        pattern.format(*cut, file=file) + "\n" for file, cut in zip(FILES, CUTS, strict=True)
    )


def cuts(rows):
    return [(row.start, row.end, row.speaker, row.text) for row in rows]


AROUND = {
    "title": "Takes of May,,,\n,,,\n{header}\n{rows}",
    "fence": "```csv\n{header}\n{rows}```\n",
    "units": "{header}\n(s),(s),,\n{rows}",
    "totals": "{header}\n{rows}Total,12,,\n",
    "header again": "{header}\n{rows}{header}\n",
}


@pytest.mark.parametrize("form", AROUND.values(), ids=AROUND)
def test_what_stands_around_a_list_is_no_row(form):
    text = form.format(header="start,end,speaker,text,file", rows=lines("{},{},{},{},{file}"))
    assert cuts(read(text)) == CUTS


@pytest.mark.parametrize(
    "text",
    [
        *(
            form.format(header="start,end,speaker,text", rows=lines("{},{},{},{}"))
            for form in AROUND.values()
        ),
        lines("{}\t{}\t{}\t{}"),
        "Start （s）;End （s）;Speaker;Text\n" + lines("{};{};{};{}"),
        "tx@Bo\ttx@Ann\tEnd Time - ss.msec\tBegin Time - ss.msec\t\n"
        "\tWe go now.\t2\t0.5\t\nOr we stay.\t\t4\t2.5\t\n\tSo be it.\t6\t4.5\t\n",
    ],
    ids=[*AROUND, "no header", "wide brackets", "ELAN reversed"],
)
def test_a_table_about_one_recording_is_read_as_a_list_is(text):
    described = describe({"talk.wav": "", "talk.csv": text})
    assert cuts(described.sources["talk.wav"].segments) == CUTS
    assert described.metadata.findings == []


def test_a_sheet_of_notes_is_passed_over_in_a_workbook_about_one_recording():
    rows = [["start", "end", "speaker", "text"], *CUTS]
    book = write_xlsx(Path("book.xlsx"), notes=[["Typed in May"]], takes=rows).read_bytes()
    assert cuts(describe({"talk.wav": "", "talk.xlsx": book}).sources["talk.wav"].segments) == CUTS


def test_audio_that_is_called_total_keeps_its_row():
    files = {"one.wav": "", "total.wav": "", "x.csv": "file,label\none,1\ntotal,2\n"}
    assert describe(files).wholes("labels") == [("1",), ("2",)]


@pytest.mark.parametrize(
    "text",
    [
        lines("{file}|{3}").replace(" ", "\xa0"),
        lines("{file}|{3}|checked"),
        "u1.wav|We go now.|A door slams at the end.\nu2.wav|Or we stay.|\nu3.wav|So be it.|\n",
        "| file | text |\n|:--|--:|\n" + lines("| {file} | {3} |"),
        lines('"{file}" "{3}"'),
        lines("{file} [{0}-{1}]: {3}"),
        "```json\n" + json.dumps(dict(zip(FILES, TEXTS, strict=True)), indent=1) + "\n```",
        json.dumps(list(zip(FILES, TEXTS, strict=True))),
        json.dumps({"file": FILES, "text": TEXTS}),
        json.dumps({"file": dict(enumerate(FILES)), "text": dict(enumerate(TEXTS))}),
        lines('{{"file": "{file}", "output": [{{"text": "{3}"}}]}}'),
        json.dumps(
            {
                "v": 1,
                "all": [{"audio": {"file": "u1.wav"}, "said": {"text": text}} for text in TEXTS],
            }
        ),
        "annotation_id\tannotator\taudio\tid\tlead_time\tsaid\n"
        + lines("1\t1\t{file}\t1\t{0}\t{3}"),
    ],
)
def test_a_text_is_only_the_spoken_words(text):
    assert cuts(read(text)) == [(None, None, None, text) for text in TEXTS]


@pytest.mark.parametrize("times", ["750,3500", "750,3.500", '750,"3,500"', "750 ms,3 500 ms"])
def test_milliseconds_are_read_however_they_are_shown(times):
    (row,) = read(f"file,Start (ms),End (ms),text\nu1.wav,{times},We go.")
    assert (row.start, row.end) == (0.75, 3.5)


@pytest.mark.parametrize(
    "text",
    [
        "file,start_ms,end_ms,text\nu0.wav,,900,We go.\nu1.wav,100,900,Or stay.",
        "u0.wav\tn/a\t2.5\tdog\n" + lines("{file}\t{0}\t{1}\tdog"),
        "file,cat,dog,owl\nu0.wav,n/a,0,1\n" + lines("{file},1,0,0.0"),
    ],
)
def test_one_faulty_cell_is_reported_and_changes_no_other_row(text):
    first, *others = read(text)
    assert isinstance(first, Finding)
    assert others
    assert all(getattr(row, "start", None) or row.labels == ("cat",) for row in others)


def test_one_class_is_one_label_however_it_is_stored():
    rows = read("file,label\nu1.wav,café noise\nu2.wav,cafe\u0301\xa0noise\nu3.wav,-1.000e+00")
    assert [row.labels for row in rows] == [("café noise",), ("café noise",), ("-1",)]


def test_the_first_caption_is_the_first_by_its_header():
    (row,) = read("caption_2,caption_1,file\nIt pours.,It rains.,u1.wav")
    assert row.caption == "It rains."


def test_the_times_of_single_words_are_no_labels():
    with pytest.raises(ConfigError, match="may hold times"):
        read(lines("{file} 1 0.10 0.30 we\n{file} 1 0.40 0.30 go"))


EVENTS = [{"label": "dog", "start": 0.5, "end": 1.25}]


@pytest.mark.parametrize("cell", [EVENTS, json.dumps(EVENTS)], ids=["array", "text"])
def test_the_label_of_an_event_in_a_row_holds_only_for_its_time(cell):
    rows = read(json.dumps({"file": "u1.wav", "labels": ["park", "dog"], "events": cell}))
    assert [(row.labels, row.start, row.end, row.extra) for row in rows] == [
        (("park",), None, None, {}),
        (("dog",), 0.5, 1.25, {}),
    ]


def test_scores_may_be_in_a_workbook():
    clip = "a-abcdefgh-000000000-000001000-0123abcd"
    path = write_xlsx(Path("mos.xlsx"), scores=[["id", "mos"], [clip, 3.5], ["Total", 3.5]])
    assert [row.scores for row in read_scores(ListFile(path=str(path))).rows] == [{"mos": 3.5}]


@pytest.mark.parametrize(
    ("header", "times"),
    [
        ("Start (mm:ss);End (mm:ss)", "0:00.5;0:01.5"),
        ("Anfang;Ende", "0,5;1,5"),
        ("In;Out", "0.5;1.5"),
        ("t0;t1", "0.5;1.5"),
        ("start_ms;duration_ms", "500;1000"),
        ("start_sample;end_sample", "500;1500"),
    ],
)
def test_the_text_of_a_part_is_not_given_to_the_whole_file(header, times, tmp_path):
    write(tmp_path / "set/u1.wav", noise(2000), 1000)
    source = describe({"x.csv": f"file;{header};text\nu1.wav;{times};We go."}).sources["u1.wav"]
    assert cuts(source.segments) == [(0.5, 1.5, None, "We go.")]


def test_times_in_frames_are_not_guessed_at():
    with pytest.raises(ConfigError, match="in seconds"):
        read("file,start_frame,end_frame,text\nu1.wav,12,48,We go.")


def test_a_class_may_be_ticked_in_its_column():
    rows = read("file,cat,dog,owl\nu1.wav,x,FALSE,\nu2.wav,,TRUE,X\n")
    assert [row.labels for row in rows] == [("cat",), ("dog", "owl")]


def test_a_detectors_confidence_is_no_part_of_a_label():
    source = describe({"talk.wav": "", "talk.txt": lines("{}\t{}\tdog\t0.91")}).sources["talk.wav"]
    assert {event.labels for event in source.events} == {("dog",)}


def test_a_timecode_with_frames_is_a_faulty_time():
    (row,) = read("file,start,end,text\nu1.wav,00:00:01:12,00:00:02:00,We go.")
    assert "is not a time" in row.message


@pytest.mark.parametrize("header", ["", "file,label\n"])
def test_short_phrases_that_never_recur_are_not_taken_for_classes(header):
    rows = [f"{way}.wav,turn it {way}\n" for way in ("on", "off", "up", "down")]
    with pytest.raises(ConfigError, match="spoken words, or labels"):
        read(header + "".join(rows), meaning="labels")

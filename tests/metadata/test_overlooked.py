"""A file that names most of the unlabelled audio is used or is an error, wherever it lies."""

import json

import pytest

from tests.metadata.described import describe
from tests.metadata.test_workbooks import write_xlsx

CLASSES = ["dog", "rain", "dog", "dog", "rain", "dog"]
AUDIO = {f"data/field/take_{n}.wav": "" for n in range(6)}


def rows(pattern):
    return "".join(pattern.format(n=n, label=label) + "\n" for n, label in enumerate(CLASSES))


TABLE = rows("take_{n}.wav,{label}")
RECORDS = [{"file": f"take_{n}.wav", "label": label} for n, label in enumerate(CLASSES)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data/work/sheet.csv", TABLE),
        ("data/work/sheet.csv", rows("take_{n},{n}")),
        ("data/other/sheet.csv", TABLE),
        ("sheet.csv", TABLE),
        ("src/app/items.json", json.dumps(RECORDS, indent=1)),
        ("data/items.js", rows('add({{src: "take_{n}.wav", label: "{label}"}});')),
    ],
    ids=lambda value: value[:20],
)
def test_labels_that_the_search_passes_over_are_an_error(name, content):
    files = AUDIO | {"data/other/birds.wav": "", name: content}
    assert describe(files, "data/field").end_of(name) == "unused_metadata"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sums/all.txt", rows("{n}" * 32 + "  take_{n}.wav")),
        ("lists/all.m3u", "#EXTM3U\n" + rows("#EXTINF:1,{label}\ntake_{n}.wav")),
        ("LICENSE", rows("take_{n}.wav, by {label}")),
        ("runs/first.txt", rows("2024-05-01 10:00:0{n} INFO take_{n}.wav, {label}")),
        ("README.md", rows("| take_{n}.wav | {label} |")),
        ("runs/lengths.csv", rows("take_{n}.wav,1.{n}")),
    ],
    ids=lambda value: value[:20],
)
def test_files_without_labels_further_out_are_no_error(name, content):
    assert describe(AUDIO | {name: content}, "data/field").errors() == []


def test_the_list_of_another_set_with_the_same_names_is_no_error():
    other = {name.replace("field", "studio"): "" for name in AUDIO}
    files = AUDIO | other | {"data/studio/sheet.csv": TABLE, "sheet.csv": TABLE}
    assert describe(files, "data/field").errors() == []


def test_an_overlooked_file_can_be_excluded():
    files = AUDIO | {"data/work/sheet.csv": TABLE}
    assert describe(files, "data/field", exclude=["sheet.csv"]).errors() == []


def test_a_row_does_not_describe_its_parent():
    table = "id,parent_id,text\n" + rows("note_{n},take_{n},a reply about the {label}")
    assert not any(describe(AUDIO | {"data/replies.csv": table}).wholes("text"))


def test_ratings_in_another_encoding_do_not_refuse_labelled_audio():
    ratings = ("file\theard\n" + rows("take_{n}.wav\t6{n},00\xa0")).encode("latin-1")
    files = AUDIO | {"labels.csv": "file,label\n" + TABLE, "heard.txt": ratings}
    assert describe(files).errors() == []


def test_an_empty_wav_scp_is_named():
    files = AUDIO | {"kaldi/wav.scp": "", "kaldi/text": rows("take_{n} I hear the {label}")}
    assert "wav.scp is empty" in describe(files).errors()[0].message


def test_a_note_that_links_to_a_recording_is_no_list():
    note = json.dumps({"id": "note_1", "parent_id": "take_1", "text": "a reply about the dog"})
    assert (
        describe(AUDIO | {"data/notes/note_1.json": note}).end_of("data/notes/note_1.json") is None
    )


def test_a_page_further_up_that_names_the_folder_is_an_error():
    audio = {f"demo/{name}": "" for name in AUDIO}
    row = '<tr><td><img src="fig/take_{n}.png"></td><td><audio src="demo/data/field/take_{n}.wav">'
    said = ["a dog barks twice", "rain falls on tin", "thunder", "wind howls", "birds", "a door"]
    page = "".join(
        f"{row.format(n=n)}</td><td>{words}</td></tr>{'<br>' * n}\n" for n, words in enumerate(said)
    )
    described = describe(audio | {"index.html": page}, "demo/data/field")
    assert described.error_files() == ["index.html"]


@pytest.mark.parametrize(("folder", "end"), [("excel", "used"), ("work", "unused_metadata")])
def test_a_workbook_in_a_neighbouring_folder_is_not_lost(folder, end, tmp_path):
    table = [line.split(",") for line in f"file,label\n{TABLE}".splitlines()]
    name = f"data/{folder}/book.xlsx"
    book = write_xlsx(tmp_path / "book.xlsx", one=table).read_bytes()
    (tmp_path / "book.xlsx").unlink()
    assert describe(AUDIO | {name: book}, "data/field").end_of(name) == end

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
        ("results.csv", TABLE),
        ("data/work/sheet.csv", rows("{label},take_{n}.wav")),
        ("src/app/items.json", json.dumps(RECORDS, indent=1)),
        ("data/items.js", rows('add({{src: "take_{n}.wav", label: "{label}"}});')),
    ],
    ids=lambda value: value[:20],
)
def test_labels_in_an_unusual_place_are_an_error(name, content):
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


@pytest.mark.parametrize("name", ["sheet.csv", "filelists/all.csv", "demo/meta/all.csv"])
def test_a_list_is_read_from_a_usual_place_anywhere_in_the_project(name):
    files = {f"demo/{audio}": "" for audio in AUDIO} | {"README.md": "A set.", name: TABLE}
    assert describe(files, "demo/data/field").wholes("labels") == [(label,) for label in CLASSES]


def test_a_list_that_names_the_audio_s_folder_is_read_from_any_folder():
    files = AUDIO | {"data/work/sheet.csv": rows("field/take_{n}.wav,{label}")}
    assert describe(files, "data/field").wholes("labels") == [(label,) for label in CLASSES]


@pytest.mark.parametrize(
    "listed", [range(36, 90), range(54), [n for n in range(90) if n % 10]], ids=len
)
def test_labels_of_most_recordings_are_noticed_whichever_they_lack(listed):
    table = "".join(f"take_{n:02d}.wav,{CLASSES[n % 6]}\n" for n in listed)
    files = {f"data/field/take_{n:02d}.wav": "" for n in range(90)} | {"data/work/sheet.csv": table}
    assert describe(files, "data/field").end_of("data/work/sheet.csv") == "unused_metadata"


@pytest.mark.parametrize(
    ("folder", "name", "end"),
    [
        ("book/audio/en/ann", "book/sheet.csv", "used"),
        ("show/season1/audio", "show/labels/sheet.csv", "unused_metadata"),
        ("show/season1/audio", "show/label_editor/sheet.csv", None),
    ],
)
def test_a_list_is_noticed_in_a_project_that_has_no_readme(folder, name, end):
    files = {f"{folder}/take_{n}.wav": "" for n in range(6)} | {name: TABLE}
    assert describe(files, folder).end_of(name) == end


def test_a_short_list_is_read_with_the_long_one_beside_it():
    *train, test = TABLE.splitlines(keepends=True)
    files = AUDIO | {"lists/train.csv": "".join(train), "lists/test.csv": test}
    assert describe(files, "data/field").wholes("split") == ["train"] * 5 + ["test"]


@pytest.mark.parametrize(("folder", "end"), [("transcripts", "used"), ("work", "unused_metadata")])
def test_a_folder_of_transcripts_further_out_is_not_lost(folder, end):
    texts = {f"{folder}/take_{n}.txt": f"This is take number {n}." for n in range(6)}
    assert describe(AUDIO | texts, "data/field").end_of(f"{folder}/take_0.txt") == end


def test_nothing_further_out_is_read_for_audio_that_is_described():
    files = AUDIO | {"data/field/a.csv": TABLE, "old.csv": TABLE.replace("dog", "cat")}
    assert describe(files, "data/field").end_of("old.csv") is None


def test_a_neighbour_that_shares_a_few_names_does_not_take_the_list():
    other = {f"data/cuts/{name}.wav": "" for name in ("take_0", "x1", "x2", "x3", "x4")}
    described = describe(AUDIO | other | {"data/sheet.csv": TABLE}, "data/field")
    assert described.wholes("labels") == [(label,) for label in CLASSES]


def test_the_list_of_another_set_with_the_same_names_is_no_error():
    other = {name.replace("field", "studio"): "" for name in AUDIO}
    files = AUDIO | other | {"data/studio/sheet.csv": TABLE, "sheet.csv": TABLE}
    described = describe(files, "data/field")
    assert described.errors() == []
    assert described.wholes("labels") == [()] * 6


def test_another_dataset_further_out_keeps_its_lists():
    other = {f"birds/song_{n}.wav": "" for n in range(4)} | {"birds/sheet.csv": TABLE}
    assert describe(AUDIO | other, "data/field").end_of("birds/sheet.csv") is None


def test_numbers_name_the_only_audio_of_a_project_in_a_file_of_labels():
    files = {f"data/field/{n}.wav": "" for n in range(6)} | {"labels.csv": rows("{n},{label}")}
    assert describe(files, "data/field").wholes("labels") == [(label,) for label in CLASSES]


def test_a_list_above_the_project_that_names_no_folder_is_an_error():
    files = {name.replace("data", "ann"): "" for name in AUDIO} | {"sheet.csv": TABLE}
    assert describe(files, "ann/field").error_files() == ["sheet.csv"]


def test_a_file_further_out_can_be_excluded():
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


@pytest.mark.parametrize(("row", "end"), [("take_{n}.wav,{label}", "used"), ("step {n}", None)])
def test_a_file_that_is_too_large_to_search_is_judged_by_its_start(row, end, monkeypatch):
    monkeypatch.setattr("audionorm.metadata.finding.heads._MAX_SEARCHED_BYTES", 10)
    assert describe(AUDIO | {"all.csv": rows(row)}, "data/field").end_of("all.csv") == end

"""The files of other tools are found beside the audio, and used with no setting."""

import pytest

from tests.kit import found, manifest, noise, write
from tests.metadata.test_annotation_tools import EXPORTS, INTERLINEAR, RAVEN_HEADER
from tests.metadata.test_toolkit_lists import rttm
from tests.metadata.test_workbooks import write_xlsx

FILES = {
    "talk.eaf": (INTERLINEAR, [(0, 2), (3, 2)]),
    "project-1.json": (EXPORTS["json"], [(0.5, 1.5), (3, 1)]),
    "turns.txt": (rttm((0.5, 3, "ann"), (2.5, 5, "bo")), [(0.5, 2), (3, 2)]),
    "talk.Table.1.selections.txt": (f"{RAVEN_HEADER}\n1\tView\t1\t1\t3\t150\tWOTH", [(1, 2)]),
}


@pytest.fixture(autouse=True)
def _recording(raw):
    write(raw / "talk.wav", noise(6 * 16000))


def spans(out):
    return [(row["start_sample"] / 16000, row["duration"]) for row in manifest(out)]


@pytest.mark.parametrize("name", FILES)
def test_a_tools_file_cuts_its_recording(name, raw, out, run):
    content, wanted = FILES[name]
    (raw / name).write_text(content)
    run()
    assert spans(out) == wanted


def test_a_workbook_may_be_about_one_recording_or_about_none(raw, out, run):
    write_xlsx(raw / "talk.xlsx", One=[["start", "end", "text"], [1, 2.5, "We go on."]])
    write_xlsx(raw / "budget.xlsx", One=[["Item", "Cost"], ["Studio", 300]])
    assert found(run(), "unused_metadata") == []
    assert spans(out) == [(1, 1.5)]


def test_a_workbook_that_is_cut_short_stops_the_verdict(raw, run):
    book = write_xlsx(raw / "script.xlsx", One=[["file", "text"], ["talk.wav", "We go on."]])
    book.write_bytes(book.read_bytes()[:2000])
    assert found(run(), severity="error") == [("unused_metadata", "script.xlsx")]

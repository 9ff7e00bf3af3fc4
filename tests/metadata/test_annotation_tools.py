"""What ELAN, Raven, Label Studio and Audacity write gives the stretches that their user marked."""

import csv
import io
import json

import pytest

from audionorm.core.config.schema import Cues
from audionorm.core.errors import ConfigError
from audionorm.core.records import Segment
from audionorm.inputs import InputFileSystem
from audionorm.metadata.lists.formats import open_list
from audionorm.metadata.lists.listing import ListFile
from audionorm.metadata.timed.formats import read_recording_file


@pytest.fixture
def read_sidecar(tmp_path):
    def read(content, **cues):
        (tmp_path / "talk").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_recording_file(InputFileSystem(), str(tmp_path / "talk"), "utf-8", Cues(**cues))

    return read


@pytest.fixture
def read_list(tmp_path):
    def read(content, **options):
        (tmp_path / "list").write_text(content)
        return list(open_list(ListFile(path=str(tmp_path / "list"), **options)).rows)

    return read


def said(rows):
    return [(row.start, row.end, row.speaker, row.text) for row in rows]


def tier(name, attributes, *annotations):
    """An annotation is (start, end, text) in whole seconds, or (the id of another, text)."""
    parts = []
    for index, (*place, text) in enumerate(annotations):
        kind, where = "REF", f'ANNOTATION_REF="{place[0]}"'
        if len(place) == 2:
            kind, where = "ALIGNABLE", f'TIME_SLOT_REF1="t{place[0]}" TIME_SLOT_REF2="t{place[1]}"'
        parts.append(
            f'<{kind}_ANNOTATION ANNOTATION_ID="{name}{index}" {where}>'
            f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></{kind}_ANNOTATION>"
        )
    return f'<TIER TIER_ID="{name}" {attributes}>{"".join(parts)}</TIER>'


def eaf(*tiers, origin=0):
    slots = [f'<TIME_SLOT TIME_SLOT_ID="t{time}" TIME_VALUE="{time}000"/>' for time in range(9)]
    media = f'<MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="{origin}"/>'
    return f"<ANNOTATION_DOCUMENT>{media}{''.join([*slots, *tiers])}</ANNOTATION_DOCUMENT>"


INTERLINEAR = eaf(
    tier("ref@Ann", "", (0, 2, "story.001")),
    tier("tx@Ann", 'PARENT_REF="ref@Ann"', ("ref@Ann0", "Wir gehen.")),
    tier("ft@Ann", 'PARENT_REF="tx@Ann"', ("tx@Ann0", "We go.")),
    tier("B", 'PARTICIPANT="Bo"', (3, 5, "Oder bleiben."), (6, 7, "")),
    tier("hands", 'PARTICIPANT="Bo"', (3, 4, "stroke"), (5, 6, "stroke")),
)


def test_elan_gives_what_each_participant_says(read_sidecar):
    assert said(read_sidecar(INTERLINEAR)) == [
        (0, 2, "Ann", "Wir gehen."),
        (3, 5, "Bo", "Oder bleiben."),
    ]


def test_a_tier_of_elan_can_be_chosen(read_sidecar):
    assert said(read_sidecar(INTERLINEAR, styles=("ft@Ann",))) == [(0, 2, "Ann", "We go.")]


def test_elan_counts_from_the_origin_of_its_audio(read_sidecar):
    rows = read_sidecar(eaf(tier("default", "", (1, 2, "We go.")), origin=500))
    assert said(rows) == [(1.5, 2.5, None, "We go.")]


def test_two_tiers_that_may_each_be_the_speech_are_not_guessed_at(read_sidecar):
    tiers = tier("German", "", (0, 2, "Wir gehen.")), tier("English", "", (0, 2, "We go."))
    with pytest.raises(ConfigError, match=r"cues\.styles"):
        read_sidecar(eaf(*tiers))


@pytest.mark.parametrize(
    "export",
    [
        "text\tAnn\t00:00:00.500\t0.5\t00:00:03.000\t3.0\t00:00:02.500\t2.5\tWe go.",
        '"#file:///talk.eaf -- 1 May"\n\nAnn\t\t500\t3000\t2500\tWe go.\ttalk.eaf',
        '"text","Ann","00:00:00.500","00:00:03.000","We go."',
        "Ann\t0.5\t3.0\tWe go.\ntranslation\t0.5\t3.0\tWir gehen.",
        "Begin Time - ss.msec\tEnd Time - ss.msec\ttx@Ann\tft@Ann\n0.5\t3.0\tWe go.\tWir gehen.",
    ],
)
def test_elan_is_read_however_it_was_exported(export, read_sidecar):
    assert said(read_sidecar(export)) == [(0.5, 3, "Ann", "We go.")]


@pytest.mark.parametrize(
    ("labels", "seconds", "are_classes"),
    [
        (["SP", "CRER", "SP", "CRER"], 1, True),
        (["C:maj", "A:min", "N"], 1, True),
        (["rain", "thunder"], 5, True),
        (["yes", "no"], 1, False),
        (["we go", "we go"], 5, False),
        (["門を閉めて", "船が出ます"], 5, False),
    ],
)
def test_audacity_labels_that_name_sounds_are_no_text(labels, seconds, are_classes, read_sidecar):
    lines = [f"{9 * n}.0\t{9 * n + seconds}.0\t{label}" for n, label in enumerate(labels)]
    rows = read_sidecar("\n".join(lines))
    wanted = [(None, (label,)) if are_classes else (label, ()) for label in labels]
    assert [(row.text, row.labels) for row in rows] == wanted


@pytest.mark.parametrize(
    ("caption", "text"),
    [
        ("&rlm;\u2067می\u200cکند\u2069", "می\u200cکند"),
        ("<ruby>門<rp>(</rp><rt>もん</rt><rp>)</rp></ruby>を", "門を"),
        ("<ruby>船<rt>ふね</ruby>が", "船が"),
    ],
)
def test_a_caption_keeps_no_marks_of_direction_or_reading(caption, text, read_sidecar):
    assert read_sidecar(f"WEBVTT\n\n00:01.000 --> 00:02.000\n{caption}")[0].text == text


def test_one_broken_character_does_not_make_another_encoding_the_remedy(read_sidecar):
    with pytest.raises(ConfigError, match=r"line 2: .*the rest is UTF-8"):
        read_sidecar("Die Fähre fährt.\n".encode() + b"\xc3 Tor")


RAVEN_HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tBird"
RAVEN_FILES = (
    f"{RAVEN_HEADER}\tBegin File\tFile Offset (s)\n"
    "1\tWaveform 1\t2\t1\t2\t150\tTawny Owl\tdusk.wav\t1\n"
    "1\tSpectrogram 1\t2\t1\t2\t150\tTawny Owl\tdusk.wav\t1\n"
    "2\tSpectrogram 1\t1\t61.5\t63\t150\tWren\tnight.wav\t1.5\n"
)


def test_raven_places_each_selection_once_in_its_file_and_channel(read_list):
    rows = read_list(RAVEN_FILES)
    assert [(row.audio, row.start, row.end, row.channel, row.labels) for row in rows] == [
        ("dusk.wav", 1, 2, 1, ("Tawny Owl",)),
        ("night.wav", 1.5, 3, 0, ("Wren",)),
    ]


def test_raven_is_read_after_a_spreadsheet_has_saved_it(read_sidecar):
    row = '1,Spectrogram 1,2.0,"1,200.5",1201 s,150,WOTH'
    (selection,) = read_sidecar(RAVEN_HEADER.replace("\t", ",") + f"\n,,,,,,\n{row}")
    assert (selection.start, selection.end, selection.channel) == (1200.5, 1201, 1)


def test_raven_needs_offsets_for_several_files(read_list):
    with pytest.raises(ConfigError, match="File Offset"):
        read_list(RAVEN_FILES.replace("File Offset", "Delta Time"))


def test_a_table_of_raven_that_names_no_file_is_about_its_recording(read_sidecar):
    (row,) = read_sidecar(f"{RAVEN_HEADER}\n1\tSpectrogram 1\t1\t0.5\t2\t150\tWOTH")
    assert (row.start, row.end, row.labels, row.text) == (0.5, 2, ("WOTH",), None)


LINK = "/data/upload/3/1a2b3c4d-talk.wav"
REGIONS = [
    {"start": 0.5, "end": 2, "labels": ["Speaker 1"]},
    {"start": 3, "end": 4, "labels": ["Speaker 2"]},
]
TEXTS = ["We go.", "Or stay."]
FLAT = {
    "annotation_id": 1,
    "annotator": 1,
    "audio": LINK,
    "label": REGIONS,
    "lead_time": 9.5,
    "transcription": TEXTS,
}


def task(*annotations, **data):
    return json.dumps([{"annotations": annotations, "data": {"audio": LINK, **data}}])


def typed(text, **times):
    return {"from_name": "transcription", "value": {"text": [text], **times}}


def as_csv(values):
    text = io.StringIO()
    cells = [json.dumps(value) if isinstance(value, list) else value for value in values.values()]
    csv.writer(text, lineterminator="\n").writerows([values, cells])
    return text.getvalue()


RESULTS = [
    *({"from_name": "who", "value": region} for region in REGIONS),
    typed(TEXTS[1], start=3, end=4),
    typed(TEXTS[0], start=0.5, end=2),
]
EXPORTS = {"json": task({"result": RESULTS}), "min": json.dumps([FLAT]), "csv": as_csv(FLAT)}


@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_of_label_studio_gives_its_regions(name, read_list):
    rows = read_list(EXPORTS[name])
    assert said(rows) == [(0.5, 2, "Speaker 1", "We go."), (3, 4, "Speaker 2", "Or stay.")]
    assert {row.audio for row in rows} == {"talk.wav"}


def test_the_ground_truth_wins_over_a_draft_and_other_annotations(read_list):
    choice = {"from_name": "mood", "value": {"choices": ["calm"]}}
    right = {"result": [typed("We go."), choice], "ground_truth": True}
    (row,) = read_list(task({"result": [typed("We grow.")]}, right, text="Wee go."))
    assert (row.text, row.labels) == ("We go.", ("calm",))


@pytest.mark.parametrize(
    "export",
    [
        task({"result": [typed("We grow.")]}, {"result": [typed("We go.")]}),
        as_csv(FLAT | {"transcription": "We go."}),
    ],
    ids=["two annotators", "one text for two regions"],
)
def test_label_studio_gives_no_text_that_is_in_doubt(export, read_list):
    assert [isinstance(row, Segment) for row in read_list(export)] == [False]


def test_a_recognizers_loop_and_its_doubt_reach_the_clips(read_sidecar):
    loop = {"text": "Thanks for watching.", "no_speech_prob": 0.9}
    segments = [loop | {"start": start, "end": start + 1} for start in range(3)]
    rows = read_sidecar(json.dumps({"segments": segments}))
    assert [row.extra for row in rows] == [{"no_speech_prob": 0.9}] * 3

"""TextGrids and labels beside a recording: what is a text, a speaker, or neither."""

import pytest

from tests.kit import found, noise, write
from tests.metadata.timed_rows import save_grid, timed


@pytest.fixture(autouse=True)
def _talk(raw):
    write(raw / "talk.wav", noise(64000))


def test_the_words_of_an_aligner_are_phrases_and_its_phones_nothing(raw, out, run):
    words = [(0.5, 0.75, "we"), (0.75, 1, "go"), (1, 2, "sil"), (2, 2.5, "home")]
    phones = [(tenth / 10, tenth / 10 + 0.1 - 1e-9, "AH0") for tenth in range(5, 10)]
    save_grid(
        raw / "talk.TextGrid", {"ann - words": words, "ann - phones": phones, "tier 3": phones}
    )
    run()
    assert timed(out) == [(0.5, 1, "ann", "we go"), (2, 2.5, "ann", "home")]
    (raw / "talk.lab").write_text("We go, and go home.")
    assert found(run()) == [("unused_metadata", "talk.TextGrid")]
    assert timed(out) == [(0, 4, None, "We go, and go home.")]


def test_two_tiers_with_the_same_times_are_asked_about(raw, out, run):
    save_grid(
        raw / "talk.TextGrid",
        {"Dutch": [(0, 2, "Goede morgen")], "English": [(0, 2, "Good morning")]},
    )
    (finding,) = run().findings
    assert finding.code == "unused_metadata"
    assert "cues.styles" in finding.message
    assert timed(out)[0][3] is None
    run(cues={"styles": "Dutch"})
    assert timed(out)[0][::3] == (0, "Goede morgen")


def test_tiers_that_annotate_the_text_are_no_speakers(raw, out, run):
    tiers = {
        "text": [(1, 2, "We go now")],
        "speaker": [(1, 2, "Ann")],
        "contour": [(0, 3, "rising fall")],
    }
    save_grid(raw / "talk.TextGrid", tiers)
    assert found(run()) == []
    assert timed(out) == [(1, 2, "Ann", "We go now")]


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (
            "0,500000\t1,500000\tOne two\n\\\t100\t900\n2.0\t3.0\t3 more\n",
            [(0.5, 1.5, "One two"), (2, 3, "3 more")],
        ),
        ('0.5,1.5,"One, two"\n2.0,3.0,More', [(0.5, 1.5, "One, two"), (2, 3, "More")]),
        ("0,5;1,5;One two\n2,0;3,0;More", [(0.5, 1.5, "One two"), (2, 3, "More")]),
        ("# Exported\nfrom: x\n5.0E-01\t1.5\tOne two", [(0.5, 1.5, "One two")]),
        ("0 46797 She had your suit.\n", [(0, 4, "She had your suit.")]),
        ("20 30 people came along", [(0, 4, "20 30 people came along")]),
        ("10:15 to Paris\n11:30 to Rome", [(0, 4, "10:15 to Paris 11:30 to Rome")]),
        ("1 2 buckle my shoe\n3 4 knock", [(0, 4, "1 2 buckle my shoe 3 4 knock")]),
        ("0.5 1.5 litres of milk", [(0, 4, "0.5 1.5 litres of milk")]),
        ("10:30 is far too late", [(0, 4, "10:30 is far too late")]),
        ("[00:00.50] Sung first\n[00:02.00] and last", [(0, 4, "Sung first and last")]),
        ("0:00\nCopied from\n0:02\na web page", [(0, 4, "Copied from a web page")]),
        ("0 2000000 sil\n2000000 2500000 k\n2500000 3000000 o\n", None),
        ("0.000 0.080 k\n0.080 0.160 o\n0.160 0.250 N\n", None),
        ("0 2000000 xx^xx-sil+k=o/A:xx\n2000000 2500000 xx^sil-k+o=N/A:1\n", None),
        ("sil\nk\no\nN\nsil\n", None),
        ("#\n0.21 125 pau\n0.32 125 ao\n0.41 125 th\n", None),
        ("0.5\t1.5\t1\n2.0\t3.0\t2\n", None),
    ],
)
def test_phones_and_timestamps_are_never_a_transcript(content, wanted, raw, out, run):
    (raw / "talk.lab").write_text(content)
    result = run()
    assert [(start, end, text) for start, end, _, text in timed(out)] == (wanted or [(0, 4, None)])
    assert found(result, "unused_metadata") == ([] if wanted else [("unused_metadata", "talk.lab")])


def test_labels_that_name_speakers_or_nothing(raw, out, run):
    for labels, wanted in [
        (["SPEAKER_00", "SPEAKER_01"], [("SPEAKER_00", None), ("SPEAKER_01", None)]),
        (["Sound 1", "Sound 2"], [(None, None)] * 2),
        (["ANN: We go", "BO: Or stay"], [("ANN", "We go"), ("BO", "Or stay")]),
    ]:
        (raw / "talk.txt").write_text(f"0.0\t1.0\t{labels[0]}\n2.0\t3.0\t{labels[1]}\n")
        run()
        assert [row[2:] for row in timed(out)] == wanted

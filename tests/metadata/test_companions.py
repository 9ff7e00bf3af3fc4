"""The files that belong to a toolkit's list are read with it, and its results are set aside."""

import pytest

from tests.metadata.described import describe

AUDIO = {"clip_1.wav": "", "clip_2.wav": ""}
FAIRSEQ = ".\nclip_1.wav\t16000\nclip_2.wav\t16000\n"
RECORDINGS = "u1 clip_1.wav\nu2 clip_2.wav\n"
TEXTS = "u1 We go home.\nu2 They stay here.\n"


@pytest.mark.parametrize(
    "files",
    [
        {"all.tsv": FAIRSEQ, "all.WRD": "We go home.\nThey stay here.\n"},
        {"all.tsv": FAIRSEQ, "all.wrd": "\nWe go home.\n  \nThey stay here.\n \n"},
        {"wav.SCP": RECORDINGS, "text": TEXTS},
        {"wav.scp": RECORDINGS, "Text.TXT": TEXTS},
        {"all.list": "We go home.|en|Ann|clip_1.wav\nThey stay here.|en|Bob|clip_2.wav\n"},
        {
            "wav.scp": RECORDINGS,
            "text": TEXTS,
            "exp/decode_test/scoring/9.txt": "clip_1 We go.\nclip_2 They stay.\n",
        },
    ],
)
def test_a_list_gives_its_texts_however_it_was_saved(files):
    result = describe(AUDIO | files)
    assert result.wholes("text") == ["We go home.", "They stay here."]
    assert not result.errors()


def test_a_blank_line_that_a_row_needs_is_an_empty_text():
    result = describe(AUDIO | {"all.tsv": FAIRSEQ, "all.wrd": "\nThey stay here.\n"})
    assert [text or None for text in result.wholes("text")] == [None, "They stay here."]


def test_too_many_texts_are_counted():
    result = describe(AUDIO | {"all.tsv": FAIRSEQ, "all.wrd": "We go.\nThey stay.\nI run.\n"})
    assert any("it has 3, for 2" in error.message for error in result.errors())


@pytest.mark.parametrize("names", [("cat(1)", "cat(2)"), ("song(live)", "song(demo)")])
def test_names_with_brackets_are_not_taken_for_code(names):
    rows = "".join(f"{name}.wav,pet\n" for name in names)
    files = {f"{name}.wav": "" for name in names} | {"all.csv": "fname,label\n" + rows}
    assert describe(files).wholes("labels") == [("pet",), ("pet",)]


@pytest.mark.parametrize(
    ("other_audio", "texts"),
    [("call_7.wav", ["We go home.", "They stay here."]), ("clip_1.wav", [None, None])],
)
def test_a_list_above_other_audio_is_read_unless_it_may_mean_that(other_audio, texts):
    files = {
        "audio/clip_1.wav": "",
        "audio/clip_2.wav": "",
        f"data/calls/{other_audio}": "",
        "data/all.csv": "file,text\nclip_1.wav,We go home.\nclip_2.wav,They stay here.\n",
    }
    assert describe(files, "audio").wholes("text") == texts
